package solver

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
)

// remainderRegression predicts a step's remainder r = T(u, s) from observed ones,
// by kernel ridge regression. r is bilinear in u and s, so linear in their outer
// product, and the inner product of two such outer products is the kernel:
//
//	k(step, step') = <u, u'> <s, s'>,   <a, b> = a'H b
//	r(step) = sum_i k(step_i, step) weights_i,   weights = (K + ridge diag(K))^-1 R
//
// where K is the kernel matrix of the samples, and R has their remainders as rows. A
// few dozen samples are enough, because the candidates of a grid take similar steps.
type remainderRegression struct {
	samples      []*remainderSample
	hu, hs       [][]float64 // H times each sample's u and s
	kernelMatrix [][]float64 // its lower triangle
	weights      kernel.Matrix[float64]
}

// remainderRidge is the share of a remainder's variance that no other step explains.
const remainderRidge = 1e-3

// add takes in the samples that are finite, and solves the regression again.
func (r *remainderRegression) add(samples []*remainderSample, hessian *kernel.Matrix[float64]) {
	known := len(r.samples)
	var vectors [][]float64
	for _, sample := range samples {
		if metrics.Finite(floats.Sum(sample.remainder)) {
			r.samples = append(r.samples, sample)
			r.kernelMatrix = append(r.kernelMatrix, nil)
			vectors = append(vectors, sample.u, sample.s)
		}
	}
	added := len(r.samples) - known
	if added == 0 {
		return
	}
	products := multiplyEach(vectors, hessian)
	for k := range added {
		r.hu = append(r.hu, products.Row(2*k))
		r.hs = append(r.hs, products.Row(2*k+1))
	}
	parallel.For(added, func(k int) {
		i := known + k
		for j := range i + 1 {
			r.kernelMatrix[i] = append(r.kernelMatrix[i], r.kernelWith(j, r.samples[i]))
		}
	})
	r.solve()
}

// solve finds the weights. If it cannot, it drops every sample.
func (r *remainderRegression) solve() {
	n := len(r.samples)
	matrix := kernel.NewMatrix[float64](n, n)
	ridge := make([]float64, n)
	r.weights.Reset(n, len(r.samples[0].remainder))
	for i, sample := range r.samples {
		copy(matrix.Row(i), r.kernelMatrix[i])
		copy(r.weights.Row(i), sample.remainder)
		ridge[i] = remainderRidge*r.kernelMatrix[i][i] + math.SmallestNonzeroFloat32
	}
	var factor kernel.Cholesky
	if !factor.Factor(&matrix, ridge) {
		*r = remainderRegression{}
		return
	}
	factor.SolveColumns(&r.weights)
}

// kernelWith is the kernel of sample i and a step.
func (r *remainderRegression) kernelWith(i int, step *remainderSample) float64 {
	return kernel.Dot(r.hu[i], step.u) * kernel.Dot(r.hs[i], step.s)
}

func (r *remainderRegression) predict(step *remainderSample) []float64 {
	remainder := kernel.NewVector[float64](r.weights.Cols)
	for i := range r.samples {
		kernel.Axpy(remainder, r.kernelWith(i, step), r.weights.Row(i))
	}
	return remainder[:r.weights.Cols]
}
