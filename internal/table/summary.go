package table

import (
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/parallel"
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
		c, s := t.Columns[j], &summaries[j]
		if s.Name, s.Type = c.Name, c.Type; c.Type == Text {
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
			seen[code], used = true, append(used, c.levels[code])
		}
	}
	if s.Distinct = len(used); s.Distinct > 0 {
		s.Min, s.Max = slices.Min(used), slices.Max(used)
	}
}

func (s *Summary) describeValues(c *Column) {
	least, most := math.Inf(1), math.Inf(-1)
	seen := map[uint64]struct{}{}
	values := c.values
	if len(values) < c.length {
		// One zero stands for all those that a sparse column leaves out.
		values = append(slices.Clip(values), 0)
	}
	// The values are scaled by a power of two, so that their sum cannot overflow.
	const shrink = 0x1p-32
	sum := 0.0
	for _, v := range values {
		if math.IsNaN(v) {
			s.Missing++
			continue
		}
		seen[math.Float64bits(v+0)] = struct{}{}
		least, most, sum = min(least, v), max(most, v), sum+v*shrink
	}
	if s.Distinct = len(seen); s.Distinct == 0 {
		return
	}
	mean := min(max(sum/float64(c.length-s.Missing)/shrink, least), most)
	if s.Min, s.Max, s.Mean = least, most, mean; c.Type == Date {
		s.Min, s.Max, s.Mean = FormatDate(least), FormatDate(most), FormatDate(mean)
	}
}
