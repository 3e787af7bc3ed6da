package solver

import (
	"context"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/solver/losses"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// rls is recursive least squares: one row at a time, in time order, with each
// row's weight multiplied by the forgetting factor at every later row.
type rls struct {
	approximate
	forgetting float64
}

// recursion is one candidate's estimate b, and its covariance P.
type recursion struct {
	b          []float64
	covariance kernel.Matrix[float64]
	prior      []float64 // each coefficient's precision before any row
	centre     []float64 // and its mean
	growth     float64   // of a new row's weight, since all weight was last scaled down
	outliers   int

	gains, roots, negated kernel.Matrix[float64]
	inner                 []int32
}

func newRecursion(start []float64, covariance kernel.Matrix[float64]) *recursion {
	r := &recursion{b: kernel.NewVector[float64](len(start)), covariance: covariance, centre: start, growth: 1, inner: table.Sequence(len(start))}
	copy(r.b, start)
	return r
}

func (s rls) Fit(ctx context.Context, p *Problem, candidates []Candidate) ([]Fit, error) {
	var its []*iterate
	var outliers []int
	for group := range slices.Chunk(candidates, abreast) {
		first, recursions := len(its), make([]*recursion, len(group))
		for c, candidate := range group {
			its = append(its, p.newIterate(candidate))
			recursions[c] = s.start(p, its[first+c].penalty)
		}
		s.run(ctx, p, recursions)
		for c, r := range recursions {
			r.forget()
			its[first+c].b, outliers = r.bounded(its[first+c].penalty), append(outliers, r.outliers)
		}
	}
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
	r := newRecursion(p.null(), kernel.NewMatrix[float64](n, n))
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

// run lets the recursions share each chunk of rows.
func (s rls) run(ctx context.Context, p *Problem, recursions []*recursion) {
	var x kernel.Matrix[float64]
	terms := newStandardiser[float64](p)
	for rows := range slices.Chunk(p.rows, 8*kernel.Block) {
		if ctx.Err() != nil {
			return
		}
		x.Reshape(len(rows), len(p.parts))
		terms.visit(p, rows, func(i int, row []float64) { copy(x.Row(i), row) })
		parallel.For(len(recursions), func(c int) { s.feed(p, recursions[c], &x, rows) })
	}
}

// feed forgets by giving each row more weight than the last, which seldom has to touch all of P.
func (s rls) feed(p *Problem, r *recursion, x *kernel.Matrix[float64], rows []int32) {
	var y, w []float64
	for i, row := range rows {
		r.growth /= s.forgetting
		y, w = append(y, p.y[row]), append(w, p.w[row]*r.growth)
		if r.growth > 2 || i == len(rows)-1 {
			span := x.Slice(i+1-len(y), i+1)
			r.observe(p.loss, &span, y, w)
			y, w = y[:0], w[:0]
		}
		if r.growth > 2 {
			r.forget()
		}
	}
}

// outlierDeltas is about four standard deviations, at the default delta.
const outlierDeltas = 3

// observe takes in rows, each by the loss's quadratic approximation at the score that it has by then.
func (r *recursion) observe(loss Loss, x *kernel.Matrix[float64], y, w []float64) {
	huber, isHuber := loss.(losses.Huber)
	r.update(x, func(i int, eta, spread float64) (slope, curvature float64) {
		_, slope, curvature = loss.At(eta, y[i])
		if isHuber {
			// A miss that the estimate's own doubt explains is no outlier.
			miss := math.Abs(eta-y[i]) / math.Sqrt(1+w[i]*spread)
			curvature = min(1, huber.Delta/miss)
			if slope = curvature * (eta - y[i]); miss > outlierDeltas*huber.Delta {
				r.outliers++
			}
		}
		return w[i] * slope, w[i] * curvature
	})
}

// update applies a slope and a curvature along each row x in turn. respond gives
// them from x'b and x'P x. Each row takes the square of one vector off P, which
// keeps it exactly symmetric. A few such changes are held back and made as one
// matrix product, and until then each P x is corrected for them.
func (r *recursion) update(rows *kernel.Matrix[float64], respond func(i int, eta, spread float64) (slope, curvature float64)) {
	const held = 12
	for first := 0; first < rows.Rows; first += held {
		block := rows.Slice(first, min(rows.Rows, first+held))
		r.gains.Reshape(block.Rows, block.Cols)
		r.roots.Reset(block.Rows, block.Cols)
		r.negated.Reset(block.Rows, block.Cols)
		kernel.Mul(&r.gains, &block, &r.covariance, r.inner)
		for i := range block.Rows {
			x, gain := block.Row(i), r.gains.Row(i)
			for earlier := range i {
				root := r.roots.Row(earlier)
				kernel.Axpy(gain, -kernel.Dot(x, root), root)
			}
			spread := kernel.Dot(x, gain)
			slope, curvature := respond(first+i, kernel.Dot(x, r.b), spread)
			damping := 1 + curvature*spread
			kernel.Axpy(r.b, -slope/damping, gain)
			scale := math.Sqrt(curvature / damping)
			kernel.Axpy(r.roots.Row(i), scale, gain)
			kernel.Axpy(r.negated.Row(i), -scale, gain)
		}
		kernel.AddCross(&r.covariance, &r.roots, &r.negated)
	}
}

// forget divides all weight so far by the growth, but for the prior's. P therefore
// stays bounded however long a term goes without varying.
func (r *recursion) forget() {
	if r.growth == 1 {
		return
	}
	identity := kernel.NewMatrix[float64](len(r.prior), len(r.prior))
	for j := range r.prior {
		identity.Row(j)[j] = 1
	}
	r.update(&identity, func(j int, b, _ float64) (slope, curvature float64) {
		restored := r.prior[j] * (r.growth - 1)
		return restored * (b - r.centre[j]), restored
	})
	for j := range r.prior {
		kernel.Axpy(r.covariance.Row(j), r.growth-1, r.covariance.Row(j))
	}
	r.growth = 1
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
