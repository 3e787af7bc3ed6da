package gates

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/book"
	"github.com/ballast-risk/ballast/internal/engine/evidence"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/testkit"
	"github.com/ballast-risk/ballast/internal/validation"
)

const (
	end     = table.Month(2024 * 12) // 2024-01
	dated   = "name: pd\noutcome: {column: default, known_after_months: 12}\ncolumns: {time: issued}\n"
	undated = "name: pd\noutcome: {column: default}\n"
	numeric = "name: pd\noutcome: {column: utilisation, type: numeric, known_after_months: 0}\ncolumns: {time: issued}\n"
	grid    = "grid: [{method: unpenalized}]\n"
)

func generate(rows, months int, end table.Month) *table.Table {
	return book.Generate(book.Options{Rows: rows, Months: months, Seed: 1, End: end})
}

func renamed(c *table.Column, name string) *table.Column {
	return table.NewNumbers(name, slices.Clone(c.Floats()))
}

func without(t *table.Table, name string) *table.Table {
	t.Columns = slices.DeleteFunc(t.Columns, func(c *table.Column) bool { return c.Name == name })
	return t
}

func run(t *testing.T, text string, loans *table.Table) *validation.Result {
	t.Helper()
	s, err := spec.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	r, err := validation.Run(t.Context(), s, loans, validation.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func crown(t *testing.T, text string, loans *table.Table) Champion {
	t.Helper()
	r := run(t, text, loans)
	training, err := TrainingOf(r)
	if err != nil {
		t.Fatal(err)
	}
	return Champion{1, r.Model, training}
}

func challenge(t *testing.T, champion Champion, text string, loans *table.Table) *Comparison {
	t.Helper()
	return Compare(run(t, text, loans), champion)
}

func near(t *testing.T, name string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) < 1e-9) {
		t.Errorf("%s is %.12g, want %.12g", name, got, want)
	}
}

func paired(binary bool, y, w, challenger, champion []float64) (*Test, error) {
	p, err := evidence.Paired(evidence.Input{Binary: binary, Scores: challenger, Y: y, W: w}, champion)
	if err != nil {
		return nil, err
	}
	return TestOf(p), nil
}

// The AUCs and z are those that the metrics package is tested against; the swaps are worked below.
func TestPairedDeLongAndTheSwapSet(t *testing.T) {
	y, w := []float64{0, 0, 0, 0, 0, 0, 1, 1, 1, 1}, slices.Repeat([]float64{1}, 10)
	a, b := []float64{1, 2, 2, 3, 4, 5, 2, 4, 5, 6}, []float64{2, 1, 3, 3, 5, 2, 4, 3, 6, 6}
	got, err := paired(true, y, w, a, b)
	if err != nil || got.Result != Level {
		t.Fatal(got, err)
	}
	near(t, "the challenger's AUC", got.Challenger, 0.75)
	near(t, "the champion's AUC", got.Champion, 0.875)
	near(t, "p", got.P, math.Erfc(0.7438270555/math.Sqrt2))

	// Accepting 7, a takes rows 0-4, 6 and 7, and b takes 0-3 and 5-7: a good for a good.
	near(t, "swapped", got.Swaps[1].Swapped, 0.1)
	near(t, "bad rates of the swapped", *got.Swaps[1].InBadRate+*got.Swaps[1].OutBadRate, 0)
	// Accepting 5, a takes 0-3 and 6; b takes 0, 1, 5 and two thirds of each of 2, 3 and 7.
	half := got.Swaps[0]
	near(t, "swapped", half.Swapped, (1+2.0/3)/10)
	near(t, "in", *half.InBadRate, 1/(1+2.0/3))
	near(t, "out", *half.OutBadRate, (2.0/3)/(1+2.0/3))
	near(t, "the champion's bad rate", half.ChampionBadRate, 2.0/3/5)
}

// The squared errors saved are 1, 4 and 1: a mean of 2, with a standard error of 1.
func TestPairedSquaredErrors(t *testing.T) {
	y := []float64{1, 2, 3}
	got, err := paired(false, y, []float64{1, 1, 1}, y, []float64{2, 0, 4})
	if err != nil || got.Result != Better || got.Swaps != nil {
		t.Fatal(got, err)
	}
	near(t, "gain", got.Gain.Value, 2)
	near(t, "p", got.P, math.Erfc(2/math.Sqrt2))
}

func TestChanges(t *testing.T) {
	before := []Variable{variable("a", model.Positive), variable("b", model.Negative), variable("c", model.ByBin), variable("d", model.Positive)}
	after := []Variable{variable("e", model.Positive), variable("c", model.Positive), variable("b", model.Positive), variable("a", model.Positive)}
	if got := fmt.Sprint(Changes(before, after)); got != "[e] [d] [b]" {
		t.Errorf("got %s", got)
	}
}

