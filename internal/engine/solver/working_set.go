package solver

import (
	"cmp"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// workingSet lists the coefficients that a step may move: the intercept, those that are not
// zero, and those closest to leaving it. The KKT check on all terms finds any that it missed.
func (it *iterate) workingSet() []int {
	const (
		nearlyEntering = 0.95 // a gradient's share of its L1 strength
		fewestEntering = 50
	)
	active := []int{0}
	var entering []int
	for j := 1; j < len(it.b); j++ {
		e, g := &it.penalty[j], it.g[j]
		switch {
		case it.b[j] != 0, e.l1 == 0 && !e.fixed():
			active = append(active, j)
		case math.Abs(g) > nearlyEntering*e.l1 && e.clamp(-g) != 0:
			entering = append(entering, j)
		}
	}
	// Far from the optimum, most of the terms that would enter would leave again.
	mostEntering := max(fewestEntering, len(active))
	if len(entering) > mostEntering {
		priority := func(j int) float64 { return math.Abs(it.g[j]) / it.penalty[j].l1 }
		slices.SortStableFunc(entering, func(i, j int) int { return cmp.Compare(priority(j), priority(i)) })
		entering = entering[:mostEntering]
	}
	return append(active, entering...)
}

// stepOnWorkingSet solves the iterate's subproblem over its working set, by inner or else by coordinate
// descent, and makes the solution its trial point. The columns and the rows' curvatures give the Hessian.
func (p *Problem) stepOnWorkingSet(columns []features.Column, curvatures []float64, inner subproblemSolver, it *iterate) {
	memory := getScratch[float64]()
	defer memory.release()
	set := it.workingSet()
	h := p.newImplicitHessian(memory, columns, set, curvatures)
	s := &subproblem{
		penalty:  table.Gather(p.trustRegion(it), set),
		h:        h,
		z:        table.Gather(it.b, set),
		gradient: table.Gather(it.g, set),
		rounding: epsilon[float64](),
	}
	// The subproblem is on centred columns, which decouples the intercept from the rest.
	mean := func(k int) float64 { return columns[set[k]].Offset + h.means[k] }
	for k := 1; k < len(set); k++ {
		s.gradient[k] -= mean(k) * it.g[0]
	}
	// The model is not worth solving far past its own accuracy, unless for the separation test, whose goal is 0.
	tolerance := max(it.goal/2, it.kkt/8)
	if it.goal == 0 {
		tolerance = 1e-5 * it.kkt
	}
	stepsBefore := it.steps
	if inner != nil {
		inner(s, it, tolerance)
	} else {
		h.coordinateDescent(s, it, tolerance)
	}
	trial := slices.Clone(it.b)
	trial[0] = s.z[0]
	for k := 1; k < len(set); k++ {
		j := set[k]
		trial[j] = s.z[k]
		trial[0] -= mean(k) * (s.z[k] - it.b[j])
	}
	it.setTrial(trial, stepsBefore)
}

// coordinateDescent solves the subproblem. Where sweeps make slow progress, it takes an active-set Newton step.
func (h *implicitHessian) coordinateDescent(s *subproblem, it *iterate, tolerance float64) {
	const (
		maxActiveSetSolves = 10
		sweepsPerSolve     = 30
	)
	s.z[0] -= s.gradient[0] / h.total
	s.gradient[0] = 0
	for range maxActiveSetSolves {
		h.resetMoves()
		for range sweepsPerSolve {
			if !h.sweep(s, tolerance) || it.mustStop() {
				return
			}
		}
		for j := 1; j < len(s.z); j++ {
			s.gradient[j] += h.gradientChange(j)
		}
		h.activeSetNewton(s, tolerance)
	}
}

// sweep soft-thresholds each term in turn. It reports whether any had a KKT violation above tolerance.
func (h *implicitHessian) sweep(s *subproblem, tolerance float64) (violated bool) {
	for j := 1; j < len(s.z); j++ {
		e, z := &s.penalty[j], s.z[j]
		g := s.gradient[j] + h.gradientChange(j)
		violation := e.violation(z, g)
		if violation > tolerance/4 {
			s.z[j] = e.prox(h.diagonals[j]*z-g, h.diagonals[j])
			h.move(j, s.z[j]-z)
			violated = violated || violation > tolerance
		}
	}
	return violated
}

// activeSetNewton solves at once for the coefficients that are not at zero or a bound.
func (h *implicitHessian) activeSetNewton(s *subproblem, tolerance float64) {
	active := []int{0}
	for j := 1; j < len(s.z); j++ {
		if s.penalty[j].smoothAt(s.z[j]) {
			active = append(active, j)
		}
	}
	reduced := subproblem{
		penalty:  table.Gather(s.penalty, active),
		h:        h.restrictedTo(active),
		z:        table.Gather(s.z, active),
		gradient: table.Gather(s.gradient, active),
		rounding: s.rounding,
	}
	reduced.newtonStep(tolerance)
	before := slices.Clone(s.z)
	for k, j := range active {
		s.z[j] = reduced.z[k]
	}
	h.addProduct(s.gradient, s.z, before)
}
