// Package record is the schema of a run's result: plain values that the stages
// fill in, the files and pages show, and a server stores. It holds no state of
// the engine. Package results stores it, and lists every field in testdata/schema.txt.
//
// An undefined number is NaN and an absent month is 0. Counts are of rows;
// rates and means are weighted.
package record

import (
	"fmt"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Result is all that a run found.
type Result struct {
	Revision int        // of the engine that made it
	Spec     *spec.Spec // with every default filled in
	Rows     Waterfall
	Vintages []Vintage // nil without a time column

	VintageCurves []VintageCurve // nil unless the outcome comes from a panel

	Latest table.Month // the last month whose outcomes could be known, before any filter

	Scheme      string       // of the folds: the spec's, or the one that auto chose
	Folds       []Fold       // the tuning folds, on which the candidates were compared
	Final       Fold         // the fit that gives the model; it has no test rows
	Candidates  []*Candidate // by rising ID, the intercept-only model included
	Selected    Selection
	Calibration Calibration
	LongRun     *LongRun     // nil without calibrate.rate
	Model       *model.Model // the selected candidate's final fit, calibrated
	Kept        *Kept        // nil unless the run had a champion's card to start from
	Benchmark   *Benchmark   // nil without trees

	Segments      *Segmentation  // nil unless the model has segments
	Recalibration *Recalibration // nil unless the model is its parent's, recalibrated
	// ExternalSHA256 names a model that was built elsewhere, whatever data it is tested on.
	ExternalSHA256 string

	// Holdout tests the model itself. Tested pools the folds' test rows, each
	// scored by its own fold's fit. Either is nil where it has no rows.
	Holdout, Tested *Evidence
	// Backtest pools the months of BacktestFolds, each scored by a fit to the outcomes
	// that were known by then. It is nil for undated data, and where no month could be replayed.
	Backtest       *Evidence
	BacktestLatest Slice // its last months, which say most of the level to come; Name is their period
	BacktestFolds  []Fold

	Incumbent *Incumbent // nil unless the spec names one
	Fairness  *Fairness  // nil without audit columns, a holdout or a binary outcome
	Grades    []GradePD  // binary only
	Migration *Migration // of entities between grades over time; nil unless they recur

	Drift     Drift
	Reference Reference
	WarmStart WarmStart
	Stability Stability

	Notices  []notice.Notice // what was done with the data, and what went wrong in fitting
	Findings []notice.Notice // what the evidence holds against the model
}

// Candidate returns the candidate with an ID, or nil if there is none.
func (r *Result) Candidate(id int) *Candidate {
	i, found := slices.BinarySearchFunc(r.Candidates, id, func(c *Candidate, id int) int { return c.ID - id })
	if !found {
		return nil
	}
	return r.Candidates[i]
}

// Chosen returns the selected candidate.
func (r *Result) Chosen() *Candidate { return r.Candidate(r.Selected.Candidate) }

// Waterfall accounts for every row: the other six counts add up to Read.
type Waterfall struct {
	Read           int `json:"read"`
	Filtered       int `json:"filtered"` // by the rows filter, a blank month or a zero weight
	UnknownOutcome int `json:"unknown_outcome"`
	Immature       int `json:"immature"` // labelled or not
	Development    int `json:"development"`
	Holdout        int `json:"holdout"`
	Purged         int `json:"purged"` // so that no entity's outcome is in both development and the holdout
}

// Vintage is one month of the rows that pass the filter.
type Vintage struct {
	Month    table.Month
	Observed table.Month // when its outcomes were last seen
	Mature   bool
	Holdout  bool
	Rows     int
	Known    int     // rows with an outcome
	Bads     int     // 0 for a numeric outcome
	Mean     float64 // the bad rate, or the mean outcome
}

// Fold is one division into training and test rows.
type Fold struct {
	Name                string // "1", "2" and so on, or "final"
	TrainFrom, TrainTo  table.Month
	TestFrom, TestTo    table.Month
	TrainRows, TestRows int
	TrainBads, TestBads int
	Purged              int      // training rows left out because they could share an outcome with a test row
	Regions             []string // those tested, under leave_region_out
	Terms               []Term   // what each Fit's Coefficients belong to
	Compared            bool     // whether selection used this fold
}

// Term is one column of a fold's fits. A coefficient times SD is standardised.
type Term struct {
	Name, Variable string
	SD             float64
}

// Selection is the choice and the case for it.
type Selection struct {
	Candidate int // an ID
	Best      int // the ID of the best eligible mean; 0 if nothing was compared
	Folds     int // how many folds were compared
	Variables []string
	Why       string
}

// Calibration is the line that turns the selected fit's linear score into the model's:
// Intercept + Slope * score. Where none was applied it is zero, but for any reason in Why.
type Calibration struct {
	Slope, Intercept float64
	Rows             int // the cross-fitted rows that the slope was measured on
	Why              string
}

// Applied reports whether the model differs from the selected fit.
func (c Calibration) Applied() bool { return c.Slope != 0 }

// Recalibration is the line that a parent's log odds were put through, less any move to a long-run rate.
type Recalibration struct {
	Slope, Intercept float64
	Rows             int // that it was fitted to; 0 where only the long-run rate changed
	From, To         table.Month
}

// LongRun is the move of the calibrated log odds that takes the training rows' mean prediction From one rate to Rate.
type LongRun struct{ From, Rate, Shift float64 }

// Shift is what a long-run rate added to the model's log odds, or 0.
func (r *Result) Shift() float64 {
	if r.LongRun == nil {
		return 0
	}
	return r.LongRun.Shift
}

// Stability is how alike the selected candidate's fits are from fold to fold.
type Stability struct {
	Jaccard, Nogueira float64
	Overlap           float64 // the mean share of training rows that neighbouring folds have in common
	Variables         []History
}

// History follows one variable through the folds. The model's variables come
// first, then those that only some fold chose.
type History struct {
	Variable  string
	Selected  bool    // in the model
	Folds     int     // folds in which it varies
	Chosen    int     // folds in which it has a coefficient
	Frequency float64 // Chosen over Folds
	SignFlips int     // folds in which its sign opposes that of its last fit
	// An effect is its leading term's standardised coefficient, or NaN where it does not vary.
	Effects     []float64 // by Result.Folds
	FinalEffect float64
}

// Tally says how many folds chose the variable, of those in which it varies.
func (h History) Tally() string {
	if h.Folds == 0 {
		return "untested"
	}
	return fmt.Sprintf("%d of %d", h.Chosen, h.Folds)
}

// WarmStart is what an online update takes over from a linear model.
type WarmStart struct {
	Terms  []FittedTerm // those with a coefficient
	Weight float64      // of the rows that the model rests on, less what has been forgotten
}

// FittedTerm is a term as it was standardised and bounded, with its coefficient in the data's units.
type FittedTerm struct {
	Name, Variable string
	Bin            int       // the bin that it flags, or -1 for the variable's value
	Values         []float64 // its value in each bin, if it is a term of steps
	Mean, SD       float64
	Penalty        float64
	Sign           int
	MaxAbs         float64
	IV             float64
	Coefficient    float64
}
