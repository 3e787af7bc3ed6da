// Package gates judges a run's evidence by a policy, and compares a challenger
// with the champion. docs/guides/governance.md has the rules.
package gates

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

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
	judge       func(Policy, Evidence) verdict
}{
	{"holdout_lift", "Lift on the holdout", lift},
	{"holdout_auc", "Holdout AUC", holdoutAUC},
	{"holdout_r2", "Holdout R2", holdoutR2},
	{"worst_month", "Worst month", worstMonth},
	{"psi", "Score PSI", psi},
	{"calibration", "Calibration", calibration},
	{"calibration_slope", "Calibration slope", calibrationSlope},
	{"live_calibration", "Calibration when live", liveCalibration},
	{"reweighting", "Reweighting", reweighting},
	{"long_run_rate", "Long-run rate", longRunRate},
	{"variables", "Variable count", variableCount},
	{"stability", "Stability", stability},
	{"signs", "Signs", signs},
	{"leaks", "Leaks", leaks},
	{"protected", "Protected attributes", protected},
	{"forbidden", "Forbidden variables", forbidden},
	{"fairness", "Approval ratios", fairness},
	{"segments", "Segments", segments},
	{"champion", "Against the champion", champion},
	{"decisions", "Shift in approvals", decisions},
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

type verdict struct{ status, detail string }

func passIf(ok bool, format string, args ...any) verdict {
	if ok {
		return verdict{Passed, fmt.Sprintf(format, args...)}
	}
	return verdict{Failed, fmt.Sprintf(format, args...)}
}

var (
	noHoldout = verdict{Failed, "There is no holdout to measure it on."}
	noAUC     = verdict{NotApplicable, "A numeric outcome has no AUC."}
	notFitted = verdict{NotApplicable, "It was built elsewhere, so there are no folds and no backtest."}
	notAsked  = verdict{NotApplicable, "The policy does not ask for it."}
)

func (f Figure) String() string { return words.Digits(f.Value, 3) + " " + f.interval() }

func (f Figure) interval() string {
	return fmt.Sprintf("(95%% interval %s to %s)", words.Digits(f.Low, 3), words.Digits(f.High, 3))
}

// formatBeside writes a figure to so many decimals, or more where rounding would take it across its limit.
func formatBeside(v, limit float64, decimals int) string {
	for ; ; decimals++ {
		text := strconv.FormatFloat(v, 'f', decimals, 64)
		if shown, _ := strconv.ParseFloat(text, 64); (shown < limit) == (v < limit) {
			return text
		}
	}
}

func variableCount(p Policy, e Evidence) verdict {
	if p.MaxVariables == 0 {
		return notAsked
	}
	return passIf(len(e.Variables) <= p.MaxVariables, "It has %s; the limit is %d.", words.Count(len(e.Variables), "variable"), p.MaxVariables)
}

func stability(p Policy, e Evidence) verdict {
	switch {
	case p.MinJaccard == 0:
		return notAsked
	case e.External:
		return notFitted
	case e.Jaccard == nil:
		return verdict{Failed, "It takes two folds, and a variable, to measure."}
	}
	return passIf(*e.Jaccard >= p.MinJaccard, "The folds' choices of variables have a mean Jaccard index of %s; it must be at least %g.", formatBeside(*e.Jaccard, p.MinJaccard, 2), p.MinJaccard)
}

func signs(p Policy, e Evidence) verdict {
	if len(p.Signs) == 0 && (!p.KeepSigns || e.Champion == nil) {
		return verdict{NotApplicable, "The policy gives no sign to check."}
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
		return verdict{Failed, strings.Join(faults, " ")}
	}
	detail := "No variable has a sign that the policy forbids."
	if len(unused) > 0 { // which is how a misspelt name shows
		detail += " The model does not use " + words.List(slices.Sorted(maps.Keys(unused))) + "."
	}
	return verdict{Passed, detail}
}
