package validation

import (
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/testkit"
)

const cardSpec = datedSpec + "\ngrid: [{method: lasso}]\nselect: {rule: best}\ncalibrate: {method: none}"

func card(encoding, more string) string {
	return `features: {include: ["x*", purpose, tenure], encoding: ` + encoding + ", " + more + "}"
}

var tenures = []string{"< 1 year", "1 year", "2 years", "5 years", "10+ years"}

// cardLoans adds to loans an ordered text, and codes and blanks in x4. Its outcome has a valley
// in x4, falls with tenure, and has more log odds by extra.
func cardLoans(months int, extra func(row int, x1, x2, x5 float64) float64) *table.Table {
	t, random := loans(3, months, perMonth, 0, 0), rand.New(rand.NewPCG(4, 1))
	x1, x2, x4, x5 := columnOf(t, "x1").Floats(), columnOf(t, "x2").Floats(), columnOf(t, "x4").Floats(), columnOf(t, "x5").Floats()
	tenure := make([]string, t.Rows())
	set(t, "bad", func(row int) float64 {
		years := random.IntN(len(tenures))
		tenure[row] = tenures[years]
		risk := -2 + x1[row] - x2[row]/2 + 0.7*math.Abs(x4[row]) - 0.25*float64(years)
		if code := random.IntN(20); code < 3 {
			x4[row] = []float64{96, 98, math.NaN()}[code]
			risk += float64(code) / 2
		}
		if extra != nil {
			risk += extra(row, x1[row], x2[row], x5[row])
		}
		return math.Floor(random.Float64() + metrics.Logistic(risk))
	})
	t.Columns = append(t.Columns, table.NewStrings("tenure", tenure))
	return t
}

func predictorOf(t *testing.T, m *model.Model, name string) *model.Predictor {
	t.Helper()
	j := slices.IndexFunc(m.Predictors, func(p model.Predictor) bool { return p.Name == name })
	if j < 0 {
		t.Fatalf("the model lacks %s: %+v", name, m.Dropped)
	}
	return &m.Predictors[j]
}

func riskAt(p *model.Predictor, x float64) float64    { return p.Contribution(p.Number(x)) }
func riskOf(p *model.Predictor, level string) float64 { return p.Contribution(p.Level(level)) }

func TestStepsFindTheShapesAndEverySolverAgrees(t *testing.T) {
	data, steps := cardLoans(18, nil), card("steps", "rules: {x4: {special: [96, 98]}}")
	r := run(t, data, cardSpec, steps, "grid: [{method: lasso, lambda: 0.003, solver: [auto, admm, cd, fista]}]")
	for _, c := range r.Candidates[:4] {
		for k, fit := range allFits(c) {
			if fit.Status != "converged" || fit.KKT > 1e-5 {
				t.Errorf("%s ended as %s with a certificate of %v", c.Solver, fit.Status, fit.KKT)
			}
			testkit.Near(t, c.Solver+"'s loss", fit.TrainLoss, allFits(r.Candidates[0])[k].TrainLoss, 1e-5)
		}
	}
	x1, x4, tenure := predictorOf(t, r.Model, "x1"), predictorOf(t, r.Model, "x4"), predictorOf(t, r.Model, "tenure")
	testkit.Near(t, "x1's effect, which was generated as 2", riskAt(x1, 1)-riskAt(x1, -1), 2, 0.5)
	if !slices.IsSorted(x1.Flags[:len(x1.Cuts)+1]) || len(x1.Cuts) > 7 {
		t.Errorf("x1 has the points %v", x1.Flags)
	}
	if min(riskAt(x4, -2), riskAt(x4, 2)) < riskAt(x4, 0)+0.5 {
		t.Errorf("x4 has no valley: %v at %v", x4.Flags, x4.Cuts)
	}
	for k := range tenures[1:] {
		if riskOf(tenure, tenures[k+1]) > riskOf(tenure, tenures[k]) {
			t.Errorf("tenure has the points %v in %+v", tenure.Flags, tenure.Bins)
		}
	}
}

