package solver

import (
	"context"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/solver/penalties"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// relieved is the regulariser of a penalty that is the lasso less a relief.
type relieved struct {
	penalties.Penalty
	lasso     penalty
	penalised []int // never empty
	lambda    float64
	// linearise steps on the relief's tangent, as difference-of-convex methods do.
	linearise bool
}

func (r relieved) value(b []float64) float64 {
	return r.lasso.value(b) - r.Relief(table.Gather(b, r.penalised), r.lambda)
}

// tangent takes the relief's gradient off g.
func (r relieved) tangent(b, g []float64) []float64 {
	sum := slices.Clone(g)
	for k, slope := range r.Slope(table.Gather(b, r.penalised), table.Gather(g, r.penalised), r.lambda) {
		sum[r.penalised[k]] -= slope
	}
	return sum
}

func (r relieved) kkt(b, g []float64) float64 { return r.lasso.kkt(b, r.tangent(b, g)) }

func (r relieved) descend(b, g []float64, curvature float64) []float64 {
	if r.linearise {
		return r.lasso.descend(b, r.tangent(b, g), curvature)
	}
	z, v := r.lasso.descend(b, g, curvature), make([]float64, len(r.penalised))
	for k, j := range r.penalised {
		v[k] = b[j] - g[j]/curvature
	}
	for k, next := range r.Prox(v, r.lambda, 1/curvature) {
		z[r.penalised[k]] = next
	}
	return z
}

// release takes L1 off the coefficients whose relief cancels it, since they too can separate.
func (r relieved) release(b []float64) {
	for j, slope := range r.tangent(b, make([]float64, len(b))) {
		if b[j] != 0 && math.Abs(slope) >= (1-1e-12)*r.lambda {
			r.lasso[j].l1 = 0
		}
	}
}

// nonconvex descends from the lasso's fit to a stationary point of a relieved penalty.
type nonconvex struct {
	descent
	penalty penalties.Penalty
	lasso   Batch
}

func newNonconvex(e spec.Entry) *nonconvex {
	d := descent{extrapolate: e.Solver == spec.PDCAE, nonMonotone: e.Solver == spec.NPG || e.Solver == spec.Auto, limit: e.MaxIterations}
	return &nonconvex{descent: d, penalty: penalties.ByName[e.Method]}
}

func (s *nonconvex) start(p *Problem, c Candidate, f Fit) *iterate {
	it := p.newIterate(c)
	r := relieved{Penalty: s.penalty, lasso: it.penalty, lambda: c.L1, linearise: s.extrapolate}
	for j, e := range it.penalty {
		if e.l1 > 0 {
			r.penalised = append(r.penalised, j)
		}
	}
	if len(r.penalised) > 0 {
		it.regulariser = r
	}
	if f.Status == Converged {
		it.startAt(p, p.coefficients(f))
	} else {
		it.startAt(p, p.null())
	}
	return it
}

func (s *nonconvex) Fit(ctx context.Context, p *Problem, candidates []Candidate) ([]Fit, error) {
	lassos, err := s.lasso.Fit(ctx, p, candidates)
	if err != nil {
		return nil, err
	}
	its := make([]*iterate, len(candidates))
	for c, candidate := range candidates {
		its[c] = s.start(p, candidate, lassos[c])
	}
	if err := s.run(ctx, p, its, p.singleServes(candidates)); err != nil {
		return nil, err
	}
	for _, it := range its {
		if r, ok := it.regulariser.(relieved); ok {
			r.release(it.b)
		}
	}
	return p.conclude(ctx, candidates, its)
}

func (s *nonconvex) Polish(ctx context.Context, p *Problem, c Candidate, f Fit) (Fit, error) {
	it := s.start(p, c, f)
	it.goal = min(it.goal, 1e-9*p.unit)
	if err := (descent{nonMonotone: true, limit: 200}).run(ctx, p, []*iterate{it}, false); err != nil || !it.converged() {
		return f, err
	}
	return p.report(it), nil
}
