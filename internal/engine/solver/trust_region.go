package solver

import (
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/features"
)

// flag is a term with two values: a level, a blank, a step, or a number such as 0 or 1.
type flag struct {
	coefficient int
	unit        float64 // the coefficient at which the two values' scores differ by 1
}

func flagsOf(fold *features.Fold) (flags []flag) {
	fold.EachTerm(func(j int, v *features.Variable) {
		t, r := &fold.Terms[j], v.Range
		if t.Bin != features.ValueTerm || t.Values != nil {
			flags = append(flags, flag{j + 1, t.SD})
		} else if v.Encoding == features.Linear && t.SD*t.SD > (1-1e-9)*(t.Mean-r.Min)*(r.Max-t.Mean) {
			// Only the two ends of a range give it so large a variance (Bhatia and Davis, 2000).
			flags = append(flags, flag{j + 1, t.SD / (r.Max - r.Min)})
		}
	})
	return flags
}

// trustRegion returns the iterate's penalty, with bounds narrowed so that no flag's log odds move far in one step.
// A rare flag's curvature changes as fast as its odds, and an overshoot takes many steps to undo.
func (p *Problem) trustRegion(it *iterate) penalty {
	const radius = 1.5
	// The separation test, whose goal is 0, needs the whole Newton step.
	if !p.properties.LogOdds || len(p.flags) == 0 || it.goal == 0 {
		return it.penalty
	}
	narrowed := slices.Clone(it.penalty)
	for _, f := range p.flags {
		e, b := &narrowed[f.coefficient], it.b[f.coefficient]
		e.lower = max(e.lower, b-radius*f.unit)
		e.upper = min(e.upper, b+radius*f.unit)
	}
	return narrowed
}
