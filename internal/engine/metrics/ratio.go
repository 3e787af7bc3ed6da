package metrics

import "math"

// RateRatio is the 95% interval of p / q, for two independent rates that rest on n and m rows. It
// joins their Wilson intervals on the log scale, by the method of variance estimates recovery:
//
//	low  = p/q exp(-sqrt(log²(p / pLow) + log²(qHigh / q)))
//	high = p/q exp(+sqrt(log²(pHigh / p) + log²(q / qLow)))
func RateRatio(p, n, q, m float64) (low, high float64) {
	pLow, pHigh := Wilson(p, n)
	qLow, qHigh := Wilson(q, m)
	if p == 0 {
		return 0, pHigh / qLow
	}
	down := math.Hypot(math.Log(p/pLow), math.Log(qHigh/q))
	up := math.Hypot(math.Log(pHigh/p), math.Log(q/qLow))
	return p / q * math.Exp(-down), p / q * math.Exp(up)
}
