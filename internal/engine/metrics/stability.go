package metrics

import "math"

// Jaccard is the mean overlap of each pair of selections, where chosen[f][v]
// says that fold f selected variable v. Two empty selections agree. It needs
// two folds.
func Jaccard(chosen [][]bool) float64 {
	var sum, pairs float64
	for f, a := range chosen {
		for _, b := range chosen[:f] {
			both, either := 0, 0
			for v := range a {
				both += count(a[v] && b[v])
				either += count(a[v] || b[v])
			}
			if either == 0 {
				both, either = 1, 1
			}
			sum, pairs = sum+float64(both)/float64(either), pairs+1
		}
	}
	return sum / pairs
}

// Nogueira is the stability index of Nogueira, Sechidis and Brown (2018): 1 for
// identical selections and 0 for random ones of the same size. It needs two
// folds, and is undefined where all variables or none are always selected.
func Nogueira(chosen [][]bool) float64 {
	if len(chosen) < 2 {
		return math.NaN()
	}
	folds, variables := float64(len(chosen)), float64(len(chosen[0]))
	var variance, size float64
	for v := range chosen[0] {
		times := 0
		for _, fold := range chosen {
			times += count(fold[v])
		}
		frequency := float64(times) / folds
		variance += folds / (folds - 1) * frequency * (1 - frequency)
		size += frequency
	}
	return 1 - variance/(size*(1-size/variables))
}
