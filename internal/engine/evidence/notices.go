package evidence

import (
	"cmp"
	"fmt"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// Beyond these, on enough rows to rule out luck, a leak is likelier than skill.
const (
	implausibleAUC  = 0.95
	implausibleR2   = 0.95
	implausibleRows = 30 // of each class, or of a numeric outcome
)

// looseEvents is the fewest bads, and goods, with which a holdout's figures are not called loose.
const looseEvents = 20

// Notices tells of a result's tests that are missing, thin, shifted or too good to be true.
func Notices(r *record.Result) (notices notice.List) {
	noteImplausible(&notices, r)
	h := r.Holdout
	if h == nil {
		notices.Add("no_holdout", "", "There is no holdout, so the model itself has been tested on no rows.")
	} else if r.Spec.Outcome.Binary() && metrics.Events(h.Rows, h.Bads) < looseEvents {
		notices.Add("thin_holdout", "", "The holdout has only %s and %s, so its figures are loose.",
			words.Count(h.Bads, "bad"), words.Count(h.Rows-h.Bads, "good"))
	}
	score := r.Drift.Score
	if r.Spec.Columns.Time != "" && score.Holdout.Level == metrics.Red { // a random holdout differs only by chance
		notices.Add("drift", "", "The holdout's scores have moved far from those of the training rows: PSI is %.2f.", score.Holdout.Value)
	}
	if score.Immature.Level == metrics.Red {
		notices.Add("drift", "", "The immature months' scores have moved far from those of the training rows: PSI is %.2f.", score.Immature.Value)
	}
	return notices
}

// noteImplausible suspects a model whose variables together give the outcome
// away, though none does alone.
func noteImplausible(notices *notice.List, r *record.Result) {
	strength := cmp.Or(implausible(r.Holdout), implausible(r.Tested))
	// The explanation lists the largest shares first.
	var leading []string
	covered := 0.0
	for _, v := range r.Model.Explanation {
		if covered < 0.95 {
			leading = append(leading, v.Variable)
			covered += v.Share
		}
	}
	if strength != "" && len(leading) > 0 {
		notices.Add(features.CodeLeak, leading[0], "The model is implausibly good, with %s on rows that it never saw. "+
			"It leans on %s: put any that is not known when the decision is made in features.exclude.", strength, words.List(leading))
	}
}

// implausible returns the figure that is too good, in words, or "".
func implausible(e *record.Evidence) string {
	switch {
	case e == nil:
	case e.AUC >= implausibleAUC && metrics.Events(e.Rows, e.Bads) >= implausibleRows:
		return fmt.Sprintf("an AUC of %.3f", e.AUC)
	case e.R2 >= implausibleR2 && e.Rows >= implausibleRows:
		return fmt.Sprintf("an R2 of %.3f", e.R2)
	}
	return ""
}
