package features

import "math"

// moments summarises weighted numbers. The sum of squares is about the mean,
// so that 1e9 + (1, 2, 3) keeps its spread and ten 0.1s have none at all.
type moments struct {
	weight, mean, squares float64
	min, max              float64
	missing               float64 // the weight of blanks, which count in nothing else
}

// momentsOf takes one pass, about the first value: the shifted-data algorithm.
func momentsOf(x, w []float64) moments {
	w = w[:len(x)]
	var origin, weight, sum, squares, missing float64
	lo, hi := math.Inf(1), math.Inf(-1)
	for i, v := range x {
		// One well-predicted test covers the first value, new extremes and blanks.
		if !(v >= lo && v <= hi) {
			if math.IsNaN(v) || w[i] == 0 {
				missing += w[i]
				continue
			}
			if lo > hi {
				origin = v
			}
			lo, hi = min(lo, v), max(hi, v)
		}
		d := v - origin
		weight += w[i]
		sum += w[i] * d
		squares += w[i] * d * d
	}
	if weight == 0 {
		return moments{missing: missing}
	}
	shift := sum / weight
	return moments{weight: weight, mean: origin + shift, squares: max(0, squares-sum*shift), min: lo, max: hi, missing: missing}
}

// add merges other in, by the pairwise update of Chan, Golub and LeVeque (1979):
//
//	S = Sa + Sb + d² Wa Wb / (Wa + Wb), where d is the difference of the means.
func (m *moments) add(other moments) {
	missing := m.missing + other.missing
	switch {
	case m.weight == 0:
		*m = other
	case other.weight > 0:
		weight := m.weight + other.weight
		d := other.mean - m.mean
		share := other.weight / weight
		m.squares += other.squares + d*d*m.weight*share
		m.weight = weight
		m.mean += d * share
		m.min, m.max = min(m.min, other.min), max(m.max, other.max)
	}
	m.missing = missing
}

func chunkMoments(x, w []float64) []moments {
	chunks := make([]moments, 0, len(x)/chunkRows+1)
	for from := 0; from < len(x); from += chunkRows {
		chunks = append(chunks, momentsOf(x[from:min(from+chunkRows, len(x))], w[from:]))
	}
	return chunks
}

func (t *training) moments(s *source) moments {
	if s.sparse != nil {
		return t.sparseMoments(s.sparse)
	}
	var m moments
	for _, c := range t.chunks {
		if c.w == nil {
			m.add(s.chunks[c.number])
			continue
		}
		x := s.numbers[c.number*chunkRows:]
		m.add(momentsOf(x[:min(len(x), chunkRows)], c.w))
	}
	return m
}