// Joining the bins that a fit does not tell apart must change no score.
func TestTheCardScoresAsItsFitDoes(t *testing.T) {
	data := cardLoans(18, nil)
	lines := []string{cardSpec, card("steps", "rules: {x4: {special: [[96, 98]], missing_with: 0}}"), "grid: [{method: lasso, lambda: 0.03}]"}
	r := run(t, data, lines...)
	prepared, err := Prepare(t.Context(), parse(t, lines...), data, Options{})
	if err != nil || prepared.FitAll(t.Context(), nil) != nil {
		t.Fatal(err)
	}
	if len(r.WarmStart.Terms) >= len(r.Final.Terms) {
		t.Fatal("no step is 0, so nothing was joined")
	}
	grid := prepared.grids[0]
	for i, eta := range grid.Scores(grid.Final, &grid.Candidates[0].Final, r.Plan.Holdout) {
		testkit.Near(t, "a score", r.Scores.Model[r.Plan.Holdout[i]], eta, 1e-3)
	}
	for _, p := range r.Model.Predictors {
		if ranges := p.Flags[:len(p.Cuts)+1]; len(slices.Compact(slices.Clone(ranges))) < len(ranges) {
			t.Errorf("%s has neighbours of the same points: %v", p.Name, ranges)
		}
	}
}

func TestClassingByHand(t *testing.T) {
	data := cardLoans(18, nil)
	for _, encoding := range []string{"steps", "woe"} {
		r := run(t, data, cardSpec, "scorecard: {round: true}", card(encoding,
			`rules: {x1: {cuts: [-1, 0, 1]}, x4: {shape: valley, special: [[96, 98]], missing_with: 2}, `+
				`tenure: {groups: [["< 1 year", "1 year", 20 years], [2 years]], missing_with: 2 years}}`))
		x4, tenure := predictorOf(t, r.Model, "x4"), predictorOf(t, r.Model, "tenure")
		if cuts := predictorOf(t, r.Model, "x1").Cuts; !slices.Equal(cuts, []float64{-1, 0, 1}) {
			t.Errorf("%s: x1 has the cuts %v", encoding, cuts)
		}
		testkit.Equal(t, "a pooled code", riskAt(x4, 96), riskAt(x4, 98))
		testkit.Equal(t, "a blank number", riskAt(x4, math.NaN()), riskAt(x4, 2))
		testkit.Equal(t, "a blank level", tenure.Contribution(tenure.Binned(tenure.Missing())), riskOf(tenure, "2 years"))
		testkit.Equal(t, "the first group", strings.Join(tenure.Bins[tenure.Level("20 years").Bin].Levels, "|"), "1 year|20 years|< 1 year")
		testkit.Equal(t, "the second group", len(tenure.Bins[tenure.Level("2 years").Bin].Levels), 1)
		if min(riskAt(x4, -2), riskAt(x4, 2)) < riskAt(x4, 0)+0.5 {
			t.Errorf("%s: x4 has no valley", encoding)
		}
		wantNotice(t, r.Notices, features.CodeAbsentLevel, `"20 years"`)

		// The whole points are the model: the score that a prediction implies is whole too.
		s := r.Model.Scorecard
		for _, eta := range r.Scores.Model[:200] {
			points := s.Points - s.PDO/math.Ln2*(math.Log(s.Odds)+eta)
			testkit.Near(t, "a score", points, math.Round(points), 1e-9)
		}
		testkit.Near(t, "the mean prediction", r.Tested.Observed, r.Tested.Predicted, 0.02)
	}
}

