package metrics

import "math"

// Share is a count among a total.
type Share struct{ Count, Of float64 }

// Rate is the count over the total, or 0 of no total.
func (s Share) Rate() float64 {
	if s.Of == 0 {
		return 0
	}
	return s.Count / s.Of
}

// Exceeds reports whether the share is above another by at least an effect size, and by more than chance.
// The effect is h = 2 asin √p − 2 asin √q, of which 0.8 is large (Cohen, Statistical Power Analysis for the
// Behavioral Sciences, chapter 6). Its variance is 1/n + 1/m, and it must be four standard errors from 0.
func (s Share) Exceeds(other Share, effect float64) bool {
	if s.Of == 0 || other.Of == 0 {
		return false
	}
	h := 2*math.Asin(math.Sqrt(s.Rate())) - 2*math.Asin(math.Sqrt(other.Rate()))
	return h >= effect && h >= 4*math.Sqrt(1/s.Of+1/other.Of)
}
