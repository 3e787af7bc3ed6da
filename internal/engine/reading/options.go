package reading

import (
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/ballast-risk/ballast/internal/engine/nearest"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
)

const maxHeaderRow = 1000

// Options decide what a file's own bytes leave open. The zero value reads most files.
type Options struct {
	// Encoding is a WHATWG label, such as gbk or windows-1252. A byte order mark overrides it.
	Encoding string `json:"encoding,omitempty" yaml:"encoding,omitempty"`
	// Delimiter is one mark such as ; or |, "tab" or "space".
	Delimiter string `json:"delimiter,omitempty" yaml:"delimiter,omitempty"`
	// Decimal is "." or ",".
	Decimal string `json:"decimal,omitempty" yaml:"decimal,omitempty"`
	// DateOrder is dmy, mdy or ymd.
	DateOrder string `json:"date_order,omitempty" yaml:"date_order,omitempty"`
	// Sheet names a workbook's sheet.
	Sheet string `json:"sheet,omitempty" yaml:"sheet,omitempty"`
	// HeaderRow is the row of column names, counted from 1, or 0 if there is none.
	HeaderRow *int `json:"header_row,omitempty" yaml:"header_row,omitempty"`
	// Types fixes the types of columns by name.
	Types map[string]table.Type `json:"types,omitempty" yaml:"types,omitempty"`
	// Hints are types for columns that the file may lack. Types overrides them.
	Hints map[string]table.Type `json:"-" yaml:"-"`
	// Missing lists more cell values that mean "no value", in any column.
	Missing []string `json:"missing,omitempty" yaml:"missing,omitempty"`
	// Only, if set, names the columns to read. The others cannot cause a refusal,
	// and a name that the file lacks is left for the caller to report.
	Only []string `json:"-" yaml:"-"`
	// KeepBlank reads a row of bare delimiters as data, for a caller that knows rows by their place.
	KeepBlank bool `json:"-" yaml:"-"`
	// Earlier, if set, returns values that a column held before: in the dataset that the file
	// joins, or in a model's development. The file's are then spelt and typed alike. It returns
	// nil for a new column, is asked only where it matters, and may be called concurrently.
	Earlier func(column string) *table.Column `json:"-" yaml:"-"`
	// Query says that the file is a database's reply as CSV: a row of names, and then only data.
	// A column is what Hints says or, without one, a number, so nothing is guessed.
	Query bool `json:"-" yaml:"-"`
}

// Check refuses settings that no file could be read with.
func (o Options) Check() error {
	if o.Encoding != "" {
		if _, err := htmlindex.Get(o.Encoding); err != nil {
			return usererr.InvalidSetting.Errorf("encoding",
				"`encoding` %q is not known; use a name such as utf-8, windows-1252, gbk, shift_jis or utf-16le", o.Encoding)
		}
	}
	if o.Delimiter != "" && o.DelimiterByte() == 0 {
		return usererr.InvalidSetting.Errorf("delimiter", "`delimiter` %q must be tab, space or one of , ; | : ~ ^ ! #",
			o.Delimiter)
	}
	if o.Decimal != "" && o.Decimal != "." && o.Decimal != "," {
		return usererr.InvalidSetting.Errorf("decimal", "`decimal` %q must be \".\" or \",\"", o.Decimal)
	}
	orders := []string{"dmy", "mdy", "ymd"}
	if o.DateOrder != "" && !slices.Contains(orders, o.DateOrder) {
		return usererr.InvalidSetting.Errorf("date_order", "`date_order` %q must be dmy, mdy or ymd; did you mean %q?",
			o.DateOrder, nearest.Name(o.DateOrder, orders))
	}
	if o.HeaderRow != nil && (*o.HeaderRow < 0 || *o.HeaderRow > maxHeaderRow) {
		return usererr.InvalidSetting.Errorf("header_row",
			"`header_row` %d must be from 1 to %d, or 0 for a file without a header", *o.HeaderRow, maxHeaderRow)
	}
	return nil
}

// DelimiterByte returns the declared delimiter, or 0 if there is no valid one.
func (o Options) DelimiterByte() byte {
	d := o.Delimiter
	switch {
	case d == "tab" || d == `\t`:
		return '\t'
	case d == "space":
		return ' '
	case len(d) == 1 && strings.ContainsAny(d, ",;\t| :~^!#\x01\x1f"):
		return d[0]
	}
	return 0
}
