package validation

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/testkit"
)

const byProduct = "segments: {by: product}"

// products has cards and loans in turn, and a few leases and blanks. For a loan, x1 counts so many times what it does for the rest.
func products(months int, effect float64) *table.Table {
	data := loans(1, months, 400, 0, 0)
	random := rand.New(rand.NewPCG(2, 2))
	x1, x2 := columnOf(data, "x1").Floats(), columnOf(data, "x2").Floats()
	names := make([]string, data.Rows())
	risk := make([]float64, data.Rows())
	for row := range names {
		names[row] = []string{"card", "loan"}[row%2]
		if row%50 < 2 {
			names[row] = []string{"lease", ""}[row%2]
		}
		risk[row] = x1[row] - x2[row]/2 - 1.5
		if names[row] == "loan" {
			risk[row] += (effect-1)*x1[row] + 0.5
		}
	}
	set(data, "bad", func(row int) float64 { return math.Floor(random.Float64() + metrics.Logistic(risk[row])) })
	set(data, "loss", func(row int) float64 { return risk[row] + random.NormFloat64() })
	set(data, "share", func(row int) float64 { return metrics.Logistic(risk[row] + random.NormFloat64()) })
	data.Columns = append(data.Columns, texts("product", names...))
	return data
}

func TestACardIsTheModelOfItsSegmentAlone(t *testing.T) {
	// Cross-fitting deals the rows by their predictors, which these runs do not share.
	const datedSpec = datedSpec + "\ncalibrate: {method: none}"
	data := products(18, -1)
	r := run(t, data, datedSpec, byProduct)
	alone := map[string]*Result{
		"card": run(t, data, datedSpec, "rows: {where: {product: [card]}}"),
		"loan": run(t, data, datedSpec, "rows: {where: {product: [loan]}}"),
	}
	alone["lease"] = run(t, data, datedSpec, `features: {include: ["x*", purpose, product]}`)
	alone[""] = alone["lease"]
	for product, own := range alone {
		want, err := own.Model.Predict(r.Table, r.Plan.Included)
		if err != nil {
			t.Fatal(err)
		}
		for row, eta := range r.Scores.Model {
			if columnOf(r.Table, "product").String(row) == product {
				testkit.Near(t, "the score of a "+product, eta, want[row], 1e-3)
			}
		}
	}
	wantNotice(t, r.Notices, "thin_segments", "product is lease")
	served := 0
	for _, part := range r.Segments.Parts {
		served += part.Served.Rows
	}
	testkit.Equal(t, "the holdout's rows", served, r.Holdout.Rows)
	testkit.Near(t, "the loans' AUC", r.Segments.Parts[1].Served.AUC, alone["loan"].Holdout.AUC, 1e-3)
	testkit.Near(t, "one model's AUC", r.Segments.Test.Theirs, alone[""].Holdout.AUC, 1e-3)
	testkit.Near(t, "the backtest's AUC", r.Backtest.AUC, r.Holdout.AUC, 0.03)
}

func TestSegmentingBeatsOneModelOnlyWhereEffectsDiffer(t *testing.T) {
	for _, lines := range []string{
		datedSpec, undatedSpec,
		undatedSpec + "\noutcome: {column: loss, type: numeric}", undatedSpec + "\noutcome: {column: share, type: fraction}",
		undatedSpec + "\ncolumns: {entity: customer, region: region}\nvalidation: {scheme: leave_region_out}",
	} {
		testkit.Equal(t, "with opposite effects, the result", run(t, products(18, -1), lines, byProduct).Segments.Test.Result, record.Better)
	}
	// The segments differ in level here, which the one model learns too.
	wantNotice(t, run(t, products(18, 1), datedSpec, byProduct).Findings, "segments", "does not significantly beat")
}

