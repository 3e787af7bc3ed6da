package metrics

import "math"

// Logistic turns log odds into a probability.
func Logistic(eta float64) float64 { return 1 / (1 + math.Exp(-eta)) }

// Logit turns a probability into log odds.
func Logit(p float64) float64 { return math.Log(p) - math.Log1p(-p) }

// RowLogLoss is one row's negative log-likelihood, finite for any finite log odds.
func RowLogLoss(y, eta float64) float64 {
	return max(eta, 0) - y*eta + math.Log1p(math.Exp(-math.Abs(eta)))
}

// LogLoss is the mean negative log-likelihood of the log odds eta.
func LogLoss(y, w, eta []float64) float64 { return meanLoss(y, w, eta, RowLogLoss) }

// Brier is the mean squared error of the probabilities whose log odds are eta.
func Brier(y, w, eta []float64) float64 {
	return meanLoss(y, w, eta, func(y, eta float64) float64 { return square(y - Logistic(eta)) })
}

// MSE is the mean squared error.
func MSE(y, w, prediction []float64) float64 {
	return meanLoss(y, w, prediction, func(y, p float64) float64 { return square(y - p) })
}

// MAE is the mean absolute error.
func MAE(y, w, prediction []float64) float64 {
	return meanLoss(y, w, prediction, func(y, p float64) float64 { return math.Abs(y - p) })
}

// R2 is the share of these rows' own variance that the predictions remove. It
// is undefined where y is constant.
func R2(y, w, prediction []float64) float64 {
	if len(y) == 0 {
		return math.NaN()
	}
	// Measured from a row, a constant outcome has no variance even after rounding.
	origin := y[0]
	mean := meanLoss(y, w, y, func(y, _ float64) float64 { return y - origin })
	variance := meanLoss(y, w, y, func(y, _ float64) float64 { return square(y - origin - mean) })
	if variance == 0 {
		return math.NaN()
	}
	return 1 - MSE(y, w, prediction)/variance
}

func meanLoss(y, w, x []float64, loss func(y, x float64) float64) float64 {
	var sum, total float64
	for i := range y {
		sum += w[i] * loss(y[i], x[i])
		total += w[i]
	}
	return sum / total
}

func square(x float64) float64 { return x * x }
