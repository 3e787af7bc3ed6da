package solver

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/kernel"
)

// refine takes an iterate from start to a certificate of goal, in float64.
func (p *Problem) refine(ctx context.Context, it *iterate, start []float64, goal float64) error {
	p.use(p.design)
	it.goal = min(it.goal, goal*p.unit)
	it.startAt(p, start)
	return newton(ctx, &anchors[float64]{p: p}, []*iterate{it}, doubleRounds)
}

// Polish refines a converged fit in float64, far past its tolerance.
func (p *Problem) Polish(ctx context.Context, c Candidate, f Fit) (Fit, error) {
	goal := 1e-9
	if p.small() || p.loss == (Squared{}) {
		goal = 1e-15
	}
	it := p.newIterate(c)
	if err := p.refine(ctx, it, p.standardise(f, kernel.Sequence(len(p.terms))), goal); err != nil {
		return Fit{}, err
	}
	return p.report(it), nil
}

// LargestL1 returns the least L1 strength at which every penalised coefficient
// is zero. It is 0 where no penalised term can improve on the forced ones.
func (p *Problem) LargestL1(ctx context.Context) (float64, error) {
	if !p.varies {
		return 0, nil
	}
	it := p.newIterate(Candidate{L1: math.Inf(1), Tolerance: 1e-6})
	if err := p.refine(ctx, it, p.null(), 1e-10); err != nil {
		return 0, err
	}
	largest := 0.0
	for j, e := range p.penalty(Candidate{L1: 1}) {
		if strength := e.l1; strength > 0 {
			e.l1 = 0
			largest = max(largest, e.violation(0, it.g[j])/strength)
		}
	}
	return largest, nil
}

// markSeparated finds the fits whose unpenalised terms split bads from goods.
// They pass the certificate, since the gradient fades as the coefficients grow.
func (p *Problem) markSeparated(ctx context.Context, its []*iterate, fits []Fit) error {
	if p.loss != (Logistic{}) {
		return nil
	}
	var tested []penalty
	var verdicts []bool
	for c, it := range its {
		if fits[c].Status == Diverged || !slices.ContainsFunc(it.penalty[1:], func(e elasticNet) bool { return e.free() }) {
			continue
		}
		// Separation depends on the free terms alone, so most candidates share a verdict.
		free := make(penalty, len(it.penalty))
		for j, e := range it.penalty {
			if e.free() {
				free[j] = e
			}
		}
		k := slices.IndexFunc(tested, func(other penalty) bool { return slices.Equal(other, free) })
		if k < 0 {
			verdict, err := p.separates(ctx, free)
			if err != nil {
				return err
			}
			k, tested, verdicts = len(tested), append(tested, free), append(verdicts, verdict)
		}
		if verdicts[k] {
			fits[c].Status = Separated
		}
	}
	return nil
}

// separates asks for a thousand times the accuracy. Near a true optimum no
// score then moves; under separation some move by about ln 1000.
func (p *Problem) separates(ctx context.Context, free penalty) (bool, error) {
	ends := [][]float64{p.null()}
	for _, goal := range []float64{1e-8, 1e-11} {
		it := &iterate{penalty: free, goal: goal, tolerance: goal}
		if err := p.refine(ctx, it, slices.Clone(ends[len(ends)-1]), goal); err != nil {
			return false, err
		}
		ends = append(ends, it.b)
	}
	floats.Sub(ends[2], ends[1])
	change, largest, s := p.theta(ends[2]), 0.0, borrow[float64]()
	defer s.release()
	s.eachBlock(p, p.rows, func(x *kernel.Matrix[float64], _, _ []float64) {
		for i := range x.Rows {
			largest = max(largest, math.Abs(kernel.Dot(x.Row(i), change)))
		}
	})
	return largest > 1, nil
}
