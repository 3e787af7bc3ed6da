package datasets

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var modeller = access.User{Name: "modeller-1", Roles: []string{access.Modeller}}

// In these tests a file's lines are parted by spaces.
const (
	header   = "id,issued,dti,bad "
	january  = "a1,2024-01-05,10,0 a2,2024-01-20,20, "
	february = "b1,2024-02-05,30, b2,2024-02-20,40, "
)

type fixture struct {
	*Service
	t       testing.TB
	pool    *pgxpool.Pool
	dataset string
}

func newFixture(t testing.TB) fixture {
	pool := pgtest.New(t)
	return fixture{New(pool, pgtest.Keys), t, pool, "loans"}
}

func month(text string) table.Month {
	m, _ := table.ParseMonth(text)
	return m
}

func appending(asOf string) Upload {
	return Upload{Mode: Append, Time: "issued", ID: "id", AsOf: month(asOf)}
}

func (f fixture) try(u Upload, lines string) (Result, error) {
	return f.Upload(f.t.Context(), modeller, f.dataset, u, strings.NewReader(strings.ReplaceAll(lines, " ", "\n")))
}

func (f fixture) upload(u Upload, lines string) Result {
	f.t.Helper()
	result, err := f.try(u, lines)
	if err != nil {
		f.t.Fatal(err)
	}
	return result
}

// refuse also checks that nothing was stored.
func (f fixture) refuse(u Upload, lines string, kind refusal.Kind, words string) {
	f.t.Helper()
	before := f.stored()
	_, err := f.try(u, lines)
	wantRefusal(f.t, err, kind, words)
	if after := f.stored(); after != before {
		f.t.Errorf("a refused upload took the rows stored from %d to %d", before, after)
	}
}

func wantRefusal(t testing.TB, err error, kind refusal.Kind, words string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %s with %q", err, kind, words)
	}
}

func (f fixture) stored() (rows int) {
	for _, name := range []string{"datasets", "dataset_versions", "dataset_parts", "chunks", "audit_log"} {
		rows += pgtest.Count(f.t, f.pool, name)
	}
	return rows
}

// addExperiment makes bad an outcome, and id the default id.
func (f fixture) addExperiment() {
	pgtest.Exec(f.t, f.pool, `INSERT INTO experiments VALUES ('pd', 1);
		INSERT INTO spec_revisions VALUES ('pd', 1, '', '', 'loans', 'bad', '', 'id', 'modeller-1')`)
}

func (f fixture) spec(more string) *spec.Spec {
	s, err := spec.Parse([]byte("name: pd\ndataset: " + f.dataset + "\noutcome: {column: bad, known_after_months: 12}\ncolumns: {time: issued, id: id}\n" + more))
	if err != nil {
		f.t.Fatal(err)
	}
	return s
}

func (f fixture) data(version int) *Data {
	f.t.Helper()
	data, err := f.Load(f.t.Context(), f.spec(""), version)
	if err != nil {
		f.t.Fatal(err)
	}
	return data
}

func (f fixture) wantRows(version int, want string) {
	f.t.Helper()
	t := f.data(version).Table
	got := []string{strings.Join(t.Names(), ",")}
	for row := range t.Rows() {
		var cells []string
		for _, c := range t.Columns {
			cells = append(cells, c.String(row))
		}
		got = append(got, strings.Join(cells, ","))
	}
	lines := strings.Fields(want)
	slices.Sort(got[1:])
	slices.Sort(lines[1:])
	if !slices.Equal(got, lines) {
		f.t.Errorf("version %d holds %v, want %v", version, got, lines)
	}
}

func (f fixture) vintage(m string) record.Vintage {
	f.t.Helper()
	data := f.data(Latest)
	s := f.spec("")
	s.Outcome.Good = []string{"0"}
	rows, err := population.Read(s, data.Table, data.Observed)
	if err != nil {
		f.t.Fatal(err)
	}
	return rows.Vintages[slices.IndexFunc(rows.Vintages, func(v record.Vintage) bool { return v.Month == month(m) })]
}

