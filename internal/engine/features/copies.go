package features

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

const (
	probeRows = 256 // columns are compared in full only where they agree on so many rows
	// The least absolute correlation of a copy, and of one that is rounded to fewer values.
	copyCorrelation, roundedCorrelation = 0.9999, 0.99
	// maxRelabelled is the most values of a number that is compared with text. Text with more may be pooled or dropped.
	maxRelabelled = 20
)

// probe is a column with its sketch.
type probe struct {
	*source
	sketch
}

// sketch is what a few rows show of a column.
type sketch struct {
	Values   []float64 // of a dense number, on those rows
	Scaled   []float64 // the same, centred and of unit length; nil if they do not vary
	Pattern  [sha256.Size]byte
	Distinct int
}

// dropCopies leaves out each column that repeats another in the development rows, whatever its
// scale, sign, rounding or labels. A penalty would split the effect between the two, or choose by chance.
func (e *Encoder) dropCopies(probes []probe) (notices notice.List) {
	slices.SortStableFunc(probes, func(a, b probe) int {
		return cmp.Or(b.priority()-a.priority(), cmp.Compare(a.rule.Penalty, b.rule.Penalty))
	})

	var numbers []*probe
	alike := map[[sha256.Size]byte][]*probe{}
	for j := range probes {
		p := &probes[j]
		if p.Distinct == 0 {
			continue
		}
		candidates := alike[p.Pattern]
		if p.Scaled != nil {
			candidates = slices.Concat(candidates, p.near(numbers))
		}
		if k := slices.IndexFunc(candidates, func(q *probe) bool { return e.areCopies(p, q) }); k >= 0 {
			name := p.column.Name
			p.excluded = p.drop(CodeTwin, "it is a copy of %s, but for any change of scale, rounding or labels", candidates[k].column.Name)
			notices.Add(CodeTwin, name, "%s is left out because %s.", name, p.excluded.Reason)
			continue
		}
		alike[p.Pattern] = append(alike[p.Pattern], p)
		if p.Scaled != nil {
			numbers = append(numbers, p)
		}
	}
	return notices
}

// priority ranks the copies of one column: that which the spec says most about is kept, and then
// text, which is free of a number's order.
func (s *source) priority() int {
	switch {
	case s.rule.Force:
		return 3
	case s.rule.Sign != 0 || s.rule.NeedsBins() || len(s.rule.Special) > 0 || s.rule.Reason != "":
		return 2
	case s.column.Type == table.Text:
		return 1
	}
	return 0
}

// take probes the column. Its pattern says which of the rows share a value, and which development
// row is the first to differ from row 0: that tells rare flags apart. A sparse column's is its non-zero rows.
// A column that cannot be shown to be a copy is left with no distinct values.
func (p *probe) take(rows []int32, development int) {
	var text []byte
	if p.sparse != nil {
		if len(p.sparse.rows) >= enoughRows {
			text, _ = binary.Append(nil, binary.LittleEndian, p.sparse.rows) // fails only for a type of no fixed size
			p.Pattern = sha256.Sum256(text)
			p.Distinct = len(p.sparse.rows)
		}
		return
	}
	key := keysOf(p.column)
	first, varied := 0, 0
	for row := 1; row < development && varied < enoughRows; row++ {
		if key(row) != key(0) {
			first = cmp.Or(first, row)
			varied++
		}
	}
	if varied < enoughRows {
		return
	}
	labels := map[uint64]int{}
	for _, row := range rows {
		k := key(int(row))
		labels[k] = cmp.Or(labels[k], len(labels)+1)
		text = append(text, byte(labels[k]))
	}
	if len(labels) == 1 {
		text = binary.LittleEndian.AppendUint32(text, uint32(first))
	}
	p.Pattern = sha256.Sum256(text)
	p.Distinct = len(labels)
	if p.column.Type == table.Text {
		return
	}
	p.Values = table.Gather(p.column.Floats(), rows)
	m := momentsOf(p.Values, slices.Repeat([]float64{1}, len(rows)))
	if m.squares > 0 {
		p.Scaled = make([]float64, len(rows))
		for i, v := range p.Values {
			if !math.IsNaN(v) {
				p.Scaled[i] = (v - m.mean) / math.Sqrt(m.squares)
			}
		}
		// Numbers that vary are paired by near. Without this, all that have no ties would be alike.
		if p.Distinct > maxRelabelled {
			p.Pattern = sha256.Sum256([]byte(p.column.Name))
		}
	}
}

