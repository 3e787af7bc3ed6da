package losses

import (
	"math"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
)

// These functions apply any loss to many scores at once. Each has a fast path for the commonest losses.

// Slopes replaces each score by the loss's weighted first derivative, and adds each column's weighted loss to
// sums. A row of eta goes with one y and one w. It may write to spare, which is as long as sums.
func Slopes[T kernel.Float](l Loss, eta *kernel.Matrix[T], y, w, sums, spare []T) {
	if _, ok := l.(Logistic); ok {
		kernel.Logistic(eta, y, w, sums, spare)
		return
	}
	_, isSquared := l.(Squared) // which is spared a call for each score
	for i := range eta.Rows {
		row := eta.Row(i)[:eta.Cols]
		for j, score := range row {
			slope := score - y[i]
			value := slope * slope / 2
			if !isSquared {
				v, s, _ := l.At(float64(score), float64(y[i]))
				value, slope = T(v), T(s)
			}
			row[j] = w[i] * slope
			sums[j] += w[i] * value
		}
	}
}

// Curvatures replaces a single row of at most kernel.Block scores, one for each y, by the loss's second derivatives.
func Curvatures[T kernel.Float](l Loss, eta *kernel.Matrix[T], y []T) {
	row := eta.Row(0)[:eta.Cols]
	if _, ok := l.(Logistic); ok {
		// The slope of a good row of weight 1 is its probability.
		var spare [kernel.Block]T
		kernel.Logistic(eta, []T{0}, []T{1}, spare[:], spare[:])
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

// Derivatives takes the score eta[i] of each row rows[i] of y and w. It replaces the score by the loss's
// first derivative, and returns the summed loss and the second derivatives. All three are weighted.
// It may reshape and write to the two spare matrices.
func Derivatives(l Loss, eta, y, w []float64, rows []int32, spare, spare2 *kernel.Matrix[float64]) (float64, []float64) {
	sum := 0.0
	curvatures := kernel.NewVector[float64](len(rows))
	if _, ok := l.(Logistic); !ok {
		for i, row := range rows {
			value, slope, curvature := l.At(eta[i], y[row])
			sum += w[row] * value
			eta[i] = w[row] * slope
			curvatures[i] = w[row] * curvature
		}
		return sum, curvatures
	}
	// The loss is the same at (-eta, 1 - y). So each row is turned to have y nearer 0, and the kernel takes
	// them all side by side as if it were 0. What is left of a fraction adds -y eta to the loss.
	spare.Reset(1, len(rows))
	spare2.Reset(2, len(rows))
	scores, values := spare.Row(0), spare2.Row(0)
	for i, row := range rows {
		eta[i] *= turn(y[row])
		scores[i] = eta[i]
	}
	kernel.Logistic(spare, []float64{0}, []float64{1}, values, spare2.Row(1))
	for i, row := range rows {
		p := scores[i] // now the probability of the other outcome
		left := min(y[row], 1-y[row])
		sum += w[row] * (values[i] - left*eta[i])
		eta[i] = w[row] * turn(y[row]) * (p - left)
		curvatures[i] = w[row] * p * (1 - p)
	}
	return sum, curvatures
}

// turn is 1 for an outcome up to a half, and -1 above.
func turn(y float64) float64 { return math.Copysign(1, 0.5-y) }
