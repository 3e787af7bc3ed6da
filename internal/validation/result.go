package validation

import (
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Result is all that a run found, as plain data. An undefined number is NaN
// and an absent month is 0. Counts are of rows; rates and means are weighted.
type Result struct {
	Spec     *spec.Spec
	Rows     Waterfall
	Vintages []Vintage // nil without a time column

	Folds      []Fold // the last is the final fit, which has no test rows
	Candidates []Candidate
	Fits       [][]Fit    // by fold, then candidate
	Standings  []Standing // by candidate
	Selected   Selection
	Model      *model.Model
	Benchmark  *Benchmark // nil without trees

	// Holdout tests the model itself. Tested pools the folds' test rows, each
	// scored by its own fold's fit. Either is nil where it has no rows.
	Holdout, Tested *Evidence
	Drift           Drift
	Reference       Reference
	Legacy          Legacy
	Stability       Stability
	Notices         []notice.Notice

	held labelled
}

type labelled struct {
	rows []int32
	y, w []float64
}

// HoldoutRows returns the holdout's rows in the table that Run reordered, with
// their outcomes and weights. A stored Result has none.
func (r *Result) HoldoutRows() (rows []int32, y, w []float64) { return r.held.rows, r.held.y, r.held.w }

// Waterfall accounts for every row: the other five counts add up to Read.
type Waterfall struct {
	Read           int `json:"read"`
	Filtered       int `json:"filtered"` // by the rows filter, a blank month or a zero weight
	UnknownOutcome int `json:"unknown_outcome"`
	Immature       int `json:"immature"` // labelled or not
	Development    int `json:"development"`
	Holdout        int `json:"holdout"`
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
	Purged              int      // training rows left out because their entity is tested
	Regions             []string // those tested, under leave_region_out
	Terms               []Term   // what each Fit's Coefficients belong to
	Compared            bool     // whether selection used this fold
}

// Term is one column of a fold's fits. A coefficient times SD is standardised.
type Term struct {
	Name, Variable string
	SD             float64
}

// Standing is a candidate's record over the compared folds. The standings of
// one method and alpha, against lambda, are its validation curve.
type Standing struct {
	Means      Scores
	Mean, SE   float64 // of the selection metric
	Gap, GapSE float64 // how far it trails the best, fold by fold; never negative if eligible
	Variables  int     // in its final fit
	Ineligible string  // why it could not be selected; empty if it could
}

// Selection is the choice and the case for it.
type Selection struct {
	Candidate int // an ID: Candidates[Candidate-1]
	Best      int // the ID of the best eligible mean; 0 if nothing was compared
	Folds     int // how many folds were compared
	Variables []string
	Why       string
}

// Evidence is how a model did on rows that it was not fitted to.
type Evidence struct {
	Slice             // all of the rows; Name is empty
	From, To          table.Month
	Performance       metrics.Estimate // the AUC, or the mean squared error
	Baseline          Scores           // of the intercept-only model on the same rows
	Lift, LiftSE      float64          // the mean loss saved against the baseline: log loss, or squared error
	Months            []Slice
	Regions           []Slice
	Audit             []Breakdown
	Calibration       []Band  // by tenths of the prediction
	Slope, Intercept  float64 // of the outcome on the linear score; 1 and 0 are ideal
	ROC               []Point // binary only, like Grades and Cutoffs; at most about 200 points
	Grades            []Grade
	Cutoffs           []Cutoff
	ResidualQuantiles []Point // numeric only: X is the share of rows whose residual is at most Y
}

// Slice is the result on some of the rows, such as one month or one region.
type Slice struct {
	Name       string
	Rows, Bads int
	Scores
	AUCInterval Interval
	Predicted   float64 // the mean prediction
	Observed    float64 // the bad rate, or the mean outcome
	Interval            // of Observed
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
	Interval            // of Observed
}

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
}

// Drift compares later rows, immature ones included, with the model's training rows.
type Drift struct {
	Months    []table.Month // those with rows; nil without a time column
	Score     Shift         // PSI
	Variables []Shift       // CSI, for each selected variable
}

// Shift is how far one distribution has moved.
type Shift struct {
	Variable          string // empty for the score
	Holdout, Immature Index
	Months            []Index // by Drift.Months
}

// Index is a population stability index with its verdict, which allows for the number of rows.
type Index struct {
	Value float64
	Level metrics.Level // empty where Value is NaN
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
	Selected  bool      // in the model
	Folds     int       // folds in which it varies
	Chosen    int       // folds in which it has a coefficient
	Frequency float64   // Chosen over Folds
	SignFlips int       // folds in which its sign opposes that of its last fit
	Effects   []float64 // by Result.Folds: its leading term's standardised coefficient; NaN where it does not vary
}
