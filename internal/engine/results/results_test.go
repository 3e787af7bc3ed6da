package results

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/validation"
)

// run fits generated rows over 24 months, in which y and amount depend on every named column.
func run(t testing.TB, text string, rows int, names ...string) *record.Result {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	month, y, amount := make([]float64, rows), make([]float64, rows), make([]float64, rows)
	data := &table.Table{Columns: []*table.Column{table.NewDates("month", month), table.NewNumbers("y", y), table.NewNumbers("amount", amount)}}
	for j, name := range names {
		x := make([]float64, rows)
		for i := range x {
			x[i] = random.NormFloat64()
			amount[i] += x[i] / float64(2+j)
		}
		data.Columns = append(data.Columns, table.NewNumbers(name, x))
	}
	for i := range y {
		month[i] = table.Month(2023*12 + i%24).Days()
		if random.Float64() < metrics.Logistic(amount[i]-1) {
			y[i] = 1
		}
		amount[i] += random.NormFloat64()
	}
	s, err := spec.Parse([]byte("name: test\n" + text))
	if err != nil {
		t.Fatal(err)
	}
	r, err := validation.Run(context.Background(), s, data, validation.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return r.Result
}

const dated = "outcome: {column: y, known_after_months: 2}\ncolumns: {time: month}\nfeatures: {exclude: amount}\n"

func filesOf(t testing.TB, r *record.Result) map[string][]byte {
	t.Helper()
	files, err := Files(r)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func records(t *testing.T, file []byte) [][]string {
	t.Helper()
	all, err := csv.NewReader(bytes.NewReader(file)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestFitsHasARowForEachCandidateAndFold(t *testing.T) {
	r := run(t, dated+"validation: {folds: 2, test_months: 1, holdout_months: 3}\ngrid: {method: lasso, lambda: 0.01}", 2400, "a", "b")
	rows := records(t, filesOf(t, r)[Fits])
	// There are 100 rows a month. The last two months are immature, and three more are the holdout.
	for i, want := range []string{
		"candidate,method,solver,alpha,lambda,fold,train_from,train_to,test_from,test_to,train_rows,test_rows,status,kkt,variables,train_loss,auc,ks,log_loss,brier",
		"1,lasso,auto,1,0.01,1,2023-01,2024-05,2024-06,2024-06,1700,100,converged,",
		"1,lasso,auto,1,0.01,2,2023-01,2024-06,2024-07,2024-07,1800,100,converged,",
		"1,lasso,auto,1,0.01,final,2023-01,2024-07,,,1900,,converged,",
		"2,intercept_only,auto,,,1,",
	} {
		if got := strings.Join(rows[i], ","); !strings.HasPrefix(got, want) {
			t.Errorf("row %d is %s, want %s", i, got, want)
		}
	}
	if len(rows) != 7 || strings.Join(rows[3][16:], "") != "" {
		t.Errorf("%d rows, and the final fit has test figures %q", len(rows), rows[3][16:])
	}
	if auc, _ := strconv.ParseFloat(rows[1][16], 64); auc != r.Candidates[0].Folds[0].Test.AUC {
		t.Errorf("AUC %v does not read back as %v", auc, r.Candidates[0].Folds[0].Test.AUC)
	}
}

func TestCoefficientsReadBackExactlyAndNamesStayText(t *testing.T) {
	names := []string{"=1+1", "a,\"b\"\nc", "收入"}
	r := run(t, dated+"validation: {folds: 2}\ngrid: {method: lasso, lambda: [1, 0.001]}", 2400, names...)
	got := map[string]map[string]float64{"1": {}, "2": {}, "3": {}}
	for _, row := range records(t, filesOf(t, r)[Coefficients])[1:] {
		if row[1] == "final" {
			got[row[0]][row[2]], _ = strconv.ParseFloat(row[3], 64)
		}
	}
	fits := []record.Fit{r.Candidates[0].Final, r.Candidates[1].Final, r.Candidates[2].Final}
	b := fits[1].Coefficients
	want := map[string]map[string]float64{
		"1": {"(intercept)": fits[0].Intercept},
		"2": {"(intercept)": fits[1].Intercept, "'=1+1": b[0], names[1]: b[1], names[2]: b[2]},
		"3": {"(intercept)": fits[2].Intercept},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSummaryWritesNullForWhatIsUndefined(t *testing.T) {
	files := filesOf(t, run(t, "outcome: {column: amount, type: numeric}\nfeatures: {include: a}\nvalidation: {folds: 0, holdout_fraction: 0}\ngrid: {method: unpenalized}", 240, "a"))
	var compact bytes.Buffer
	if err := json.Compact(&compact, files[Summary]); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`"holdout":null`, `"jaccard":null`, `"lambda":null`, `"mse":null`, `"variables":["a"]`, `"read":240`} {
		if !strings.Contains(compact.String(), want) {
			t.Errorf("%s lacks %s", &compact, want)
		}
	}
	if header, _, _ := bytes.Cut(files[Fits], []byte("\n")); !bytes.HasSuffix(header, []byte("train_loss,mse,mae,r2")) {
		t.Errorf("the header is %s", header)
	}
}

func TestFilesAreTheSameOnAnyNumberOfThreads(t *testing.T) {
	r := run(t, dated, 2400, "a", "b", "c")
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := filesOf(t, r)
	runtime.GOMAXPROCS(5)
	if !reflect.DeepEqual(one, filesOf(t, r)) {
		t.Error("the files differ")
	}
}

func TestAFailedWriteLeavesEarlierFilesAlone(t *testing.T) {
	dir := t.TempDir()
	if err := Write(dir, map[string][]byte{"a": []byte("old")}); err != nil {
		t.Fatal(err)
	}
	if err := Write(dir, map[string][]byte{"a": []byte("new"), strings.Repeat("z", 300): nil}); err == nil {
		t.Fatal("a name too long for the file system was written")
	}
	entries, _ := os.ReadDir(dir)
	if text, _ := os.ReadFile(filepath.Join(dir, "a")); string(text) != "old" || len(entries) != 1 {
		t.Errorf("a holds %q, among %v", text, entries)
	}
}

func numbered(n int) []string {
	names := make([]string, n)
	for j := range names {
		names[j] = fmt.Sprint("x", j)
	}
	return names
}

// BenchmarkFiles writes about 3,250 fits of 100 variables.
func BenchmarkFiles(b *testing.B) {
	r := run(b, dated+"grid: {method: elastic_net}", 12000, numbered(100)...)
	var files map[string][]byte
	for b.Loop() {
		files = filesOf(b, r)
	}
	b.ReportMetric(float64(bytes.Count(files[Coefficients], []byte("\n"))), "coefficients")
}
