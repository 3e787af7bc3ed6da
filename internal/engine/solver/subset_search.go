package solver

import (
	"context"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
)

// subsetSearch adds and removes variables in the model b'H b / 2 - c'b by the sweep operator (Goodnight,
// 1979). It keeps the matrix [H c; c' 0] with the chosen terms swept. Its corner is then twice
// the model's minimum, and its last column has the chosen terms' coefficients.
type subsetSearch struct {
	penalty   penalty
	swept     kernel.Matrix[float64]
	variables []subsetVariable
}

// subsetVariable is the terms of one variable, which enter and leave together.
type subsetVariable struct {
	terms          []int
	forced, chosen bool
}

// newSubsetSearch models the loss around at, and starts from the variables that at uses.
func newSubsetSearch(ev *evaluator, pen penalty, at *iterate) *subsetSearch {
	n := len(pen)
	h := termHessian[float64](ev.Problem, ev.fastHessian(at.theta))
	s := &subsetSearch{penalty: pen, swept: kernel.NewMatrix[float64](n+1, n+1), variables: ev.subsetVariables(pen)}
	b := kernel.NewVector[float64](n)
	copy(b, at.b)
	for j := range n {
		row := s.swept.Row(j)
		copy(row, h.Row(j)[:n])
		// The small addition lets collinear terms be swept.
		row[j] += pen[j].l2 + 1e-6*row[j]
		row[n] = kernel.Dot(h.Row(j), b) - at.g[j]
		s.swept.Row(n)[j] = row[n]
	}
	s.sweep(0, 1)
	for k, v := range s.variables {
		if v.forced || slices.ContainsFunc(v.terms, func(j int) bool { return at.b[j] != 0 }) {
			s.toggle(k)
		}
	}
	return s
}

// subsetVariables groups by variable the coefficients that the penalty does not fix.
func (p *Problem) subsetVariables(pen penalty) (variables []subsetVariable) {
	name := ""
	for j, term := range p.terms {
		if pen[j+1].fixed() {
			continue
		}
		if term.Variable != name {
			name = term.Variable
			variables = append(variables, subsetVariable{forced: term.Penalty == 0})
		}
		v := &variables[len(variables)-1]
		v.terms = append(v.terms, j+1)
	}
	return variables
}

// sweep brings term k into the model where sign is 1, and takes it out where it is -1.
func (s *subsetSearch) sweep(k int, sign float64) {
	pivotRow := s.swept.Row(k)
	pivot := pivotRow[k]
	for i := range s.swept.Rows {
		if i == k {
			continue
		}
		row := s.swept.Row(i)
		ratio := row[k] / pivot
		kernel.Axpy(row, -ratio, pivotRow)
		row[k] = sign * ratio
	}
	for j := range pivotRow {
		pivotRow[j] *= sign / pivot
	}
	pivotRow[k] = -1 / pivot
}

// toggle adds variable k to the model, or removes it.
func (s *subsetSearch) toggle(k int) {
	v := &s.variables[k]
	v.chosen = !v.chosen
	sign := -1.0
	if v.chosen {
		sign = 1
	}
	for _, j := range v.terms {
		s.sweep(j, sign)
	}
}

// gain is twice the fall in the model from adding a variable, or 0 if its sign rule bars it.
func (s *subsetSearch) gain(v subsetVariable) float64 {
	n := len(v.terms)
	last := s.swept.Rows - 1
	h := kernel.NewMatrix[float64](n, n)
	c := kernel.NewVector[float64](n)
	for k, j := range v.terms {
		for l, i := range v.terms {
			h.Row(k)[l] = s.swept.Row(j)[i]
		}
		c[k] = s.swept.Row(j)[last]
	}
	var factor kernel.Cholesky
	if !factor.Factor(&h, make([]float64, n)) {
		return 0
	}
	b := slices.Clone(c)
	factor.Solve(b)
	for k, j := range v.terms {
		b[k] = s.penalty[j].clamp(b[k])
	}
	gain := 0.0
	for k := range n {
		gain += b[k] * (2*c[k] - kernel.Dot(h.Row(k), b))
	}
	return gain
}

// bestAddition returns -1 if no variable would help.
func (s *subsetSearch) bestAddition() (best int, bestGain float64) {
	best = -1
	for k, v := range s.variables {
		if v.chosen {
			continue
		}
		gain := s.gain(v)
		if gain > bestGain {
			best, bestGain = k, gain
		}
	}
	return best, bestGain
}

// find returns, as a candidate's Only, a set of variables that no single swap improves.
func (s *subsetSearch) find(ctx context.Context, size int) []bool {
	const maxRounds = 100
	s.selectForward(size)
	for range maxRounds {
		if ctx.Err() != nil || !s.replaceEach() {
			break
		}
	}
	only := make([]bool, len(s.penalty)-1)
	for _, v := range s.variables {
		for _, j := range v.terms {
			only[j-1] = v.chosen
		}
	}
	return only
}

// selectForward adds the best variable until there are so many, or none helps.
func (s *subsetSearch) selectForward(size int) {
	chosen := 0
	for _, v := range s.variables {
		if v.chosen {
			chosen++
		}
	}
	for ; chosen < size; chosen++ {
		best, _ := s.bestAddition()
		if best < 0 {
			return
		}
		s.toggle(best)
	}
}

// replaceEach swaps each chosen variable in turn for the best other, if that is better. It reports whether any was.
func (s *subsetSearch) replaceEach() (replaced bool) {
	for k := range s.variables {
		if !s.variables[k].chosen || s.variables[k].forced {
			continue
		}
		s.toggle(k)
		ownGain := s.gain(s.variables[k])
		best, bestGain := s.bestAddition()
		if best >= 0 && bestGain > ownGain*(1+1e-6) {
			s.toggle(best)
			replaced = true
		} else {
			s.toggle(k)
		}
	}
	return replaced
}
