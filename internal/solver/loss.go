package solver

import (
	"math"

	"github.com/ballast-risk/ballast/internal/kernel"
)

// Loss is a smooth, convex function of a row's linear score.
type Loss interface {
	// At returns the loss, and its first and second derivatives in eta.
	At(eta, y float64) (loss, slope, curvature float64)
	// Link returns the score that predicts this mean outcome.
	Link(mean float64) float64
}

// Logistic is the negative log-likelihood of an outcome of 0 or 1.
type Logistic struct{}

// At implements Loss.
func (Logistic) At(eta, y float64) (loss, slope, curvature float64) { return kernel.LogisticAt(eta, y) }

// Link implements Loss.
func (Logistic) Link(mean float64) float64 { return math.Log(mean / (1 - mean)) }

// Squared is half the squared error.
type Squared struct{}

// At implements Loss.
func (Squared) At(eta, y float64) (loss, slope, curvature float64) {
	return (eta - y) * (eta - y) / 2, eta - y, 1
}

// Link implements Loss.
func (Squared) Link(mean float64) float64 { return mean }

// residuals replaces each score by its weighted slope. It adds each column's
// weighted loss to loss, and its weighted squared slope to square.
func residuals[T kernel.Float](l Loss, eta *kernel.Matrix[T], y, w, loss, square []T) {
	if l == (Logistic{}) {
		kernel.Logistic(eta, y, w, loss, square)
		return
	}
	for i := range eta.Rows {
		row := eta.Row(i)[:eta.Cols]
		if l == (Squared{}) {
			squaredResiduals(row, y[i], w[i], loss[:len(row)], square[:len(row)])
			continue
		}
		for j, score := range row {
			value, slope, _ := l.At(float64(score), float64(y[i]))
			row[j] = w[i] * T(slope)
			loss[j] += w[i] * T(value)
			square[j] += row[j] * T(slope)
		}
	}
}

// squaredResiduals spares the commonest numeric loss a call for each score.
func squaredResiduals[T kernel.Float](row []T, y, w T, loss, square []T) {
	for j, score := range row {
		row[j] = w * (score - y)
		product := row[j] * (score - y)
		loss[j] += product / 2
		square[j] += product
	}
}

// curvatures replaces a single row of scores, one for each y, by the loss's second derivatives.
func curvatures[T kernel.Float](l Loss, eta *kernel.Matrix[T], y []T) {
	row := eta.Row(0)[:eta.Cols]
	if l == (Logistic{}) {
		// The residual of a good row of weight 1 is its probability.
		var unused [kernel.Block]T
		kernel.Logistic(eta, []T{0}, []T{1}, unused[:], unused[:])
		for i, p := range row {
			row[i] = p * (1 - p)
		}
		return
	}
	for i, score := range row {
		_, _, curvature := l.At(float64(score), float64(y[i]))
		row[i] = T(curvature)
	}
}
