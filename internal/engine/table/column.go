// Package table holds data as typed columns, and their stored encoding.
package table

import (
	"fmt"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/nearest"
)

// Type is what a column holds.
type Type uint8

// The types of column.
const (
	Number Type = iota
	Date
	Text
)

var typeNames = []string{"number", "date", "text"}

func (t Type) String() string { return typeNames[t] }

// MarshalText writes the type's name.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads a type's name.
func (t *Type) UnmarshalText(text []byte) error {
	i := slices.Index(typeNames, string(text))
	if i < 0 {
		return fmt.Errorf("type %q is not number, date or text; did you mean %q?", text, nearest.Name(string(text), typeNames))
	}
	*t = Type(i)
	return nil
}

// Column is a named vector of one type. It owns the slices that it was made
// from, and callers must not change the ones that it returns.
type Column struct {
	Name string
	Type Type
	// Derived says that an expression computed it from other columns.
	Derived bool

	length int
	values []float64 // numbers or days; in a sparse column, one for each of rows
	sparse bool
	rows   []int32
	codes  []int32
	levels []string

	stored *storedCells // in place of the cells, for a column of a Store
}

// NewNumbers makes a column of numbers, in which NaN is missing.
func NewNumbers(name string, values []float64) *Column {
	return &Column{Name: name, Type: Number, length: len(values), values: values}
}

// NewSparse makes a column of numbers that is 0 but in the given ascending rows.
func NewSparse(name string, length int, rows []int32, values []float64) *Column {
	return &Column{Name: name, Type: Number, length: length, values: values, sparse: true, rows: rows}
}

// NewDates makes a column of whole days since 1970-01-01, in which NaN is missing.
func NewDates(name string, days []float64) *Column {
	return &Column{Name: name, Type: Date, length: len(days), values: days}
}

// NewText makes a column of indexes into distinct levels, in which -1 is missing.
func NewText(name string, codes []int32, levels []string) *Column {
	return &Column{Name: name, Type: Text, length: len(codes), codes: codes, levels: levels}
}

// NewStrings makes a text column, in which the empty string is missing.
func NewStrings(name string, values []string) *Column {
	var d Dictionary
	codes := make([]int32, len(values))
	for i, s := range values {
		codes[i] = d.Code(s)
	}
	return NewText(name, codes, d.Levels)
}

// Blank makes a column in which every value is missing.
func Blank(name string, t Type, length int) *Column {
	if t == Text {
		return NewText(name, slices.Repeat([]int32{-1}, length), nil)
	}
	return &Column{Name: name, Type: t, length: length, values: slices.Repeat([]float64{math.NaN()}, length)}
}

// Len returns the number of rows.
func (c *Column) Len() int { return c.length }

// Floats returns numbers or days, with NaN for missing, and nil for text.
// It copies only a sparse column.
func (c *Column) Floats() []float64 {
	if c.Type != Text {
		c = c.inMemory()
	}
	if !c.sparse {
		return c.values
	}
	dense := make([]float64, c.length)
	for i, row := range c.rows {
		dense[row] = c.values[i]
	}
	return dense
}

// Sparse returns the ascending rows that are not 0 and their values, if the
// column is kept that way.
func (c *Column) Sparse() (rows []int32, values []float64, ok bool) {
	if !c.sparse {
		return nil, nil, false
	}
	return c.rows, c.values, true
}

// Codes returns each row's index into Levels, with -1 for missing.
func (c *Column) Codes() []int32 {
	if c.Type != Text {
		return nil
	}
	return c.inMemory().codes
}

// Levels returns a text column's values, in no fixed order. Some may be unused.
func (c *Column) Levels() []string {
	if c.Type != Text {
		return nil
	}
	return c.inMemory().levels
}

// Float returns one row of a number or date column.
func (c *Column) Float(row int) float64 {
	c = c.inMemory()
	if !c.sparse {
		return c.values[row]
	}
	if i, found := slices.BinarySearch(c.rows, int32(row)); found {
		return c.values[i]
	}
	return 0
}

// Missing reports whether a row has no value.
func (c *Column) Missing(row int) bool {
	c = c.inMemory()
	if c.Type == Text {
		return c.codes[row] < 0
	}
	return math.IsNaN(c.Float(row))
}

// Blanks is Missing for every row.
func (c *Column) Blanks() []bool {
	if c.stored != nil {
		return mapParts(c.stored.selection, c.Name, (*Column).Blanks)
	}
	blanks := make([]bool, c.length)
	for row := range blanks {
		blanks[row] = c.Missing(row)
	}
	return blanks
}

// IsBlank reports whether every value is missing, so that the type says nothing.
func (c *Column) IsBlank() bool {
	c = c.Load()
	if c.Type == Text {
		return !slices.ContainsFunc(c.codes, func(code int32) bool { return code >= 0 })
	}
	return len(c.values) == c.length && !slices.ContainsFunc(c.values, func(v float64) bool { return !math.IsNaN(v) })
}

// String returns a row as text: "" if missing, and a date as YYYY-MM-DD.
func (c *Column) String(row int) string {
	c = c.inMemory()
	switch {
	case c.Missing(row):
		return ""
	case c.Type == Text:
		return c.levels[c.codes[row]]
	case c.Type == Date:
		return FormatDate(c.Float(row))
	}
	return FormatNumber(c.Float(row))
}

// AsText returns the column with each value as String gives it.
func (c *Column) AsText() *Column {
	if c.Type == Text {
		return c
	}
	c = c.Load()
	var levels []string
	seen := map[float64]int32{}
	codes := make([]int32, c.length)
	for row, v := range c.Floats() {
		if math.IsNaN(v) {
			codes[row] = -1
			continue
		}
		code, ok := seen[v]
		if !ok {
			code = int32(len(levels))
			seen[v] = code
			levels = append(levels, c.String(row))
		}
		codes[row] = code
	}
	return NewText(c.Name, codes, levels)
}
