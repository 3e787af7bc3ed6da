package validation

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/testkit"
)

const (
	perMonth = 500
	// unpenalised has a plain answer to compare with: a retrain on all of the rows.
	unpenalised = "features: {include: [x1, x2, purpose]}\ngrid: [{method: unpenalized}]"
	remember    = "update: {half_life_months: 1200}"
	numeric     = "outcome: {column: loss, type: numeric, known_after_months: 2}"
)

// firstMonths copies the start of a book of loans.
func firstMonths(t *table.Table, months int) *table.Table {
	return t.Take(table.Sequence(months * perMonth))
}

// shifted is 24 months of loans whose risk and signal change after the 13th.
// A run on the first 18 develops on 13, and one on all of them on 19.
func shifted(t testing.TB, intercept, signal float64) *table.Table {
	before, after := loans(1, 24, perMonth, -1.5, 1), loans(2, 24, perMonth, intercept, signal)
	book, err := table.Concat(firstMonths(before, 13), after.Take(table.Sequence(after.Rows())[13*perMonth:]))
	if err != nil {
		t.Fatal(err)
	}
	return book
}

func updated(t testing.TB, data *table.Table, parent *Result, lines ...string) *Result {
	t.Helper()
	r, err := Update(t.Context(), parse(t, lines...), data, Options{}, parent.Result)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// slope is the coefficient of x1.
func slope(m *model.Model) float64 {
	return m.Predictors[slices.IndexFunc(m.Predictors, func(p model.Predictor) bool { return p.Name == "x1" })].Coefficient
}

// The expected coefficients are those of a retrain on old and new rows together.
func TestAnUpdateComesCloseToARetrain(t *testing.T) {
	for _, outcome := range []string{"", numeric} {
		book := shifted(t, -1.2, 0.7)
		parent := run(t, firstMonths(book, 18), datedSpec, unpenalised, outcome)
		retrained := run(t, firstMonths(book, 24), datedSpec, unpenalised, outcome)
		for _, solver := range []string{"rls", "sgd", "momentum", "adagrad", "rmsprop", "adam", "adamw"} {
			r := updated(t, firstMonths(book, 24), parent, datedSpec, unpenalised, outcome, "update: {half_life_months: 1200, solver: "+solver+"}")
			moved := math.Abs(slope(retrained.Model) - slope(parent.Model))
			testkit.Near(t, solver+"'s x1", slope(r.Model), slope(retrained.Model), moved/5)
			testkit.Near(t, solver+"'s mean prediction", r.Holdout.Predicted/retrained.Holdout.Predicted, 1, 0.02)
			testkit.Equal(t, "the months learned from", [2]table.Month{r.Final.TrainFrom, r.Final.TrainTo}, [2]table.Month{month("2021-02"), month("2021-07")})
			testkit.Equal(t, "the holdout", r.Holdout.From, retrained.Holdout.From)
		}
	}
}

func TestAnUpdatePastABillionCellsIsRefused(t *testing.T) {
	book := shifted(t, -1.2, 0.7)
	parent := run(t, firstMonths(book, 18), datedSpec, unpenalised)
	// The six new months get 500,001 rows, and the parent 2,000 terms.
	book = book.Take(append(table.Sequence(book.Rows()), slices.Repeat([]int32{14 * perMonth}, 500_001-6*perMonth)...))
	parent.WarmStart.Terms = slices.Repeat(parent.WarmStart.Terms[:1], 2000)
	_, err := Update(t.Context(), parse(t, datedSpec, unpenalised), book, Options{}, parent.Result)
	if err == nil || !strings.Contains(err.Error(), "1,000,002,000 cells") {
		t.Errorf("got %v", err)
	}
}

func TestAnUpdateLearnsFromNewMonthsAlone(t *testing.T) {
	const woe = "features: {include: ['x*', purpose], encoding: woe}"
	book := shifted(t, -1.2, 0.7)
	parent := run(t, firstMonths(book, 18), datedSpec, woe)
	r := updated(t, firstMonths(book, 24), parent, datedSpec, woe)
	bad := columnOf(book, "bad").Floats()
	set(book, "bad", func(row int) float64 {
		if m := row / perMonth; m < 13 || m >= 19 {
			return 1 - bad[row]
		}
		return bad[row]
	})
	flipped := updated(t, book, parent, datedSpec, woe)
	testkit.Equal(t, "the intercept", flipped.Model.Intercept, r.Model.Intercept)
	for j, p := range r.Model.Predictors {
		was := parent.Model.Predictors[j]
		testkit.Equal(t, p.Name+"'s coefficient", flipped.Model.Predictors[j].Coefficient, p.Coefficient)
		if p.Coefficient > 0 || p.Coefficient == was.Coefficient || !slices.Equal(p.Cuts, was.Cuts) || p.Bins[0].WoE != was.Bins[0].WoE {
			t.Errorf("%s went from %+v to %+v", p.Name, was, p)
		}
	}
	if _, err := model.Parse(r.Model.JSON()); err != nil {
		t.Error(err)
	}
	testkit.Equal(t, "Jaccard", r.Stability.Jaccard, parent.Stability.Jaccard)
}

func TestUpdatesChainAndForget(t *testing.T) {
	book := shifted(t, -1.5, 0.3)
	parent := run(t, firstMonths(book, 18), datedSpec, unpenalised)
	once, chained := updated(t, firstMonths(book, 24), parent, datedSpec, unpenalised), parent
	for months := 19; months <= 24; months++ {
		chained = updated(t, firstMonths(book, months), chained, datedSpec, unpenalised)
		testkit.Equal(t, "a month's rows", chained.Final.TrainRows, perMonth)
	}
	testkit.Near(t, "x1 month by month", slope(chained.Model), slope(once.Model), 0.02)
	testkit.Near(t, "the weight", chained.WarmStart.Weight, once.WarmStart.Weight, 1e-6)

	// The new months' true coefficient is 0.3, and the old ones' 1.
	forgetful := updated(t, firstMonths(book, 24), parent, datedSpec, unpenalised, "update: {half_life_months: 1}")
	testkit.Near(t, "x1 with a short memory", slope(forgetful.Model), 0.3, 0.15)
	wantNotice(t, forgetful.Notices, "jump", "coefficient of x1 has jumped")
}

func TestAQuietUpdateFlagsNothing(t *testing.T) {
	book := shifted(t, -1.5, 1)
	for _, n := range updated(t, firstMonths(book, 24), run(t, firstMonths(book, 18), datedSpec), datedSpec).Notices {
		if n.Code != "immature" {
			t.Errorf("got %+v", n)
		}
	}
}

func TestAnomalousRowsAreFlagged(t *testing.T) {
	book := shifted(t, -1.5, 1)
	parent := run(t, firstMonths(book, 18), datedSpec, unpenalised, numeric)
	clean := updated(t, firstMonths(book, 24), parent, datedSpec, unpenalised, numeric, remember)
	columnOf(book, "x1").Floats()[7000] = 1e9
	columnOf(book, "loss").Floats()[7001] = 1e5
	r := updated(t, book, parent, datedSpec, unpenalised, numeric, "update: {half_life_months: 1200, loss: huber}")
	wantNotice(t, r.Notices, "anomalous_rows", "Left out 1 new row whose x1", "id 7000")
	wantNotice(t, r.Notices, "anomalous_rows", "misses", "7001")
	testkit.Near(t, "x1", slope(r.Model), slope(clean.Model), 0.01)
	testkit.Near(t, "the intercept", r.Model.Intercept, clean.Model.Intercept, 0.02)
}

func TestAnUpdateIsRefused(t *testing.T) {
	book := shifted(t, -1.5, 1)
	parent := run(t, firstMonths(book, 18), datedSpec, unpenalised)
	trees := run(t, firstMonths(book, 18), datedSpec, "grid: {method: trees, rounds: 5}")
	cents, retyped := firstMonths(book, 24), firstMonths(book, 24)
	set(cents, "x1", func(int) float64 { return 100 })
	set(retyped, "purpose", func(row int) float64 { return float64(row % 3) })
	for want, c := range map[string]struct {
		data   *table.Table
		parent *Result
		line   string
	}{
		"no month has left the holdout": {firstMonths(book, 18), parent, ""},
		"move rows.to on":               {book, parent, "rows: {to: 2021-04}"},
		"made of trees":                 {book, trees, ""},
		"outcome: has changed":          {book, parent, "outcome: {column: bad, known_after_months: 3}"},
		"cannot be 0":                   {book, parent, "validation: {holdout_months: 0}"},
		"every new row is anomalous":    {cents, parent, ""},
		`needs "purpose" as text`:       {retyped, parent, ""},
		"lower update.learning_rate":    {book, parent, "update: {solver: sgd, learning_rate: 1000}"},
	} {
		if _, err := Update(t.Context(), parse(t, datedSpec, c.line), c.data, Options{}, c.parent.Result); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
