package solver

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
)

// A step s by a Hessian borrowed from a way u off ends at a gradient that
// surprises its model by about T(u, s), where T is the loss's third derivative.
// T is far too large to form, but the candidates of a grid take steps that are
// much alike. So T is learnt from those that go first, by kernel regression with
// the kernel <u, u'> <s, s'>.

// lesson is one step, over base columns, and the surprise at its end, over terms.
type lesson struct{ u, s, surprise []float64 }

// lessons predicts a step's surprise from earlier ones.
type lessons struct {
	seen    []*lesson
	hu, hs  [][]float64 // each one's u and s times a Hessian, which gives the inner product
	gram    [][]float64 // the lower triangle of their kernel
	weights kernel.Matrix[float64]
}

// noise is the share of a surprise's variance that no other step explains.
const noise = 1e-3

// learn adds the iterates' last steps, and solves the regression again.
func (l *lessons) learn(its []*iterate, hessian *kernel.Matrix[float64]) {
	known := len(l.seen)
	var ways [][]float64
	for _, it := range its {
		if step := it.lesson; step != nil && metrics.Finite(floats.Sum(step.surprise)) {
			l.seen, l.gram, ways = append(l.seen, step), append(l.gram, nil), append(ways, step.u, step.s)
		}
	}
	n := len(l.seen)
	if n == known {
		return
	}
	images := times(ways, hessian)
	for k := range n - known {
		l.hu, l.hs = append(l.hu, images.Row(2*k)), append(l.hs, images.Row(2*k+1))
	}
	parallel.For(n-known, func(k int) {
		step := l.seen[known+k]
		for j := range known + k + 1 {
			l.gram[known+k] = append(l.gram[known+k], l.likeness(j, step))
		}
	})

	gram, ridge := kernel.NewMatrix[float64](n, n), make([]float64, n)
	l.weights.Reset(n, len(l.seen[0].surprise))
	for k, step := range l.seen {
		copy(gram.Row(k), l.gram[k])
		copy(l.weights.Row(k), step.surprise)
		ridge[k] = noise*l.gram[k][k] + math.SmallestNonzeroFloat32
	}
	var factor kernel.Cholesky
	if !factor.Factor(&gram, ridge) {
		*l = lessons{}
		return
	}
	factor.SolveColumns(&l.weights)
}

func (l *lessons) likeness(k int, to *lesson) float64 {
	return kernel.Dot(l.hu[k], to.u) * kernel.Dot(l.hs[k], to.s)
}

// predict returns the surprise that a step is likely to meet.
func (l *lessons) predict(step *lesson) []float64 {
	surprise := kernel.NewVector[float64](l.weights.Cols)
	for k := range l.seen {
		kernel.Axpy(surprise, l.likeness(k, step), l.weights.Row(k))
	}
	return surprise[:l.weights.Cols]
}
