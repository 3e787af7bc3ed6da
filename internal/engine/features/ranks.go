package features

import (
	"cmp"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// ranks numbers the distinct values of a column in order, so that a fold can
// count its rows by value without sorting. Slots after the ordinary values are
// the special values, then blanks.
type ranks struct {
	slot     []int32   // by development row
	numbers  []float64 // the ordinary values, or
	levels   []string
	ordinary int // how many slots the ordinary values take
	slots    int
}

func rankNumbers(x, special []float64) *ranks {
	r := &ranks{slot: make([]int32, len(x))}
	for _, row := range metrics.Order(x) {
		// Until the ordinary values are counted, the others count back from the end.
		v := x[row]
		k := slices.Index(special, v)
		switch {
		case math.IsNaN(v):
			r.slot[row] = -1
		case k >= 0:
			r.slot[row] = int32(k - len(special) - 1)
		default:
			if len(r.numbers) == 0 || v != r.numbers[len(r.numbers)-1] {
				r.numbers = append(r.numbers, plainZero(v))
			}
			r.slot[row] = int32(len(r.numbers) - 1)
		}
	}
	r.ordinary = len(r.numbers)
	r.slots = r.ordinary + len(special) + 1
	for i, slot := range r.slot {
		if slot < 0 {
			r.slot[i] += int32(r.slots)
		}
	}
	return r
}

// plainZero turns -0 into 0.
func plainZero(x float64) float64 {
	if x == 0 {
		return 0
	}
	return x
}

func rankLevels(c *table.Column, rows int) *ranks {
	levels := c.Levels()
	order := table.Sequence(len(levels))
	slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(levels[a], levels[b]) })
	r := &ranks{slot: make([]int32, rows), levels: make([]string, len(levels)), ordinary: len(levels), slots: len(levels) + 1}
	slotOf := make([]int32, r.slots) // by code + 1
	slotOf[0] = int32(len(levels))
	for k, code := range order {
		r.levels[k] = levels[code]
		slotOf[code+1] = int32(k)
	}
	for i, code := range c.Codes()[:rows] {
		r.slot[i] = slotOf[code+1]
	}
	return r
}
