package validation

import (
	"math"
	"slices"
	"strconv"

	"github.com/ballast-risk/ballast/internal/engine/nearest"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// noteAbsent tells of listed values that never occur. It does not refuse them,
// because a rare value may be missing from one month's extract alone.
func (b *book) noteAbsent(key string, v values, listed []string) {
	for _, value := range listed {
		if len(v.levels) > 1 && !slices.Contains(v.levels, v.spell(value)) {
			b.notices.Add("absent_value", v.column.Name, "%s lists %q, which no row of %s has; the nearest value is %q.",
				key, value, v.column.Name, nearest.Name(value, slices.Sorted(slices.Values(v.levels[1:]))))
		}
	}
}

func (b *book) readOutcome() error {
	c, err := b.column("outcome.column", b.spec.Outcome.Column)
	if err != nil {
		return err
	}
	if b.spec.Outcome.Binary() {
		err = b.readClasses(valuesOf(c))
	} else {
		err = b.readAmounts(c)
	}
	for row, y := range b.y {
		if math.IsNaN(y) && b.parts[row] != filtered {
			b.parts[row] = unknown
		}
	}
	return err
}

func (b *book) readAmounts(c *table.Column) error {
	if c.Type != table.Number {
		return b.spec.Errorf("outcome.type", "is numeric, but %q holds %s values; name a column of numbers, or use type binary and list the bad values", c.Name, c.Type)
	}
	b.y = slices.Clone(c.Floats())
	for row, y := range b.y {
		if math.IsInf(y, 0) && b.parts[row] != filtered {
			return b.spec.Errorf("outcome.column", "column %q, data row %d: the outcome is infinite; correct it, or leave it blank", c.Name, row+1)
		}
	}
	return nil
}

func (b *book) readClasses(v values) error {
	o := b.spec.Outcome
	bad, good := v.among(o.Bad), v.among(o.Good)
	occurs := make([]bool, len(v.levels))
	for row, p := range b.parts {
		if p != filtered {
			occurs[v.at(row)] = true
		}
	}
	class := slices.Repeat([]float64{math.NaN()}, len(v.levels))
	var others []string
	for i := 1; i < len(v.levels); i++ {
		switch {
		case !occurs[i]:
		case bad[i]:
			class[i] = 1
		case good[i]:
			class[i] = 0
		default:
			others = append(others, strconv.Quote(v.levels[i]))
			if len(o.Good) == 0 {
				class[i] = 0
			}
		}
	}
	slices.Sort(others)
	if len(o.Good) == 0 && len(others) > 1 {
		key, advice := "outcome.good", "list the good values, and the rest will count as unknown"
		if !slices.Contains(class, 1) {
			key, advice = "outcome.bad", "none of them is listed as bad; list the bad values"
		}
		if v.column.Type == table.Number && len(others) > 2 {
			advice += ", or set outcome.type to numeric"
		}
		return b.spec.Errorf(key, "column %q holds %s; %s", v.column.Name, words.List(others), advice)
	}
	if len(o.Good) > 0 && len(others) > 0 {
		b.notices.Add("other_outcome", o.Column, "These outcomes are neither good nor bad, so they count as unknown: %s.", words.List(others))
	}
	b.noteAbsent("outcome.bad", v, o.Bad)
	b.noteAbsent("outcome.good", v, o.Good)
	b.y = make([]float64, len(b.parts))
	for row := range b.y {
		b.y[row] = class[v.at(row)]
	}
	return nil
}
