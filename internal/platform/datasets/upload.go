package datasets

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/datasets/db"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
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
	Confirm  bool        // accept changes that are often mistakes
	New      bool        // the dataset is meant to be new, so replacing one needs confirming
	Rename   []string    // each is a column's name in the file, a colon, and its name in the dataset
	Read     formats.Options

	queryTypes  map[string]table.Type // of a query's columns of text and dates; nil for a file
	modeOmitted bool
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
	u = u.withMode()
	err = s.withTable(ctx, name, u, file, func(t *table.Table, notes []notice.Notice) error {
		return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
			d, err := newDraft(ctx, store{db.New(tx), name, new(cache)}, u, t, notes)
			if err == nil {
				result, err = d.finish(ctx, tx, authors)
			}
			return err
		})
	})
	return result, err
}

func (u Upload) withMode() Upload {
	u.modeOmitted = u.Mode == ""
	u.Mode = cmp.Or(u.Mode, Replace)
	return u
}

// finish applies the file, and stores a version if that changes anything.
func (d *draft) finish(ctx context.Context, tx pgx.Tx, authors []string) (Result, error) {
	if err := d.apply(ctx); err != nil {
		return Result{}, err
	}
	if !d.changed {
		d.previous.Notices, d.previous.Months = d.next.Notices, d.next.Months
		return Result{Version: d.previous}, nil
	}
	if err := d.save(ctx, authors); err != nil {
		return Result{}, err
	}
	v, u := d.next, d.upload
	return Result{Changed: true, Version: v}, audit.Record(ctx, tx, authors[0], "dataset.uploaded", "datasets/"+v.Dataset, audit.Detail{
		"version": v.Version, "sha256": v.SHA256, "rows": v.Rows, "mode": u.Mode, "as_of": u.AsOf, "confirmed": u.Confirm,
	})
}

func checkMode(mode string) error {
	if !slices.Contains([]string{Replace, Append, Update}, mode) {
		return refusal.Setting("mode", "`mode` %q must be replace, append or update", mode)
	}
	return nil
}
