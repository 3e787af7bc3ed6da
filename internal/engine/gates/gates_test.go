package gates

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
)

func variable(name, direction string) Variable {
	return Variable{Input: model.Input{Name: name}, Direction: direction}
}

var steady = []Cutoff{{0.1, 0.75, 0.76}}

// sound passes every default gate.
func sound() Evidence {
	return Evidence{
		Revision: 2, Dated: true, Jaccard: new(0.9), Windows: []Window{{"2024-01", 1000, 50, 0.7}},
		Holdout: &Holdout{
			AUC: &Figure{0.7, 0.66, 0.74}, Lift: &Figure{0.02, 0.01, 0.03}, Ratio: &Figure{1, 0.8, 1.2}, PSI: new(0.01),
			Rows: 1000, R2: new(0.3), Slope: &Figure{1, 0.8, 1.2},
		},
		Backtest:  &Backtest{Ratio: &Figure{1, 0.8, 1.2}},
		Variables: []Variable{variable("dti", model.Positive), variable("purpose", model.ByBin)},
		Champion:  &Comparison{Version: 1, Test: &Test{Result: Level, Cutoffs: steady}},
	}
}

// card gives the evidence one sound segment, and returns that segment's.
func card(e *Evidence) *Evidence {
	e.Segments = &Segments{By: "term", Cards: []Card{{"60", sound()}}}
	return &e.Segments.Cards[0].Evidence
}

func having(all []Gate, status string) string {
	var names []string
	for _, g := range all {
		if g.Status == status {
			names = append(names, g.Name)
		}
	}
	return strings.Join(names, " ")
}