// keysOf returns a function that is equal for a column's equal values, blanks included.
func keysOf(c *table.Column) func(row int) uint64 {
	if c.Type == table.Text {
		codes := c.Codes()
		return func(row int) uint64 { return uint64(codes[row]) }
	}
	x := c.Floats()
	return func(row int) uint64 {
		if math.IsNaN(x[row]) {
			return math.MaxUint64
		}
		return math.Float64bits(plainZero(x[row]))
	}
}

// near returns the numbers whose absolute correlation with p is high on the probed rows. For
// unit vectors |a ∓ b|² = 2 (1 ∓ r), so most pairs are ruled out within a few rows.
func (p *probe) near(numbers []*probe) (found []*probe) {
	const limit = 2 * 2 * (1 - roundedCorrelation) // doubled, as this is a sample
	for _, q := range numbers {
		var apart, opposed float64
		for i := 0; i < len(p.Scaled) && min(apart, opposed) <= limit; i++ {
			a, b := p.Scaled[i], q.Scaled[i]
			apart += (a - b) * (a - b)
			opposed += (a + b) * (a + b)
		}
		if min(apart, opposed) <= limit && inSameOrder(p.Values, q.Values, opposed < apart) {
			found = append(found, q)
		}
	}
	return found
}

// areCopies compares two columns on all the development rows.
func (e *Encoder) areCopies(p, q *probe) bool {
	n := len(e.w)
	switch {
	case p.sparse != nil && q.sparse != nil:
		// One row stands for the zeros that they share.
		return numbersAreCopies(slices.Concat(p.sparse.values, []float64{0}), slices.Concat(q.sparse.values, []float64{0}))
	case p.column.Type != q.column.Type && p.Distinct > maxRelabelled:
		return false
	}
	a, b := p.column.Load(), q.column.Load()
	if a.Type == table.Text || b.Type == table.Text {
		return relabelled(keysOf(a), keysOf(b), n, maxLevels)
	}
	return relabelled(keysOf(a), keysOf(b), n, 2) || numbersAreCopies(a.Floats()[:n], b.Floats()[:n])
}

// relabelled reports whether two columns of at most so many values divide the rows into the same groups.
func relabelled(a, b func(row int) uint64, rows, most int) bool {
	partner, taken := map[uint64]uint64{}, map[uint64]bool{}
	for row := range rows {
		x, y := a(row), b(row)
		known, found := partner[x]
		switch {
		case found && known == y:
		case found || taken[y] || len(partner) == most:
			return false
		default:
			partner[x] = y
			taken[y] = true
		}
	}
	return true
}

// numbersAreCopies reports whether y is a linear function of x, but for rounding. Correlation alone would
// not do: one shared outlier makes it 1, and series that all grow with time come close.
func numbersAreCopies(x, y []float64) bool {
	var a, b []float64
	for i := range x {
		if math.IsNaN(x[i]) != math.IsNaN(y[i]) {
			return false
		}
		if !math.IsNaN(x[i]) {
			a = append(a, x[i])
			b = append(b, y[i])
		}
	}
	r := stat.Correlation(a, b, nil)
	if !(math.Abs(r) >= roundedCorrelation) || !inSameOrder(a, b, r < 0) {
		return false
	}
	inA, inB := countDistinct(a), countDistinct(b)
	return math.Abs(r) >= copyCorrelation || 10*min(inA, inB) <= 9*max(inA, inB)
}

func countDistinct(x []float64) int { return len(slices.Compact(table.Gather(x, metrics.Order(x)))) }

// inSameOrder reports whether y never falls as x rises, or never rises if it is reversed, by more than
// a hundredth of its interquartile range. Rows with a blank are passed over.
func inSameOrder(x, y []float64, reversed bool) bool {
	sorted := slices.DeleteFunc(table.Gather(y, metrics.Order(y)), math.IsNaN)
	slack := (sorted[3*len(sorted)/4] - sorted[len(sorted)/4]) / 100
	highest, highestBelow, previous := math.Inf(-1), math.Inf(-1), math.NaN()
	for _, i := range metrics.Order(x) {
		v := y[i]
		if reversed {
			v = -v
		}
		if math.IsNaN(x[i] + v) {
			continue
		}
		if x[i] != previous {
			highestBelow = highest
			previous = x[i]
		}
		if v < highestBelow-slack {
			return false
		}
		highest = max(highest, v)
	}
	return true
}
