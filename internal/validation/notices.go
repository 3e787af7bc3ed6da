package validation

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/solver"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// noteConstants tells of variables that some fit could learn nothing from.
func (p *plan) noteConstants() {
	folds, constantIn := len(p.splits)-1, map[string]int{}
	var always, sometimes notice.List
	for k, split := range p.splits {
		for _, d := range split.features.Dropped {
			switch {
			case d.Code != features.CodeConstant:
			case k < folds:
				constantIn[d.Variable]++
			default:
				always.Add(d.Code, d.Variable, "%s has no coefficient, because %s.", d.Variable, d.Reason)
				delete(constantIn, d.Variable)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(constantIn)) {
		if constantIn[name] == folds {
			sometimes.Add(features.CodeConstant, name, "%s varies in the final fit's rows but in no fold's, so no fold tested it.", name)
			continue
		}
		sometimes.Add(features.CodeConstant, name, "%s varies in only %d of %s. It has no coefficient in the rest, and its stability is judged without them.",
			name, folds-constantIn[name], words.Count(folds, "fold"))
	}
	p.notices.AddEach(always, "These do not vary in the training rows, so they have no coefficient: %s.")
	p.notices.AddEach(sometimes, "These vary in only some folds, and their stability is judged on those: %s.")
}

func (p *plan) noteTwins(terms []features.Term) {
	copies := make([][]string, len(terms))
	for _, t := range terms {
		if t.Twin >= 0 {
			copies[t.Twin] = append(copies[t.Twin], t.Name)
		}
	}
	var twins notice.List
	for j, t := range terms {
		if copies[j] != nil {
			twins.Add(codeTwin, t.Variable, "%s are equal in every training row. An L2 penalty splits their effect evenly; other fits give it all to the first.",
				words.List(append([]string{t.Name}, copies[j]...)))
		}
	}
	p.notices.AddEach(twins, "These have a term that another equals in every training row: %s.")
}

var statusAdvice = map[solver.Status]string{
	solver.Separated:      "unpenalised or forced terms split the goods from the bads, so their coefficients grow without end; add a penalty, or look for a leak",
	solver.IterationLimit: "they did not reach the tolerance; raise max_iterations, the smallest lambda or the tolerance",
	solver.Diverged:       "their loss ran away; lower any learning_rate, and look for extreme values",
	solver.NoData:         "their training rows had nothing to fit",
}

// noteContest tells of fits that failed and folds that were not compared.
func (p *plan) noteContest(k *contest) {
	failed, separating, outliers := map[solver.Status]int{}, map[string]bool{}, 0
	for f, fits := range k.fits {
		for _, fit := range fits {
			for _, j := range fit.Separating {
				separating[p.folds[f].Terms[j].Name] = true
			}
			outliers = max(outliers, fit.Outliers)
			if !fit.Status.Selectable() {
				failed[fit.Status]++
			}
		}
	}
	for _, status := range slices.Sorted(maps.Keys(failed)) {
		p.notices.Add(string(status), "", "%s of %s ended as %s and cannot be selected: %s.",
			words.Count(failed[status], "fit"), words.Whole(len(k.fits)*len(k.fits[0])), status, statusAdvice[status])
	}
	if len(separating) > 0 {
		p.notices.Add(string(solver.Separated), "", "The terms with no finite coefficient are %s. A rare level or blank with no bads is enough. "+
			"Fit `{method: ridge, lambda: 0.001}` in place of unpenalized, or give a forced variable a small `penalty` instead.", words.List(slices.Sorted(maps.Keys(separating))))
	}
	if outliers > 0 {
		p.notices.Add("outliers", "", "Recursive least squares met up to %s with an error over three times Huber's delta, and gave them little weight.", words.Count(outliers, "row"))
	}
	if folds := len(k.fits) - 1; len(k.folds) < folds {
		p.notices.Add("undefined_folds", "", "Candidates are compared on %d of %s. In the rest a fit failed or there is no %s, so they are left out for all.", len(k.folds), words.Count(folds, "fold"), k.metric.Label)
	}
	if len(k.folds) == 1 && k.null > 1 {
		p.notices.Add("one_fold", "", "One fold gives no standard error, so the best candidate is taken as it is, and its lead may be luck.")
	}
}

// Beyond these, on enough rows to rule out luck, a leak is likelier than skill.
const (
	implausibleAUC  = 0.95
	implausibleR2   = 0.95
	implausibleRows = 30 // of each class, or of a numeric outcome
)

// noteImplausible suspects a model whose variables together give the outcome
// away, though none does alone.
func (p *plan) noteImplausible(r *Result) {
	for _, e := range []*Evidence{r.Holdout, r.Tested} {
		var strength string
		switch {
		case e == nil:
			continue
		case e.AUC >= implausibleAUC && min(e.Bads, e.Rows-e.Bads) >= implausibleRows:
			strength = fmt.Sprintf("an AUC of %.3f", e.AUC)
		case e.R2 >= implausibleR2 && e.Rows >= implausibleRows:
			strength = fmt.Sprintf("an R2 of %.3f", e.R2)
		default:
			continue
		}
		// The explanation lists the largest shares first.
		var leading []string
		covered := 0.0
		for _, v := range r.Model.Explanation {
			if covered < 0.95 {
				leading, covered = append(leading, v.Variable), covered+v.Share
			}
		}
		if len(leading) > 0 {
			p.notices.Add(features.CodeLeak, leading[0], "The model is implausibly good, with %s on rows that it never saw. It leans on %s: put any that is not known when the decision is made in features.exclude.",
				strength, words.List(leading))
		}
		return
	}
}

func (p *plan) noteHoldout(r *Result) {
	switch h := r.Holdout; {
	case h == nil:
		p.notices.Add("no_holdout", "", "There is no holdout, so the model itself has been tested on no rows.")
	case p.spec.Outcome.Binary() && min(h.Bads, h.Rows-h.Bads) < windowEvents:
		p.notices.Add("thin_holdout", "", "The holdout has only %s and %s, so its figures are loose.", words.Count(h.Bads, "bad"), words.Count(h.Rows-h.Bads, "good"))
	}
	score := r.Drift.Score
	if p.dated() && score.Holdout.Level == metrics.Red { // a random holdout differs only by chance
		p.notices.Add("drift", "", "The holdout's scores have moved far from those of the training rows: PSI is %.2f.", score.Holdout.Value)
	}
	if score.Immature.Level == metrics.Red {
		p.notices.Add("drift", "", "The immature months' scores have moved far from those of the training rows: PSI is %.2f.", score.Immature.Value)
	}
}
