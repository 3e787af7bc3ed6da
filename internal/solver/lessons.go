package solver

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/kernel"
	"github.com/ballast-risk/ballast/internal/metrics"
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
	hu, hs  *kernel.Matrix[float64] // each one's u and s times a Hessian, which gives the inner product
	weights kernel.Matrix[float64]
}

// noise is the share of a surprise's variance that no other step explains.
const noise = 1e-3

// learn adds the iterates' last steps, and solves the regression again.
func (l *lessons) learn(its []*iterate, hessian *kernel.Matrix[float64]) {
	for _, it := range its {
		if it.lesson != nil && metrics.Finite(floats.Sum(it.lesson.surprise)) {
			l.seen = append(l.seen, it.lesson)
		}
	}
	n := len(l.seen)
	if n == 0 {
		return
	}
	us, ss := make([][]float64, n), make([][]float64, n)
	for k, seen := range l.seen {
		us[k], ss[k] = seen.u, seen.s
	}
	l.hu, l.hs = times(us, hessian), times(ss, hessian)
	gram, ridge := kernel.NewMatrix[float64](n, n), make([]float64, n)
	l.weights.Reset(n, len(l.seen[0].surprise))
	for k, seen := range l.seen {
		for j := range k + 1 {
			gram.Row(k)[j] = l.likeness(j, seen)
		}
		ridge[k] = noise*gram.Row(k)[k] + math.SmallestNonzeroFloat32
		copy(l.weights.Row(k), seen.surprise)
	}
	var factor kernel.Cholesky
	if !factor.Factor(&gram, ridge) {
		*l = lessons{}
		return
	}
	factor.SolveColumns(&l.weights)
}

func (l *lessons) likeness(k int, to *lesson) float64 {
	return kernel.Dot(l.hu.Row(k), to.u) * kernel.Dot(l.hs.Row(k), to.s)
}

// predict returns the surprise that a step is likely to meet.
func (l *lessons) predict(step *lesson) []float64 {
	surprise := kernel.NewVector[float64](l.weights.Cols)
	for k := range l.seen {
		kernel.Axpy(surprise, l.likeness(k, step), l.weights.Row(k))
	}
	return surprise[:l.weights.Cols]
}
