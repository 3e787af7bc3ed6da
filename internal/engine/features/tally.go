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

// counter counts a column's rows by slot, for one fold after another.
type counter struct {
	*ranks
	counts []count // of the last fold
}

// tally counts a fold's rows. If they extend the last fold's, it reads only the new ones.
func (c *counter) tally(t *training) *tally {
	rows := t.rows[t.inherited:]
	if c.counts == nil || t.inherited == 0 {
		rows = t.rows
		c.counts = slices.Grow(c.counts[:0], c.slots)[:c.slots]
		clear(c.counts)
	}
	counts, slot, y, w := c.counts, c.slot, t.y[:len(c.slot)], t.w[:len(c.slot)]
	for _, row := range rows {
		sum := &counts[slot[row]]
		*sum = sum.plus(count{w[row], w[row] * y[row]})
	}
	result := tallies.Get().(*tally)
	*result = tally{
		numbers: result.numbers[:0], counts: result.counts[:0],
		apart: slices.Clone(counts[c.ordinary:]), total: sum(counts), unit: t.unit,
	}
	if c.levels != nil {
		result.levels, result.counts = present(nil, result.counts, c.levels, counts)
	} else {
		result.numbers, result.counts = present(result.numbers, result.counts, c.numbers, counts)
	}
	return result
}

// present keeps the values that have rows, and their counts, in the storage of the first two slices.
func present[T any](kept []T, keptCounts []count, values []T, counts []count) ([]T, []count) {
	kept = slices.Grow(kept, len(values))[:len(values)]
	keptCounts = slices.Grow(keptCounts, len(values))[:len(values)]
	n := 0
	for k, v := range values {
		c := counts[k]
		kept[n], keptCounts[n] = v, c
		if c.rows > 0 {
			n++
		}
	}
	return kept[:n], keptCounts[:n]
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
