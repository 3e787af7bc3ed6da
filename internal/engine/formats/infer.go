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
	_, isDeclared := declaredType(t.options, t.Name)
	t.textUnlessDeclared()
	if t.Type == table.Text && t.examples != nil {
		t.prependExamples()
		defer t.removeExamples()
	}
	if t.Type == table.Text {
		if err := t.parseText(); err != nil {
			return err
		}
	}
	if t.Type == table.Text {
		t.unifyLevels()
		t.noteSimilarLevels()
		return nil
	}
	if t.Type == table.Number && !isDeclared {
		t.findNumericDates()
	}
	if t.Type == table.Number && !isDeclared {
		t.findRowIndex()
	}
	t.noteMissing(t.missingMarkers)
	return nil
}

// textUnlessDeclared makes text of values that a reader found in another type than the declared one.
func (t *columnTyper) textUnlessDeclared() {
	if t.Type == table.Number {
		t.blankDeclaredMissing()
	}
	if declared, ok := declaredType(t.options, t.Name); ok && declared != t.Type {
		t.Column = t.AsText()
	}
}

func (t *columnTyper) noteMissing(cells []string) {
	if len(cells) > 0 {
		slices.Sort(cells)
		t.note("missing", "Read %s as missing.", strings.Join(slices.Compact(cells), ", "))
	}
}

// savedIndex matches the names that pandas and readr give to a row index that was saved and read again.
var savedIndex = regexp.MustCompile(`^(Unnamed: 0(\.\d+)?|\.\.\.1|__index_level_\d+__)$`)

// findRowIndex makes text of the row numbers that pandas and R write in a first column without
// a name. As text they can still be an id, but not a predictor.
func (t *columnTyper) findRowIndex() {
	unnamedFirst := t.unnamed && t.Name == t.file.names[0] && t.file.hasNames
	if !unnamedFirst && !savedIndex.MatchString(t.Name) {
		return
	}
	text := t.AsText()
	isIndex := 2*len(text.Levels()) > t.Len() && !slices.Contains(text.Codes(), -1) && allDigits(strings.Join(text.Levels(), ""))
	if isIndex && !expects(t.options, t.Name, table.Number) {
		t.Column = text
		t.note("row_index", "Read as text, since it holds row numbers. If not, give the column the type number in `types`.")
	}
}

// parseText converts a column of text to its declared or inferred type, which may be text.
func (t *columnTyper) parseText() error {
	if err := t.countLevels(); err != nil {
		return err
	}
	declared, isDeclared := declaredType(t.options, t.Name)
	if declared == table.Number { // or there is none
		if flags, ok := t.asFlags(); ok {
			return t.apply(flags)
		}
	}
	switch {
	case !isDeclared:
		return t.infer()
	case declared == table.Number:
		return t.apply(t.withoutSASLetters(t.asNumbers(), 1))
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
	for row, e := range t.examples {
		if codes[row] >= 0 {
			t.counts[codes[row]] += e.rows - 1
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
	row := slices.Index(t.Codes(), int32(level))
	if row < len(t.examples) {
		return t.examples[row].firstRow
	}
	return t.file.rowNumber(row - len(t.examples))
}

// infer finds the type of a column of text that has none declared.
func (t *columnTyper) infer() error {
	for i, level := range t.Levels() {
		if isMissingMarker(level) {
			t.counts[i] = 0
		}
	}
	if t.file.hasTypes && !t.options.Query {
		return t.inferDates()
	}
	if code := t.firstCode(); code != "" {
		t.note("codes", "Kept as text, since a number would not preserve %s.", quote(code))
		return nil
	}
	best := t.asNumbers()
	if t.holdsCodesAsText(best) {
		t.note("codes", "Kept as text, as the workbook has it. If it is a quantity, give it the type number in `types`.")
		return nil
	}
	if best.invalidRows > 0 && !idName.MatchString(t.Name) {
		best = t.withoutSASLetters(best, fewLevels+1)
	}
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

// fewLevels is the most distinct numbers that are as likely to be labels as a quantity.
const fewLevels = 20

// holdsCodesAsText finds a workbook's text cells that a number would not preserve, such as 1.10.
// Many distinct ones are amounts that were pasted as text, as are any with a sign of money.
func (t *columnTyper) holdsCodesAsText(c conversion) bool {
	arePlain := c.invalidRows == 0 && len(c.steps) == 0
	if !t.storedAsText || !arePlain || len(t.Levels()) > fewLevels {
		return false
	}
	for i, level := range t.Levels() {
		if !math.IsNaN(c.values[i]) && table.FormatNumber(c.values[i]) != level {
			return !expects(t.options, t.Name, table.Number)
		}
	}
	return false
}

// withoutSASLetters takes single capitals for missing values, if they are all that fails to
// convert and so many distinct numbers stand beside them.
func (t *columnTyper) withoutSASLetters(c conversion, fewestNumbers int) conversion {
	numbers := 0
	for i, level := range t.Levels() {
		switch {
		case !math.IsNaN(c.values[i]):
			numbers++
		case !isSASLetter(level) && !isMissingMarker(level):
			return c
		}
	}
	if numbers >= fewestNumbers {
		c.invalidRows = 0
	}
	return c
}

// inferDates is infer for a format that has types of its own, whose text is never taken for numbers.
func (t *columnTyper) inferDates() error {
	dates := t.asDates(false)
	switch {
	case dates.validRows == 0:
	case dates.ambiguity != nil:
		t.note("ambiguous_dates",
			"Kept as text, since the order of day, month and year is not plain. Set `date_order` to read it as dates.")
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
	fewWords := validLevels > fewLevels && invalidLevels <= 3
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
