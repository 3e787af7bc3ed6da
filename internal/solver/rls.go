package solver

import (
	"context"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/kernel"
	"github.com/ballast-risk/ballast/internal/parallel"
)

// rls is recursive least squares: one row at a time, in time order, with each
// row's weight multiplied by the forgetting factor at every later row.
type rls struct {
	approximate
	forgetting float64
}

// recursion is one candidate's estimate b, and its covariance P.
type recursion struct {
	b, gain    []float64
	covariance kernel.Matrix[float64]
	prior      []float64 // each coefficient's precision before any row
	centre     []float64 // and its mean
	outliers   int
}

func (s rls) Fit(ctx context.Context, p *Problem, candidates []Candidate) ([]Fit, error) {
	its, outliers := make([]*iterate, len(candidates)), make([]int, len(candidates))
	parallel.For(len(candidates), func(c int) {
		its[c] = p.newIterate(candidates[c])
		r := s.run(ctx, p, its[c].penalty)
		its[c].b, outliers[c] = r.bounded(its[c].penalty), r.outliers
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	p.certify(its)
	fits, err := p.concludeStopped(ctx, candidates, its)
	for c := range fits {
		fits[c].Outliers = outliers[c]
	}
	return fits, err
}

func (s rls) start(p *Problem, pen penalty) *recursion {
	n, typical := len(pen), p.weight/float64(len(p.rows))
	r := &recursion{b: kernel.NewVector[float64](n), gain: kernel.NewVector[float64](n), covariance: kernel.NewMatrix[float64](n, n), centre: p.null()}
	copy(r.b, r.centre)
	// L2 weighs against a mean, so against the weight that is still remembered.
	memory, least := min(p.weight, typical/(1-s.forgetting)), 1e-7*typical
	if p.loss == (Logistic{}) {
		// The approximation is only good near the estimate, so first steps must be modest.
		least = typical
	}
	for j, e := range pen {
		if r.prior = append(r.prior, max(e.l2*memory, least)); !e.pinned() {
			r.covariance.Row(j)[j] = 1 / r.prior[j]
		}
	}
	return r
}

func (s rls) run(ctx context.Context, p *Problem, pen penalty) *recursion {
	r, growth := s.start(p, pen), 1.0
	for rows := range slices.Chunk(p.rows, 8*kernel.Block) {
		if ctx.Err() != nil {
			break
		}
		x := termRows[float64](p, rows)
		for i, row := range rows {
			// Giving each row more weight than the last is forgetting, without touching all of P.
			growth /= s.forgetting
			r.observe(p.loss, x.Row(i), p.y[row], p.w[row]*growth)
			if growth > 2 {
				r.forget(growth)
				growth = 1
			}
		}
	}
	r.forget(growth)
	return r
}

// observe takes in one row, by the loss's quadratic approximation at its present score.
func (r *recursion) observe(loss Loss, x []float64, y, w float64) {
	clear(r.gain)
	for j := range r.prior {
		kernel.Axpy(r.gain, x[j], r.covariance.Row(j))
	}
	spread, eta := kernel.Dot(x, r.gain), kernel.Dot(x, r.b)
	_, slope, curvature := loss.At(eta, y)
	if huber, ok := loss.(Huber); ok {
		// A miss that the estimate's own doubt explains is no outlier.
		miss := math.Abs(eta-y) / math.Sqrt(1+w*spread)
		curvature = min(1, huber.Delta/miss)
		if slope = curvature * (eta - y); miss > outlierDeltas*huber.Delta {
			r.outliers++
		}
	}
	r.update(w*slope, w*curvature, spread)
}

// outlierDeltas is about four standard deviations, at the default delta.
const outlierDeltas = 3

// update applies a slope and a curvature along x, where gain is P x and spread is x'P x.
func (r *recursion) update(slope, curvature, spread float64) {
	damping := 1 + curvature*spread
	kernel.Axpy(r.b, -slope/damping, r.gain)
	// Taking off the square of one vector keeps P exactly symmetric.
	root := math.Sqrt(curvature / damping)
	for j := range r.prior {
		r.gain[j] *= root
	}
	for j := range r.prior {
		kernel.Axpy(r.covariance.Row(j), -r.gain[j], r.gain)
	}
}

// forget divides all weight so far by growth, but for the prior's. P therefore
// stays bounded however long a term goes without varying.
func (r *recursion) forget(growth float64) {
	if growth == 1 {
		return
	}
	for j, prior := range r.prior {
		copy(r.gain, r.covariance.Row(j))
		restored := prior * (growth - 1)
		r.update(restored*(r.b[j]-r.centre[j]), restored, r.gain[j])
	}
	for j := range r.prior {
		kernel.Axpy(r.covariance.Row(j), growth-1, r.covariance.Row(j))
	}
}

// bounded returns the point within the bounds that is nearest b, in the metric of the rows seen.
func (r *recursion) bounded(pen penalty) []float64 {
	b := r.b[:len(pen)]
	start, bounds, shift := make([]float64, len(b)), slices.Clone(pen), make([]float64, len(b))
	for j := range bounds {
		if bounds[j].l2, start[j] = 0, pen[j].clamp(b[j]); pen[j].pinned() {
			shift[j] = 1
		}
	}
	var factor kernel.Cholesky
	if slices.Equal(start, b) || !factor.Factor(&r.covariance, shift) {
		return start
	}
	information, slope := factor.Inverse(), kernel.NewVector[float64](len(b))
	for j := range b {
		kernel.Axpy(slope, start[j]-b[j], information.Row(j))
	}
	q := newQuadratic(new(workspace[float64]), exactly(information), bounds, start, slope[:len(b)])
	q.minimise(1e-9 * bounds.kkt(start, slope))
	return q.z
}