func TestAnOrderIsKeptAndHeldToItsSign(t *testing.T) {
	order := `order: ["10+ years", 5 years, 2 years, 1 year, "< 1 year"]`
	for _, encoding := range []string{"steps", "woe"} {
		r := run(t, cardLoans(18, nil), cardSpec, card(encoding, "bins: {max: 3}, rules: {tenure: {sign: positive, "+order+"}}"))
		tenure := predictorOf(t, r.Model, "tenure")
		for k := range tenures[1:] {
			safer, riskier := tenure.Level(tenures[k+1]), tenure.Level(tenures[k])
			if gap := riskier.Bin - safer.Bin; gap < 0 || gap > 1 || tenure.Contribution(safer) > tenure.Contribution(riskier) {
				t.Errorf("%s: tenure has the bins %+v", encoding, tenure.Bins)
			}
		}
		r = run(t, cardLoans(18, nil), cardSpec, card(encoding, "rules: {tenure: {sign: negative, "+order+"}}"))
		if slices.Contains(r.Selected.Variables, "tenure") {
			t.Errorf("%s: tenure is in the model against its sign", encoding)
		}
	}
}

func TestStepsTakeACapForcingWeightsNumbersAndTrees(t *testing.T) {
	data := cardLoans(18, nil)
	r := run(t, data, cardSpec, card("steps", "rules: {x5: {force: true}}"), "select: {max_variables: 2}",
		"grid: [{method: lasso}, {method: trees, rounds: 20}]")
	testkit.Equal(t, "the variables", strings.Join(r.Selected.Variables, " "), "x1 x5")
	if lead := r.Benchmark.AUCLead; lead.Low <= 0 {
		t.Errorf("trees, which have every variable, lead by %+v", lead)
	}

	// Bads that weigh three times as much add ln 3 to the log odds.
	bad := columnOf(data, "bad").Floats()
	set(data, "w", func(row int) float64 { return 1 + 2*bad[row] })
	plain := run(t, data, cardSpec, card("steps", ""))
	weighted := run(t, data, cardSpec, card("steps", ""), "columns: {time: month, id: id, weight: w}")
	shift := 0.0
	for i, eta := range weighted.Scores.Model {
		shift += (eta - plain.Scores.Model[i]) / float64(len(plain.Scores.Model))
	}
	testkit.Near(t, "the shift", shift, math.Log(3), 0.1)

	// The loss is 5 + x1 - x2 / 2 and noise of variance 1, so no model passes an R² of 1.25 / 2.25.
	r = run(t, loans(1, 18, perMonth, -1.5, 1), datedSpec, numeric, "grid: [{method: lasso}]", `features: {include: ["x*"], encoding: steps}`)
	testkit.Near(t, "R²", r.Holdout.R2, 1.25/2.25, 0.06)
}

func TestNoHoldoutRowShapesACardAndThreadsChangeNothing(t *testing.T) {
	data, lines := cardLoans(18, nil), []string{cardSpec, card("steps", "interactions: 2")}
	r := run(t, data, lines...)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	testkit.Equal(t, "the result on other threads", printed(run(t, data, lines...)) == printed(r), true)
	for _, name := range []string{"bad", "x1", "x4"} {
		values := columnOf(data, name).Floats()
		slices.Reverse(values[13*perMonth:])
		if name != "bad" {
			values[14*perMonth] = -50
		}
	}
	testkit.Equal(t, "the model after the holdout changed", string(run(t, data, lines...).Model.JSON()), string(r.Model.JSON()))
}

func bothRisky(_ int, x1, x2, _ float64) float64 {
	if x1 > 0 && x2 < 0 {
		return 2
	}
	return 0
}

func TestInteractionsGainAndBreakNoShape(t *testing.T) {
	data, with := cardLoans(24, bothRisky), card("steps", "interactions: 3")
	plain := run(t, firstMonths(data, 18), cardSpec, card("steps", ""))
	r := run(t, firstMonths(data, 18), cardSpec, with)
	if r.Holdout.LogLoss > plain.Holdout.LogLoss-0.003 {
		t.Errorf("the log loss is %v, and %v without interactions", r.Holdout.LogLoss, plain.Holdout.LogLoss)
	}
	m, err := model.Parse(r.Model.JSON())
	if err != nil {
		t.Fatal(err)
	}
	raw := firstMonths(data, 1)
	before, _ := m.Predict(raw, table.Sequence(perMonth))
	x1 := columnOf(raw, "x1").Floats()
	set(raw, "x1", func(row int) float64 { return x1[row] + 0.5 })
	after, _ := m.Predict(raw, table.Sequence(perMonth))
	for i := range before {
		if after[i] < before[i]-1e-12 {
			t.Fatalf("row %d became safer as x1 rose", i)
		}
	}
	isInteraction := func(p model.Predictor) bool { return p.Interaction }
	name := m.Predictors[slices.IndexFunc(m.Predictors, isInteraction)].Name
	predictorOf(t, updated(t, data, r, cardSpec, with).Model, name)
	predictorOf(t, keeping(t, data, r, card("steps", "interactions: 3, bins: {keep: champion}")).Model, name)
}

