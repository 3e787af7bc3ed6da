package solver

import (
	"github.com/ballast-risk/ballast/internal/kernel"
	"github.com/ballast-risk/ballast/internal/solver/losses"
)

// The losses that have routes of their own. Any other is reached through Loss alone.
type (
	// Loss is a smooth, convex function of a row's linear score.
	Loss = losses.Loss
	// Logistic loss has a kernel, and can separate.
	Logistic = losses.Logistic
	// Squared loss is fitted from a Gram matrix.
	Squared = losses.Squared
)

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
