package gates

import (
	"maps"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
)

// Policy is what the gates ask of a model.
type Policy struct {
	MinAUC           float64           `json:"min_auc" doc:"On the holdout."`
	MinR2            float64           `json:"min_r2" doc:"On the holdout, for a numeric outcome."`
	MinWindowAUC     float64           `json:"min_window_auc" doc:"No tested window may be under this, or a thin one significantly under it."`
	MaxPSI           float64           `json:"max_psi" doc:"Of the score, from development to the holdout."`
	MaxRatio         float64           `json:"max_ratio" doc:"Observed over expected bads may not be above this, or under its reciprocal: on the holdout, and in the backtest."`
	MaxSlope         float64           `json:"max_slope" doc:"The holdout's calibration slope may not be above this, or under its reciprocal."`
	MaxBias          float64           `json:"max_bias" doc:"For a numeric outcome: the size of the holdout's mean residual, as a share of its RMSE."`
	MaxReweighting   float64           `json:"max_reweighting" doc:"How many times, or its reciprocal, outcome.population_bad_rate may make a good count, and calibrate.rate may multiply the mean prediction."`
	MaxVariables     int               `json:"max_variables" doc:"0 sets no limit."`
	MinJaccard       float64           `json:"min_jaccard" doc:"How alike the folds' choices of variables must be. 0 asks nothing."`
	Signs            map[string]string `json:"signs" doc:"The direction, positive or negative, that a variable must have if it is used."`
	KeepSigns        bool              `json:"keep_signs" doc:"No variable may have the opposite direction in the champion."`
	AllowLeaks       bool              `json:"allow_leaks" doc:"Do not gate on leak notices."`
	Champion         string            `json:"champion" enum:"not_worse,better,any" doc:"What a paired test against the champion must show."`
	ChampionMargin   float64           `json:"champion_margin" doc:"A significant difference counts only beyond this much AUC, or this share of the champion's squared error."`
	MaxApprovalShift float64           `json:"max_approval_shift" doc:"How far the share approved may move from the champion's, at a fixed cut-off."`

	MinApprovalRatio float64 `json:"min_approval_ratio" doc:"An audit group's approval rate over the most favoured group's. 0 asks nothing."`

	AllowProtected []string `json:"allow_protected" doc:"The likely protected attributes that a model may use, by exact name."`
	Forbidden      []string `json:"forbidden" doc:"Variables that a model may not use: names or globs, in any case."`
}

// What a policy may ask of the comparison with the champion.
const (
	NotWorse = "not_worse"
	Any      = "any"
)

// Default returns the policy of a model whose validators have set none.
func Default() Policy {
	return Policy{
		MinAUC: 0.6, MinR2: 0.1, MinWindowAUC: 0.5, MaxPSI: 0.25,
		MaxRatio: 1.5, MaxSlope: 1.5, MaxBias: 0.5, MaxReweighting: 3,
		MinJaccard: 0.5, Signs: map[string]string{},
		Champion: NotWorse, ChampionMargin: 0.005, MaxApprovalShift: 0.05,
		AllowProtected: []string{}, Forbidden: []string{},
	}
}

// leastPSI is the smallest index whose significance a run records.
const leastPSI = 0.1

// Validate refuses a setting that no model could be held to, and names its key in a model's policy.
func (p Policy) Validate() error {
	for _, name := range slices.Sorted(maps.Keys(p.Signs)) {
		if sign := p.Signs[name]; sign != model.Positive && sign != model.Negative {
			return usererr.InvalidSetting.Errorf("gates.signs", "`gates.signs` has %q for %q; write positive or negative", sign, name)
		}
	}
	if !slices.Contains([]string{NotWorse, Better, Any}, p.Champion) {
		return usererr.InvalidSetting.Errorf("gates.champion", "`gates.champion` is %q; write not_worse, better or any", p.Champion)
	}
	return Within(
		Range{"gates.min_auc", p.MinAUC, 0.5, 0.99},
		Range{"gates.min_window_auc", p.MinWindowAUC, 0.5, 0.99},
		Range{"gates.max_psi", p.MaxPSI, leastPSI, 10},
		Range{"gates.max_ratio", p.MaxRatio, 1, 100},
		Range{"gates.max_variables", float64(p.MaxVariables), 0, 100_000},
		Range{"gates.min_jaccard", p.MinJaccard, 0, 1},
		Range{"gates.min_approval_ratio", p.MinApprovalRatio, 0, 1},
		Range{"gates.min_r2", p.MinR2, 0, 0.99},
		Range{"gates.max_slope", p.MaxSlope, 1, 100},
		Range{"gates.max_bias", p.MaxBias, 0.01, 1},
		Range{"gates.max_reweighting", p.MaxReweighting, 1, 10_000},
		Range{"gates.max_approval_shift", p.MaxApprovalShift, 0.001, 1},
		Range{"gates.champion_margin", p.ChampionMargin, 0, 0.5},
	)
}

// Thresholds say when monitoring raises an alert. Each applies only to a significant change.
type Thresholds struct {
	PSIAmber         float64 `json:"psi_amber" doc:"For CSI too."`
	PSIRed           float64 `json:"psi_red"`
	AUCDrop          float64 `json:"auc_drop" doc:"Red from this fall since approval."`
	CalibrationRatio float64 `json:"calibration_ratio" doc:"Red where observed over expected bads passes this, or its reciprocal."`
	ErrorRise        float64 `json:"error_rise" doc:"For a numeric outcome: red where the RMSE has risen by this share."`
	Bias             float64 `json:"bias" doc:"For a numeric outcome: red where the mean residual passes this share of the RMSE."`
}

// DefaultThresholds returns those of a model whose validators have set none.
func DefaultThresholds() Thresholds {
	return Thresholds{PSIAmber: 0.1, PSIRed: 0.25, AUCDrop: 0.05, CalibrationRatio: 1.5, ErrorRise: 0.25, Bias: 0.5}
}

// Validate refuses thresholds that are out of range or out of order.
func (t Thresholds) Validate() error {
	return Within(
		Range{"monitoring.psi_amber", t.PSIAmber, 0.01, 10},
		Range{"monitoring.psi_red", t.PSIRed, t.PSIAmber, 10},
		Range{"monitoring.auc_drop", t.AUCDrop, 0.001, 0.5},
		Range{"monitoring.calibration_ratio", t.CalibrationRatio, 1.01, 100},
		Range{"monitoring.error_rise", t.ErrorRise, 0.01, 100},
		Range{"monitoring.bias", t.Bias, 0.01, 100},
	)
}

// Range is a setting with the least and the most that it may be.
type Range struct {
	Key                string
	Value, Least, Most float64
}

// Within refuses the first setting that is outside its range.
func Within(ranges ...Range) error {
	for _, r := range ranges {
		if !(r.Value >= r.Least && r.Value <= r.Most) {
			return usererr.InvalidSetting.Errorf(r.Key, "`%s` is %g; give a number from %g to %g", r.Key, r.Value, r.Least, r.Most)
		}
	}
	return nil
}
