package formats

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Stream is a file that is read a block of rows at a time, with the values, notices and refusals of ReadFile.
// That takes CSV or Parquet, and Options.Only with a type for each name. Any other file is one block.
type Stream struct {
	Notes []notice.Notice
	// First is the first block. The others have the same columns.
	First *table.Table

	path    string
	options Options
	closers []func()
	rows    int

	file    blockFile // nil if First is all
	sizes   []int     // the rows of each block
	columns []columnSurvey
	asText  map[string]bool
}

// OpenStream reads a file through once, so that a fault anywhere in it is found before any row is used.
func OpenStream(ctx context.Context, path string, o Options) (*Stream, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	s := &Stream{path: path, options: o, closers: []func(){func() { f.Close() }}}
	if err := s.open(ctx, f); err != nil {
		s.Close()
		return nil, fmt.Errorf("%s: %w", path, withFormats(err))
	}
	return s, nil
}

// Close releases the file.
func (s *Stream) Close() {
	for _, release := range s.closers {
		release()
	}
}

// Rows counts the rows of all the blocks.
func (s *Stream) Rows() int { return s.rows }

// Each reads the blocks in order. None is empty.
func (s *Stream) Each(ctx context.Context, visit func(*table.Table) error) error {
	if s.file == nil {
		return visit(s.First)
	}
	left := s.rows
	for k, size := range s.sizes {
		if size == 0 || left == 0 {
			continue
		}
		t, _, err := s.block(ctx, k)
		if err != nil {
			return fmt.Errorf("%s: %w", s.path, err)
		}
		if size > left { // the last row is a total
			t = t.Take(table.Sequence(left))
		}
		left -= t.Rows()
		if err := visit(t); err != nil {
			return err
		}
	}
	return nil
}

func (s *Stream) open(ctx context.Context, file io.Reader) error {
	o := s.options
	if err := o.Check(); err != nil {
		return err
	}
	isUndeclared := func(name string) bool {
		_, declared := declaredType(o, name)
		return !declared
	}
	divisible := o.Only != nil && !slices.ContainsFunc(o.Only, isUndeclared)
	src, err := open(ctx, file, divisible)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, src.close)
	f, err := formatOf(src.start, o)
	if err != nil {
		return err
	}
	if divisible && f.divide != nil {
		blocks, err := f.divide(ctx, src, o)
		if err != nil {
			return err
		}
		s.closers = append(s.closers, blocks.close)
		if blocks.blocks() > 1 {
			s.file = blocks
			return s.openBlocks(ctx)
		}
	}
	return s.readWhole(ctx, f, src)
}

func (s *Stream) readWhole(ctx context.Context, f format, src source) error {
	if src.Size() > maxBytes {
		return tooLarge(maxBytes, "bytes")
	}
	src.inBlocks = false
	raw, err := f.read(ctx, src, s.options)
	if err != nil {
		return err
	}
	s.First, s.Notes, err = raw.typeColumns(ctx, s.options)
	if err == nil {
		s.rows = s.First.Rows()
	}
	return err
}

func (s *Stream) openBlocks(ctx context.Context) error {
	mixed, err := s.survey(ctx)
	if err == nil && len(mixed) > 0 {
		s.asText = mixed
		_, err = s.survey(ctx)
	}
	if err != nil {
		return err
	}
	if s.rows == 0 {
		return errNoRows
	}
	whole := s.file.describe()
	for j := range s.columns {
		if err := s.columns[j].check(whole, s.options); err != nil {
			return err
		}
	}
	var raw *rawTable
	s.First, raw, err = s.block(ctx, slices.IndexFunc(s.sizes, func(size int) bool { return size > 0 }))
	if err != nil {
		return err
	}
	s.Notes = slices.Concat(whole.notes, raw.notes)
	if !whole.mayEndInTotal || s.rows <= fewestAboveTotal {
		return nil
	}
	return s.skipTotal(ctx)
}

// survey reads every block. It returns the columns that only some of them had as text.
func (s *Stream) survey(ctx context.Context) (mixed map[string]bool, err error) {
	s.rows, s.sizes, s.columns = 0, nil, nil
	for k := range s.file.blocks() {
		raw, err := s.file.readBlock(ctx, k, s.asText)
		if err != nil {
			return nil, err
		}
		for _, c := range raw.columns[len(s.columns):] {
			s.columns = append(s.columns, columnSurvey{name: c.Name, places: map[levelKind]int{}})
		}
		parallel.For(len(raw.columns), func(j int) { s.columns[j].add(raw, raw.columns[j], s.options) })
		s.sizes = append(s.sizes, raw.columns[0].Len())
		s.rows += raw.columns[0].Len()
	}
	mixed = map[string]bool{}
	for _, c := range s.columns {
		if c.asText > 0 && c.asText < len(s.sizes) {
			mixed[c.name] = true
		}
	}
	return mixed, nil
}

// block reads and types a block that has rows. The raw table has the notes on its columns.
func (s *Stream) block(ctx context.Context, k int) (*table.Table, *rawTable, error) {
	raw, err := s.file.readBlock(ctx, k, s.asText)
	if err != nil {
		return nil, nil, err
	}
	if raw.columns[0].Len() != s.sizes[k] {
		return nil, nil, errors.New("the file changed while it was read")
	}
	for j, c := range raw.columns {
		s.columns[j].applyTo(c)
	}
	raw.notes, raw.mayEndInTotal = nil, false
	t, notes, err := raw.typeColumns(ctx, s.options)
	raw.notes = notes
	return t, raw, err
}

// skipTotal is endsInTotal for all the blocks. It adds them up only if the last row outweighs those of its own.
func (s *Stream) skipTotal(ctx context.Context) error {
	k := len(s.sizes) - 1
	for s.sizes[k] == 0 {
		k--
	}
	last, raw, err := s.block(ctx, k)
	if err != nil || !lastRowPasses(last, func(_ int, above []float64, total float64) bool { return outweighs(total, above) }) {
		return err
	}
	s.rows--
	sums := make([]runningSum, len(last.Columns))
	err = s.Each(ctx, func(t *table.Table) error {
		for j, c := range t.Columns {
			sums[j].add(c.Floats())
		}
		return nil
	})
	if lastRowPasses(last, func(j int, _ []float64, total float64) bool { return sums[j].hasTotal(total) }) {
		s.Notes = append(s.Notes, totalNotice(raw.rowNumber(last.Rows()-1)))
	} else {
		s.rows++
	}
	return err
}
