package spec

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/solver/penalties"
)

// The methods of a grid entry.
const (
	Lasso       = "lasso"
	Ridge       = "ridge"
	ElasticNet  = "elastic_net"
	Unpenalized = "unpenalized"
	L1MinusL2   = "l1_minus_l2"
	BestSubset  = "best_subset"
	RLS         = "rls"
)

// The losses of a binary outcome or a fraction. Package losses lists those of a numeric one.
const (
	Logistic = "logistic"
	Squared  = "squared"
)

// Entry is one method with its settings. It stands for a candidate at each
// Alpha and each lambda, or for one candidate where it has neither.
type Entry struct {
	Method string `json:"method"`
	Solver string `json:"solver"`
	Loss   string `json:"loss,omitempty"`
	// HuberDelta is in the outcome's units; 0 sets it from the data.
	HuberDelta float64 `json:"huber_delta,omitempty"`

	// Alpha is [1] for the lasso, [0] for ridge, and empty without a lambda.
	Alpha           []float64 `json:"alpha,omitempty"`
	Lambda          Lambda    `json:"lambda,omitzero"`
	L1              Strength  `json:"l1,omitempty"`
	L2              Strength  `json:"l2,omitempty"`
	MaxAbs          float64   `json:"max_abs,omitempty"`
	IVWeighted      bool      `json:"iv_weighted,omitempty"`
	TargetVariables int       `json:"target_variables,omitempty"`
	Refit           bool      `json:"refit,omitempty"`
	Size            int       `json:"size,omitempty"`
	Forgetting      float64   `json:"forgetting,omitempty"`

	Tolerance     float64 `json:"tolerance,omitempty"`
	MaxIterations int     `json:"max_iterations,omitempty"`
	Anneal        bool    `json:"anneal,omitempty"`

	Preset    string `json:"preset,omitempty"`
	BatchSize int    `json:"batch_size,omitempty"`
	// LearningRate and Epochs are set from the data where they are 0.
	LearningRate  float64 `json:"learning_rate,omitempty"`
	Epochs        int     `json:"epochs,omitempty"`
	RateSchedule  string  `json:"rate_schedule,omitempty"`
	Momentum      float64 `json:"momentum,omitempty"`
	EarlyStopping int     `json:"early_stopping,omitempty"` // patience; 0 for none

	Boosting

	key string // where the text gives it, as grid[2]
}

// Stochastic reports whether the solver trains on batches of rows.
func (e Entry) Stochastic() bool { return slices.Contains(stochasticSolvers, e.Solver) }

// Nonconvex reports whether the method is one that package penalties lists.
func (e Entry) Nonconvex() bool { return penalties.ByName[e.Method] != nil }

// Lambda is either a path of Count values, or the falling Values themselves.
type Lambda struct {
	Count    int       `json:"count,omitempty"`
	MinRatio float64   `json:"min_ratio,omitempty"` // 0: not given
	Values   []float64 `json:"values,omitempty"`
}

func (l *Lambda) shorthand() any { return &l.Values }

// Strength is a penalty by variable name or glob. A plain number stands under "*".
type Strength map[string]float64

// Of returns a variable's strength, which is 0 where nothing matches it.
func (s Strength) Of(variable string) float64 {
	key, _ := bestKey(s, variable)
	return s[key]
}

// Uniform returns the strength that all variables have, if they have one.
func (s Strength) Uniform() (float64, bool) {
	v, ok := s["*"]
	return v, len(s) == 0 || ok && len(s) == 1
}

func (s Strength) String() string {
	if v, ok := s.Uniform(); ok {
		return fmt.Sprint(v)
	}
	return "by variable"
}

func (s Strength) negative() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s)), func(v float64) bool { return v < 0 })
}
