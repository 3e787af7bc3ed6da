package formats

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ballast-risk/ballast/internal/engine/reading"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// What a cell means can depend on the rest of its column: 1,234 on the decimal mark, 02/03/2024 on the
// order of dates, and TRUE on how other rows spell it. So a file that is read in blocks is surveyed first,
// for an example of each kind of cell. Every block is then typed below those examples, as if it had the whole column.

// cellExample is the first cell of its kind in a column.
type cellExample struct {
	cell     string
	firstRow int
	rows     int // of its kind
}

// columnSurvey is what all the blocks of a column hold.
type columnSurvey struct {
	name           string
	examples       []cellExample
	places         map[levelKind]int // among the examples
	missingMarkers []string
	bare           bareCells
	filled         bool
	asText         int // counts the blocks that had it as text
}

// levelKind is equal for levels that tell the typing of their column the same.
type levelKind struct {
	itself   string // where no other level can stand for it
	badBytes bool

	byPoint, byComma      number // with 1 for any value but 0
	fitsPoint, fitsComma  bool
	markMatters, hasPoint bool

	date       reading.Date
	isCount    bool // a number that may count days or seconds
	day        float64
	isDayCount bool
}

func (s *columnSurvey) add(file *rawTable, raw *rawColumn, o Options) {
	t := columnTyper{file: file, options: o, rawColumn: *raw}
	t.textUnlessDeclared()
	s.filled = s.filled || !t.IsBlank()
	s.missingMarkers = slices.Compact(slices.Sorted(slices.Values(append(s.missingMarkers, t.missingMarkers...))))
	s.bare = bareCells{na: s.bare.na || t.bare.na, other: s.bare.other || t.bare.other}
	if t.Type != table.Text {
		return
	}
	s.asText++
	declared, _ := declaredType(o, t.Name)
	places := slices.Repeat([]int{-1}, len(t.Levels()))
	for row, code := range t.Codes() {
		if code < 0 {
			continue
		}
		if places[code] < 0 {
			level := t.Levels()[code]
			kind := s.kindOf(level, declared, o)
			place, known := s.places[kind]
			if !known {
				place = len(s.examples)
				s.places[kind] = place
				s.examples = append(s.examples, cellExample{cell: level, firstRow: file.rowNumber(row)})
			}
			places[code] = place
		}
		s.examples[places[code]].rows++
	}
}

func (s *columnSurvey) kindOf(level string, declared table.Type, o Options) levelKind {
	if !utf8.ValidString(level) {
		return levelKind{badBytes: true}
	}
	if declared == table.Text && len(s.examples) > table.MostCodes+len(o.Missing) {
		return levelKind{} // they are ids, each of which is read alone
	}
	_, isBoolean := table.ParseBoolean(level)
	if declared == table.Text || isBoolean || isMissingMarker(level) || isSASLetter(level) || slices.Contains(o.Missing, level) {
		return levelKind{itself: level}
	}
	if declared == table.Number {
		return numberKind(level)
	}
	return dateKind(level)
}

func numberKind(level string) (k levelKind) {
	k.byPoint, k.fitsPoint = parseNumber(level, '.')
	k.byComma, k.fitsComma = parseNumber(level, ',')
	k.markMatters = k.byPoint.value != k.byComma.value
	k.hasPoint = strings.Contains(level, ".")
	for _, n := range []*number{&k.byPoint, &k.byComma} {
		if n.value != 0 {
			n.value = 1
		}
	}
	return k
}

func dateKind(level string) levelKind {
	if date, ok := reading.ParseDate(level); ok {
		return levelKind{date: date}
	}
	v, isNumber := parsePlain(level, '.')
	_, isDeclared := reading.DeclaredDate(level)
	_, isCompact := reading.CompactDays(v)
	_, isOrdinal := reading.OrdinalDays(level)
	switch {
	case isDeclared || isCompact || isOrdinal:
		return levelKind{itself: level}
	case !isNumber:
		return levelKind{}
	}
	day := math.Floor(v)
	if math.Abs(v) > table.LastSpreadsheetDay+1 {
		seconds := min(max(v, -1), table.LastSASSecond+1)
		day = math.Floor(seconds/reading.SecondsPerDay) + 0.5 // apart from any count of days
	}
	return levelKind{isCount: true, day: day, isDayCount: table.IsDayCount(v)}
}

// check types the examples alone, and so refuses what reading the whole column would.
func (s *columnSurvey) check(file *rawTable, o Options) error {
	if _, declared := declaredType(o, s.name); !declared || s.examples == nil {
		return nil
	}
	t := columnTyper{file: file, options: o, rawColumn: rawColumn{Column: table.NewStrings(s.name, nil)}}
	s.applyTo(&t.rawColumn)
	return t.assignType()
}

// applyTo gives a block's column what it needs of the others.
func (s *columnSurvey) applyTo(c *rawColumn) {
	c.examples = s.examples
	c.missingMarkers = slices.Clone(s.missingMarkers)
	c.bare = s.bare
	c.unnamed = c.unnamed && !s.filled
}

func (t *columnTyper) prependExamples() {
	all := table.NewDictionary(len(t.examples) + len(t.Levels()))
	codes := make([]int32, len(t.examples), len(t.examples)+t.Len())
	for i, e := range t.examples {
		codes[i] = all.Code(e.cell)
	}
	codes = append(codes, t.Codes()...)
	all.Recode(codes[len(t.examples):], t.Levels())
	t.Column = table.NewText(t.Name, codes, all.Levels)
}

func (t *columnTyper) removeExamples() {
	t.Column = t.Take(table.Sequence(t.Len())[len(t.examples):])
}
