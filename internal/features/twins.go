package features

import (
	"math"
	"slices"
)

// markTwins points each term at the first one with equal rules and equal values
// on every row. Only terms that agree on a few rows, and nearly in their
// moments, are compared in full.
func (e *Encoder) markTwins(f *Fold, rows []int32) {
	const probes = 16
	type key struct {
		values  [probes]float64
		penalty float64
		sign    int
	}
	sample := Spread(rows, probes)
	readers := make([]*Reader, len(f.Terms))
	alike := map[key][]int{}
	f.EachTerm(func(j int, v *Variable) {
		t := &f.Terms[j]
		if j > 0 && readers[j-1].variable == v {
			readers[j] = readers[j-1]
		} else {
			readers[j] = e.Reader(v)
		}
		k := key{penalty: t.Penalty, sign: t.Sign}
		for i, row := range sample {
			k.values[i] = t.Of(readers[j].At(row))
		}
		for _, i := range alike[k] {
			u := &f.Terms[i]
			slack := 1e-9 * (t.SD + math.Abs(t.Mean))
			if math.Abs(t.Mean-u.Mean) <= slack && math.Abs(t.SD-u.SD) <= slack &&
				!slices.ContainsFunc(rows, func(row int32) bool { return t.Of(readers[j].At(row)) != u.Of(readers[i].At(row)) }) {
				t.Twin = i
				return
			}
		}
		alike[k] = append(alike[k], j)
	})
}
