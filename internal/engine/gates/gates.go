// Package gates judges a run's evidence by a policy, and compares a challenger
// with the champion. docs/governance.md has the rules.
package gates

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// The statuses of a gate. One that applies but cannot be computed has failed.
const (
	Passed        = "passed"
	Failed        = "failed"
	NotApplicable = "not_applicable"
)

// Gate is the result of one check.
type Gate struct {
	Name   string `json:"name"`
	Title  string `json:"title"`
	Status string `json:"status" enum:"passed,failed,not_applicable"`
	Detail string `json:"detail" doc:"What was found, and what the policy asks."`
}

var checks = []struct {
	name, title string
	judge       func(Policy, Evidence) finding
}{
	{"holdout_lift", "Lift on the holdout", lift},
	{"holdout_auc", "Holdout AUC", holdoutAUC},
	{"worst_month", "Worst month", worstMonth},
	{"psi", "Score PSI", psi},
	{"calibration", "Calibration", calibration},
	{"variables", "Variable count", variableCount},
	{"stability", "Stability", stability},
	{"signs", "Signs", signs},
	{"leaks", "Leaks", leaks},
	{"protected", "Protected attributes", protected},
	{"forbidden", "Forbidden variables", forbidden},
	{"champion", "Against the champion", champion},
}

// Check returns every gate, always in the same order.
func Check(p Policy, e Evidence) []Gate {
	all := make([]Gate, len(checks))
	for i, c := range checks {
		f := c.judge(p, e)
		all[i] = Gate{c.name, c.title, f.status, f.detail}
	}
	return all
}

// Failures names the gates that failed.
func Failures(all []Gate) []string {
	names := []string{}
	for _, g := range all {
		if g.Status == Failed {
			names = append(names, g.Name)
		}
	}
	return names
}

type finding struct{ status, detail string }

func passIf(ok bool, format string, args ...any) finding {
	if ok {
		return finding{Passed, fmt.Sprintf(format, args...)}
	}
	return finding{Failed, fmt.Sprintf(format, args...)}
}

var (
	noHoldout = finding{Failed, "There is no holdout to measure it on."}
	noAUC     = finding{NotApplicable, "A numeric outcome has no AUC."}
	notAsked  = finding{NotApplicable, "The policy does not ask for it."}
)

func (f Figure) String() string { return words.Digits(f.Value, 3) + " " + f.interval() }

func (f Figure) interval() string {
	return fmt.Sprintf("(95%% interval %s to %s)", words.Digits(f.Low, 3), words.Digits(f.High, 3))
}

// beside writes a figure to so many decimals, or more where rounding would take it across its limit.
func beside(v, limit float64, decimals int) string {
	for ; ; decimals++ {
		text := strconv.FormatFloat(v, 'f', decimals, 64)
		if shown, _ := strconv.ParseFloat(text, 64); (shown < limit) == (v < limit) {
			return text
		}
	}
}

func lift(_ Policy, e Evidence) finding {
	switch {
	case e.Holdout == nil:
		return noHoldout
	case e.Holdout.Lift == nil:
		return finding{Failed, "The holdout is too small to test."}
	case len(e.Variables) == 0:
		return finding{Failed, "The model has no variables."}
	}
	loss := "log loss"
	if e.Numeric {
		loss = "squared error"
	}
	return passIf(e.Holdout.Lift.Low > 0, "On the holdout it saves a mean %s of %s against the intercept-only model; the whole interval must be above 0.", loss, e.Holdout.Lift)
}

func holdoutAUC(p Policy, e Evidence) finding {
	switch {
	case e.Numeric:
		return noAUC
	case e.Holdout == nil:
		return noHoldout
	case e.Holdout.AUC == nil:
		return finding{Failed, "The holdout needs at least two bads and two goods."}
	}
	auc := e.Holdout.AUC
	return passIf(auc.Value >= p.MinAUC, "AUC is %s %s; it must be at least %g.", beside(auc.Value, p.MinAUC, 3), auc.interval(), p.MinAUC)
}

func worstMonth(p Policy, e Evidence) finding {
	switch {
	case e.Numeric:
		return noAUC
	case !e.Dated:
		return finding{NotApplicable, "The data has no months."}
	case len(e.Windows) == 0:
		return finding{Failed, "No tested window has both a bad and a good."}
	}
	worst, under := e.Windows[0], []string{}
	for _, w := range e.Windows {
		if w.AUC < worst.AUC {
			worst = w
		}
		if w.significantlyUnder(p.MinWindowAUC) {
			under = append(under, fmt.Sprintf("%s (%.3f)", w.Period, w.AUC))
		}
	}
	if len(under) > 0 {
		return passIf(false, "AUC is significantly under %g in %s.", p.MinWindowAUC, words.List(under))
	}
	return passIf(true, "The lowest AUC of %s is %.3f, in %s with %s; none is significantly under %g.",
		words.Count(len(e.Windows), "tested window"), worst.AUC, worst.Period, words.Count(worst.Bads, "bad"), p.MinWindowAUC)
}

