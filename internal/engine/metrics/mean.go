package metrics

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// EffectiveRows is how many equally weighted rows would be as precise: Kish's
// effective sample size, (sum w)^2 / sum w^2.
func EffectiveRows(w []float64) float64 {
	total := floats.Sum(w)
	return total * total / floats.Dot(w, w)
}

// MeanAndError returns a mean and its standard error, which needs two values.
func MeanAndError(values []float64) (mean, se float64) {
	switch len(values) {
	case 0:
		return math.NaN(), math.NaN()
	case 1:
		return values[0], math.NaN()
	}
	mean, sd := stat.MeanStdDev(values, nil)
	return mean, sd / math.Sqrt(float64(len(values)))
}

// Wilson returns the 95% score interval of a rate seen in n rows (Wilson 1927):
// the p for which (rate - p)^2 <= z^2 p (1 - p) / n. Unlike the normal
// interval, it stays honest where there are few events or none.
func Wilson(rate, n float64) (low, high float64) {
	const z = 1.959963984540054
	centre := rate + z*z/(2*n)
	half := z * math.Sqrt(rate*(1-rate)/n+z*z/(4*n*n))
	return max(0, (centre-half)/(1+z*z/n)), min(1, (centre+half)/(1+z*z/n))
}

// Predictions turns log odds into probabilities or fractions. It leaves other linear scores as they are.
func Predictions(logOdds bool, eta []float64) []float64 {
	if !logOdds {
		return eta
	}
	pd := make([]float64, len(eta))
	for i := range eta {
		pd[i] = Logistic(eta[i])
	}
	return pd
}

// Events counts the rarer of the bads and the goods, which is what limits a test's precision.
func Events[N int | int64](rows, bads N) N { return min(bads, rows-bads) }
