package features

import (
	"slices"
	"sync"
)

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
	unit    float64 // the weight that counts as one row
}

// tallies lends storage, which would otherwise be the size of a column for each fold.
var tallies = sync.Pool{New: func() any { return new(tally) }}

// release lets a later tally use this one's storage.
func (t *tally) release() { tallies.Put(t) }

func (t *training) tally(r *ranks) *tally {
	result := tallies.Get().(*tally)
	counts := slices.Grow(result.counts[:0], r.slots)[:r.slots]
	clear(counts)
	slot, y, w := r.slot, t.y[:len(r.slot)], t.w[:len(r.slot)]
	for _, row := range t.rows {
		c := &counts[slot[row]]
		*c = c.plus(count{w[row], w[row] * y[row]})
	}
	*result = tally{numbers: result.numbers[:0], apart: counts[r.ordinary:], total: sum(counts), unit: t.unit}
	if r.levels != nil {
		result.levels, result.counts = present(nil, r.levels, counts)
	} else {
		result.numbers, result.counts = present(result.numbers, r.numbers, counts)
	}
	return result
}

// present keeps the values that have rows, in kept's storage, and their counts in place.
func present[T any](kept, values []T, counts []count) ([]T, []count) {
	kept = slices.Grow(kept, len(values))[:len(values)]
	n := 0
	for k, v := range values {
		c := counts[k]
		kept[n], counts[n] = v, c
		if c.rows > 0 {
			n++
		}
	}
	return kept[:n], counts[:n]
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
