package gates

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/evidence"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// These gates ask a model to show that it is fit. They judge an estimate where
// the sample can tell, and fail where it cannot.

const tooFew = "There are too few outcomes to tell: "

// notRecorded is for a pending version of a release that did not measure what a gate needs.
var notRecorded = verdict{Failed, "The release that made this version did not measure it; run the experiment again."}

func lift(_ Policy, e Evidence) verdict {
	switch {
	case e.Holdout == nil:
		return noHoldout
	case e.Holdout.Lift == nil:
		return verdict{Failed, "The holdout is too small to test."}
	case len(e.Variables) == 0:
		return verdict{Failed, "The model has no variables."}
	}
	loss := "log loss"
	if e.Numeric {
		loss = "squared error"
	}
	return passIf(e.Holdout.Lift.Low > 0,
		"On the holdout it saves a mean %s of %s against the intercept-only model; the whole interval must be above 0.", loss, e.Holdout.Lift)
}

func holdoutAUC(p Policy, e Evidence) verdict {
	switch {
	case e.Numeric:
		return noAUC
	case e.Holdout == nil:
		return noHoldout
	case e.Holdout.AUC == nil:
		return verdict{Failed, "The holdout needs at least two bads and two goods."}
	}
	auc := e.Holdout.AUC
	if auc.Value >= p.MinAUC && auc.Low <= 0.5 {
		return passIf(false, tooFew+"AUC is %s, which may be chance.", auc)
	}
	return passIf(auc.Value >= p.MinAUC, "AUC is %s %s; it must be at least %g.", formatBeside(auc.Value, p.MinAUC, 3), auc.interval(), p.MinAUC)
}

func holdoutR2(p Policy, e Evidence) verdict {
	switch {
	case !e.Numeric:
		return verdict{NotApplicable, "It is for a numeric outcome."}
	case e.Holdout == nil:
		return noHoldout
	case e.Holdout.R2 == nil:
		return verdict{Failed, "The outcome does not vary on the holdout."}
	case e.Holdout.Rows < evidence.MinRows:
		return passIf(false, tooFew+"the holdout has %s, and it takes %d.", words.Count(e.Holdout.Rows, "row"), evidence.MinRows)
	}
	return passIf(*e.Holdout.R2 >= p.MinR2, "R2 is %s; it must be at least %g.", formatBeside(*e.Holdout.R2, p.MinR2, 3), p.MinR2)
}

// windowEvents is the bads, and goods, from which a window's AUC has a standard error under 0.03, and is judged as it stands.
const windowEvents = 100

func worstMonth(p Policy, e Evidence) verdict {
	switch {
	case e.Numeric:
		return noAUC
	case !e.Dated:
		return verdict{NotApplicable, "The data has no months."}
	case len(e.Windows) == 0:
		return verdict{Failed, "No tested window has both a bad and a good."}
	}
	var under []string
	for _, w := range e.Windows {
		canTell := metrics.Events(w.Rows, w.Bads) >= windowEvents
		if canTell && w.AUC < p.MinWindowAUC || w.significantlyUnder(p.MinWindowAUC) {
			under = append(under, fmt.Sprintf("%s (%s)", w.Period, formatBeside(w.AUC, p.MinWindowAUC, 3)))
		}
	}
	if under != nil {
		return passIf(false, "AUC is under %g in %s.", p.MinWindowAUC, words.List(under))
	}
	worst := slices.MinFunc(e.Windows, func(a, b Window) int { return cmp.Compare(a.AUC, b.AUC) })
	return passIf(true, "The lowest AUC of %s is %.3f, in %s with %s. None may be under %g, or with fewer than %d bads significantly under it.",
		words.Count(len(e.Windows), "tested window"), worst.AUC, worst.Period, words.Count(worst.Bads, "bad"), p.MinWindowAUC, windowEvents)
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

func psi(p Policy, e Evidence) verdict {
	h := e.Holdout
	switch {
	case h == nil || h.PSI == nil:
		return noHoldout
	case *h.PSI >= p.MaxPSI && !h.Shifted:
		return passIf(false, "There are too few rows to tell: PSI from development to the holdout is %.3f, which may be chance.", *h.PSI)
	}
	return passIf(*h.PSI < p.MaxPSI, "PSI from development to the holdout is %s; it must be under %g.", formatBeside(*h.PSI, p.MaxPSI, 3), p.MaxPSI)
}
