package train

import (
	"maps"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/solver"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// noteConstants tells of variables that some fit could learn nothing from.
func (d *Data) noteConstants() {
	constantIn := map[string]int{}
	for _, fold := range d.Folds {
		for _, dropped := range fold.Features.Dropped {
			if dropped.Code == features.CodeConstant {
				constantIn[dropped.Variable]++
			}
		}
	}
	var always, sometimes notice.List
	for _, dropped := range d.Final.Features.Dropped {
		if dropped.Code == features.CodeConstant {
			always.Add(dropped.Code, dropped.Variable, "%s has no coefficient, because %s.", dropped.Variable, dropped.Reason)
			delete(constantIn, dropped.Variable)
		}
	}
	folds := len(d.Folds)
	for _, name := range slices.Sorted(maps.Keys(constantIn)) {
		if constantIn[name] == folds {
			sometimes.Add(features.CodeConstant, name, "%s varies in the final fit's rows but in no fold's, so no fold tested it.", name)
			continue
		}
		sometimes.Add(features.CodeConstant, name,
			"%s varies in only %d of %s. It has no coefficient in the rest, and its stability is judged without them.",
			name, folds-constantIn[name], words.Count(folds, "fold"))
	}
	d.Notices.AddEach(always, "These do not vary in the training rows, so they have no coefficient: %s.")
	d.Notices.AddEach(sometimes, "These vary in only some folds, and their stability is judged on those: %s.")
}

func (d *Data) noteTwins() {
	if d.Spec.Features.Encoding == spec.Steps {
		return // its twins are mere bins, such as the blanks that several variables share
	}
	terms := d.Final.Features.Terms
	copies := make([][]string, len(terms))
	for _, t := range terms {
		if t.Twin >= 0 {
			copies[t.Twin] = append(copies[t.Twin], t.Name)
		}
	}
	var twins notice.List
	for j, t := range terms {
		if copies[j] != nil {
			twins.Add(features.CodeTwin, t.Variable,
				"%s are equal in every training row. An L2 penalty splits their effect evenly; other fits give it all to the first.",
				words.List(append([]string{t.Name}, copies[j]...)))
		}
	}
	d.Notices.AddEach(twins, "These have a term that another equals in every training row: %s.")
}

var statusAdvice = map[solver.Status]string{
	solver.Separated:      "unpenalised or forced terms split the goods from the bads, so their coefficients grow without end; add a penalty, or look for a leak",
	solver.IterationLimit: "they did not reach the tolerance; raise max_iterations, the smallest lambda or the tolerance",
	solver.Diverged:       "their loss ran away; lower any learning_rate, and look for extreme values",
	solver.NoData:         "their training rows had nothing to fit",
}

// Failures tells of the fits that did not end well.
func (t *Trials) Failures() (notices notice.List) {
	failed := map[solver.Status]int{}
	separating := map[string]bool{}
	var fits, outliers int
	count := func(fold *Fold, fit *Fit) {
		fits++
		outliers = max(outliers, fit.Outliers)
		for _, j := range fit.Separating {
			separating[fold.Features.Terms[j].Name] = true
		}
		if !fit.Status.Selectable() {
			failed[fit.Status]++
		}
	}
	for _, trial := range t.All() {
		for k, fold := range t.Folds {
			count(fold, &trial.Folds[k])
		}
		count(t.Final, &trial.Final)
	}
	for _, status := range slices.Sorted(maps.Keys(failed)) {
		notices.Add(string(status), "", "%s of %s ended as %s and cannot be selected: %s.",
			words.Count(failed[status], "fit"), words.Whole(fits), status, statusAdvice[status])
	}
	if len(separating) > 0 {
		notices.Add(string(solver.Separated), "", "The terms with no finite coefficient are %s. A rare level or blank with no bads is enough. "+
			"Fit `{method: ridge, lambda: 0.001}` in place of unpenalized, or give a forced variable a small `penalty` instead.",
			words.List(slices.Sorted(maps.Keys(separating))))
	}
	if outliers > 0 {
		notices.Add("outliers", "", "Recursive least squares met up to %s with an error over three times Huber's delta, and gave them little weight.",
			words.Count(outliers, "row"))
	}
	return notices
}
