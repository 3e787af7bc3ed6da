package formats

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
)

// settler gives one column its type. Text is read once for each distinct cell.
type settler struct {
	rawColumn
	grid    *grid
	options Options
	notes   []notice.Notice
	counts  []int // of the rows that hold each level; 0 for a level that is missing
}

// reading is one way to read a column's levels as numbers or dates.
type reading struct {
	values     []float64 // NaN for a level that does not fit
	fit, stray int       // rows
	how        []string  // what was converted, for a note
	expected   string    // what a stray is not, for a refusal
	doubt      error     // set where another reading fits as well
}

// idName matches the names of columns whose digits are not a quantity.
var idName = regexp.MustCompile(`(?i:(^|[^a-z])(id|code|zip|zipcode|postcode|key|ref))$|[a-z]I[dD]$|编号$|代码$`)

func (s *settler) settle() error {
	declared, isDeclared := s.options.typeOf(s.Name)
	if s.Type == table.Number {
		s.blankDeclaredMissing()
	}
	if isDeclared && declared != s.Type {
		s.Column = s.AsText()
	}
	if s.Type == table.Text {
		if err := s.countLevels(); err != nil {
			return err
		}
		var err error
		switch {
		case !isDeclared:
			err = s.infer()
		case declared == table.Number:
			err = s.adopt(table.Number, s.asNumbers())
		case declared == table.Date:
			err = s.adopt(table.Date, s.asDates(true))
		}
		if err != nil {
			return err
		}
	}
	if s.Type == table.Text {
		s.noteSimilarLevels()
		return nil
	}
	if s.Type == table.Number && !isDeclared {
		s.findNumericDates()
	}
	if len(s.markers) > 0 {
		slices.Sort(s.markers)
		s.note("missing", "Read %s as missing.", strings.Join(slices.Compact(s.markers), ", "))
	}
	return nil
}

func (s *settler) note(code, format string, args ...any) {
	s.notes = append(s.notes, notice.Notice{Code: code, Column: s.Name, Message: fmt.Sprintf(format, args...)})
}

// blankDeclaredMissing compares by value, so that -999 also covers -999.0.
func (s *settler) blankDeclaredMissing() {
	for _, marker := range s.options.Missing {
		code, ok := parsePlain(marker, '.')
		if !ok {
			code, ok = parsePlain(marker, ',')
		}
		if !ok {
			continue
		}
		_, values, sparse := s.Sparse()
		if !sparse {
			values = s.Floats()
		}
		for i, v := range values {
			if v == code {
				values[i] = math.NaN()
			}
		}
	}
}

// countLevels also blanks the levels that the options call missing, and checks the encoding.
func (s *settler) countLevels() error {
	levels, codes := s.Levels(), s.Codes()
	if len(s.options.Missing) > 0 {
		var kept table.Dictionary
		for i, level := range levels {
			if slices.Contains(s.options.Missing, level) {
				levels[i] = ""
			}
		}
		kept.Recode(codes, levels)
		s.Column, levels = table.NewText(s.Name, codes, kept.Levels), kept.Levels
	}
	s.counts = make([]int, len(levels))
	for _, code := range codes {
		if code >= 0 {
			s.counts[code]++
		}
	}
	if i := slices.IndexFunc(levels, func(level string) bool { return !utf8.ValidString(level) }); i >= 0 {
		return notUTF8(s.rowOf(i))
	}
	return nil
}

// rowOf returns the number of the first row that holds a level.
func (s *settler) rowOf(level int) int {
	return s.grid.rowNumber(slices.Index(s.Codes(), int32(level)))
}

// infer settles a column whose type was not declared.
func (s *settler) infer() error {
	for i, level := range s.Levels() {
		if isMarker(level) {
			s.counts[i] = 0
		}
	}
	best, kind := reading{}, table.Number
	if !s.grid.typed {
		if code := s.firstCode(); code != "" {
			s.note("codes", "Kept as text, since a number would not preserve %s.", quote(code))
			return nil
		}
		best = s.asNumbers()
	}
	if s.grid.typed || best.stray > 0 {
		if dates := s.asDates(false); s.grid.typed || dates.fit > best.fit {
			best, kind = dates, table.Date
		}
	}
	switch {
	case best.fit == 0 && (best.stray > 0 || s.grid.typed):
		return nil
	case s.grid.typed && best.doubt != nil:
		s.note("ambiguous_dates", "Kept as text, since the day or the month may come first. Set `date_order` to read it as dates.")
	case best.stray == 0, !s.grid.typed && !idName.MatchString(s.Name) && s.straysAreErrors(best):
		return s.adopt(kind, best)
	case best.fit >= best.stray:
		stray := s.firstStray(best)
		s.note("mixed", "Kept as text: %d cells are not %ss, such as %s in row %d. If they mean no value, list them in `missing`.",
			best.stray, kind, quote(s.Levels()[stray]), s.rowOf(stray))
	}
	return nil
}