func wantNotices(t *testing.T, notes []notice.Notice, want ...string) {
	t.Helper()
	var got []string
	for _, n := range notes {
		got = append(got, strings.TrimSpace(n.Code+" "+n.Column))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got the notices %v, want %v", notes, want)
	}
}

func TestAppendAddsAndRestatesMonthsAndSharesTheRest(t *testing.T) {
	f := newFixture(t)
	f.upload(appending("2024-02"), header+january)
	f.upload(appending("2024-02"), "bad,dti,issued,id ,30,2024-02-05,b1 ,40,2024-02-20,b2")
	chunks := pgtest.Count(t, f.pool, "chunks")

	restated := "a1,2024-01-05,10,0 a2,2024-01-20,20,1 "
	if r := f.upload(Upload{Mode: Append, AsOf: month("2025-01")}, header+restated); r.Version.Version != 3 || r.Rows != 4 {
		t.Errorf("got %+v", r)
	}
	if added := pgtest.Count(t, f.pool, "chunks") - chunks; added != 2 {
		t.Errorf("%d chunks were added, want January's outcomes and observation dates", added)
	}
	f.wantRows(1, header+january)
	f.wantRows(2, header+january+february)
	f.wantRows(3, header+restated+february)
}

func TestAnUploadThatChangesNothingMakesNoVersion(t *testing.T) {
	f := newFixture(t)
	first := f.upload(Upload{}, header+january+february)
	for name, again := range map[string]Result{
		"the same file":     f.upload(Upload{}, header+january+february),
		"another order":     f.upload(Upload{}, header+february+january),
		"divided by month":  f.upload(appending(""), header+january+february),
		"one of its months": f.upload(appending(""), header+january),
		"the same outcome":  f.upload(Upload{Mode: Update, ID: "id"}, "id,bad a1,0"),
		"numbers respelled": f.upload(Upload{Mode: Update, ID: "id"}, "id,dti a1,10.0"),
	} {
		if again.Changed || again.SHA256 != first.SHA256 {
			t.Errorf("%s made version %d", name, again.Version.Version)
		}
	}
	if !f.upload(appending("2025-06"), header+january).Changed {
		t.Error("a later as_of matures a month, so it is a change")
	}
	f.dataset = "copy"
	if f.upload(Upload{}, header+january+february).SHA256 != first.SHA256 {
		t.Error("equal content must have an equal hash")
	}
}

func TestOnlyRestatingAMonthMaturesIt(t *testing.T) {
	f := newFixture(t)
	f.upload(Upload{}, header+"a1,2024-01-05,10,0")
	for m := month("2024-02"); m <= month("2025-01"); m++ {
		f.upload(appending(""), fmt.Sprintf("%sx%s,%[2]s-05,10,0", header, m))
	}
	if v := f.vintage("2024-01"); v.Mature || v.Observed != month("2024-01") {
		t.Errorf("after twelve more months: %+v", v)
	}
	f.upload(appending(""), header+"a1,2024-01-05,10,0 x2025-01,2025-01-05,10,0")
	if v := f.vintage("2024-01"); !v.Mature || v.Observed != month("2025-01") {
		t.Errorf("restated in a file that runs to 2025-01: %+v", v)
	}
	r := f.upload(appending(""), header+"a1,2024-01-05,10,1")
	wantNotices(t, r.Notices, "observed_earlier", "past_values_changed bad")
}

