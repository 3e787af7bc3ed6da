package datasets

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/access"
	"github.com/ballast-risk/ballast/internal/audit"
	"github.com/ballast-risk/ballast/internal/datasets/db"
	"github.com/ballast-risk/ballast/internal/formats"
	"github.com/ballast-risk/ballast/internal/refusal"
	"github.com/ballast-risk/ballast/internal/table"
)

// The ways in which a file can change a dataset.
const (
	Replace = "replace" // the file is the whole dataset
	Append  = "append"  // each of its months is added, or replaces that month
	Update  = "update"  // its columns change the rows that have its ids
)

// Upload says how to read a file and what to do with it.
type Upload struct {
	Mode string // Replace if empty
	// Time and ID name columns. They default to the dataset's, then to those of an experiment on it.
	Time, ID string
	AsOf     table.Month // when the file's outcomes were observed
	Confirm  bool        // accept fewer rows, or other columns
	Read     formats.Options

	fromQuery bool
}

// Result is the version that an upload made or, if it changed nothing, the latest.
type Result struct {
	Changed bool `json:"changed"`
	Version
}

// Upload makes a dataset's next version from a file. It stores all or nothing.
func (s *Service) Upload(ctx context.Context, by access.User, name string, u Upload, file io.Reader) (Result, error) {
	if err := by.Require(access.Develop); err != nil {
		return Result{}, err
	}
	return s.upload(ctx, []string{by.Name}, name, u, file)
}

// upload acts for the first of its authors.
func (s *Service) upload(ctx context.Context, authors []string, name string, u Upload, file io.Reader) (result Result, err error) {
	u.Mode = cmp.Or(u.Mode, Replace)
	if err := cmp.Or(refusal.CheckName("a dataset", name), checkMode(u.Mode), refusal.Invalid.Wrap(u.Read.Check())); err != nil {
		return Result{}, err
	}
	// The file is read before the transaction begins, so a slow sender holds no lock.
	t, notes, err := s.readFile(ctx, name, u, file)
	if err != nil {
		return Result{}, err
	}
	if err := s.storing.Acquire(ctx, 1); err != nil {
		return Result{}, err
	}
	defer s.storing.Release(1)
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		d, err := newDraft(ctx, store{db.New(tx), name, new(cache)}, u, t, notes)
		if err != nil {
			return err
		}
		if err := d.apply(ctx); err != nil {
			return err
		}
		if !d.changed {
			result = Result{Version: d.previous}
			result.Notices = d.next.Notices
			return nil
		}
		if err := d.save(ctx, authors); err != nil {
			return err
		}
		result = Result{Changed: true, Version: d.next}
		return audit.Record(ctx, tx, authors[0], "dataset.uploaded", "datasets/"+name, audit.Detail{
			"version": d.next.Version, "sha256": d.next.SHA256, "rows": d.next.Rows, "mode": u.Mode, "as_of": u.AsOf, "confirmed": u.Confirm,
		})
	})
	return result, err
}

func checkMode(mode string) error {
	if !slices.Contains([]string{Replace, Append, Update}, mode) {
		return refusal.Invalid.Errorf("mode %q must be replace, append or update", mode)
	}
	return nil
}

func (s *Service) readFile(ctx context.Context, name string, u Upload, file io.Reader) (*table.Table, []formats.Note, error) {
	if u.Mode != Replace {
		latest, err := findVersion(ctx, s.q, name, Latest)
		if err != nil && (u.Mode == Update || !errors.Is(err, refusal.NotFound)) {
			return nil, nil, err
		}
		u.Read = inherit(u.Read, latest)
	}
	if u.fromQuery {
		u.Read.Delimiter, u.Read.Decimal, u.Read.HeaderRow = ",", ".", new(1)
	}
	t, notes, err := formats.Read(ctx, file, u.Read)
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

// inherit reads a file's cells as the rows that it joins were read. Forgetting
// one of these options would change values silently; forgetting another, such
// as the sheet, shows in the columns.
func inherit(o formats.Options, v Version) formats.Options {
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
	}
	return o
}
