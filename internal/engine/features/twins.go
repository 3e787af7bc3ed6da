package features

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
	"slices"
)

// markTwins points each term at the first one with equal rules and equal values
// on every row. Only terms that agree on a few rows, and nearly in their
// moments, are compared in full.
func (e *Encoder) markTwins(f *Fold, train *training) {
	const probes = 16
	type key struct {
		values  [probes]float64
		penalty float64
		sign    int
	}
	rows := train.rows
	sample := Spread(rows, probes)
	readers := make([]*Reader, len(f.Terms))
	differ := func(i, j int) bool {
		return slices.ContainsFunc(rows, func(row int32) bool {
			return f.Terms[i].Of(readers[i].At(row)) != f.Terms[j].Of(readers[j].At(row))
		})
	}
	alike := map[key][]int{}
	sparse := map[sparseKey]int{}
	f.EachTerm(func(j int, v *Variable) {
		t := &f.Terms[j]
		nonZeros := e.source(v.Name).sparse
		if nonZeros != nil {
			k := sparseKey{nonZeros.digest(train.places()), t.Penalty, t.Sign}
			if first, found := sparse[k]; found {
				t.Twin = first
			} else {
				sparse[k] = j
			}
			return
		}
		if j > 0 && f.Terms[j-1].Variable == v.Name {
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
			if math.Abs(t.Mean-u.Mean) <= slack && math.Abs(t.SD-u.SD) <= slack && !differ(i, j) {
				t.Twin = i
				return
			}
		}
		alike[k] = append(alike[k], j)
	})
}

// sparseKey tells sparse terms apart, which a few rows cannot.
type sparseKey struct {
	digest  [sha256.Size]byte
	penalty float64
	sign    int
}

func (e entries) digest(places []int32) [sha256.Size]byte {
	text := make([]byte, 0, 1024)
	for place, x := range e.placed(places) {
		text = binary.LittleEndian.AppendUint32(text, uint32(place))
		text = binary.LittleEndian.AppendUint64(text, math.Float64bits(x))
	}
	return sha256.Sum256(text)
}
