package formats

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// columnTyper gives one column its type: the declared one, or else one inferred from its cells.
// It parses each level, that is each distinct cell, once.
type columnTyper struct {
	rawColumn
	file    *rawTable
	options Options
	notes   notice.List
	counts  []int // of the rows that hold each level; 0 for a level that is missing
}

// idName matches the names of columns whose digits are not a quantity.
var idName = regexp.MustCompile(`(?i:(^|[^a-z])(id|code|zip|zipcode|postcode|key|ref))$|[a-z]I[dD]$|编号$|代码$`)

func (t *columnTyper) assignType() error {
	declared, isDeclared := t.options.typeOf(t.Name)
	if t.Type == table.Number {
		t.blankDeclaredMissing()
	}
	if isDeclared && declared != t.Type {
		t.Column = t.AsText()
	}
	if t.Type == table.Text {
		if err := t.parseText(); err != nil {
			return err
		}
	}
	if t.Type == table.Text {
		t.noteSimilarLevels()
		return nil
	}
	if t.Type == table.Number && !isDeclared {
		t.findNumericDates()
	}
	if len(t.missingMarkers) > 0 {
		slices.Sort(t.missingMarkers)
		t.note("missing", "Read %s as missing.", strings.Join(slices.Compact(t.missingMarkers), ", "))
	}
	return nil
}

// parseText converts a column of text to its declared or inferred type, which may be text.
func (t *columnTyper) parseText() error {
	if err := t.countLevels(); err != nil {
		return err
	}
	declared, isDeclared := t.options.typeOf(t.Name)
	switch {
	case !isDeclared:
		return t.infer()
	case declared == table.Number:
		return t.apply(t.asNumbers())
	case declared == table.Date:
		return t.apply(t.asDates(true))
	}
	return nil
}

func (t *columnTyper) note(code, format string, args ...any) {
	t.notes.Add(code, t.Name, format, args...)
}

// blankDeclaredMissing compares by value, so that -999 also covers -999.0.
func (t *columnTyper) blankDeclaredMissing() {
	for _, marker := range t.options.Missing {
		code, ok := parsePlain(marker, '.')
		if !ok {
			code, ok = parsePlain(marker, ',')
		}
		if !ok {
			continue
		}
		_, values, sparse := t.Sparse()
		if !sparse {
			values = t.Floats()
		}
		for i, v := range values {
			if v == code {
				values[i] = math.NaN()
			}
		}
	}
}

// countLevels also blanks the levels that the options call missing, and checks the encoding.
func (t *columnTyper) countLevels() error {
	levels, codes := t.Levels(), t.Codes()
	if len(t.options.Missing) > 0 {
		var kept table.Dictionary
		for i, level := range levels {
			if slices.Contains(t.options.Missing, level) {
				levels[i] = ""
			}
		}
		kept.Recode(codes, levels)
		levels = kept.Levels
		t.Column = table.NewText(t.Name, codes, levels)
	}
	t.counts = make([]int, len(levels))
	for _, code := range codes {
		if code >= 0 {
			t.counts[code]++
		}
	}
	for i, level := range levels {
		if !utf8.ValidString(level) {
			return notUTF8(t.rowOf(i))
		}
	}
	return nil
}

// rowOf returns the number of the first row that holds a level.
func (t *columnTyper) rowOf(level int) int {
	return t.file.rowNumber(slices.Index(t.Codes(), int32(level)))
}

// infer finds the type of a column of text that has none declared.
func (t *columnTyper) infer() error {
	for i, level := range t.Levels() {
		if isMissingMarker(level) {
			t.counts[i] = 0
		}
	}
	if t.file.hasTypes {
		return t.inferDates()
	}
	if code := t.firstCode(); code != "" {
		t.note("codes", "Kept as text, since a number would not preserve %s.", quote(code))
		return nil
	}
	best := t.asNumbers()
	if best.invalidRows > 0 {
		dates := t.asDates(false)
		if dates.validRows > best.validRows {
			best = dates
		}
	}
	if best.invalidRows == 0 || !idName.MatchString(t.Name) && t.invalidCellsAreTypos(best) {
		return t.apply(best)
	}
	t.noteMixed(best)
	return nil
}

// inferDates is infer for a format that has types of its own, whose text is never taken for numbers.
func (t *columnTyper) inferDates() error {
	dates := t.asDates(false)
	switch {
	case dates.validRows == 0:
	case dates.ambiguity != nil:
		t.note("ambiguous_dates",
			"Kept as text, since the day or the month may come first. Set `date_order` to read it as dates.")
	case dates.invalidRows == 0:
		return t.apply(dates)
	default:
		t.noteMixed(dates)
	}
	return nil
}

// invalidCellsAreTypos tells a column of values with a few mistakes from a column of
// labels that are partly digits, such as 0, 1, 2 and 3+.
func (t *columnTyper) invalidCellsAreTypos(c conversion) bool {
	var validLevels, invalidLevels int
	for i, v := range c.values {
		if !math.IsNaN(v) {
			validLevels++
		} else if t.counts[i] > 0 {
			invalidLevels++
		}
	}
	rare := c.invalidRows == 1 || c.invalidRows*20 <= c.validRows
	fewWords := validLevels > 20 && invalidLevels <= 3
	return c.validRows > c.invalidRows && (rare || fewWords)
}

// noteMixed says why a column stays text although at least half of its cells convert.
func (t *columnTyper) noteMixed(c conversion) {
	if c.validRows < c.invalidRows {
		return
	}
	level := t.firstInvalid(c)
	t.note("mixed", "Kept as text: %d cells are not %ss, such as %s in row %d. If they mean no value, list them in `missing`.",
		c.invalidRows, c.to, quote(t.Levels()[level]), t.rowOf(level))
}

// noteSimilarLevels points out the first two labels that look like one typed twice.
func (t *columnTyper) noteSimilarLevels() {
	const mostLabels = 1000 // more are names or ids
	if len(t.Levels()) > mostLabels {
		return
	}
	seen := map[string]string{}
	for _, level := range t.Levels() {
		key := strings.ToLower(strings.TrimSuffix(width.Fold.String(level), "."))
		if other, ok := seen[key]; ok {
			t.note("similar_levels", "%s and %s are kept apart. If they mean the same, spell them alike.",
				quote(other), quote(level))
			return
		}
		seen[key] = level
	}
}
