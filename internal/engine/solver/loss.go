package solver

import (
	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/solver/losses"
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

// residuals replaces each score by its weighted slope, and adds each column's
// weighted loss to loss. It may write to spare, which is as long.
func residuals[T kernel.Float](l Loss, eta *kernel.Matrix[T], y, w, loss, spare []T) {
	if l == (Logistic{}) {
		kernel.Logistic(eta, y, w, loss, spare)
		return
	}
	squared := l == (Squared{}) // the commonest numeric loss is spared a call for each score
	for i := range eta.Rows {
		row := eta.Row(i)[:eta.Cols]
		for j, score := range row {
			slope := score - y[i]
			value := slope * slope / 2
			if !squared {
				v, s, _ := l.At(float64(score), float64(y[i]))
				value, slope = T(v), T(s)
			}
			row[j] = w[i] * slope
			loss[j] += w[i] * value
		}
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
