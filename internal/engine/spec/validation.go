package spec

// The validation schemes. Auto is one too: the run then chooses between the first two.
const (
	WalkForward    = "walk_forward"
	KFold          = "k_fold"
	LeaveRegionOut = "leave_region_out"
)

// The rules that select a candidate.
const (
	Best          = "best"
	OneSE         = "one_se"
	OneSEUnpaired = "one_se_unpaired"
)

// MaxFolds is the most folds that a spec may ask for.
const MaxFolds = 240

// Validation says how rows are split into folds and a holdout.
type Validation struct {
	Scheme string `json:"scheme"`
	// Folds may be 0 only for a grid of one candidate.
	Folds int `json:"folds"`
	// TestMonths is 0 and HoldoutMonths nil unless given: their defaults widen on a thin book.
	TestMonths    int  `json:"test_months,omitempty"`
	HoldoutMonths *int `json:"holdout_months,omitempty"`
	// TrainMonths is the length of a rolling window, or 0 for all earlier months.
	TrainMonths int `json:"train_months,omitempty" words:"all=0"`
	// HoldoutFraction is set only where there is no time column.
	HoldoutFraction float64 `json:"holdout_fraction"`
	Seed            uint64  `json:"seed"`
}

// Select says how one candidate is chosen from the grid.
type Select struct {
	Metric       string `json:"metric"`
	Rule         string `json:"rule"`
	MaxVariables int    `json:"max_variables,omitempty"` // 0: no limit
	// MinStability is the least mean Jaccard index of a candidate's variables between folds.
	MinStability float64 `json:"min_stability,omitempty"`
	// AllowTrees lets trees be more than a benchmark. It is set where the grid has nothing else.
	AllowTrees bool `json:"allow_trees,omitempty"`
}

// The ways to calibrate the selected fit.
const (
	CrossFit      = "cross_fit"
	NoCalibration = "none"
)

// Calibrate says how the selected fit becomes the model. It is empty for a numeric outcome.
type Calibrate struct {
	Method string `json:"method"`
	// Rate is the long-run bad rate that the predictions of the training rows are moved to average; 0 for none.
	Rate float64 `json:"rate,omitempty"`
}

func (c *checker) calibrate() {
	if !c.Outcome.LogOdds() {
		c.forbid("applies only to a binary outcome or a fraction", "calibrate")
		return
	}
	c.oneOf("calibrate.method", &c.Calibrate.Method, CrossFit, NoCalibration)
	if !c.Outcome.Binary() {
		c.forbid("applies only to a binary outcome", "calibrate.rate")
	}
	c.positiveBelow("calibrate.rate", c.Calibrate.Rate, 1)
}

func (c *checker) validation() {
	v := &c.Validation
	dated := c.Columns.Time != ""
	if v.Scheme == "" && !dated {
		v.Scheme = KFold
	}
	c.oneOf("validation.scheme", &v.Scheme, Auto, WalkForward, KFold, LeaveRegionOut)
	defaultFolds := 5
	minFolds := 2.0
	switch v.Scheme {
	case Auto, WalkForward:
		c.needTime("validation.scheme")
		defaultFolds = 12
		minFolds = 1
	case KFold:
		c.forbid("does not apply to k_fold, whose folds ignore time", "validation.test_months")
	case LeaveRegionOut:
		c.require(c.Columns.Region != "", "validation.scheme", "needs a region column; name one in columns.region")
	}
	if !c.given("validation.folds") && !c.External.Given() {
		v.Folds = defaultFolds
	}
	if v.Folds == 0 {
		c.require(c.Grid.Candidates() <= 1, "validation.folds",
			"may be 0 only where the grid has one candidate, since folds choose among them")
	} else {
		c.between("validation.folds", float64(v.Folds), minFolds, MaxFolds)
	}
	c.between("validation.test_months", float64(v.TestMonths), 1, maxMonths)
	if v.HoldoutMonths != nil {
		c.between("validation.holdout_months", float64(*v.HoldoutMonths), 0, maxMonths)
	}
	c.needTime("validation.test_months", "validation.holdout_months")
	if v.TrainMonths != 0 {
		c.between("validation.train_months", float64(v.TrainMonths), 1, maxMonths)
		c.needTime("validation.train_months")
	}

	const fraction = "validation.holdout_fraction"
	c.between(fraction, v.HoldoutFraction, 0, 0.9)
	switch {
	case c.Columns.Sample != "":
		c.require(v.HoldoutFraction == 0, fraction, "does not apply where columns.sample marks the holdout")
	case dated:
		c.require(v.HoldoutFraction == 0, fraction, "applies only without a time column; use holdout_months")
	case !c.given(fraction):
		v.HoldoutFraction = 0.2
	}
}

func (c *checker) selection() {
	s := &c.Select
	if c.Outcome.Binary() {
		c.oneOf("select.metric", &s.Metric, "log_loss", "auc", "ks", "brier")
	} else {
		c.oneOf("select.metric", &s.Metric, "mse", "mae", "r2")
	}
	c.oneOf("select.rule", &s.Rule, OneSE, Best, OneSEUnpaired)
	c.atLeast("select.max_variables", float64(s.MaxVariables), 1)
	c.between("select.min_stability", s.MinStability, 0, 1)
	c.require(s.MinStability == 0 || c.Validation.Folds > 1, "select.min_stability", "needs at least two folds")
}