// straysAreErrors tells a column of values with a few slips from a column of
// labels that are partly digits, such as 0, 1, 2 and 3+.
func (s *settler) straysAreErrors(r reading) bool {
	values, words := 0, 0
	for i, v := range r.values {
		if !math.IsNaN(v) {
			values++
		} else if s.counts[i] > 0 {
			words++
		}
	}
	return r.fit > r.stray && (r.stray == 1 || r.stray*20 <= r.fit || values > 20 && words <= 3)
}

// read applies parse to each level that is not missing.
func (s *settler) read(parse func(level int) (float64, bool)) reading {
	r := reading{values: make([]float64, len(s.counts))}
	for i, count := range s.counts {
		r.values[i] = math.NaN()
		if count == 0 {
			continue
		}
		if v, ok := parse(i); ok {
			r.values[i], r.fit = v, r.fit+count
		} else if !isMarker(s.Levels()[i]) {
			r.stray += count
		}
	}
	return r
}

func (s *settler) firstStray(r reading) int {
	for i, level := range s.Levels() {
		if s.counts[i] > 0 && math.IsNaN(r.values[i]) && !isMarker(level) {
			return i
		}
	}
	return -1
}

// firstDifference returns a level that two readings both accept and disagree on, or -1.
func firstDifference(a, b reading) int {
	for i, v := range a.values {
		if w := b.values[i]; v < w || v > w {
			return i
		}
	}
	return -1
}

// refusal is the error for a level, at its first row.
func (s *settler) refusal(code usererr.Code, field string, level int, format string, args ...any) error {
	return code.Errorf(field, "row %d, column %s: %s %s", s.rowOf(level), quote(s.Name), quote(s.Levels()[level]), fmt.Sprintf(format, args...))
}

// adopt replaces the text with a reading of it, unless a cell does not fit.
func (s *settler) adopt(kind table.Type, r reading) error {
	if r.stray > 0 {
		stray, ifHeader := s.firstStray(r), ""
		if row := s.rowOf(stray); row == s.grid.firstRow && row > 1 {
			ifHeader = fmt.Sprintf(" (if this row holds the names, set `header_row` to %d)", row)
		}
		return s.refusal(usererr.InvalidCell, "", stray, "is not %s; correct the cell, list it in `missing`, or give the column the type text in `types`%s", r.expected, ifHeader)
	}
	if r.doubt != nil {
		return r.doubt
	}
	for i, level := range s.Levels() {
		if math.IsNaN(r.values[i]) {
			s.markers = append(s.markers, level)
		}
	}
	values := make([]float64, s.Len())
	for row, code := range s.Codes() {
		if values[row] = math.NaN(); code >= 0 {
			values[row] = r.values[code]
		}
	}
	if len(r.how) > 0 {
		s.note("converted", "Read as %ss: %s.", kind, strings.Join(r.how, "; "))
	}
	if kind == table.Date {
		s.Column = table.NewDates(s.Name, values)
		return nil
	}
	s.Column = table.NewNumbers(s.Name, values)
	s.blankDeclaredMissing()
	return nil
}

// noteSimilarLevels points out the first two labels that look like one typed twice.
func (s *settler) noteSimilarLevels() {
	const mostLabels = 1000 // more are names or ids
	if len(s.Levels()) > mostLabels {
		return
	}
	seen := map[string]string{}
	for _, level := range s.Levels() {
		key := strings.ToLower(strings.TrimSuffix(width.Fold.String(level), "."))
		if other, ok := seen[key]; ok {
			s.note("similar_levels", "%s and %s are kept apart. If they mean the same, spell them alike.", quote(other), quote(level))
			return
		}
		seen[key] = level
	}
}
