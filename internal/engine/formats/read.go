// Package formats reads users' files into typed columns.
//
// A format's reader finds the cells, and type inference then gives each column
// one type. What is skipped or converted becomes a notice. What could be read in
// two ways is refused, with the option that decides it.
package formats

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
)

// A format is told from a file's first bytes.
type format struct {
	name    string // for help and messages; none if it is only recognised to be refused
	matches func(start []byte) bool
	read    func(context.Context, source, Options) (*rawTable, error)
}

// formats are tried in order. A file that matches none is delimited text.
var formats = []format{
	{"xlsx", startsWith("PK\x03\x04"), readXLSX},
	{"Parquet", startsWith("PAR1\x15"), readParquet},
	{"svmlight", svmlightStart.Match, readSvmlight},
	{"", startsWith("\xd0\xcf\x11\xe0"), refuseXLS},
}

// Names lists the formats that Read takes, as in "CSV, xlsx or Parquet".
func Names() string {
	names := []string{"CSV"}
	for _, f := range formats {
		if f.name != "" {
			names = append(names, f.name)
		}
	}
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " or " + names[last]
}

func startsWith(magic string) func([]byte) bool {
	return func(start []byte) bool { return bytes.HasPrefix(start, []byte(magic)) }
}

func refuseXLS(context.Context, source, Options) (*rawTable, error) {
	return nil, usererr.InvalidFile.Errorf("",
		"the file is an old (.xls) or password-protected workbook; save it as .xlsx without a password, or as CSV")
}

// ReadFile reads the file at path as Read does.
func ReadFile(ctx context.Context, path string, o Options) (*table.Table, []notice.Notice, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer f.Close()
	t, notes, err := Read(ctx, f, o)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, notes, nil
}

// Read reads a table in any supported format, compressed or not.
func Read(ctx context.Context, r io.Reader, o Options) (*table.Table, []notice.Notice, error) {
	if err := o.Check(); err != nil {
		return nil, nil, err
	}
	src, err := open(ctx, r)
	if err != nil {
		return nil, nil, err
	}
	defer src.close()
	read := readDelimited
	for _, f := range formats {
		if f.matches(src.start) {
			read = f.read
			break
		}
	}
	raw, err := read(ctx, src, o)
	if errors.Is(err, errNotText) {
		err = fmt.Errorf("%w; Ballast reads %s", err, Names())
	}
	if err != nil {
		return nil, nil, err
	}
	return raw.typeColumns(ctx, o)
}
