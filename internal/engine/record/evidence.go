package record

import (
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Evidence is how a model did on rows that it was not fitted to.
type Evidence struct {
	Slice             // all of the rows; Name is empty
	From, To          table.Month
	Entities          int              // 0 unless some recur, and then intervals are clustered by them
	Performance       metrics.Estimate // the AUC, or the mean squared error
	Baseline          metrics.Scores   // of the intercept-only model on the same rows
	Lift, LiftSE      float64          // the mean loss saved against the baseline: log loss, or squared error
	Months            []Slice
	Regions           []Slice
	Audit             []Breakdown
	Calibration       []Band  // by tenths of the prediction
	Slope, Intercept  float64 // of the outcome on the linear score; 1 and 0 are ideal
	SlopeInterval     Interval
	ROC               []Point // binary only, like Grades and Cutoffs; at most about 200 points
	Grades            []Grade
	Cutoffs           []Cutoff
	ResidualQuantiles []Point // numeric only: X is the share of rows whose residual is at most Y
}

// Slice is the result on some of the rows, such as one month or one region.
type Slice struct {
	Name       string
	Rows, Bads int
	metrics.Scores
	AUCInterval Interval
	Predicted   float64 // the mean prediction
	Unshifted   float64 // the same before the move to a long-run rate; 0 without one
	Observed    float64 // the bad rate, or the mean outcome
	Interval            // of Observed
}

// Expected is the mean prediction that the outcomes are judged against: see expected.
func (s Slice) Expected() float64 { return expected(s.Observed, s.Predicted, s.Unshifted) }

// ObservedOverExpected is the ratio of the two, with its 95% interval.
func (s Slice) ObservedOverExpected() (ratio, low, high float64) {
	expected := s.Expected()
	return s.Observed / expected, s.Low / expected, s.High / expected
}

// expected allows for a long-run rate. Such a model is meant to differ from the level of
// development, so any bad rate between the two is as expected, and another is judged by the nearer.
func expected(observed, predicted, unshifted float64) float64 {
	if unshifted == 0 {
		return predicted
	}
	return min(max(observed, min(predicted, unshifted)), max(predicted, unshifted))
}

// Interval is a 95% confidence interval.
type Interval struct{ Low, High float64 }

// Point is a point on a curve. On the ROC curve X is the share of goods
// declined and Y the share of bads.
type Point struct{ X, Y float64 }

// Breakdown is the result by the groups of one audit column.
type Breakdown struct {
	Column string
	Groups []Slice
}

// Band sets predictions against outcomes over a range of predictions.
type Band struct {
	Rows, Bads          int
	Predicted, Observed float64
	Unshifted           float64 // as in a Slice
	Interval                    // of Observed
}

// Expected is as for a Slice.
func (b Band) Expected() float64 { return expected(b.Observed, b.Predicted, b.Unshifted) }

// Grade is the Jeffreys test of one grade that has rows. A small P says that
// its predicted rate is too low.
type Grade struct {
	Name string
	Band
	P float64
}

// Cutoff is what follows from approving the rows predicted at or under PD.
type Cutoff struct {
	PD, Score  float64
	Approved   float64 // the share of rows
	BadRate    float64 // among the approved
	BadsCaught float64 // the share of all bads that is declined
	// Under columns.exposure: the weighted sum of that of the approved rows, and of the bads among them.
	Exposure, Lost float64
}
