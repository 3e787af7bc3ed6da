package metrics

import (
	"math"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
)

// Logistic turns log odds into a probability.
func Logistic(eta float64) float64 { return 1 / (1 + math.Exp(-eta)) }

// Logit turns a probability into log odds.
func Logit(p float64) float64 { return math.Log(p) - math.Log1p(-p) }

// RowLogLoss is one row's negative log-likelihood, finite for any finite log odds.
func RowLogLoss(y, eta float64) float64 {
	loss, _, _ := kernel.LogisticAt(eta, y)
	return loss
}

// LogLoss is the mean negative log-likelihood of the log odds eta.
func LogLoss(y, w, eta []float64) float64 { return meanLoss(y, w, eta, RowLogLoss) }

// Brier is the mean squared error of the probabilities whose log odds are eta.
func Brier(y, w, eta []float64) float64 {
	return meanLoss(y, w, eta, func(y, eta float64) float64 { return square(y - Logistic(eta)) })
}

// MSE is the mean squared error.
func MSE(y, w, prediction []float64) float64 {
	mse, _ := Errors(y, w, prediction)
	return mse
}

// Errors returns the mean squared error and the mean absolute error.
func Errors(y, w, prediction []float64) (mse, mae float64) {
	w, prediction = w[:len(y)], prediction[:len(y)]
	var total float64
	for i := range y {
		miss := math.Abs(y[i] - prediction[i])
		mse, mae, total = mse+w[i]*miss*miss, mae+w[i]*miss, total+w[i]
	}
	return mse / total, mae / total
}

// Variance is the mean squared error of predicting the mean. It is exactly 0
// for a constant, because y is measured from its first row.
func Variance(y, w []float64) float64 {
	mean := meanLoss(y, w, y, func(v, _ float64) float64 { return v - y[0] })
	return meanLoss(y, w, y, func(v, _ float64) float64 { return square(v - y[0] - mean) })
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

// Finite reports whether x is neither NaN nor infinite.
func Finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// Defined returns nil for a number that JSON cannot hold.
func Defined(x float64) *float64 {
	if !Finite(x) {
		return nil
	}
	return &x
}

// OrNaN is the inverse of Defined.
func OrNaN(x *float64) float64 {
	if x == nil {
		return math.NaN()
	}
	return *x
}
