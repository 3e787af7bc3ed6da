package solver

import (
	"context"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
)

// search is the model b'H b / 2 - c'b, kept as the matrix [H c; c' 0] with the
// chosen terms swept. Its corner is then twice the model's minimum, and its last
// column has the chosen terms' coefficients.
type search struct {
	penalty penalty
	swept   kernel.Matrix[float64]
	groups  []group
}

// group is the terms of one variable.
type group struct {
	terms          []int
	forced, chosen bool
}

// newSearch models the loss around at, and starts from the variables that at uses.
func newSearch(p *Problem, pen penalty, at *iterate) *search {
	h, n := termHessian[float64](p, p.steeringHessian(at.theta)), len(pen)
	s := &search{penalty: pen, swept: kernel.NewMatrix[float64](n+1, n+1)}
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
	variable := ""
	for j, term := range p.terms {
		if pen[j+1].pinned() {
			continue
		}
		if term.Variable != variable {
			s.groups, variable = append(s.groups, group{forced: term.Penalty == 0}), term.Variable
		}
		g := &s.groups[len(s.groups)-1]
		g.terms = append(g.terms, j+1)
	}
	for k, g := range s.groups {
		if g.forced || slices.ContainsFunc(g.terms, func(j int) bool { return at.b[j] != 0 }) {
			s.toggle(k)
		}
	}
	return s
}

// sweep brings term k into the model where sign is 1, and takes it out where it is -1.
func (s *search) sweep(k int, sign float64) {
	from := s.swept.Row(k)
	pivot := from[k]
	for i := range s.swept.Rows {
		if row := s.swept.Row(i); i != k {
			ratio := row[k] / pivot
			kernel.Axpy(row, -ratio, from)
			row[k] = sign * ratio
		}
	}
	for j := range from {
		from[j] *= sign / pivot
	}
	from[k] = -1 / pivot
}

func (s *search) toggle(k int) {
	g, sign := &s.groups[k], 1.0
	if g.chosen = !g.chosen; !g.chosen {
		sign = -1
	}
	for _, j := range g.terms {
		s.sweep(j, sign)
	}
}

// gain is twice the fall in the model from adding a group, or 0 if its sign rule bars it.
func (s *search) gain(g group) float64 {
	n, last := len(g.terms), s.swept.Rows-1
	h, c := kernel.NewMatrix[float64](n, n), kernel.NewVector[float64](n)
	for k, j := range g.terms {
		for l, i := range g.terms {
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
	for k, j := range g.terms {
		b[k] = s.penalty[j].clamp(b[k])
	}
	gain := 0.0
	for k := range n {
		gain += b[k] * (2*c[k] - kernel.Dot(h.Row(k), b))
	}
	return gain
}

// bestAddition returns -1 if no variable would help.
func (s *search) bestAddition() (best int, most float64) {
	best = -1
	for k, g := range s.groups {
		if !g.chosen {
			if gain := s.gain(g); gain > most {
				best, most = k, gain
			}
		}
	}
	return best, most
}

// find returns the terms of a set of variables that no single swap improves.
func (s *search) find(ctx context.Context, size int) []bool {
	for _, g := range s.groups {
		if g.chosen {
			size--
		}
	}
	for ; size > 0; size-- {
		if k, _ := s.bestAddition(); k >= 0 {
			s.toggle(k)
		}
	}
	for round, improved := 0, true; improved && round < 100 && ctx.Err() == nil; round++ {
		improved = false
		for k := range s.groups {
			if !s.groups[k].chosen || s.groups[k].forced {
				continue
			}
			s.toggle(k)
			own := s.gain(s.groups[k])
			if best, most := s.bestAddition(); best >= 0 && most > own*(1+1e-6) {
				s.toggle(best)
				improved = true
			} else {
				s.toggle(k)
			}
		}
	}
	only := make([]bool, len(s.penalty)-1)
	for _, g := range s.groups {
		for _, j := range g.terms {
			only[j-1] = g.chosen
		}
	}
	return only
}