func TestDatedModelsMeetOnMonthsThatNeitherSaw(t *testing.T) {
	const strong, weak = "features: {include: [dti, late_30, inquiries]}\n", "features: {include: [app_logins, inquiries]}\n"
	const sixMonths = "validation: {holdout_months: 6}\n"
	champion := crown(t, dated+grid+strong+"validation: {holdout_months: 3}", generate(40_000, 40, end)) // trained up to 2022-10

	c := challenge(t, champion, dated+grid+weak+sixMonths, generate(40_000, 40, end))
	if c.Test == nil || c.Test.Period != "2022-11 to 2023-01" || c.Test.Rows != 3000 || c.Test.Result != Worse {
		t.Fatalf("got %s %+v", c, c.Test)
	}
	if slices.Sort(c.Removed); fmt.Sprint(c.Added, c.Removed) != "[app_logins] [dti late_30]" {
		t.Errorf("got %+v", c)
	}
	if s := c.Test.Swaps[2]; *s.InBadRate <= *s.OutBadRate || s.ChallengerBadRate <= s.ChampionBadRate {
		t.Errorf("a worse model's swaps are %+v", s)
	}

	same := challenge(t, champion, dated+grid+strong+"validation: {holdout_months: 3}", generate(40_000, 40, end)).Test
	if same.Result != Level || same.P != 1 || same.Swaps[0].Swapped != 0 || same.Swaps[0].InBadRate != nil {
		t.Errorf("against itself: %+v", same)
	}

	for reason, c := range map[string]*Comparison{
		"lacks late_30":  challenge(t, champion, dated+grid+weak, without(generate(4000, 40, end), "late_30")),
		"on every row":   challenge(t, champion, dated+grid+weak, generate(4000, 40, end-6)),
		"no holdout":     challenge(t, champion, dated+grid+weak+"validation: {holdout_months: 0}", generate(4000, 40, end)),
		"is binary":      challenge(t, champion, numeric+grid+weak, generate(4000, 40, end)),
		`column "issued`: challenge(t, champion, undated+grid+weak, without(generate(4000, 40, end), "issued")),
	} {
		if c.Test != nil || !strings.Contains(c.Untested, reason) || len(c.Added) != 1 {
			t.Errorf("%s: got %s", reason, c)
		}
	}
}

func TestNumericModelsAreComparedBySquaredError(t *testing.T) {
	champion := crown(t, numeric+grid+"features: {include: [inquiries]}", generate(4000, 40, end))
	c := challenge(t, champion, numeric+grid+"features: {include: [dti]}", generate(4100, 41, end+1))
	if c.Test == nil || c.Test.Metric != "mse" || c.Test.Result != Better || c.Test.Challenger >= c.Test.Champion {
		t.Errorf("got %s", c)
	}
}

// Another seed, and more rows, put many of the champion's training rows in the new holdout.
func TestUndatedModelsMeetOnRowsThatNeitherSaw(t *testing.T) {
	for _, columns := range []string{"", "columns: {id: loan_id}\n"} {
		text, first := undated+columns+grid+"features: {include: [dti]}\n", generate(4000, 40, end)
		champion, trained := crown(t, text, first), map[string]bool{}
		crowned := run(t, text, first)
		ids, _ := crowned.Table.Column("loan_id")
		for _, row := range crowned.Plan.Development {
			trained[ids.String(int(row))] = true
		}

		later := generate(4600, 46, end+6)
		r := run(t, text+"validation: {seed: 2}", later)
		ids, _ = r.Table.Column("loan_id")
		held := r.Plan.Holdout
		unseen := slices.DeleteFunc(slices.Clone(held), func(row int32) bool { return trained[ids.String(int(row))] })
		if c := Compare(r, champion); c.Test == nil || c.Test.Rows != len(unseen) || len(unseen) > len(held)/2 {
			t.Errorf("%q: want %d of %d rows, got %s", columns, len(unseen), len(held), c)
		}
	}
}

// Scores of 1 to 10, and the same raised by 2: the champion's median cut, 5.5, then approves three rows.
func TestApprovalsAtFixedCutoffs(t *testing.T) {
	champion := []float64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}
	challenger := slices.Clone(champion)
	floats.AddConst(2, challenger)
	got := cutoffs(slices.Repeat([]float64{1}, 10), challenger, champion)[0]
	testkit.Equal(t, "cut-off", got, Cutoff{PD: metrics.Logistic(5.5), Champion: 0.5, Challenger: 0.3})
}

func TestFractionsAreComparedByTheirSquaredErrors(t *testing.T) {
	const lgd = "name: lgd\noutcome: {column: lgd, type: fraction, known_after_months: 24}\ncolumns: {time: defaulted, id: loan_id}\n" + grid
	defaults := book.Defaults(book.Options{Rows: 7200, Months: 36, Seed: 1, End: end})
	r := run(t, lgd, defaults)
	got := Compare(r, crown(t, lgd+"features: {include: ltv}", defaults)).Test
	testkit.Equal(t, "result", got.Metric+" "+got.Result, "mse better")
	near(t, "the challenger's MSE", got.Challenger, r.Holdout.MSE)
}