func TestUpdateChangesRowsByID(t *testing.T) {
	for _, first := range []Upload{{}, appending("")} {
		f := newFixture(t)
		f.upload(first, header+january+february)
		f.addExperiment()
		r := f.upload(Upload{Mode: Update, AsOf: month("2025-03")}, "id,bad a2,1 a2,1 zz,0")
		wantNotices(t, r.Notices, "unknown_ids id")
		f.wantRows(2, header+"a1,2024-01-05,10,0 a2,2024-01-20,20,1 "+february)
		if !f.vintage("2024-01").Mature || f.vintage("2024-02").Mature {
			t.Error("only the month that the update touched is observed anew")
		}

		update := Upload{Mode: Update}
		wantNotices(t, f.upload(update, "id,dti b1,31").Notices, "observed_unchanged", "past_values_changed dti")
		f.refuse(update, "id,bad a1,0 a1,1", refusal.Invalid, "data rows 1 and 2")
		f.refuse(update, "id,bad zz,0", refusal.Invalid, "none of the file's ids")
		f.refuse(update, "loan,bad a1,0", refusal.Invalid, `no column "id"`)
		f.refuse(update, "id,bda a1,0", refusal.Conflict, `"bda" is new`)
		f.refuse(Upload{Mode: Update, Time: "issued"}, "id,issued a1,2024-03-01", refusal.Invalid, "move rows out of 2024-01")
	}
}

func TestShrinkingAndOtherColumnsNeedConfirming(t *testing.T) {
	for words, c := range map[string]struct{ mode, file, want string }{
		"2024-01 would go from 2 rows to 1": {Append, header + "a1,2024-01-05,10,0", header + "a1,2024-01-05,10,0 " + february},
		"2024-02 would go from 2 rows to 0": {Replace, header + january, header + january},
		`"dti" is not in the file`:          {Append, "id,issued,bad c1,2024-03-01,", header + january + february + "c1,2024-03-01,,"},
		`"dti" was number and is now text`:  {Append, header + "c1,2024-03-01,high,", header + january + february + "c1,2024-03-01,high,"},
		`"age" is new`: {
			Append, "id,issued,dti,bad,age a1,2024-01-05,10,0,30 a2,2024-01-20,20,,40",
			"id,issued,dti,bad,age a1,2024-01-05,10,0,30 a2,2024-01-20,20,,40 b1,2024-02-05,30,, b2,2024-02-20,40,,",
		},
	} {
		f := newFixture(t)
		f.upload(appending(""), header+january+february)
		f.refuse(Upload{Mode: c.mode}, c.file, refusal.Conflict, words)
		wantNotices(t, f.upload(Upload{Mode: c.mode, Confirm: true, AsOf: month("2024-03")}, c.file).Notices, "confirmed")
		f.wantRows(2, c.want)
	}
}

func TestAMonthsTypesFollowTheDatasets(t *testing.T) {
	f := newFixture(t)
	const header = "id,issued,zip,reason,bad "
	f.upload(appending(""), header+"1,2024-01-05,0042,,")
	f.upload(appending(""), header+"2,2024-02-05,42,late,1")
	f.upload(appending(""), header+"3,2024-03-05,,,")
	f.wantRows(3, header+"1,2024-01-05,0042,, 2,2024-02-05,0042,late,1 3,2024-03-05,,,")
}

func TestFailedUploadsStoreNothing(t *testing.T) {
	f := newFixture(t)
	f.refuse(Upload{}, "", refusal.Invalid, "")
	f.refuse(Upload{Mode: Append}, header+january, refusal.Invalid, "name its column in `time`")
	f.refuse(Upload{Mode: Append, Time: "isued"}, header+january, refusal.Invalid, `did you mean "issued"`)
	f.refuse(Upload{Mode: Append, Time: "dti"}, header+january, refusal.Invalid, "dti")
	f.refuse(appending(""), header+january+"c1,,1,0", refusal.Invalid, "data row 3")
	f.refuse(Upload{Mode: Update}, "id,bad a1,1", refusal.NotFound, "no data yet")

	cut := io.MultiReader(strings.NewReader("x,y\n1,2\n"), iotest.ErrReader(errors.New("reset")))
	if _, err := f.Upload(t.Context(), modeller, "loans", Upload{}, cut); err == nil || f.stored() != 0 {
		t.Errorf("an upload that broke off: %v", err)
	}
}

