package gates

import (
	"fmt"
	"math"

	"github.com/ballast-risk/ballast/internal/engine/words"
)

// band is the values from 1 / limit to limit.
type band float64

func (b band) low() float64 { return 1 / float64(b) }

func (b band) holds(v float64) bool { return v >= b.low() && v <= float64(b) }

func (b band) String() string {
	return fmt.Sprintf("from %g to %g", math.Round(100*b.low())/100, float64(b))
}

// judge passes an estimate inside the band, unless its interval is too wide to say so.
func (b band) judge(name string, f *Figure, tooWide bool) verdict {
	if tooWide && f.Low <= float64(b) && f.High >= b.low() {
		return passIf(false, tooFew+"%s is %s, and must be %s. A longer holdout would narrow the interval.", name, f, b)
	}
	return passIf(b.holds(f.Value), "%s is %s; it must be %s.", words.Capital(name), f, b)
}

// defaultBand says how wide an interval may be. A stricter policy asks more of the estimate, but no more rows.
const defaultBand band = 1.5

func (b band) judgeRatio(name string, ratio *Figure) verdict {
	widest := float64(max(b, defaultBand))
	return b.judge(name, ratio, ratio.High > ratio.Low*widest*widest)
}

func calibration(p Policy, e Evidence) verdict {
	h := e.Holdout
	switch {
	case h == nil:
		return noHoldout
	case e.Numeric && e.Revision < 2:
		return notRecorded
	case e.Numeric:
		return passIf(math.Abs(h.Bias) <= p.MaxBias, "The mean residual is %s times the RMSE; its size must be at most %g.",
			words.Fixed(h.Bias, 2), p.MaxBias)
	case h.Ratio == nil:
		return verdict{Failed, "The model expects no bads on the holdout."}
	}
	return band(p.MaxRatio).judgeRatio("observed over expected bads", h.Ratio)
}

func calibrationSlope(p Policy, e Evidence) verdict {
	switch {
	case e.Holdout == nil:
		return noHoldout
	case e.Revision < 2:
		return notRecorded
	case e.Holdout.Slope == nil:
		return verdict{Failed, "The holdout gives no slope: the predictions do not vary, or they part the outcomes completely."}
	}
	slope := e.Holdout.Slope
	widest := max(band(p.MaxSlope), defaultBand)
	return band(p.MaxSlope).judge("the calibration slope", slope, slope.High-slope.Low > 2*(float64(widest)-1))
}

// liveCalibration judges the level that the recipe would have had when live. The holdout
// flatters it, since the model there has learned from outcomes that were not yet known.
func liveCalibration(p Policy, e Evidence) verdict {
	switch {
	case e.Numeric:
		return verdict{NotApplicable, "A numeric outcome has no bads to count."}
	case e.External:
		return notFitted
	case !e.Dated:
		return verdict{NotApplicable, "The data has no months."}
	case e.Revision < 2:
		return notRecorded
	case e.Backtest == nil || e.Backtest.Ratio == nil:
		return verdict{NotApplicable, "The book is too young for a backtest that speaks for this model."}
	}
	b := band(p.MaxRatio)
	ratio := e.Backtest.Ratio
	return passIf(b.holds(ratio.Value), "In the backtest's latest months, %s, observed over expected bads is %s; it must be %s.",
		e.Backtest.Latest, ratio, b)
}

func reweighting(p Policy, e Evidence) verdict {
	r := e.Reweighting
	if r == nil {
		return verdict{NotApplicable, "The spec does not reweight the book."}
	}
	b := band(p.MaxReweighting)
	return passIf(b.holds(r.Factor), "outcome.population_bad_rate takes the book's bad rate from %s to %s, by counting each good %s times; that must be %s.",
		words.Rate(r.BookRate), words.Rate(r.StatedRate), words.Digits(r.Factor, 3), b)
}
