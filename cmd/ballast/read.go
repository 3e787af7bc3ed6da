package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// layoutFlags say where a file's cells are, and how its numbers are written.
type layoutFlags struct {
	Encoding  string `group:"Reading the file" placeholder:"NAME" help:"Text encoding, such as gbk or windows-1252."`
	Delimiter string `group:"Reading the file" placeholder:"MARK" help:"What separates cells: a mark such as ; or |, tab or space."`
	Decimal   string `group:"Reading the file" placeholder:"MARK" help:"The decimal mark: . or ,"`
	Sheet     string `group:"Reading the file" placeholder:"NAME" help:"The workbook's sheet."`
	HeaderRow *int   `group:"Reading the file" placeholder:"N" help:"The row of column names, from 1; 0 if there is none."`
}

// over returns o with the flags that were given put in its place.
func (f layoutFlags) over(o formats.Options) formats.Options {
	o.Encoding = cmp.Or(f.Encoding, o.Encoding)
	o.Delimiter = cmp.Or(f.Delimiter, o.Delimiter)
	o.Decimal = cmp.Or(f.Decimal, o.Decimal)
	o.Sheet = cmp.Or(f.Sheet, o.Sheet)
	o.HeaderRow = cmp.Or(f.HeaderRow, o.HeaderRow)
	return o
}

// readFlags are the spec's `read` settings, for commands that take a data file.
type readFlags struct {
	layoutFlags
	DateOrder string       `group:"Reading the file" placeholder:"ORDER" help:"The order of dates like 02/03/2024: dmy, mdy or ymd."`
	Types     []columnType `group:"Reading the file" placeholder:"COLUMN=TYPE" sep:"none" help:"A column's type: number, date or text. Repeatable."`
	Missing   []string     `group:"Reading the file" placeholder:"VALUE" sep:"none" help:"A value that means missing. Repeatable."`
}

func (f readFlags) over(o formats.Options) formats.Options {
	o = f.layoutFlags.over(o)
	o.DateOrder = cmp.Or(f.DateOrder, o.DateOrder)
	o.Missing = slices.Concat(o.Missing, f.Missing)
	if len(f.Types) > 0 {
		types := map[string]table.Type{}
		maps.Copy(types, o.Types)
		for _, t := range f.Types {
			types[t.column] = t.Type
		}
		o.Types = types
	}
	return o
}

// columnType is a flag's COLUMN=TYPE.
type columnType struct {
	column string
	table.Type
}

func (t *columnType) UnmarshalText(text []byte) error {
	at := bytes.LastIndexByte(text, '=')
	if at < 0 {
		return fmt.Errorf("%q is not COLUMN=TYPE, such as branch=text", text)
	}
	t.column = string(text[:at])
	return t.Type.UnmarshalText(text[at+1:])
}

// readUpTo keeps a data file given in the wrong place from filling memory.
func readUpTo(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

func readSpec(path string) (*spec.Spec, []byte, error) {
	text, err := readUpTo(path, spec.MaxBytes+1)
	if err != nil {
		return nil, nil, err
	}
	s, err := spec.ParseNew(text)
	return s, text, err
}

func readModel(path string) (*model.Model, error) {
	const largest = 256 << 20
	text, err := readUpTo(path, largest)
	if err != nil {
		return nil, err
	}
	m, err := model.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}