func TestSegmentsAreTheSameByTasksAndInAnyRowOrder(t *testing.T) {
	data := products(18, -1)
	want := run(t, data, datedSpec, byProduct).Model.JSON()
	reversed := table.Sequence(data.Rows())
	slices.Reverse(reversed)
	prepared, err := Prepare(t.Context(), parse(t, datedSpec, byProduct), data.Take(reversed), Options{Consume: true})
	if err != nil {
		t.Fatal(err)
	}
	for task := prepared.Tasks() - 1; task >= 0; task-- {
		fits, err := prepared.FitTask(t.Context(), task, nil)
		if err == nil {
			err = prepared.Accept(fits)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	r, err := prepared.Conclude(t.Context())
	if err != nil || !slices.Equal(r.Model.JSON(), want) {
		t.Errorf("the model differs: %v", err)
	}
}

func TestSegmentsShareOneLongRunRateAndOneRecalibration(t *testing.T) {
	lines := []string{datedSpec, byProduct, "calibrate: {rate: 0.4}"}
	parent := run(t, products(18, -1), lines...)
	testkit.Near(t, "the mean PD", meanPD(parent.Grades), 0.4, 1e-7)
	r := recalibrate(t, parent, products(24, -1), lines...)
	wantLine(t, r, parent)
	testkit.Near(t, "the mean PD after recalibrating", meanPD(r.Grades), 0.4, 1e-7)
	if _, err := Update(t.Context(), parent.Spec, products(24, -1), Options{}, parent.Result); err == nil || !strings.Contains(err.Error(), "has segments") {
		t.Errorf("an online update gave %v", err)
	}
}

func TestASegmentsColumnIsScreenedForLeaks(t *testing.T) {
	data := usualLoans()
	bad := columnOf(data, "bad").Floats()
	set(data, "status", func(row int) float64 { return math.Abs(bad[row] - float64(row%20/19)) })
	r := run(t, data, datedSpec, "segments: {by: status}")
	isLeak := func(n notice.Notice) bool { return n.Code == "leak" && n.Column == "status" }
	if !slices.ContainsFunc(r.Notices, isLeak) || !slices.Contains(r.Selected.Variables, "status") {
		t.Errorf("the variables are %v, and the notices %v", r.Selected.Variables, r.Notices)
	}
}

func TestColumnsThatCannotMakeSegments(t *testing.T) {
	data := loans(1, 18, 50, -1.5, 1)
	set(data, "one", func(int) float64 { return 1 })
	for by, want := range map[string]string{"x1": "the limit is 30", "one": "the same value", "region": "100 bads", "regoin": `"region"`} {
		if _, err := Prepare(t.Context(), parse(t, datedSpec, "segments: {by: "+by+"}"), data, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", by, err)
		}
	}
}

func TestEachSegmentKeepsItsOwnCardInWholePoints(t *testing.T) {
	const steps = "features: {include: [x1, x2], encoding: steps, interactions: 2, bins: {keep: champion}}"
	lines := []string{datedSpec, byProduct, steps, "scorecard: {round: true}", "grid: {method: lasso, lambda: {count: 3}}"}
	champion := run(t, products(18, -1), lines...).Model
	r, err := Run(t.Context(), parse(t, lines...), products(19, -1), Options{Champion: &record.Champion{File: champion.JSON()}})
	if err != nil {
		t.Fatal(err)
	}
	for _, part := range r.Segments.Parts {
		was, is := champion.Card(part.Name), r.Model.Card(part.Name)
		same := func(k features.Kept) bool { return k.Name == was[0].Name && slices.Equal(k.Cuts, was[0].Cuts) }
		if part.Result.Kept.Why != "" || !slices.ContainsFunc(is, same) {
			t.Errorf("%s had %+v, and has %+v", part.Name, was, is)
		}
	}
	card := *r.Model.Scorecard
	for _, c := range r.Holdout.Cutoffs {
		declined := slices.DeleteFunc(slices.Clone(r.Plan.Holdout), func(row int32) bool { return card.Score(r.Scores.Model[row]) >= c.Score })
		testkit.Near(t, "the share approved from a score", c.Approved, 1-float64(len(declined))/float64(r.Holdout.Rows), 1e-12)
	}
	card.Round = false
	for _, part := range r.Segments.Parts {
		testkit.Near(t, "the fraction of a card's base", math.Remainder(card.Score(part.Result.Model.Intercept), 1), 0, 1e-9)
	}
}