// significantlyUnder takes the variance that Hanley and McNeil (1982) give for a
// true AUC of a, which at 0.5 is Mann and Whitney's. The sample's own variance
// would be near 0 in a thin month whose two bads both happen to score well.
func (w Window) significantlyUnder(a float64) bool {
	bads, goods := float64(w.Bads), float64(w.Rows-w.Bads)
	variance := (a*(1-a) + (bads-1)*(a/(2-a)-a*a) + (goods-1)*(2*a*a/(1+a)-a*a)) / (bads * goods)
	_, high := metrics.Estimate{Value: w.AUC, Variance: variance}.Interval()
	return high < a
}

func psi(p Policy, e Evidence) finding {
	h := e.Holdout
	switch {
	case h == nil || h.PSI == nil:
		return noHoldout
	case *h.PSI >= p.MaxPSI && !h.Shifted:
		return passIf(true, "PSI from development to the holdout is %.3f, which on so few rows may be chance.", *h.PSI)
	}
	return passIf(*h.PSI < p.MaxPSI, "PSI from development to the holdout is %s; it must be under %g.", beside(*h.PSI, p.MaxPSI, 3), p.MaxPSI)
}

func calibration(p Policy, e Evidence) finding {
	switch {
	case e.Numeric:
		return finding{NotApplicable, "A numeric outcome has no bads to count."}
	case e.Holdout == nil:
		return noHoldout
	case e.Holdout.Ratio == nil:
		return finding{Failed, "The model expects no bads on the holdout."}
	}
	r := e.Holdout.Ratio
	return passIf(r.Low <= p.MaxRatio && r.High >= 1/p.MaxRatio,
		"Observed over expected bads is %s; it must not be significantly outside %g to %g.", r, math.Round(100/p.MaxRatio)/100, p.MaxRatio)
}

func variableCount(p Policy, e Evidence) finding {
	if p.MaxVariables == 0 {
		return notAsked
	}
	return passIf(len(e.Variables) <= p.MaxVariables, "It has %s; the limit is %d.", words.Count(len(e.Variables), "variable"), p.MaxVariables)
}

func stability(p Policy, e Evidence) finding {
	switch {
	case p.MinJaccard == 0:
		return notAsked
	case e.Jaccard == nil:
		return finding{Failed, "It takes two folds, and a variable, to measure."}
	}
	return passIf(*e.Jaccard >= p.MinJaccard, "The folds' choices of variables have a mean Jaccard index of %s; it must be at least %g.", beside(*e.Jaccard, p.MinJaccard, 2), p.MinJaccard)
}

func signs(p Policy, e Evidence) finding {
	if len(p.Signs) == 0 && (!p.KeepSigns || e.Champion == nil) {
		return finding{NotApplicable, "The policy gives no sign to check."}
	}
	var wrong, faults []string
	unused := maps.Clone(p.Signs)
	for _, v := range e.Variables {
		delete(unused, v.Name)
		if want, ok := p.Signs[v.Name]; ok && v.Direction != want {
			wrong = append(wrong, fmt.Sprintf("%s is not %s", v.Name, want))
		}
	}
	if wrong != nil {
		faults = append(faults, "Against the policy, "+words.List(wrong)+".")
	}
	if p.KeepSigns && e.Champion != nil && len(e.Champion.SignFlips) > 0 {
		faults = append(faults, "The champion has the opposite sign on "+words.List(e.Champion.SignFlips)+".")
	}
	if faults != nil {
		return finding{Failed, strings.Join(faults, " ")}
	}
	detail := "No variable has a sign that the policy forbids."
	if len(unused) > 0 { // which is how a misspelt name shows
		detail += " The model does not use " + words.List(slices.Sorted(maps.Keys(unused))) + "."
	}
	return finding{Passed, detail}
}

func champion(p Policy, e Evidence) finding {
	c := e.Champion
	switch {
	case p.Champion == Any:
		return notAsked
	case c == nil:
		return finding{NotApplicable, "There was no champion when the run ended."}
	case c.Test == nil:
		return finding{Failed, c.String()}
	}
	margin, beyond := p.ChampionMargin, ""
	if e.Numeric {
		margin *= c.Test.Champion
	}
	if margin > 0 {
		beyond = " by more than " + words.Trim(words.Digits(margin, 3))
	}
	if p.Champion == Better {
		return passIf(c.Test.Result == Better && c.Test.Gain.Value > margin, "%s It must be significantly better%s.", c, beyond)
	}
	return passIf(c.Test.Result != Worse || -c.Test.Gain.Value <= margin, "%s It must not be significantly worse%s.", c, beyond)
}

// String gives the result of the test in a sentence.
func (c *Comparison) String() string {
	t := c.Test
	if t == nil {
		return fmt.Sprintf("It cannot be tested against version %d: %s.", c.Version, c.Untested)
	}
	result := "significantly " + t.Result
	if t.Gain == (Figure{}) {
		result = "the two do equally well on every row"
	} else if t.Result == Level {
		result = "no significant difference"
	}
	return fmt.Sprintf("On %s that neither was trained on, its %s is %s and version %d's is %s: %s (p = %.2g).",
		words.Count(t.Rows, "row"), strings.ToUpper(t.Metric), words.Digits(t.Challenger, 4), c.Version, words.Digits(t.Champion, 4), result, t.P)
}
