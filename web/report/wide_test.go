package report

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// wide is a model of 600 variables, chosen from 1,000 candidates on so many
// paths. Only the first path is fitted, and the others are copies of it.
func wide(t testing.TB, paths int) *record.Result {
	const rows = 2400
	random, month, y := rand.New(rand.NewPCG(1, 2)), make([]float64, rows), make([]float64, rows)
	data := &table.Table{Columns: []*table.Column{table.NewDates("month", month), table.NewNumbers("y", y)}}
	for j := range 600 {
		x := make([]float64, rows)
		for i := range x {
			x[i] = random.NormFloat64() + float64(i%24/21) // the holdout drifts
			y[i] += x[i]
		}
		data.Columns = append(data.Columns, table.NewNumbers(fmt.Sprintf("bureau_accounts_past_due_%03d", j), x))
	}
	for i := range month {
		month[i] = table.Month(2023*12 + i%24).Days()
	}
	steps := 1000 / paths
	r := run(t, fmt.Sprintf("name: wide\noutcome: {column: y, type: numeric, known_after_months: 0}\ncolumns: {time: month}\nvalidation: {folds: 3}\n"+
		"grid: {method: elastic_net, alpha: 0.1, lambda: {count: %d}, tolerance: 0.001}", steps), data)
	path, baseline := r.Candidates[:steps], r.Candidates[steps]
	r.Candidates = nil
	for i := range 1000 {
		c := *path[i%steps]
		c.ID = i + 1
		c.Alpha = 0.1 + 0.9*float64(i/steps)/float64(paths)
		r.Candidates = append(r.Candidates, &c)
	}
	baseline.ID = 1001
	r.Candidates = append(r.Candidates, baseline)
	return r
}

func TestAWideRunStaysSmallAndReadable(t *testing.T) {
	for _, paths := range []int{20, 200} {
		r := wide(t, paths)
		if len(r.Selected.Variables) < 590 {
			t.Fatalf("the model has only %d variables", len(r.Selected.Variables))
		}
		page := render(t, r)
		if len(page) > 3_000_000 {
			t.Errorf("the report has %d bytes", len(page))
		}
		// Whatever is not folded away fits a few pages. A wide chart is drawn twice.
		for _, figure := range strings.Split(page, "<figure>")[1:] {
			figure, _, _ = strings.Cut(figure, "</figure>")
			if rows, keys, lines := strings.Count(figure, "<tr"), strings.Count(figure, "<li>"), strings.Count(figure, `class="series`); rows > 45 || keys > 15 || lines > 2*65 {
				t.Errorf("%.50s has %d rows, %d keys and %d lines", figure, rows, keys, lines)
			}
		}
		for _, name := range r.Selected.Variables {
			holds(t, page, name)
		}
	}
}

func BenchmarkWide(b *testing.B) {
	run := Alone(wide(b, 20))
	var page []byte
	for b.Loop() {
		page, _ = HTML(run)
	}
	b.ReportMetric(float64(len(page)), "bytes")
}

func TestALongPathIsThinnedButKeepsItsEndsAndItsChoice(t *testing.T) {
	long, r := make(path, 1000), &record.Result{}
	for c := range long {
		long[c] = &record.Candidate{ID: 6 + c}
	}
	r.Candidates = long
	r.Selected.Candidate, r.Selected.Best = 7, 8
	// Every ninth from 6, which the last, 1005, happens to be.
	if got := long.drawn(r); len(got) != 114 || !slices.Equal(got[:4], path{long[0], long[1], long[2], long[9]}) || got[113].ID != 1005 {
		t.Errorf("it keeps %v", got)
	}
}

func TestACardOfManyLevelsKeepsItsSafestAndRiskiest(t *testing.T) {
	// The outcome is the level's number, so level 0 adds least and level 49 most.
	level, y := make([]string, 2000), make([]float64, 2000)
	for i := range y {
		level[i], y[i] = fmt.Sprint("level ", i%50), float64(i%50+i%7)
	}
	data := &table.Table{Columns: []*table.Column{table.NewStrings("branch", level), table.NewNumbers("y", y)}}
	m := run(t, "name: n\noutcome: {column: y, type: numeric}\nfeatures: {include: branch}\ngrid: {method: ridge, lambda: 0.0001}", data).Model
	rows := bins(m, &m.Predictors[0]).rows
	if len(rows) != mostBins+1 || rows[0].cells[0] != "level 0" || rows[mostBins-1].cells[0] != "level 49" || !strings.HasPrefix(rows[mostBins].cells[0], "20 more bins") {
		t.Errorf("the card has %v", rows)
	}
}
