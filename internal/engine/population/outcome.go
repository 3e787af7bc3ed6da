package population

import (
	"math"
	"slices"
	"strconv"

	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

func (r reader) readOutcome() error {
	read := r.readOutcomeColumn
	if r.spec.Outcome.Panel() {
		read = r.readPanel
	}
	err := read()
	for row, y := range r.Y {
		if math.IsNaN(y) && r.Samples[row] != Filtered {
			r.Samples[row] = UnknownOutcome
		}
	}
	return err
}

func (r reader) readOutcomeColumn() error {
	c, err := Column(r.spec, r.table, "outcome.column", r.spec.Outcome.Column)
	if err != nil {
		return err
	}
	if r.spec.Outcome.Binary() {
		return r.readClasses(valuesOf(c))
	}
	return r.readAmounts(c)
}

func (r reader) readAmounts(c *table.Column) error {
	if c.Type != table.Number {
		return r.spec.Errorf("outcome.type",
			"is %s, but %q holds %s values; name a column of numbers, or use type binary and list the bad values",
			r.spec.Outcome.Type, c.Name, c.Type)
	}
	r.Y = slices.Clone(c.Floats())
	for row, y := range r.Y {
		switch {
		case r.Samples[row] == Filtered:
		case math.IsInf(y, 0):
			return r.spec.Errorf("outcome.column", "column %q, data row %d: the outcome is infinite; correct it, or leave it blank",
				c.Name, row+1)
		case r.LogOdds && (y < 0 || y > 1):
			return r.spec.Errorf("outcome.type", "column %q, data row %d: %s is not a fraction from 0 to 1; "+
				"bring the outcome into that range, or use type numeric", c.Name, row+1, c.String(row))
		}
	}
	return nil
}

func (r reader) readClasses(v values) error {
	o := r.spec.Outcome
	bad := v.listed(o.Bad)
	good := v.listed(o.Good)
	occurs := make([]bool, len(v.levels))
	for row, sample := range r.Samples {
		if sample != Filtered {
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
		return r.tooManyClasses(v.column, slices.Contains(class, 1), others)
	}
	if len(o.Good) > 0 && len(others) > 0 {
		r.Notices.Add("other_outcome", o.Column, "These outcomes are neither good nor bad, so they count as unknown: %s.",
			words.List(others))
	}
	r.noteAbsent("outcome.bad", v, o.Bad)
	r.noteAbsent("outcome.good", v, o.Good)
	r.Y = make([]float64, len(r.Samples))
	for row := range r.Y {
		r.Y[row] = class[v.at(row)]
	}
	return nil
}

// tooManyClasses refuses an outcome with several values that are not listed as bad, where none is listed as good.
func (r reader) tooManyClasses(c *table.Column, anyBad bool, others []string) error {
	key := "outcome.good"
	advice := "list the good values, and the rest will count as unknown"
	if !anyBad {
		key = "outcome.bad"
		advice = "none of them is listed as bad; list the bad values"
	}
	if c.Type == table.Number && len(others) > 2 {
		advice += ", or set outcome.type to numeric"
	}
	return r.spec.Errorf(key, "column %q holds %s; %s", c.Name, words.List(others), advice)
}
