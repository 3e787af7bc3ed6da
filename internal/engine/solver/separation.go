package solver

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// markSeparated finds the fits whose unpenalised terms split bads from goods.
// They pass the certificate, since the gradient fades as the coefficients grow.
func (p *Problem) markSeparated(ctx context.Context, its []*iterate, fits []Fit) error {
	if p.loss != (Logistic{}) {
		return nil
	}
	type suspect struct {
		fit  int
		free []int32
	}
	var suspects []suspect
	for c, it := range its {
		s := suspect{fit: c}
		for j := range it.penalty {
			if it.penalty[j].free() {
				s.free = append(s.free, int32(j))
			}
		}
		if len(s.free) > 1 && fits[c].Status != Diverged {
			suspects = append(suspects, s)
		}
	}
	// A verdict on a large set clears its subsets, and one on a few terms condemns all sets that have them.
	slices.SortStableFunc(suspects, func(a, b suspect) int { return cmp.Compare(len(b.free), len(a.free)) })
	for _, s := range suspects {
		within := func(set []int32) bool { return len(table.Without(s.free, set)) == 0 }
		contains := func(set []int32) bool { return len(table.Without(set, s.free)) == 0 }
		if !slices.ContainsFunc(p.overlapping, within) && !slices.ContainsFunc(p.separating, contains) {
			if flags := p.oneSidedFlags(s.free); len(flags) > 0 {
				p.separating = append(p.separating, flags)
			} else if p.plainlyOverlapping(its[s.fit], s.free) {
				p.overlapping = append(p.overlapping, s.free)
			} else if err := p.testSeparation(ctx, its[s.fit], s.free); err != nil {
				return err
			}
		}
		if k := slices.IndexFunc(p.separating, contains); k >= 0 {
			f := &fits[s.fit]
			f.Status = Separated
			for _, j := range table.Without(p.separating[k], []int32{0}) {
				f.Separating = append(f.Separating, int(j-1))
			}
		}
	}
	return nil
}

// oneSidedFlags lists the free flags whose rows all have one outcome, which is how most fits separate.
func (p *Problem) oneSidedFlags(free []int32) (flags []int32) {
	p.fold.EachTerm(func(j int, v *features.Variable) {
		if _, isFree := slices.BinarySearch(free, int32(j+1)); !isFree || p.terms[j].Bin == features.ValueTerm {
			return
		}
		var seen [2]bool
		for row := range p.design.Flagged(v, p.terms[j].Bin, p.rows) {
			if seen[int(p.y[row])] = true; seen[0] && seen[1] {
				return
			}
		}
		flags = append(flags, int32(j+1))
	})
	return flags
}

// plainlyOverlapping tries the proof of testSeparation on a part of the rows.
// The fit's gradient is so small that a change in their weights alone can cancel
// it. That holds against rounding only if those rows curve the loss every way.
func (p *Problem) plainlyOverlapping(fitted *iterate, free []int32) bool {
	const parts, rowsPerTerm, leastCurvature = 16, 100, 1e-3
	if p.route == byColumn || p.small() || !fitted.converged() {
		return false
	}
	var rows []int32
	for stretch := range slices.Chunk(p.rows, kernel.Block*max(1, min(parts, len(p.rows)/(rowsPerTerm*len(free))))) {
		rows = append(rows, stretch[:min(len(stretch), kernel.Block)]...)
	}
	sums := kernel.NewMatrix[float64](p.design.Width(), p.design.Width())
	addHessian[float64](p, &sums, 1, rows, p.theta(fitted.b))
	all, h := termHessian[float64](p, &sums), kernel.NewMatrix[float64](len(free), len(free))
	step, move := kernel.NewVector[float64](len(free)), make([]float64, len(fitted.b))
	for k, j := range free {
		copy(h.Row(k), table.Gather(all.Row(int(j)), free))
		step[k] = fitted.g[j]
	}
	var factor kernel.Cholesky
	floor := leastCurvature * p.Curvature() * float64(len(rows)) / float64(len(p.rows))
	if !factor.Factor(&h, slices.Repeat([]float64{-floor}, len(free))) || !factor.Factor(&h, make([]float64, len(free))) {
		return false
	}
	factor.Solve(step)
	for k, j := range free {
		move[j] = step[k]
	}
	return p.largestScore(move, rows) < 0.5
}

