package evidence

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// The most groups that a column is reported by.
const (
	maxLevels  = 100
	maxValues  = 12 // of a quantity, before it is cut into bands
	auditBands = 5
)

func monthFactor(months []table.Month, from, to table.Month) table.Factor {
	f := table.Factor{Codes: make([]int32, len(months)), Ordered: true}
	for m := from; m <= to; m++ {
		f.Levels = append(f.Levels, m.String())
	}
	for i, m := range months {
		f.Codes[i] = int32(m - from)
	}
	return f
}

// labelFactor takes each value as a group, and pools the smallest where there are too many to read.
func labelFactor(c *table.Column) table.Factor {
	f := c.Factor()
	if len(f.Levels) < maxLevels {
		return f
	}
	groups := f.Groups(table.Sequence(c.Len()))
	if len(groups) <= maxLevels {
		return f
	}
	slices.SortStableFunc(groups, func(a, b table.Group) int { return len(b.Rows) - len(a.Rows) })
	pooled := table.Factor{Codes: make([]int32, c.Len())}
	for g, group := range groups {
		if g < maxLevels-1 {
			pooled.Levels = append(pooled.Levels, group.Name)
		}
		for _, row := range group.Rows {
			pooled.Codes[row] = int32(min(g, maxLevels-1))
		}
	}
	pooled.Levels = append(pooled.Levels, "(other)")
	return pooled
}

// auditFactor is labelFactor, but cuts a quantity such as age into fifths.
func auditFactor(c *table.Column) table.Factor { return bandFactor(c, auditBands) }

func bandFactor(c *table.Column, bands int) table.Factor {
	if c.Type == table.Text {
		return labelFactor(c)
	}
	x := c.Floats()
	sorted := slices.DeleteFunc(slices.Clone(x), math.IsNaN)
	slices.Sort(sorted)
	groups := bands
	if len(slices.Compact(slices.Clone(sorted))) <= maxValues {
		groups = len(sorted)
	}
	format := table.FormatNumber
	if c.Type == table.Date {
		format = table.FormatDate
	}
	f := table.Factor{Codes: make([]int32, len(x)), Ordered: true}
	var tops []float64
	from := 0
	for _, to := range quantileEnds(sorted, slices.Repeat([]float64{1}, len(sorted)), groups) {
		label := format(sorted[from])
		if sorted[to-1] != sorted[from] {
			label += " to " + format(sorted[to-1])
		}
		f.Levels = append(f.Levels, label)
		tops = append(tops, sorted[to-1])
		from = to
	}
	for i, value := range x {
		level := -1
		if !math.IsNaN(value) {
			level, _ = slices.BinarySearch(tops, value)
		}
		f.Codes[i] = int32(level)
	}
	return f
}

// Grouping is one test's results by the values of a column.
type Grouping struct {
	Test   *record.Evidence
	Column string
	Groups []record.Slice
}

// Groupings lists the regions and then each audit column, under each test. The first
// of a column is the one that says most: the holdout's, unless the folds left regions out.
func Groupings(r *record.Result) (all []Grouping) {
	tests := slices.DeleteFunc([]*record.Evidence{r.Holdout, r.Tested}, func(e *record.Evidence) bool { return e == nil })
	for _, e := range tests {
		if len(e.Regions) > 0 {
			all = append(all, Grouping{e, r.Spec.Columns.Region, e.Regions})
		}
	}
	if r.Scheme == spec.LeaveRegionOut {
		slices.Reverse(all)
	}
	for i := range r.Spec.Columns.Audit {
		for _, e := range tests {
			all = append(all, Grouping{e, e.Audit[i].Column, e.Audit[i].Groups})
		}
	}
	return all
}

// Miscalibrated reports whether a group's outcomes differ from its predictions by
// more than the whole's do, at 5% over all the groups by Bonferroni's rule.
func (g Grouping) Miscalibrated(binary bool, s record.Slice) bool {
	expected := s.Predicted + g.Test.Observed - g.Test.Predicted
	if binary {
		expected = s.Predicted * g.Test.Observed / g.Test.Predicted
	}
	margin := s.Observed - s.Low
	if expected > s.Observed {
		margin = s.High - s.Observed
	}
	widening := distuv.UnitNormal.Quantile(0.025/float64(len(g.Groups))) / distuv.UnitNormal.Quantile(0.025)
	return !Thin(binary, s) && math.Abs(s.Observed-expected) > widening*margin
}