func TestDuplicateIDsAndChangedPastsAreReported(t *testing.T) {
	f := newFixture(t)
	f.upload(appending(""), header+january)
	wantNotices(t, f.upload(appending(""), header+"a1,2024-02-05,30,").Notices, "duplicate_ids id")

	// The values swap between loans, which only their ids can show.
	f.dataset = "with-ids"
	f.upload(appending(""), header+january)
	f.upload(appending(""), header+"a1,2024-01-05,20,0 a2,2024-01-20,10,1 a3,2024-01-21,5,0")
	wantNotices(t, f.data(Latest).Notes, "past_values_changed dti")
	wantNotices(t, f.upload(appending(""), header+february).Notices)
	wantNotices(t, f.data(Latest).Notes, "past_values_changed dti")

	f.dataset = "without"
	f.upload(Upload{}, header+january)
	wantNotices(t, f.upload(Upload{}, header+"a1,2024-01-05,11,0 a2,2024-01-20,20, "+february).Notices, "past_values_changed dti")
}

func TestASpecsReadIsMetOrRefused(t *testing.T) {
	f := newFixture(t)
	const file = "id,issued,dti,grade,bad a1,2024-01-05,-999,1,0 a2,2024-01-20,2.5,2,1"
	load := func(read string) (*Data, error) {
		s := f.spec("read: " + read)
		_, checked := f.Check(t.Context(), s)
		data, err := f.Load(t.Context(), s, Latest)
		if checked != nil && err == nil {
			t.Errorf("Check refuses what Load takes: %v", checked)
		}
		return data, err
	}
	f.upload(Upload{}, file)
	_, err := load(`{missing: ["-999"]}`)
	wantRefusal(t, err, refusal.Conflict, "again with `missing=-999`")
	_, err = load(`{types: {dti: text}}`)
	wantRefusal(t, err, refusal.Conflict, `holds "dti" as number`)
	if data, err := load(`{types: {grade: text}, delimiter: ","}`); err != nil || data.Table.Columns[3].Type != table.Text {
		t.Errorf("whole numbers can be had as text: %v", err)
	}

	f.upload(Upload{Read: formats.Options{Missing: []string{"-999"}}}, file)
	f.upload(appending(""), "id,issued,dti,grade,bad b1,2024-02-05,-999,1,0")
	data, err := load(`{missing: ["-999"]}`)
	if err != nil || !data.Table.Columns[2].Missing(0) || !data.Table.Columns[2].Missing(2) {
		t.Fatalf("an append is read as the dataset was: %v", err)
	}
	wantNotices(t, data.Notes)
	wantNotices(t, f.data(Latest).Notes, "read")
}

func TestUploadsAtOnceAllLand(t *testing.T) {
	f := newFixture(t)
	var group errgroup.Group
	for m := 1; m <= 12; m++ {
		group.Go(func() error {
			_, err := f.try(appending(""), fmt.Sprintf("%sx%d,2024-%02[2]d-01,1,0", header, m))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	if v := f.data(Latest).Version; v.Version != 12 || v.Rows != 12 {
		t.Errorf("got %+v", v)
	}
}

func TestAMonthLargerThanAPart(t *testing.T) {
	f := newFixture(t)
	var file strings.Builder
	file.WriteString(header)
	for i := range partRows + 1 {
		fmt.Fprintf(&file, "x%d,2024-01-01,%[1]d,0 ", i)
	}
	f.upload(appending(""), file.String())
	f.wantRows(1, file.String())
}

func TestADamagedChunkIsNoticed(t *testing.T) {
	f := newFixture(t)
	f.upload(Upload{}, header+january)
	pgtest.Exec(t, f.pool, "UPDATE chunks SET data = set_byte(data, 12, 255 - get_byte(data, 12))")
	if _, err := f.Load(t.Context(), f.spec(""), Latest); !errors.Is(err, table.ErrDamaged) {
		t.Errorf("got %v", err)
	}
}
