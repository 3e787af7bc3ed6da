package formats

import (
	"math"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// unifyLevels gives each boolean and each numeric code one spelling: that of earlier rows, or
// else the column's own. It also blanks what programs write in such a column for no value.
func (t *columnTyper) unifyLevels() {
	if len(t.Levels()) > table.MostCodes {
		return
	}
	own := table.NewSpellings(t.Levels())
	if !own.HasBooleans() && !own.HasCodes() && !t.bare.onlyNA() && !slices.ContainsFunc(t.Levels(), isMissingMarker) {
		return
	}
	var known []string
	if c := earlierColumn(t.options, t.Name); c != nil && len(c.Levels()) <= table.MostCodes {
		known = c.Levels()
	}
	earlier := table.NewSpellings(known)
	blanks := t.blankLevels(known)
	levels := slices.Clone(t.Levels())
	var blanked []string
	for i, level := range levels {
		respelt := earlier.Respell(level)
		switch {
		case earlier.Has(level):
		case slices.Contains(blanks, level):
			levels[i] = ""
			blanked = append(blanked, level)
		case respelt != level && isSameLevel(level, respelt, own):
			levels[i] = respelt
		case !t.file.hasTypes:
			levels[i] = own.Preferred(level)
		}
	}
	if slices.Equal(levels, t.Levels()) {
		return
	}
	t.noteMissing(blanked)
	t.noteRespelt(levels)
	var unified table.Dictionary
	unified.Recode(t.Codes(), levels)
	t.Column = table.NewText(t.Name, t.Codes(), unified.Levels)
}

// blankLevels lists the cells that mean no value. A format with types has nulls for that.
func (t *columnTyper) blankLevels(known []string) []string {
	if t.file.hasTypes {
		return nil
	}
	if known == nil {
		known = slices.DeleteFunc(slices.Clone(t.Levels()), table.IsNullWord)
	}
	blanks := table.NewSpellings(known).Blanks()
	if t.bare.onlyNA() {
		return append(slices.Clone(blanks), "NA")
	}
	return blanks
}

// isSameLevel keeps apart two codes of one value that may be two labels: 1.10 and 1.1, or
// 042 and 42 where the file has both.
func isSameLevel(level, known string, own *table.Spellings) bool {
	_, decimals, _ := strings.Cut(level, ".")
	hasFraction := strings.Trim(decimals, "0") != "" && allDigits(decimals)
	return !hasFraction && (!own.Has(known) || own.Preferred(level) == own.Preferred(known))
}

func (t *columnTyper) noteRespelt(levels []string) {
	for i, level := range t.Levels() {
		if levels[i] != level && levels[i] != "" {
			t.note("respelt", "Read spellings of one value alike, such as %s as %s.", quote(level), quote(levels[i]))
			return
		}
	}
}

// asFlags converts a column of booleans to 1 and 0, where it held those numbers before.
func (t *columnTyper) asFlags() (c conversion, ok bool) {
	levels := t.Levels()
	isWord := func(level string) bool {
		_, ok := table.ParseBoolean(level)
		return ok && !isDigit(level[0])
	}
	if len(levels) > table.MostCodes || !slices.ContainsFunc(levels, isWord) {
		return c, false
	}
	c = t.convert(table.Number, func(i int) (float64, bool) { return table.ParseBoolean(levels[i]) })
	if c.invalidRows > 0 {
		return c, false
	}
	c.steps = []string{"true is 1 and false is 0"}
	earlier := earlierColumn(t.options, t.Name)
	if earlier == nil || earlier.Type != table.Number {
		return c, false
	}
	return c, !slices.ContainsFunc(earlier.Floats(), func(v float64) bool { return v != 0 && v != 1 && !math.IsNaN(v) })
}