// The limits are the defaults of docs/guides/governance.md, each tried on both sides.
func TestEachGateFailsOnItsOwnFault(t *testing.T) {
	slightlyWorse := &Test{Result: Worse, Champion: 0.7, Gain: Figure{Value: -0.006}, Cutoffs: steady}
	for name, c := range map[string]struct {
		failed string
		change func(p *Policy, e *Evidence)
	}{
		"nothing":               {"", func(*Policy, *Evidence) {}},
		"lift may be luck":      {"holdout_lift", func(_ *Policy, e *Evidence) { e.Holdout.Lift.Low = -0.001 }},
		"AUC on the limit":      {"", func(_ *Policy, e *Evidence) { e.Holdout.AUC.Value = 0.6 }},
		"AUC under it":          {"holdout_auc", func(_ *Policy, e *Evidence) { e.Holdout.AUC.Value = 0.599 }},
		"a thin poor month":     {"", func(_ *Policy, e *Evidence) { e.Windows = append(e.Windows, Window{"2024-02", 100, 2, 0.2}) }},
		"a month backwards":     {"worst_month", func(_ *Policy, e *Evidence) { e.Windows = append(e.Windows, Window{"2024-02", 1000, 50, 0.4}) }},
		"no window":             {"worst_month", func(_ *Policy, e *Evidence) { e.Windows = nil }},
		"a higher floor":        {"worst_month", func(p *Policy, _ *Evidence) { p.MinWindowAUC = 0.8 }},
		"PSI red":               {"psi", func(_ *Policy, e *Evidence) { e.Holdout.PSI, e.Holdout.Shifted = new(0.25), true }},
		"PSI amber":             {"", func(_ *Policy, e *Evidence) { e.Holdout.PSI, e.Holdout.Shifted = new(0.24), true }},
		"PSI by chance":         {"psi", func(_ *Policy, e *Evidence) { e.Holdout.PSI = new(0.4) }},
		"too many bads":         {"calibration", func(_ *Policy, e *Evidence) { e.Holdout.Ratio = &Figure{1.8, 1.51, 2.1} }},
		"probably too many":     {"calibration", func(_ *Policy, e *Evidence) { e.Holdout.Ratio = &Figure{1.8, 1.49, 2.1} }},
		"too few bads":          {"calibration", func(_ *Policy, e *Evidence) { e.Holdout.Ratio = &Figure{0.5, 0.4, 0.66} }},
		"just too few bads":     {"calibration", func(_ *Policy, e *Evidence) { e.Holdout.Ratio = &Figure{0.64, 0.55, 0.75} }},
		"too few to tell":       {"calibration", func(_ *Policy, e *Evidence) { e.Holdout.Ratio = &Figure{1, 0.6, 1.6} }},
		"a strict ratio":        {"", func(p *Policy, _ *Evidence) { p.MaxRatio = 1.05 }},
		"slope at limit":        {"", func(_ *Policy, e *Evidence) { e.Holdout.Slope = &Figure{1.5, 1.3, 1.7} }},
		"too flat":              {"calibration_slope", func(_ *Policy, e *Evidence) { e.Holdout.Slope = &Figure{1.51, 1.3, 1.7} }},
		"too steep":             {"calibration_slope", func(_ *Policy, e *Evidence) { e.Holdout.Slope = &Figure{0.66, 0.5, 0.8} }},
		"a vague slope":         {"calibration_slope", func(_ *Policy, e *Evidence) { e.Holdout.Slope = &Figure{1, 0.4, 1.6} }},
		"AUC may be chance":     {"holdout_auc", func(_ *Policy, e *Evidence) { e.Holdout.AUC = &Figure{0.7, 0.49, 0.91} }},
		"a full poor month":     {"worst_month", func(_ *Policy, e *Evidence) { e.Windows = append(e.Windows, Window{"2024-02", 1000, 100, 0.49}) }},
		"wrong when live":       {"live_calibration", func(_ *Policy, e *Evidence) { e.Backtest.Ratio = &Figure{1.55, 1.3, 1.8} }},
		"reweighted a bit":      {"", func(_ *Policy, e *Evidence) { e.Reweighting = &Reweighting{0.16, 0.1, 1.71} }},
		"reweighted much":       {"reweighting", func(_ *Policy, e *Evidence) { e.Reweighting = &Reweighting{0.16, 0.02, 9.33} }},
		"a prudent rate":        {"", func(_ *Policy, e *Evidence) { e.LongRun = &LongRun{0.1, 0.04, new(0.4)} }},
		"a remote rate":         {"long_run_rate", func(_ *Policy, e *Evidence) { e.LongRun = &LongRun{0.13, 0.04, new(0.3)} }},
		"a rate too low":        {"long_run_rate", func(_ *Policy, e *Evidence) { e.LongRun = &LongRun{0.025, 0.04, new(1.6)} }},
		"a card with a low AUC": {"", func(_ *Policy, e *Evidence) { card(e).Holdout.AUC = &Figure{0.57, 0.53, 0.61} }},
		"a card that is off":    {"segments", func(_ *Policy, e *Evidence) { card(e).Holdout.Ratio = &Figure{1.8, 1.5, 2.1} }},
		"an untested card":      {"segments", func(_ *Policy, e *Evidence) { card(e).Holdout = nil }},
		"other rows are off":    {"segments", func(_ *Policy, e *Evidence) { e.Segments = &Segments{Others: &Figure{2, 1.3, 3}} }},
		"one model is better":   {"segments", func(_ *Policy, e *Evidence) { e.Segments = &Segments{Test: slightlyWorse} }},
		"fewer approvals":       {"decisions", func(_ *Policy, e *Evidence) { e.Champion.Test.Cutoffs = []Cutoff{{0.1, 0.75, 0.68}} }},
		"more approvals":        {"decisions", func(_ *Policy, e *Evidence) { e.Champion.Test.Cutoffs = []Cutoff{{0.1, 0.75, 0.81}} }},
		"perhaps far worse":     {"champion", func(_ *Policy, e *Evidence) { e.Champion.Test.Gain.Value = -0.03 }},
		"a low R2":              {"holdout_r2", func(_ *Policy, e *Evidence) { e.Numeric, e.Holdout.R2 = true, new(0.03) }},
		"a biased number":       {"calibration", func(_ *Policy, e *Evidence) { e.Numeric, e.Holdout.Bias = true, -0.6 }},
		"an earlier engine":     {"calibration_slope live_calibration", func(_ *Policy, e *Evidence) { e.Revision = 0 }},
		"variables at limit":    {"", func(p *Policy, _ *Evidence) { p.MaxVariables = 2 }},
		"variables over it":     {"variables", func(p *Policy, _ *Evidence) { p.MaxVariables = 1 }},
		"unstable":              {"stability", func(_ *Policy, e *Evidence) { e.Jaccard = new(0.49) }},
		"no folds":              {"stability", func(_ *Policy, e *Evidence) { e.Jaccard = nil }},
		"right sign":            {"", func(p *Policy, _ *Evidence) { p.Signs = map[string]string{"dti": "positive", "unused": "negative"} }},
		"wrong sign":            {"signs", func(p *Policy, _ *Evidence) { p.Signs["dti"] = "negative" }},
		"no one sign":           {"signs", func(p *Policy, _ *Evidence) { p.Signs["purpose"] = "positive" }},
		"a flip":                {"signs", func(p *Policy, e *Evidence) { p.KeepSigns, e.Champion.SignFlips = true, []string{"dti"} }},
		"a leak":                {"leaks", func(_ *Policy, e *Evidence) { e.Leaks = []string{"dti"} }},
		"a leak allowed":        {"", func(p *Policy, e *Evidence) { p.AllowLeaks, e.Leaks = true, []string{"dti"} }},
		"worse":                 {"champion", func(_ *Policy, e *Evidence) { e.Champion.Test = slightlyWorse }},
		"within the margin":     {"", func(p *Policy, e *Evidence) { p.ChampionMargin, e.Champion.Test = 0.007, slightlyWorse }},
		"beyond the margin":     {"champion", func(p *Policy, e *Evidence) { p.ChampionMargin, e.Champion.Test = 0.003, slightlyWorse }},
		"beyond 0.5% of the error": {"champion", func(p *Policy, e *Evidence) {
			p.ChampionMargin, e.Champion.Test, e.Numeric = 0.005, slightlyWorse, true
		}},
		"not better": {"champion", func(p *Policy, _ *Evidence) { p.Champion = Better }},
		"untested":   {"champion", func(_ *Policy, e *Evidence) { e.Champion.Test = nil }},
		"no holdout": {"holdout_lift holdout_auc psi calibration calibration_slope", func(_ *Policy, e *Evidence) { e.Holdout = nil }},
	} {
		p, e := Default(), sound()
		c.change(&p, &e)
		if got := strings.Join(Failures(Check(p, e)), " "); got != c.failed {
			t.Errorf("%s: failed %q, want %q", name, got, c.failed)
		}
	}
}

