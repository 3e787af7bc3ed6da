package metrics

import (
	"cmp"
	"math/bits"
	"slices"
	"sync"
)

type weighted struct{ value, weight float64 }

var samples = sync.Pool{New: func() any { return new([]weighted) }}

// quantiles calls found, in rising order, with each value at which the running
// weight passes some of the rising targets. It reorders the rows as quicksort
// would, but only where a target lies.
func quantiles(rows []weighted, targets []float64, found func(value float64, hits int)) {
	var descend func(rows []weighted, below float64, targets []float64, depthLeft int)
	descend = func(rows []weighted, below float64, targets []float64, depthLeft int) {
		if len(rows) == 0 || len(targets) == 0 {
			return
		}
		if depthLeft == 0 { // after too many bad pivots, make the middle row the median
			slices.SortFunc(rows, func(p, q weighted) int { return cmp.Compare(p.value, q.value) })
		}
		pivot := rows[len(rows)/2].value
		less := gather(rows, func(v float64) bool { return v < pivot })
		upTo := less + gather(rows[less:], func(v float64) bool { return v == pivot })
		start := below + weightOf(rows[:less])
		end := start + weightOf(rows[less:upTo])
		i, _ := slices.BinarySearch(targets, start)
		j, _ := slices.BinarySearch(targets, end)
		descend(rows[:less], below, targets[:i], depthLeft-1)
		if j > i {
			found(pivot, j-i)
		}
		descend(rows[upTo:], end, targets[j:], depthLeft-1)
	}
	descend(rows, 0, targets, 3*bits.Len(uint(len(rows))))
}

// gather moves the chosen rows to the front, without a branch, and counts them.
func gather(rows []weighted, chosen func(float64) bool) int {
	n := 0
	for i, row := range rows {
		rows[i], rows[n] = rows[n], row
		n += count(chosen(row.value))
	}
	return n
}

func weightOf(rows []weighted) float64 {
	total := 0.0
	for _, row := range rows {
		total += row.weight
	}
	return total
}
