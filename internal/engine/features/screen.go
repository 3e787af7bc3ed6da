package features

import (
	"cmp"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// screen says why a fitted variable is dropped on its own account, if it is.
// A forced variable need only vary.
func (e *Encoder) screen(f *fitted) *Dropped {
	v := &f.variable
	limits := e.settings.Screen
	missing := v.Bins[v.Missing()].Rows / v.Weight()
	switch {
	case missing == 1:
		return f.drop(CodeConstant, "it is blank in every training row")
	case !f.varies():
		return f.drop(CodeConstant, "it does not vary in the training rows")
	case f.rule.Force:
		return nil
	case missing > limits.MaxMissing:
		return f.drop(CodeMissing, "it is blank in %.4g%% of the training rows, and features.screen.max_missing is %v",
			100*missing, limits.MaxMissing)
	case v.IV < limits.MinIV:
		return f.drop(CodeLowIV, "its information value is %.3g, and features.screen.min_iv is %v", v.IV, limits.MinIV)
	}
	return nil
}

// screenCorrelated drops each variable whose value term is too like that of one
// that is kept. Forced variables come first, then those most correlated with
// the outcome. One-hot variables have no value term, and stay.
func (e *Encoder) screenCorrelated(all []*fitted, train *training) {
	limit := e.settings.Screen.MaxCorrelation
	if limit >= 1 {
		return
	}
	var valued []*fitted
	var columns []func(row int32) float64
	for _, f := range all {
		if f.dropped == nil && f.terms[0].Bin == ValueTerm {
			reader := f.variable.Reader(f.column)
			valued = append(valued, f)
			columns = append(columns, func(row int32) float64 { return reader.At(row).Value })
		}
	}
	outcome := len(valued)
	r := e.Correlations(append(columns, func(row int32) float64 { return e.y[row] }), train.rows)
	priority := func(j int32) float64 {
		if valued[j].rule.Force {
			return 2
		}
		// Rounded, so that of two copies the first is kept.
		return math.Round(1e12*math.Abs(r.At(int(j), outcome))) / 1e12
	}
	order := table.Sequence(len(valued))
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(priority(b), priority(a)) })
	var kept []int
	for _, j := range order {
		f := valued[j]
		k := slices.IndexFunc(kept, func(k int) bool { return math.Abs(r.At(int(j), k)) > limit })
		if k < 0 || f.rule.Force {
			kept = append(kept, int(j))
			continue
		}
		f.dropped = f.drop(CodeCorrelated, "its correlation with %s is %.3f, and features.screen.max_correlation is %v",
			valued[kept[k]].variable.Name, r.At(int(j), kept[k]), limit)
	}
}
