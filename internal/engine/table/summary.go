package table

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/parallel"
)

// Summary shows at a glance how a column was read.
type Summary struct {
	Name     string `json:"name"`
	Type     Type   `json:"type"`
	Missing  int    `json:"missing"`
	Distinct int    `json:"distinct"`
	// Min and Max are numbers for a number column and otherwise strings.
	// They are nil for a blank column, as Mean is for text too.
	Min  any `json:"min"`
	Max  any `json:"max"`
	Mean any `json:"mean"`
}

// Summarize describes every column.
func (t *Table) Summarize() []Summary {
	summaries := make([]Summary, len(t.Columns))
	parallel.For(len(summaries), func(j int) {
		c, s := t.Columns[j].Load(), &summaries[j]
		s.Name, s.Type = c.Name, c.Type
		if c.Type == Text {
			s.describeText(c)
		} else {
			s.describeValues(c)
		}
	})
	return summaries
}

func (s *Summary) describeText(c *Column) {
	var used []string
	seen := make([]bool, len(c.levels))
	for _, code := range c.codes {
		if code < 0 {
			s.Missing++
		} else if !seen[code] {
			seen[code] = true
			used = append(used, c.levels[code])
		}
	}
	if s.Distinct = len(used); s.Distinct > 0 {
		s.Min, s.Max = slices.Min(used), slices.Max(used)
	}
}

func (s *Summary) describeValues(c *Column) {
	least, most := math.Inf(1), math.Inf(-1)
	values := c.values
	if len(values) < c.length {
		// One zero stands for all those that a sparse column leaves out.
		values = append(slices.Clip(values), 0)
	}
	seen := newFloatSet(len(values))
	defer release(seen.slots)
	// The values are scaled by a power of two, so that their sum cannot overflow.
	const shrink = 0x1p-32
	sum := 0.0
	for _, v := range values {
		if math.IsNaN(v) {
			s.Missing++
			continue
		}
		sum += v * shrink
		if seen.add(v + 0) {
			s.Distinct, least, most = s.Distinct+1, min(least, v), max(most, v)
		}
	}
	if s.Distinct == 0 {
		return
	}
	mean := min(max(sum/float64(c.length-s.Missing)/shrink, least), most)
	s.Min, s.Max, s.Mean = least, most, mean
	if c.Type == Date {
		s.Min, s.Max, s.Mean = FormatDate(least), FormatDate(most), FormatDate(mean)
	}
}

// floatSet is a hash set of a fixed size, several times as fast as a map.
type floatSet struct {
	slots *[]uint64 // the complements of the members' bits, so that only a NaN would be 0
	seed  uint64    // keeps a file from being made to collide
}

func newFloatSet(most int) floatSet {
	s := floatSet{borrow(most + most/2 + 1), rand.Uint64()}
	clear(*s.slots)
	return s
}

// add reports whether v is new.
func (s floatSet) add(v float64) bool {
	key, slots := ^math.Float64bits(v), *s.slots
	high, low := bits.Mul64(key^s.seed, 0x9e3779b97f4a7c15)
	i, _ := bits.Mul64(high^low, uint64(len(slots)))
	for slots[i] != key {
		if slots[i] == 0 {
			slots[i] = key
			return true
		}
		i++
		if i == uint64(len(slots)) {
			i = 0
		}
	}
	return false
}