func TestGatesThatDoNotApply(t *testing.T) {
	undated, numeric := sound(), sound()
	undated.Dated, undated.Champion, numeric.Numeric = false, nil, true
	if got := having(Check(Default(), undated), NotApplicable); got != "holdout_r2 worst_month live_calibration reweighting long_run_rate variables signs forbidden fairness segments champion decisions" {
		t.Errorf("undated, with no champion: %s", got)
	}
	if got := having(Check(Default(), numeric), NotApplicable); got != "holdout_auc worst_month live_calibration reweighting long_run_rate variables signs forbidden fairness segments decisions" {
		t.Errorf("numeric: %s", got)
	}
}

// Mann and Whitney's variance is (n + 1) / (12 bads goods).
func TestAWindowIsTestedAsMannAndWhitneyWould(t *testing.T) {
	edge := 0.5 - 1.959964*math.Sqrt(201.0/(12*20*180))
	if !(Window{"", 200, 20, edge - 1e-4}).significantlyUnder(0.5) || (Window{"", 200, 20, edge + 1e-4}).significantlyUnder(0.5) {
		t.Errorf("the edge is not at %g", edge)
	}
}

func TestSettingsOutOfRangeAreNamed(t *testing.T) {
	if Default().Validate() != nil || DefaultThresholds().Validate() != nil {
		t.Error("a default is refused")
	}
	for key, change := range map[string]func(*Policy){
		"min_auc":   func(p *Policy) { p.MinAUC = 65 },
		"max_ratio": func(p *Policy) { p.MaxRatio = math.NaN() },
		"signs":     func(p *Policy) { p.Signs["dti"] = "+" },
		"champion":  func(p *Policy) { p.Champion = "" },
	} {
		p := Default()
		change(&p)
		err := p.Validate()
		if _, field := usererr.CodeAndField(err); field != "gates."+key || !strings.HasPrefix(err.Error(), "`"+field+"`") {
			t.Errorf("%s: %v", key, err)
		}
	}
}

func TestEvidenceOfRuns(t *testing.T) {
	for name, c := range map[string]struct{ spec, failed string }{
		"a sound model":     {dated + grid + "features: {include: [dti, late_30, inquiries]}", ""},
		"no signal":         {dated + grid + "features: {include: [app_logins]}", "holdout_lift holdout_auc worst_month calibration_slope"},
		"a leak, kept out":  {dated + grid + `features: {include: [dti, late_30, inquiries, "recov*"]}`, ""},
		"a leak, let in":    {dated + "grid: [{method: ridge, lambda: [0.01]}]\nfeatures: {include: [dti, recovered]}", "calibration_slope leaks"},
		"nothing held out":  {dated + grid + "features: {include: [dti]}\nvalidation: {holdout_months: 0}", "holdout_lift holdout_auc psi calibration calibration_slope"},
		"a numeric outcome": {numeric + grid + "features: {include: [dti]}", ""},
	} {
		loans := generate(12_000, 40, end)
		outcome, _ := loans.Column("default")
		loans.Columns = append(loans.Columns, renamed(outcome, "recovered"))
		e := Gather(run(t, c.spec, loans).Result)
		if got := strings.Join(Failures(Check(Default(), e)), " "); got != c.failed {
			t.Errorf("%s: failed %q, want %q", name, got, c.failed)
		}
		var kept Evidence
		text, err := json.Marshal(e)
		if err != nil || json.Unmarshal(text, &kept) != nil || !slices.Equal(Check(Default(), kept), Check(Default(), e)) {
			t.Errorf("%s: the evidence does not survive JSON: %v", name, err)
		}
	}
}

func TestAFigureIsNeverRoundedAcrossItsLimit(t *testing.T) {
	for v, want := range map[float64]string{0.5999: "0.5999", 0.599996: "0.599996", 0.6: "0.600", 0.6001: "0.600", 0.5512: "0.551"} {
		if got := formatBeside(v, 0.6, 3); got != want {
			t.Errorf("%v: got %s, want %s", v, got, want)
		}
	}
}
