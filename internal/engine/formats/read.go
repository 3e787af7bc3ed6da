// Package formats reads users' files into typed columns.
//
// A format's reader finds the cells, and type inference then gives each column
// one type. What is skipped or converted becomes a notice. What could be read in
// two ways is refused, with the option that decides it.
package formats

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

type reader func(context.Context, source, Options) (*rawTable, error)

// A format is told from a file's first bytes.
type format struct {
	name    string // for help and messages
	matches func(start []byte) bool
	read    reader
	divide  divider // nil for a format that is always read whole
}

var (
	isZip     = startsWith("PK\x03\x04")
	isParquet = startsWith("PAR1\x15")
)

// formats are tried in order. A file that matches none is delimited text.
var formats = []format{
	{"xlsx", isZip, readXLSX, nil},
	{"Parquet", isParquet, readParquet, divideParquet},
	{"svmlight", svmlightStart.Match, readSvmlight, nil},
}

var delimited = format{name: "CSV", read: readDelimited, divide: divideDelimited}

// Names lists the formats that Read takes, as in "CSV, xlsx or Parquet".
func Names() string {
	names := []string{delimited.name}
	for _, f := range formats {
		names = append(names, f.name)
	}
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " or " + names[last]
}

// IsPacked reports whether Read would unpack a file, and so may need far more memory than its size.
func IsPacked(file []byte) bool { return isCompressed(file) || isZip(file) || isParquet(file) }

// formatOf tells a file's format.
func formatOf(start []byte, o Options) (format, error) {
	if o.Query {
		return delimited, nil
	}
	for _, f := range formats {
		if f.matches(start) {
			return f, nil
		}
	}
	return delimited, refuseByName(start)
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
	src, err := open(ctx, r, false)
	if err != nil {
		return nil, nil, err
	}
	defer src.close()
	f, err := formatOf(src.start, o)
	if err != nil {
		return nil, nil, err
	}
	raw, err := f.read(ctx, src, o)
	if err != nil {
		return nil, nil, withFormats(err)
	}
	return raw.typeColumns(ctx, o)
}

// withFormats adds the formats that are read to the error for a file that is in none of them.
func withFormats(err error) error {
	if errors.Is(err, errNotText) {
		return fmt.Errorf("%w; Ballast reads %s", err, Names())
	}
	return err
}
