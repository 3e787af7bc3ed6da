package gates

import (
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// LongRun is what calibrate.rate did to the predictions.
type LongRun struct {
	Rate            float64  `json:"rate"`
	DevelopmentRate float64  `json:"development_rate" doc:"The mean prediction of the training rows, before it was moved."`
	Ratio           *float64 `json:"ratio,omitempty" doc:"Observed bads on the holdout, over those that the model as served predicts."`
}

func gatherLongRun(r *record.Result) *LongRun {
	if r.LongRun == nil {
		return nil
	}
	found := &LongRun{Rate: r.LongRun.Rate, DevelopmentRate: r.LongRun.From}
	if h := r.Holdout; h != nil && h.Predicted > 0 {
		found.Ratio = new(h.Observed / h.Predicted)
	}
	return found
}

// longRunRate bounds the rate itself, since the other gates accept any level between it and
// development's. However it was chosen, the model may not understate today's risk by much.
func longRunRate(p Policy, e Evidence) verdict {
	l := e.LongRun
	switch {
	case l == nil:
		return verdict{NotApplicable, "The spec gives no long-run rate."}
	case l.Ratio == nil:
		return noHoldout
	}
	factor := l.Rate / l.DevelopmentRate
	b := band(p.MaxReweighting)
	return passIf(b.holds(factor) && *l.Ratio <= p.MaxRatio,
		"calibrate.rate takes the mean prediction from %s to %s, by a factor of %s, which must be %s. "+
			"The holdout then has %s times the bads predicted, which must be at most %g.",
		words.Rate(l.DevelopmentRate), words.Rate(l.Rate), words.Digits(factor, 3), b, words.Digits(*l.Ratio, 3), p.MaxRatio)
}
