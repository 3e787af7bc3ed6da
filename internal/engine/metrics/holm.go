package metrics

import (
	"cmp"
	"math"
	"slices"
)

// Holm adjusts p-values so that the chance of any false alarm among them stays
// at the level tested (Holm 1979). Undefined ones are not counted.
func Holm(p []float64) []float64 {
	var order []int
	for i := range p {
		if !math.IsNaN(p[i]) {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(p[i], p[j]) })
	adjusted, floor := slices.Clone(p), 0.0
	for rank, i := range order {
		floor = max(floor, min(1, float64(len(order)-rank)*p[i]))
		adjusted[i] = floor
	}
	return adjusted
}
