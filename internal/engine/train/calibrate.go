package train

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/boost"
	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/split"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

const (
	// With so many bads and goods, a slope's standard error is about 0.04.
	ampleEvents = 1000
	// levelRows is how many training rows set the intercept. Both sides of its equation use the same ones, so few are enough.
	levelRows = 5000
	// maxFixedRescale bounds the slope, and its reciprocal, where the spec fixes the one
	// candidate. Past it the model would no longer be the one that was asked for.
	maxFixedRescale = 3
)

// Calibrate measures the line that corrects a trial's spread. A penalty shrinks scores
// towards the mean, and noise inflates them. So the slope is that of the outcome on
// cross-fitted scores (van Houwelingen and le Cessie 1990), and the intercept
// keeps the mean prediction of the training rows as it was.
func (t *Trials) Calibrate(ctx context.Context, trial *Trial) (record.Calibration, error) {
	if t.Spec.Calibrate.Method != spec.CrossFit || len(t.Folds) == 0 || trial.Final.Variables == 0 {
		return record.Calibration{}, nil
	}
	scored, err := t.crossFit(ctx, trial)
	if err != nil {
		return record.Calibration{}, err
	}
	rows, eta, _ := Pool(scored)
	y, w := table.Gather(t.Y, rows), table.Gather(t.W, rows)
	slope, _, low, _ := calibrationLine(table.Gather(t.plan.Entities, rows), y, w, eta)
	switch {
	case !(low > 0):
		return record.Calibration{Why: "its cross-fitted scores do not tell the outcome clearly enough to give a slope"}, nil
	case len(t.Candidates) == 1 && max(slope, 1/slope) > maxFixedRescale:
		return record.Calibration{Why: fmt.Sprintf("its cross-fitted slope is %s, which is too far from 1 to correct; "+
			"let the grid try other settings", words.Digits(slope, 3))}, nil
	}
	slope = min(slope, t.slopeWithinBounds(trial))
	return record.Calibration{Slope: slope, Intercept: t.interceptKeepingMean(slope, t.Final, &trial.Final), Rows: len(rows)}, nil
}

// calibrationLine regresses the outcome on log odds, and gives the 95% interval of the slope too.
func calibrationLine(entities metrics.Clusters, y, w, eta []float64) (slope, intercept, low, high float64) {
	slope, intercept = metrics.Calibration(y, w, eta)
	low, high = metrics.Estimate{Value: slope, Variance: entities.SlopeVariance(true, y, w, eta, slope, intercept)}.Interval()
	return slope, intercept, low, high
}

// crossFit scores development rows by fits of nearly the final one's size. The tuning
// folds serve where they are such fits and test enough; otherwise new folds are drawn.
func (t *Trials) crossFit(ctx context.Context, trial *Trial) ([]Scored, error) {
	var folds []*Fold
	var fits []Fit
	var rows, bads int
	for k, fold := range t.Folds {
		if float64(len(fold.Train)) >= split.RepresentativeShare*float64(len(t.Final.Train)) {
			folds = append(folds, fold)
			fits = append(fits, trial.Folds[k])
			rows += fold.Summary.TestRows
			bads += fold.Summary.TestBads
		}
	}
	coversAll := t.plan.Scheme == spec.KFold && len(folds) == len(t.Folds)
	if coversAll || metrics.Events(rows, bads) >= ampleEvents {
		return t.score(folds, fits), nil
	}
	folds = t.crossFitFolds(ctx)
	fits, err := trial.refit(ctx, folds, refitOptions{start: &trial.Final})
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	return t.score(folds, fits), nil
}

// crossFitFolds draws new folds. Preprocessing that never sees the outcome cannot flatter a slope, so they share the final fit's.
func (t *Trials) crossFitFolds(ctx context.Context) (folds []*Fold) {
	const count = 10
	drawn := t.plan.CrossFit(count)
	if t.Encoder.LearnsFromOutcome() {
		return t.learn(ctx, drawn)
	}
	for _, fold := range drawn {
		folds = append(folds, &Fold{fold, t.Final.Features})
	}
	return folds
}

// slopeWithinBounds is the largest slope that keeps every coefficient within its max_abs.
func (t *Trials) slopeWithinBounds(trial *Trial) float64 {
	largest := math.Inf(1)
	for _, term := range t.WarmStart(trial, 0).Terms {
		if term.MaxAbs > 0 {
			largest = min(largest, term.MaxAbs/math.Abs(term.Coefficient*term.SD))
		}
	}
	return largest
}

// interceptKeepingMean solves mean logistic(a + slope eta) = mean logistic(eta) for a, on a fit's training rows.
func (d *Data) interceptKeepingMean(slope float64, f *Fold, fit *Fit) float64 {
	rows := features.Spread(f.Train, levelRows)
	eta := d.Scores(f, fit, rows)
	w := table.Gather(d.W, rows)
	level := stat.Mean(metrics.Predictions(true, eta), w)
	floats.Scale(slope, eta)
	return metrics.ShiftToMean(eta, w, level)
}

// Calibrated returns a trial whose final fit has been put through a calibration.
func (t *Trial) Calibrated(c record.Calibration) *Trial {
	if !c.Applied() {
		return t
	}
	calibrated := *t
	fit := &calibrated.Final
	fit.Intercept = c.Intercept + c.Slope*fit.Intercept
	fit.Coefficients = floats.ScaleTo(make([]float64, len(fit.Coefficients)), c.Slope, fit.Coefficients)
	if fit.Trees != nil {
		result := *fit.Trees.Result
		result.Intercept = fit.Intercept
		result.Trees = boost.Scale(result.Trees, c.Slope)
		fit.Trees = &Ensemble{Result: &result, Variables: fit.Trees.Variables}
	}
	return &calibrated
}

// LongRun finds the move of some linear scores that gives their predictions a weighted mean of rate.
func LongRun(rate float64, scores, w []float64) *record.LongRun {
	return &record.LongRun{From: stat.Mean(metrics.Predictions(true, scores), w), Rate: rate, Shift: metrics.ShiftToMean(scores, w, rate)}
}

// Shifted returns a trial whose final fit has a constant added to its log odds.
func (t *Trial) Shifted(by float64) *Trial {
	if by == 0 {
		return t
	}
	return t.Calibrated(record.Calibration{Slope: 1, Intercept: by})
}
