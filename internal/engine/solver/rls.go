package solver

import (
	"context"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// rls is recursive least squares with exponential forgetting. It takes the rows in time order. For a row x
// where the loss has weighted slope s and curvature c at x'b, it updates the estimate b and its covariance P:
//
//	b <- b - s P x / (1 + c x'P x)
//	P <- P - c P x x'P / (1 + c x'P x)
//
// Each row's weight is multiplied by the forgetting factor at every later row. With squared loss and no
// forgetting the result is ridge regression. For another loss it is an approximation, as the extended
// Kalman filter is. Use it where recent rows should count for more; it cannot honour L1.
//
// Reference: Ljung and Söderström (1983), Theory and Practice of Recursive Identification.
type rls struct {
	noPolish
	forgetting float64
}

func (m rls) fit(ctx context.Context, ev *evaluator, candidates []Candidate) ([]Fit, error) {
	const filtersInMemory = 8
	its := make([]*iterate, len(candidates))
	for c, candidate := range candidates {
		its[c] = ev.newIterate(candidate)
	}
	var outliers []int
	for group := range slices.Chunk(its, filtersInMemory) {
		filters := make([]*rlsFilter, len(group))
		for c, it := range group {
			filters[c] = m.newFilter(ev.Problem, it.penalty)
		}
		m.run(ctx, ev, filters)
		for c, f := range filters {
			f.rescale()
			group[c].b = f.projected(group[c].penalty)
			outliers = append(outliers, f.outliers)
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	ev.evaluateIterates(its)
	fits, err := ev.finishStopped(ctx, candidates, its)
	for c := range fits {
		fits[c].Outliers = outliers[c]
	}
	return fits, err
}

// newFilter starts from the intercept-only model, with L2 as its prior.
func (m rls) newFilter(p *Problem, pen penalty) *rlsFilter {
	meanWeight := p.weight / float64(len(p.rows))
	// L2 weighs against a mean, so against the weight that is still remembered.
	remembered := min(p.weight, meanWeight/(1-m.forgetting))
	leastPrecision := 1e-7 * meanWeight
	if p.properties.LogOdds {
		// The approximation is only good near the estimate, so first steps must be modest.
		leastPrecision = meanWeight
	}
	f := newRLSFilter(p.nullCoefficients(), kernel.NewMatrix[float64](len(pen), len(pen)))
	f.priorPrecision = make([]float64, len(pen))
	for j, e := range pen {
		f.priorPrecision[j] = max(e.l2*remembered, leastPrecision)
		if !e.fixed() {
			f.covariance.Row(j)[j] = 1 / f.priorPrecision[j]
		}
	}
	return f
}

// run lets the filters share each chunk of rows.
func (m rls) run(ctx context.Context, ev *evaluator, filters []*rlsFilter) {
	var x kernel.Matrix[float64]
	terms := ev.flatParts
	for rows := range slices.Chunk(ev.rows, 8*kernel.Block) {
		if ctx.Err() != nil {
			return
		}
		x.Reshape(len(rows), ev.dimension())
		terms.eachRow(ev, rows, func(i int, row []float64) { copy(x.Row(i), row) })
		parallel.For(len(filters), func(c int) { m.observeChunk(ev.Problem, filters[c], &x, rows) })
	}
}

// observeChunk forgets by giving each row more weight than the last, which seldom has to touch all of P.
func (m rls) observeChunk(p *Problem, f *rlsFilter, x *kernel.Matrix[float64], rows []int32) {
	const largestGrowth = 2
	var y, w []float64
	for i, row := range rows {
		f.growth /= m.forgetting
		y = append(y, p.y[row])
		w = append(w, p.w[row]*f.growth)
		if f.growth > largestGrowth || i == len(rows)-1 {
			pending := x.Slice(i+1-len(y), i+1)
			f.observe(p.loss, &pending, y, w)
			y, w = y[:0], w[:0]
		}
		if f.growth > largestGrowth {
			f.rescale()
		}
	}
}

// rlsFilter is one candidate's estimate b, and its covariance P.
type rlsFilter struct {
	b                         []float64
	covariance                kernel.Matrix[float64]
	priorMean, priorPrecision []float64
	growth                    float64 // of a new row's weight, since the last rescale
	outliers                  int

	// Memory for update.
	gains, roots, negatedRoots kernel.Matrix[float64]
	allColumns                 []int32
}

func newRLSFilter(start []float64, covariance kernel.Matrix[float64]) *rlsFilter {
	b := kernel.NewVector[float64](len(start))
	copy(b, start)
	return &rlsFilter{b: b, covariance: covariance, priorMean: start, growth: 1, allColumns: table.Sequence(len(start))}
}

// observe takes in rows, each by the loss's quadratic approximation at the score that it has by then.
func (f *rlsFilter) observe(loss Loss, x *kernel.Matrix[float64], y, w []float64) {
	const outlierThresholds = 3 // about four standard deviations, at Huber's default
	properties := loss.Properties()
	f.update(x, func(i int, eta, variance float64) (slope, curvature float64) {
		_, slope, curvature = loss.At(eta, y[i])
		if properties.Robust {
			// Huber's weight, on the standardised innovation: a residual that the estimate's variance explains is no outlier.
			innovation := math.Abs(eta-y[i]) / math.Sqrt(1+w[i]*variance)
			curvature = min(1, properties.Threshold/innovation)
			slope = curvature * (eta - y[i])
			if innovation > outlierThresholds*properties.Threshold {
				f.outliers++
			}
		}
		return w[i] * slope, w[i] * curvature
	})
}

// derivativesFunc returns row i's weighted slope and curvature, from its score x'b and that score's variance x'P x.
type derivativesFunc func(i int, eta, variance float64) (slope, curvature float64)

// update applies the recursion to each row in turn. Each takes the outer product of one vector, its root,
// off P, which keeps P exactly symmetric. A few such downdates are delayed and made as one
// matrix product, and until then each gain P x is corrected for them.
func (f *rlsFilter) update(rows *kernel.Matrix[float64], derivatives derivativesFunc) {
	const delayed = 12
	for first := 0; first < rows.Rows; first += delayed {
		block := rows.Slice(first, min(rows.Rows, first+delayed))
		f.gains.Reshape(block.Rows, block.Cols)
		f.roots.Reset(block.Rows, block.Cols)
		f.negatedRoots.Reset(block.Rows, block.Cols)
		kernel.Mul(&f.gains, &block, &f.covariance, f.allColumns)
		for i := range block.Rows {
			x, gain := block.Row(i), f.gains.Row(i)
			for earlier := range i {
				root := f.roots.Row(earlier)
				kernel.Axpy(gain, -kernel.Dot(x, root), root)
			}
			variance := kernel.Dot(x, gain)
			slope, curvature := derivatives(first+i, kernel.Dot(x, f.b), variance)
			denominator := 1 + curvature*variance
			kernel.Axpy(f.b, -slope/denominator, gain)
			scale := math.Sqrt(curvature / denominator)
			kernel.Axpy(f.roots.Row(i), scale, gain)
			kernel.Axpy(f.negatedRoots.Row(i), -scale, gain)
		}
		kernel.AddCross(&f.covariance, &f.roots, &f.negatedRoots)
	}
}

// rescale divides all weight so far by the growth, but for the prior's, which it first tops up by
// a pseudo-observation of each coefficient. P therefore stays bounded however long a term goes without varying.
func (f *rlsFilter) rescale() {
	if f.growth == 1 {
		return
	}
	n := len(f.priorPrecision)
	identity := kernel.NewMatrix[float64](n, n)
	for j := range n {
		identity.Row(j)[j] = 1
	}
	f.update(&identity, func(j int, b, _ float64) (slope, curvature float64) {
		restored := f.priorPrecision[j] * (f.growth - 1)
		return restored * (b - f.priorMean[j]), restored
	})
	for j := range n {
		kernel.Axpy(f.covariance.Row(j), f.growth-1, f.covariance.Row(j))
	}
	f.growth = 1
}

// projected returns the point within the bounds that is nearest b, in the metric P^-1.
func (f *rlsFilter) projected(pen penalty) []float64 {
	b := f.b[:len(pen)]
	bounds := slices.Clone(pen)
	clamped := make([]float64, len(b))
	shift := make([]float64, len(b))
	for j := range bounds {
		bounds[j].l2 = 0
		clamped[j] = pen[j].clamp(b[j])
		if pen[j].fixed() {
			shift[j] = 1 // its variance is 0
		}
	}
	var factor kernel.Cholesky
	if slices.Equal(clamped, b) || !factor.Factor(&f.covariance, shift) {
		return clamped
	}
	information := factor.Inverse()
	gradient := kernel.NewVector[float64](len(b))
	for j := range b {
		kernel.Axpy(gradient, clamped[j]-b[j], information.Row(j))
	}
	q := newQuadratic(new(scratch[float64]), exactHessian(information), bounds, clamped, gradient[:len(b)])
	q.minimise(1e-9 * bounds.kkt(clamped, gradient))
	return q.z
}
