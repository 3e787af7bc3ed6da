package record

import (
	"github.com/ballast-risk/ballast/internal/engine/metrics"
)

// InterceptOnly is the method of the candidate that every grid is set against.
const InterceptOnly = "intercept_only"

// External is the method, and the status, of a model that was built elsewhere.
const External = "external"

// Candidate is one model of the grid, with its fits. Alpha and Lambda are NaN where they do not apply.
type Candidate struct {
	ID             int // from 1
	Entry          int // its place in the spec's grid, unless it is the intercept-only model
	Method, Solver string
	// Settings are those that tell its entry from others, such as "batch_size 32".
	Settings      []string
	Alpha, Lambda float64

	Folds    []Fit // by Result.Folds
	Final    Fit
	Standing Standing
}

// FinalLambda is the lambda that the final fit used.
func (c *Candidate) FinalLambda() float64 { return c.Lambda * c.Final.Scale }

// Fit is one candidate on one fold.
type Fit struct {
	Status     string
	Selectable bool    // it ended in a way that lets it become the model
	KKT        float64 // the certificate: how far it is from optimal
	TrainLoss  float64
	// Intercept and Coefficients, one for each of the fold's terms, are in the data's
	// own units. Trees have coefficients of 0.
	Intercept      float64
	Coefficients   []float64
	StandardErrors *StandardErrors // nil but for an unpenalised final fit
	Size           float64         // the L1 norm of the standardised coefficients, or the number of splits
	Variables      int
	Scale          float64 // its lambda over the candidate's
	Separating     []int   // the terms that ran off to infinity
	Outliers       int     // rows that a recursive fit all but ignored
	Trace          []TracePoint
	Test           metrics.Scores
}

// StandardErrors are in the data's units. A term held at a bound has NaN.
type StandardErrors struct {
	Intercept    float64
	Coefficients []float64
}

// TracePoint is a solver's state after some steps, or epochs for a stochastic one.
type TracePoint struct {
	Step           int
	Objective, KKT float64
}

// Standing is a candidate's record over the compared folds. The standings of
// one method and alpha, against lambda, are its validation curve.
type Standing struct {
	Means      metrics.Scores
	Mean, SE   float64 // of the selection metric
	Gap, GapSE float64 // how far it trails the best, fold by fold; never negative if eligible
	Variables  int     // in its final fit
	Ineligible string  // why it could not be selected; empty if it could
}

// Benchmark is the trees that stand beside the model: the selected candidate
// if it is trees, and else those with the best mean over the folds.
type Benchmark struct {
	Candidate int // an ID
	Holdout   metrics.Scores
	AUCLead   Interval // of the trees over the model, on the holdout, by DeLong's paired test
	// Rounds are those of the final fit, which kept so many Trees. Without early
	// stopping it watches no rows, and its watched loss is the mean of the folds'.
	Rounds []Round
	Trees  int
}

// Round describes one tree of a boosted fit.
type Round struct {
	Leaves                  int
	Gain, LargestGain       float64
	LowestLeaf, HighestLeaf float64
	WatchedLoss             float64
}

// NewStandardErrors takes them as a solver lists them, the intercept's first. It returns nil for none.
func NewStandardErrors(listed []float64) *StandardErrors {
	if len(listed) == 0 {
		return nil
	}
	return &StandardErrors{Intercept: listed[0], Coefficients: listed[1:]}
}
