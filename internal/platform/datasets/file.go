package datasets

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"

	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// MaxFileBytes is the most that an upload may send.
const MaxFileBytes = 16 << 30

// ErrFileTooLarge refuses more than MaxFileBytes.
var ErrFileTooLarge = refusal.TooLarge.Errorf("the file is over %d GiB: compress it with gzip or zstd, or append it in parts",
	MaxFileBytes>>30)

// InTurn calls f when no other request of this process holds a whole table. The
// reader allows a table all of the memory, and uses every core to fill it.
func (s *Service) InTurn(ctx context.Context, f func() error) error {
	if err := s.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.turn.Release(1)
	return f()
}

// withTable reads a file and calls f, in turn. A stream goes to disk first, so
// that a slow sender delays no one and a waiting one takes no memory.
func (s *Service) withTable(ctx context.Context, name string, u Upload, stream io.Reader, f func(*table.Table, []notice.Notice) error) error {
	if err := cmp.Or(
		refusal.CheckName("a dataset", name), checkMode(u.Mode), refusal.Invalid.Wrap(u.Read.Check()),
	); err != nil {
		return err
	}
	file, onDisk := stream.(*os.File)
	if !onDisk {
		spool, err := os.CreateTemp("", "ballast-")
		if err != nil {
			return err
		}
		defer spool.Close()
		// Unlinked at once, so that not even a crash leaves loan data behind.
		if err := os.Remove(spool.Name()); err != nil {
			return err
		}
		if err := fill(spool, stream); err != nil {
			return err
		}
		file = spool
	}
	return s.InTurn(ctx, func() error {
		t, notes, err := s.readFile(ctx, name, u, file)
		if err != nil {
			return err
		}
		return f(t, notes)
	})
}

// fill copies a stream to a file, and rewinds that.
func fill(spool *os.File, stream io.Reader) error {
	// The wrapper hides the file's ReadFrom, which would copy in small pieces.
	size, err := io.CopyBuffer(struct{ io.Writer }{spool}, io.LimitReader(stream, MaxFileBytes+1), make([]byte, 256<<10))
	if size > MaxFileBytes {
		return ErrFileTooLarge
	}
	if err == nil {
		_, err = spool.Seek(0, io.SeekStart)
	}
	return err
}

func (s *Service) readFile(ctx context.Context, name string, u Upload, file *os.File) (*table.Table, []notice.Notice, error) {
	var former map[string]table.Type
	earlier := &earlierValues{store: store{s.q, name, &s.cache}, renames: u.Rename, columns: map[string]*table.Column{}}
	if u.Mode != Replace {
		latest, err := findVersion(ctx, s.q, name, Latest)
		if err != nil && (u.Mode == Update || !errors.Is(err, refusal.NotFound)) {
			return nil, nil, err
		}
		if former, err = (store{q: s.q, dataset: name}).formerTypes(ctx, latest); err != nil {
			return nil, nil, err
		}
		u.Read = inherit(u.Read, u.Rename, latest)
		earlier.version = latest
		u.Read.Earlier = func(column string) *table.Column { return earlier.column(ctx, column) }
	}
	if u.queryTypes != nil {
		u.Read = forQuery(u.Read, u.queryTypes, earlier.version)
	}
	t, notes, err := readPreferring(ctx, file, u.Read, former)
	if earlier.err != nil {
		return nil, nil, earlier.err
	}
	if errors.Is(err, formats.ErrTooLarge) {
		return nil, nil, refusal.TooLarge.Wrap(err)
	}
	if err != nil {
		return nil, nil, cmp.Or(ctx.Err(), refusal.Invalid.Wrap(err))
	}
	if t.Rows() == 0 {
		return nil, nil, refusal.Invalid.Errorf("there are no rows to store: check the file or the query")
	}
	return t, notes, nil
}

// readPreferring reads columns that were made text in their former types, unless the file too has words in them.
func readPreferring(ctx context.Context, file *os.File, o formats.Options, former map[string]table.Type) (*table.Table, []notice.Notice, error) {
	if len(former) == 0 {
		return formats.Read(ctx, file, o)
	}
	unhinted := o
	unhinted.Hints = maps.Clone(o.Hints)
	maps.DeleteFunc(unhinted.Hints, func(name string, _ table.Type) bool {
		_, widened := former[name]
		return widened
	})
	if t, notes, err := formats.Read(ctx, file, unhinted); err == nil {
		return t, notes, nil
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return nil, nil, err
	}
	return formats.Read(ctx, file, o)
}

// inherit reads a file's cells as the rows that it joins were read. Forgetting
// one of these options would change values silently; forgetting another, such
// as the sheet, shows in the columns.
func inherit(o formats.Options, renames []string, v Version) formats.Options {
	o.Decimal, o.DateOrder = cmp.Or(o.Decimal, v.Read.Decimal), cmp.Or(o.DateOrder, v.Read.DateOrder)
	if o.Missing == nil {
		o.Missing = v.Read.Missing
	}
	o.Hints = map[string]table.Type{}
	maps.Copy(o.Hints, v.Read.Types)
	for _, c := range v.Columns {
		if c.Type == table.Text && !c.Blank {
			o.Hints[c.Name] = table.Text
		}
		if hint, ok := o.Hints[c.Name]; ok {
			for _, name := range c.namesInFile(renames) {
				o.Hints[name] = hint
			}
		}
	}
	return o
}