func TestAnUpdateMovesACardsPointsAndKeepsThemWhole(t *testing.T) {
	data := cardLoans(24, func(row int, _, _, _ float64) float64 { return float64(min(1, row/(13*perMonth))) })
	lines := []string{cardSpec, card("steps", ""), "scorecard: {round: true}", "update: {half_life_months: 1}"}
	parent := run(t, firstMonths(data, 18), lines...)
	r := updated(t, data, parent, lines...)
	testkit.Near(t, "the predicted bad rate", r.Holdout.Predicted, r.Holdout.Observed, 0.04)
	x1 := predictorOf(t, r.Model, "x1")
	if !slices.Equal(x1.Cuts, predictorOf(t, parent.Model, "x1").Cuts) || !slices.IsSorted(x1.Flags[:len(x1.Cuts)+1]) {
		t.Errorf("x1 has the points %v at %v", x1.Flags, x1.Cuts)
	}
	points := x1.Flags[0] * 20 / math.Ln2
	testkit.Near(t, "points", points, math.Round(points), 1e-9)
}

func keeping(t *testing.T, data *table.Table, champion *Result, lines ...string) *Result {
	t.Helper()
	from := &record.Champion{File: champion.Model.JSON(), Fitted: champion.Reference.Fitted}
	r, err := Run(t.Context(), parse(t, append([]string{cardSpec}, lines...)...), data, Options{Champion: from})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestAKeptCardChangesOnlyForASignificantGain(t *testing.T) {
	for _, encoding := range []string{"steps", "woe"} {
		fresh, keep := card(encoding, "rules: {x4: {shape: valley}}"), card(encoding, "rules: {x4: {shape: valley}}, bins: {keep: champion}")
		steady := cardLoans(24, nil)
		champion := run(t, firstMonths(steady, 20), cardSpec, fresh, "select: {max_variables: 4}")
		r := keeping(t, steady, champion, keep)
		if len(r.Kept.Changes) > 0 || len(r.Model.Predictors) != len(champion.Model.Predictors) {
			t.Errorf("%s: a steady book changed the card by %+v, to %v", encoding, r.Kept.Changes, r.Selected.Variables)
		}
		for _, old := range champion.Model.Predictors {
			now := predictorOf(t, r.Model, old.Name)
			if !slices.EqualFunc(now.Bins, old.Bins, func(a, b features.Bin) bool { return a.Label == b.Label }) {
				t.Errorf("%s: %s has the bins %+v, and had %+v", encoding, old.Name, now.Bins, old.Bins)
			}
		}
		// The champion was trained on the folds' test months, so its bins must not reach their figures.
		testkit.Near(t, "the folds' log loss", r.Tested.LogLoss, run(t, steady, cardSpec, fresh).Tested.LogLoss, 1e-5)

		changed := cardLoans(24, func(row int, _, _, x5 float64) float64 { return 1.5 * x5 * float64(min(1, row/(11*perMonth))) })
		r = keeping(t, changed, run(t, firstMonths(changed, 16), cardSpec, fresh, "select: {max_variables: 4}"), keep)
		if !slices.ContainsFunc(r.Kept.Changes, func(c record.Change) bool { return c.Variable == "x5" }) ||
			slices.ContainsFunc(r.Kept.Changes, func(c record.Change) bool { return c.Kind != record.Added || c.Replaces != "" }) {
			t.Errorf("%s: x5 should join a card that keeps its bins, but it changed by %+v", encoding, r.Kept.Changes)
		}
		predictorOf(t, r.Model, "x5")
	}
}

// The whole gain of a fresh card comes from a product that the champion never saw.
func TestAGainThatOneNewVariableExplainsDoesNotRenewTheCard(t *testing.T) {
	isNewProduct := func(row int) float64 { return float64(min(1, row/(16*perMonth)) * (row % 2)) }
	data := cardLoans(24, func(row int, _, _, _ float64) float64 { return 2 * isNewProduct(row) })
	set(data, "x5", isNewProduct)
	allMonths := "validation: {scheme: k_fold, folds: 4, holdout_months: 2}"
	champion := run(t, firstMonths(data, 20), cardSpec, card("steps", ""), allMonths)
	r := keeping(t, data, champion, card("steps", "bins: {keep: champion}"), allMonths)
	if c := r.Kept.Changes; len(c) != 1 || c[0].Variable != "x5" || c[0].Kind != record.Added {
		t.Errorf("the card changed by %+v", c)
	}
	predictorOf(t, r.Model, "x5")
}

func TestACardThatSawTheHoldoutIsNotKept(t *testing.T) {
	data, keep := cardLoans(24, nil), card("steps", "bins: {keep: champion}")
	later := run(t, data, cardSpec, keep)
	wantNotice(t, later.Notices, codeKeep, "no champion")
	r := keeping(t, firstMonths(data, 20), later, keep)
	wantNotice(t, r.Notices, codeKeep, "trained up to 2021-07")
	testkit.Equal(t, "the model", string(r.Model.JSON()), string(run(t, firstMonths(data, 20), cardSpec, keep).Model.JSON()))

	undated := []string{keep, "outcome: {column: bad}", "columns: {id: id}", "validation: {folds: 2}"}
	champion := run(t, data, append([]string{cardSpec}, undated...)...)
	testkit.Equal(t, "the reason against a card of the same split", keeping(t, data, champion, undated...).Kept.Why, "")
	wantNotice(t, keeping(t, data, champion, append(undated, "validation: {folds: 2, seed: 2}")...).Notices, codeKeep, "split in another way")
}

// Tiny books, wild scales and weights, copies and blanks must give a model that reads back, or a clear refusal.
func TestStepsSurviveDegenerateBooks(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 1))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	fitted := 0
	for seed := range uint64(150) {
		data := loans(seed, 1, []int{12, 60, 400}[seed%3], -1, float64(random.IntN(4)))
		x1, scale, spread := columnOf(data, "x1").Floats(), math.Pow(10, float64(random.IntN(5)*30-60)), float64(4*random.IntN(3))
		loss := columnOf(data, "loss").Floats()
		set(data, "loss", func(row int) float64 { return scale * loss[row] })
		set(data, "w", func(int) float64 { return math.Exp(spread * random.NormFloat64()) })
		set(data, "x3", func(row int) float64 { return scale * math.Round(x1[row]) })
		set(data, "x4", func(int) float64 { return []float64{math.NaN(), 96, 98, 1}[random.IntN(3+int(seed%2))] })
		s := parse(t, "validation: {folds: 2}",
			pick("outcome: {column: bad}", "outcome: {column: bad}\nscorecard: {round: true}", "outcome: {column: loss, type: numeric}"),
			pick("columns: {}", "columns: {weight: w}", "columns: {entity: customer}"),
			`features: {include: ["x*", purpose], encoding: steps, interactions: 2, rules: {x4: {special: [[96, 98]], `+
				pick("", "force: true", "missing_with: 96", "cuts: [5, 6]", "shape: peak")+"}, purpose: {"+
				pick("", "force: true", "groups: [[car], [boat]], missing_with: boat", "order: [car, boat, home], shape: valley")+"}}}")
		r, err := Run(t.Context(), s, data, Options{})
		if _, refused := errors.AsType[*spec.Error](err); refused {
			continue
		}
		if err == nil {
			_, err = model.Parse(r.Model.JSON())
		}
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		fitted += min(1, len(r.Model.Predictors))
	}
	if fitted < 20 {
		t.Errorf("only %d books gave a card", fitted)
	}
}
