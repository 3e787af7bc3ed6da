package features

import (
	"cmp"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/table"
)

// ranks numbers the distinct values of a column in order, so that a fold can
// count its rows by value without sorting. Slots after the ordinary values are
// the special values, then blanks.
type ranks struct {
	slot     []int32 // by development row
	numbers  []float64
	levels   []string
	ordinary int
	slots    int
}

func rankNumbers(x, special []float64) *ranks {
	r := &ranks{slot: make([]int32, len(x))}
	// First number the values as they come: blanks, special values, the rest.
	seen := append([]float64{math.NaN()}, special...)
	fixed := len(seen)
	ids := map[uint64]int32{}
	for k, v := range special {
		ids[math.Float64bits(plainZero(v))] = int32(1 + k)
	}
	for i, v := range x {
		if math.IsNaN(v) {
			continue
		}
		v = plainZero(v)
		id, found := ids[math.Float64bits(v)]
		if !found {
			id = int32(len(seen))
			ids[math.Float64bits(v)], seen = id, append(seen, v)
		}
		r.slot[i] = id
	}
	r.numbers = seen[fixed:]
	slices.Sort(r.numbers)
	r.ordinary, r.slots = len(r.numbers), len(seen)

	slotOf := make([]int32, len(seen))
	slotOf[0] = int32(r.slots - 1)
	for k, v := range slices.Concat(r.numbers, special) {
		slotOf[ids[math.Float64bits(plainZero(v))]] = int32(k)
	}
	for i, id := range r.slot {
		r.slot[i] = slotOf[id]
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
	order := FirstRows(len(levels))
	slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(levels[a], levels[b]) })
	r := &ranks{slot: make([]int32, rows), levels: make([]string, len(levels)), ordinary: len(levels), slots: len(levels) + 1}
	slotOf := make([]int32, r.slots) // by code + 1
	slotOf[0] = int32(len(levels))
	for k, code := range order {
		r.levels[k], slotOf[code+1] = levels[code], int32(k)
	}
	for i, code := range c.Codes()[:rows] {
		r.slot[i] = slotOf[code+1]
	}
	return r
}

// count is the weight of some rows and of the bads among them.
type count struct{ rows, bads float64 }

func (c count) plus(d count) count { return count{c.rows + d.rows, c.bads + d.bads} }
func (c count) goods() float64     { return max(0, c.rows-c.bads) }
func (c count) rate() float64      { return c.bads / c.rows }

func sum(counts []count) (total count) {
	for _, c := range counts {
		total = total.plus(c)
	}
	return total
}

// tally counts one fold's rows by value. Values that the fold lacks are gone,
// so no other row can move a cut.
type tally struct {
	numbers []float64 // the ordinary values in order, or
	levels  []string
	counts  []count // for each of them
	apart   []count // for each special value, then blanks
	total   count
	unit    float64
}

func (t *training) tally(r *ranks) *tally {
	counts := make([]count, r.slots)
	for _, row := range t.rows {
		c := &counts[r.slot[row]]
		c.rows += t.w[row]
		c.bads += t.w[row] * t.y[row]
	}
	result := &tally{counts: counts[:0], apart: counts[r.ordinary:], total: sum(counts), unit: t.unit}
	result.numbers = make([]float64, 0, len(r.numbers))
	for k, c := range counts[:r.ordinary] {
		if c.rows == 0 {
			continue
		}
		result.counts = append(result.counts, c)
		if r.levels != nil {
			result.levels = append(result.levels, r.levels[k])
		} else {
			result.numbers = append(result.numbers, r.numbers[k])
		}
	}
	return result
}

// span returns the range of the ordinary numbers, if there are any.
func (t *tally) span() *Range {
	if len(t.numbers) == 0 {
		return nil
	}
	return &Range{t.numbers[0], t.numbers[len(t.numbers)-1]}
}

// tails returns the innermost values beyond which less than a share of the
// ordinary weight lies, on each side.
func (t *tally) tails(share float64) Range {
	tail := share * sum(t.counts).rows
	lo, hi := 0, len(t.counts)-1
	for below := t.counts[lo].rows; below <= tail; below += t.counts[lo].rows {
		lo++
	}
	for above := t.counts[hi].rows; above <= tail; above += t.counts[hi].rows {
		hi--
	}
	return Range{t.numbers[lo], t.numbers[hi]}
}
