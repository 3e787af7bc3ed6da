package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/validation"
)

const stepsSpec = `name: n
outcome: {column: default, known_after_months: 12}
columns: {time: issued, id: loan_id}
validation: {folds: 3}
grid: {method: lasso}
features:
  encoding: steps
  bins: {keep: champion}
`

func keep(t *testing.T, champion *record.Result, text string) *validation.Result {
	t.Helper()
	s, err := spec.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	r, err := validation.Run(t.Context(), s, loans(), validation.Options{Champion: &record.Champion{File: champion.Model.JSON()}})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestAKeptCardIsShownBesideTheChampions(t *testing.T) {
	const few = stepsSpec + "  include: [dti, purpose, utilisation]\n"
	champion := run(t, few+"rows: {to: 2024-06}", loans())
	holds(t, render(t, keep(t, champion, few).Result), "only the points were fitted again|same bins|Who changes grade|Not yet mature")

	r := keep(t, champion, stepsSpec+"  include: [dti, purpose]\n  rules: {dti: {cuts: [13.5]}}\n")
	holds(t, render(t, r.Result), "but drops utilisation, and has new bins for dti|cannot use it|rule for it|Bin now|[13.5, inf)")
	r.Kept.Changes = []record.Change{{Variable: "dti", Kind: record.Rebinned, Gain: 0.0031, SE: 0.00072}}
	holds(t, render(t, r.Result), "fresh bins gain significantly</td><td>0.0031</td><td>0.00072<|The fit gave it no points")

	// The counts are those of scoring the rows by each model.
	theirs, err := champion.Model.Predict(r.Table, r.Plan.Included)
	if err != nil {
		t.Fatal(err)
	}
	moves := map[string]map[int]int{population.Holdout.String(): {}, population.Immature.String(): {}}
	for row, eta := range theirs {
		if count := moves[r.Plan.Samples[row].String()]; count != nil {
			grade := r.Model.Scorecard.Grade
			count[max(-1, min(1, grade(metrics.Logistic(r.Scores.Model[row]))-grade(metrics.Logistic(eta))))]++
		}
	}
	for _, g := range r.Kept.Regraded {
		if want := moves[g.Sample]; g.Safer != want[-1] || g.Riskier != want[1] || g.Rows != want[-1]+want[0]+want[1] || g.Safer == 0 {
			t.Errorf("got %+v, want %v", g, want)
		}
	}
}

func TestEachSegmentKeepsItsOwnCard(t *testing.T) {
	const text = stepsSpec + "  include: [dti, late_30]\nsegments: {by: owner}\nderive: {owner: 'housing == \"rent\"'}\n"
	r := keep(t, run(t, text+"rows: {to: 2024-06}", loans()), text)
	holds(t, render(t, r.Result), "are kept in 3 of its 3 cards|The pooled model. It keeps")
}

func TestTwoCardsAreSetSideBySideAtEveryCutOfEither(t *testing.T) {
	number := func(special []float64, cuts ...float64) *model.Predictor {
		v := features.Variable{Type: table.Number, Encoding: features.Steps, Special: special}
		return &model.Predictor{Variable: v.WithCuts(cuts)}
	}
	pair := variablePair{before: number([]float64{10}, 10, 20), now: number(nil, 10, 15)}
	var got []string
	for _, o := range pair.overlaps() {
		got = append(got, fmt.Sprint(pair.before.Bins[o.before].Label, " ", pair.now.Bins[o.now].Label))
	}
	want := []string{"(-inf, 10) (-inf, 10)", "[10, 20) [10, 15)", "[10, 20) [15, inf)", "[20, inf) [15, inf)", "10 [10, 15)", "(missing) (missing)"}
	if !slices.Equal(got, want) {
		t.Errorf("got %s", strings.Join(got, "; "))
	}
}

func TestStepsAreShownByVariable(t *testing.T) {
	r := run(t, stepsSpec+"  include: [dti, purpose]\nscorecard: {round: true}", loans())
	page := render(t, r)
	holds(t, page, "Each fold first chose up to 15 variables|Effects fold by fold|whole points are the model")
	if strings.Contains(page, "Coefficient paths") || strings.Contains(page, "WoE") {
		t.Error("the report speaks of another encoding")
	}
	holds(t, markup(t, Candidate(r, r.Chosen())), "Steps by variable|dti&gt;=")
}

func TestAnImportedCardCanBeKept(t *testing.T) {
	points := &table.Table{Columns: []*table.Column{
		table.NewStrings("variable", []string{"(base)", "dti", "dti"}),
		table.NewStrings("bin", []string{"", "< 23.5", ">= 23.5"}),
		table.NewNumbers("points", []float64{570, 10, -10}),
	}}
	s, err := spec.Parse([]byte(stepsSpec))
	if err != nil {
		t.Fatal(err)
	}
	imported, _, err := model.FromPoints(points, model.Import{Name: "n", Outcome: "default", Scaling: s.Scorecard})
	if err != nil {
		t.Fatal(err)
	}
	r := keep(t, &record.Result{Model: imported}, stepsSpec+"  include: [dti]\n")
	holds(t, render(t, r.Result), "It keeps the champion|[23.5, inf)")
}
