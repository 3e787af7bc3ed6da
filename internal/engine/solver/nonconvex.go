package solver

import (
	"context"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/solver/penalties"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// nonconvex fits a penalty that is a difference of convex functions,
//
//	P(b) = lambda |b|_1 - h(b)
//
// It starts from the lasso's fit, and descends by proximalGradient to a stationary point, which
// need not be the global minimum. The plain and non-monotone (NPG) variants take P's exact proximal
// step. The extrapolated one is the proximal difference-of-convex algorithm with extrapolation,
// pDCAe, which replaces h by its tangent at each step. With xi a subgradient of h,
//
//	x_next = prox_{lambda |.|_1 / L}(b - (g(b) - xi) / L)
//
// Use it where the lasso shrinks large coefficients too much. A refit does that too, and stays convex.
//
// Reference: Wen, Chen and Pong (2018), A proximal difference-of-convex algorithm
// with extrapolation, Computational Optimization and Applications 69(2).
type nonconvex struct {
	descent proximalGradient
	penalty penalties.Penalty
	lasso   proximalNewton
}

func (m *nonconvex) fit(ctx context.Context, ev *evaluator, candidates []Candidate) ([]Fit, error) {
	lassos, err := m.lasso.fit(ctx, ev, candidates)
	if err != nil {
		return nil, err
	}
	its := make([]*iterate, len(candidates))
	for c, candidate := range candidates {
		its[c] = m.start(ev.Problem, candidate, lassos[c])
	}
	if err := m.descent.run(ctx, ev, its, ev.float32Suffices(candidates)); err != nil {
		return nil, err
	}
	for _, it := range its {
		if r, ok := it.regulariser.(dcPenalty); ok {
			r.dropCancelledL1(it.b)
		}
	}
	return ev.finish(ctx, candidates, its)
}

func (m *nonconvex) polish(ctx context.Context, ev *evaluator, c Candidate, f Fit) (Fit, error) {
	it := m.start(ev.Problem, c, f)
	it.goal = min(it.goal, 1e-9*ev.outcomeScale)
	npg := proximalGradient{nonMonotone: true, maxIterations: 200}
	err := npg.run(ctx, ev, []*iterate{it}, false)
	if err != nil || !it.converged() {
		return f, err
	}
	return ev.toFit(it), nil
}

// start returns an iterate under the non-convex penalty, at f if that converged.
func (m *nonconvex) start(p *Problem, c Candidate, f Fit) *iterate {
	it := p.newIterate(c)
	r := dcPenalty{Penalty: m.penalty, lasso: it.penalty, lambda: c.L1, linearise: m.descent.extrapolate}
	for j, e := range it.penalty {
		if e.l1 > 0 {
			r.penalised = append(r.penalised, j)
		}
	}
	if len(r.penalised) > 0 {
		it.regulariser = r
	}
	if f.Status == Converged {
		it.startAt(p, p.standardised(f))
	} else {
		it.startAt(p, p.nullCoefficients())
	}
	return it
}

// dcPenalty is the regulariser lambda |b|_1 - h(b).
type dcPenalty struct {
	penalties.Penalty
	lasso     penalty
	penalised []int // the coefficients that h takes; never empty
	lambda    float64
	linearise bool // steps use h's tangent
}

func (r dcPenalty) value(b []float64) float64 {
	return r.lasso.value(b) - r.Subtracted(table.Gather(b, r.penalised), r.lambda)
}

// linearisedGradient returns g - xi, where xi is a subgradient of h at b.
func (r dcPenalty) linearisedGradient(b, g []float64) []float64 {
	xi := r.Subgradient(table.Gather(b, r.penalised), table.Gather(g, r.penalised), r.lambda)
	linearised := slices.Clone(g)
	for k, j := range r.penalised {
		linearised[j] -= xi[k]
	}
	return linearised
}

func (r dcPenalty) kkt(b, g []float64) float64 { return r.lasso.kkt(b, r.linearisedGradient(b, g)) }

func (r dcPenalty) proximalStep(b, g []float64, curvature float64) []float64 {
	if r.linearise {
		return r.lasso.proximalStep(b, r.linearisedGradient(b, g), curvature)
	}
	z := r.lasso.proximalStep(b, g, curvature) // right for the coefficients that are not penalised
	v := make([]float64, len(r.penalised))
	for k, j := range r.penalised {
		v[k] = b[j] - g[j]/curvature
	}
	for k, next := range r.Prox(v, r.lambda, 1/curvature) {
		z[r.penalised[k]] = next
	}
	return z
}

// dropCancelledL1 takes L1 off the coefficients on which h cancels it, so that the separation test sees them as free.
func (r dcPenalty) dropCancelledL1(b []float64) {
	for j, slope := range r.linearisedGradient(b, make([]float64, len(b))) {
		if b[j] != 0 && math.Abs(slope) >= (1-1e-12)*r.lambda {
			r.lasso[j].l1 = 0
		}
	}
}
