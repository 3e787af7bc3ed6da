package gates

import (
	"reflect"
	"slices"
	"strings"
)

// direction reports whether a change of one setting asks less of a model.
type direction[T any] func(before, after T) bool

// policyDirections has an entry for each key of a Policy.
var policyDirections = map[string]direction[Policy]{
	"min_auc":            func(before, after Policy) bool { return after.MinAUC < before.MinAUC },
	"min_window_auc":     func(before, after Policy) bool { return after.MinWindowAUC < before.MinWindowAUC },
	"max_psi":            func(before, after Policy) bool { return after.MaxPSI > before.MaxPSI },
	"max_ratio":          func(before, after Policy) bool { return after.MaxRatio > before.MaxRatio },
	"max_variables":      func(before, after Policy) bool { return LimitRaised(before.MaxVariables, after.MaxVariables) },
	"min_jaccard":        func(before, after Policy) bool { return after.MinJaccard < before.MinJaccard },
	"min_r2":             func(before, after Policy) bool { return after.MinR2 < before.MinR2 },
	"max_slope":          func(before, after Policy) bool { return after.MaxSlope > before.MaxSlope },
	"max_bias":           func(before, after Policy) bool { return after.MaxBias > before.MaxBias },
	"max_reweighting":    func(before, after Policy) bool { return after.MaxReweighting > before.MaxReweighting },
	"max_approval_shift": func(before, after Policy) bool { return after.MaxApprovalShift > before.MaxApprovalShift },
	"min_approval_ratio": func(before, after Policy) bool { return after.MinApprovalRatio < before.MinApprovalRatio },
	"keep_signs":         func(_, after Policy) bool { return !after.KeepSigns },
	"allow_leaks":        func(_, after Policy) bool { return after.AllowLeaks },
	"allow_protected":    func(before, after Policy) bool { return hasOthers(after.AllowProtected, before.AllowProtected) },
	"forbidden":          func(before, after Policy) bool { return hasOthers(before.Forbidden, after.Forbidden) },
	"signs": func(before, after Policy) bool {
		for name, sign := range before.Signs {
			if after.Signs[name] != sign {
				return true
			}
		}
		return false
	},
	"champion": func(before, after Policy) bool {
		strictness := []string{Any, NotWorse, Better}
		return slices.Index(strictness, after.Champion) < slices.Index(strictness, before.Champion)
	},
	// A margin excuses a loss under not_worse, and demands a gain under better.
	"champion_margin": func(before, after Policy) bool {
		if after.Champion != before.Champion {
			return false
		}
		return after.Champion == NotWorse && after.ChampionMargin > before.ChampionMargin ||
			after.Champion == Better && after.ChampionMargin < before.ChampionMargin
	},
}

var thresholdDirections = map[string]direction[Thresholds]{
	"psi_amber":         func(before, after Thresholds) bool { return after.PSIAmber > before.PSIAmber },
	"psi_red":           func(before, after Thresholds) bool { return after.PSIRed > before.PSIRed },
	"auc_drop":          func(before, after Thresholds) bool { return after.AUCDrop > before.AUCDrop },
	"calibration_ratio": func(before, after Thresholds) bool { return after.CalibrationRatio > before.CalibrationRatio },
	"error_rise":        func(before, after Thresholds) bool { return after.ErrorRise > before.ErrorRise },
	"bias":              func(before, after Thresholds) bool { return after.Bias > before.Bias },
}

// LooserThan names the keys in which p would pass a model that before would fail.
func (p Policy) LooserThan(before Policy) []string { return loosened(before, p, policyDirections) }

// LooserThan names the keys in which t would raise an alert later than before would.
func (t Thresholds) LooserThan(before Thresholds) []string {
	return loosened(before, t, thresholdDirections)
}

// LimitRaised compares two upper limits, of which 0 is none.
func LimitRaised(before, after int) bool { return before != 0 && (after == 0 || after > before) }

// hasOthers reports whether a list has a name that is not among some known ones.
func hasOthers(list, known []string) bool {
	return slices.ContainsFunc(list, func(name string) bool { return !slices.Contains(known, name) })
}

// loosened counts any change of a key that has no direction as loosening.
func loosened[T any](before, after T, directions map[string]direction[T]) (keys []string) {
	for field, value := range reflect.ValueOf(after).Fields() {
		if reflect.DeepEqual(value.Interface(), reflect.ValueOf(before).FieldByIndex(field.Index).Interface()) {
			continue
		}
		key := keyOf(field)
		if looser, known := directions[key]; !known || looser(before, after) {
			keys = append(keys, key)
		}
	}
	return keys
}

func keyOf(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return key
}
