package solver

import (
	"context"
	"math"

	"github.com/ballast-risk/ballast/internal/spec"
)

// l1MinusL2 is lambda (|b|_1 - |b|_2) over the penalised coefficients. It is
// not convex, and shrinks large coefficients less than the lasso does.
type l1MinusL2 struct {
	lasso  penalty
	lambda float64
	// linearise steps on the tangent of the concave part, as difference-of-convex methods do.
	linearise bool
}

func (r l1MinusL2) norm(b []float64) float64 {
	sum := 0.0
	for j, v := range b {
		if r.lasso[j].l1 > 0 {
			sum += v * v
		}
	}
	return math.Sqrt(sum)
}

// largest finds the penalised entry of v that is furthest from 0, or gives -1.
func (r l1MinusL2) largest(v []float64) int {
	best := -1
	for j := range v {
		if r.lasso[j].l1 > 0 && (best < 0 || math.Abs(v[j]) > math.Abs(v[best])) {
			best = j
		}
	}
	return best
}

func (r l1MinusL2) value(b []float64) float64 { return r.lasso.value(b) - r.lambda*r.norm(b) }

// tangent adds the concave part's gradient to g. At 0 it has none, and the
// steepest way out stands in: a single coefficient costs nothing.
func (r l1MinusL2) tangent(b, g []float64) []float64 {
	sum, norm := append([]float64(nil), g...), r.norm(b)
	if j := r.largest(g); norm == 0 && j >= 0 {
		sum[j] += math.Copysign(r.lambda, g[j])
	}
	for j, v := range b {
		if r.lasso[j].l1 > 0 && v != 0 {
			sum[j] -= r.lambda * v / norm
		}
	}
	return sum
}

func (r l1MinusL2) kkt(b, g []float64) float64 { return r.lasso.kkt(b, r.tangent(b, g)) }

// descend uses the proximal step of Lou and Yan (2018).
func (r l1MinusL2) descend(b, g []float64, curvature float64) []float64 {
	if r.linearise {
		return r.lasso.descend(b, r.tangent(b, g), curvature)
	}
	z := r.lasso.descend(b, g, curvature)
	if norm := r.norm(z); norm > 0 {
		for j := range z {
			if r.lasso[j].l1 > 0 {
				z[j] *= 1 + r.lambda/curvature/norm
			}
		}
		return z
	}
	v := make([]float64, len(b))
	for j := range v {
		v[j] = b[j] - g[j]/curvature
	}
	if j := r.largest(v); j >= 0 {
		z[j] = v[j]
	}
	return z
}

// differenceOfNorms descends to a stationary point of L1 minus L2 from the lasso's fit.
type differenceOfNorms struct {
	descent
	lasso Batch
}

func newDifferenceOfNorms(e spec.Entry) *differenceOfNorms {
	d := descent{extrapolate: e.Solver == spec.PDCAE, spectral: e.Solver == spec.NPG || e.Solver == spec.Auto, limit: e.MaxIterations}
	return &differenceOfNorms{descent: d}
}

func (s *differenceOfNorms) start(p *Problem, c Candidate, f Fit) *iterate {
	it := p.newIterate(c)
	it.regulariser = l1MinusL2{it.penalty, c.L1, s.extrapolate}
	if f.Status == Converged {
		it.startAt(p, p.coefficients(f))
	} else {
		it.startAt(p, p.null())
	}
	return it
}

func (s *differenceOfNorms) Fit(ctx context.Context, p *Problem, candidates []Candidate) ([]Fit, error) {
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
		// A lone coefficient is not penalised, so it too can separate.
		r := it.regulariser.(l1MinusL2)
		if j := r.largest(it.b); j >= 0 && r.norm(it.b) == math.Abs(it.b[j]) {
			it.penalty[j].l1 = 0
		}
	}
	return p.conclude(ctx, candidates, its)
}

func (s *differenceOfNorms) Polish(ctx context.Context, p *Problem, c Candidate, f Fit) (Fit, error) {
	it := s.start(p, c, f)
	it.goal = min(it.goal, 1e-9*p.unit)
	if err := (descent{spectral: true, limit: 200}).run(ctx, p, []*iterate{it}, false); err != nil || !it.converged() {
		return f, err
	}
	return p.report(it), nil
}
