package solver

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// abreast is how many paths advance together. Only their iterates are alive.
const abreast = 8

// followPaths is Fit for a problem that goes by column. A path is a run of
// candidates with falling strengths, and each starts where the last ended.
func (b *Batch) followPaths(ctx context.Context, p *Problem, candidates []Candidate) ([]Fit, error) {
	var paths [][]int
	for c, candidate := range candidates {
		if c == 0 || candidate.L1 > candidates[c-1].L1 || candidate.L2 > candidates[c-1].L2 {
			paths = append(paths, nil)
		}
		paths[len(paths)-1] = append(paths[len(paths)-1], c)
	}
	fits, ends := make([]Fit, len(candidates)), make([]*iterate, len(paths))
	for len(paths) > 0 {
		next := make([]int, min(len(paths), abreast))
		for k := range next {
			next[k], paths[k] = paths[k][0], paths[k][1:]
			it := p.newIterate(candidates[next[k]])
			it.budget, it.cancelled = b.budget, ctx.Err
			it.follow(p, ends[k])
			ends[k] = it
		}
		its := ends[:len(next)]
		if err := newton(ctx, &anchors[float64]{p: p}, b.inner, its, doubleRounds); err != nil {
			return nil, err
		}
		found, err := p.conclude(ctx, table.Gather(candidates, next), its)
		if err != nil {
			return nil, err
		}
		for k, c := range slices.Backward(next) {
			if fits[c] = found[k]; fits[c].Status != Converged {
				ends[k] = nil
			}
			if len(paths[k]) == 0 {
				paths, ends = slices.Delete(paths, k, k+1), slices.Delete(ends, k, k+1)
			}
		}
	}
	return fits, ctx.Err()
}

// follow starts from the last fit of a path, if there is one, and with its gradient where that holds.
func (it *iterate) follow(p *Problem, last *iterate) {
	if last == nil {
		it.startAt(p, p.null())
	} else if it.startAt(p, slices.Clone(last.b)); slices.Equal(it.b, last.b) {
		it.learn(p, last.sums, true)
	}
}

// screen lists the coefficients that a step may move: the intercept, those that
// are not zero, and those closest to leaving it. The certificate finds any that it missed.
func (it *iterate) screen() []int {
	const nearlyIn, fewestEntering = 0.95, 50
	active, pull := []int{0}, func(j int) float64 { return math.Abs(it.g[j]) / it.penalty[j].l1 }
	var entering []int
	for j := 1; j < len(it.b); j++ {
		switch e, g := &it.penalty[j], it.g[j]; {
		case it.b[j] != 0 || e.l1 == 0 && !e.pinned():
			active = append(active, j)
		case math.Abs(g) > nearlyIn*e.l1 && e.clamp(-g) != 0:
			entering = append(entering, j)
		}
	}
	// Far from the optimum, most of the terms that want to enter would leave again.
	if most := max(fewestEntering, len(active)); len(entering) > most {
		slices.SortStableFunc(entering, func(i, j int) int { return cmp.Compare(pull(j), pull(i)) })
		entering = entering[:most]
	}
	return append(active, entering...)
}

// stepByColumn sets the trial point to the minimum of the iterate's quadratic
// model over its active terms, found by inner or else by coordinate descent.
func (p *Problem) stepByColumn(columns []features.Column, inner minimiser, it *iterate) {
	active := it.screen()
	space := borrow[float64]()
	defer space.release()
	h := p.newImplicit(space, active, it.sums.curvatures)
	s := &system{penalty: table.Gather(p.trusted(it), active), h: h, z: table.Gather(it.b, active), slope: table.Gather(it.g, active), rounding: epsilon[float64]()}
	for k := 1; k < len(active); k++ {
		s.slope[k] -= (columns[active[k]].Offset + h.means[k]) * it.g[0]
	}
	// The model is not worth solving far past its own accuracy, unless the step itself is the evidence.
	tolerance, steps := max(it.goal/2, it.kkt/8), it.steps
	if it.goal == 0 {
		tolerance = 1e-5 * it.kkt
	}
	if inner != nil {
		inner(s, it, tolerance)
	} else {
		h.descend(s, it, tolerance)
	}
	trial := slices.Clone(it.b)
	trial[0] = s.z[0]
	for k := 1; k < len(active); k++ {
		j := active[k]
		trial[j] = s.z[k]
		trial[0] -= (columns[j].Offset + h.means[k]) * (s.z[k] - it.b[j])
	}
	it.offer(trial, steps)
}

// descend is coordinate descent. Where it crawls, the coefficients that are not
// at zero or a bound are solved for together.
func (h *implicit) descend(s *system, it *iterate, tolerance float64) {
	const leaps, patience = 10, 30
	s.z[0], s.slope[0] = s.z[0]-s.slope[0]/h.total, 0
	for range leaps {
		start := slices.Clone(s.z)
		h.reset()
		for range patience {
			if !h.sweep(s, tolerance) || it.exhausted() {
				return
			}
		}
		inside := []int{0}
		for j := 1; j < len(s.z); j++ {
			if s.penalty[j].inside(s.z[j]) {
				inside = append(inside, j)
			}
			s.slope[j] += h.response(j)
		}
		copy(start, s.z)
		face := system{table.Gather(s.penalty, inside), h.only(inside), table.Gather(s.z, inside), table.Gather(s.slope, inside), s.rounding}
		face.newtonStep(tolerance)
		for k, j := range inside {
			s.z[j] = face.z[k]
		}
		h.addProduct(s.slope, s.z, start)
	}
}

// sweep soft-thresholds each term in turn. It reports whether any was further
// than tolerance from its optimum.
func (h *implicit) sweep(s *system, tolerance float64) (far bool) {
	for j := 1; j < len(s.z); j++ {
		e, z, g := &s.penalty[j], s.z[j], s.slope[j]+h.response(j)
		if violation := e.violation(z, g); violation > tolerance/4 {
			s.z[j], far = e.prox(h.diagonals[j]*z-g, h.diagonals[j]), far || violation > tolerance
			h.move(j, s.z[j]-z)
		}
	}
	return far
}