// testSeparation fits the free terms alone, and files them as overlapping or
// separating. A Newton step that moves every score by less than 1 proves that
// an optimum exists, for it gives weights of the right signs under which the
// gradient is 0. Under separation the gradient fades with no such step.
func (p *Problem) testSeparation(ctx context.Context, fitted *iterate, free []int32) error {
	pen := make(penalty, len(fitted.penalty))
	for _, j := range free {
		pen[j] = fitted.penalty[j]
	}
	// Far out, a separated row has no gradient or curvature left to give it away.
	// So start within reach, where Newton's steps do not overshoot either.
	const reach = 10
	it, start := &iterate{penalty: pen, regulariser: pen}, make([]float64, len(pen))
	if fitted.converged() {
		for _, j := range free {
			start[j] = fitted.b[j]
		}
		floats.Scale(reach/max(reach, p.largestScore(start, p.rows)), start)
	}
	it.startAt(p, start)
	a := &anchors[float64]{p: p}
	for round := 0; ; round++ {
		if it.strikes = ownHessianAfter; it.trial == nil {
			propose(a, nil, []*iterate{it})
			move := floats.SubTo(make([]float64, len(it.b)), it.trial, it.b)
			if p.largestScore(move, p.rows) < 0.5 {
				p.overlapping = append(p.overlapping, free)
				return nil
			}
			if it.kkt < 1e-10 || round > doubleRounds {
				// By now only the coefficients that run off to infinity still move.
				least := 1e-4 * floats.Norm(move, math.Inf(1))
				p.separating = append(p.separating, slices.DeleteFunc(slices.Clone(free), func(j int32) bool { return math.Abs(move[j]) < least }))
				return nil
			}
		}
		if err := newton(ctx, a, nil, []*iterate{it}, 1); err != nil {
			return err
		}
		if it.finished() {
			it.trial = nil
		}
	}
}

// runawayFlags lists the separating terms that flag a level or a blank, and are
// not forced. A rare level with no bads has no finite coefficient, so a method
// that chooses its own terms does without it.
func (p *Problem) runawayFlags(f Fit) []int {
	return slices.DeleteFunc(slices.Clone(f.Separating), func(j int) bool {
		return p.terms[j].Bin == features.ValueTerm || p.terms[j].Penalty == 0 || f.Coefficients[j] == 0
	})
}

// largestScore is the largest absolute score that b gives to the rows. By column, it reads all training rows.
func (p *Problem) largestScore(b []float64, rows []int32) float64 {
	if p.route == byColumn {
		return floats.Norm(combine(p.columns(), b, len(p.rows)), math.Inf(1))
	}
	theta, tasks := p.theta(b), divide(rows, 64)
	largest := make([]float64, len(tasks))
	parallel.For(len(tasks), func(task int) {
		s := borrow[float64]()
		defer s.release()
		s.eachBlock(p, tasks[task], func(x *kernel.Matrix[float64], _, _ []float64) {
			for i := range x.Rows {
				largest[task] = max(largest[task], math.Abs(kernel.Dot(x.Row(i), theta)))
			}
		})
	})
	return slices.Max(largest)
}

// Forget drops the verdicts on separation that earlier fits left. They are all
// that a problem keeps which could change a later fit, and not just hasten it.
func (p *Problem) Forget() {
	p.overlapping, p.separating = nil, nil
	if p.detour != nil {
		p.detour.overlapping, p.detour.separating = nil, nil
	}
	for _, other := range p.under {
		other.Forget()
	}
}
