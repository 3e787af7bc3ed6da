package datasets

import (
	"cmp"
	"context"
	"io"

	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/suggest"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/datasets/db"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

const previewRows = 5

// Preview is how a file would be read, and what uploading it would do.
type Preview struct {
	Rows    int             `json:"rows" doc:"Of the file."`
	Columns []table.Summary `json:"columns"`
	Head    [][]string      `json:"-"` // the first values of each column
	Notes   []notice.Notice `json:"notices"`
	Changed bool            `json:"changed" doc:"Uploading it would make a version."`
	Months  MonthChanges    `json:"months"`
}

// Preview does all that Upload would, and stores nothing. Where it returns Upload's refusal
// of a file that could be read, it describes the file too.
func (s *Service) Preview(ctx context.Context, by access.User, name string, u Upload, file io.Reader) (p Preview, err error) {
	if err := by.Require(access.Develop); err != nil {
		return p, err
	}
	u = u.withMode()
	err = s.withTable(ctx, name, u, file, func(t *table.Table, notes []notice.Notice) error {
		p = Preview{Rows: t.Rows(), Columns: t.Summarize(), Head: make([][]string, len(t.Columns)), Notes: notes}
		for j, c := range t.Columns {
			for row := range min(t.Rows(), previewRows) {
				p.Head[j] = append(p.Head[j], c.String(row))
			}
		}
		tx, err := s.pool.Begin(ctx)
		if err != nil {
			return err
		}
		defer tx.Rollback(context.WithoutCancel(ctx)) //nolint:errcheck // it has written only the lock
		d, err := newDraft(ctx, store{db.New(tx), name, new(cache)}, u, t, notes)
		if err != nil {
			return err
		}
		if err := d.apply(ctx); err != nil {
			return err
		}
		p.Notes = d.next.Notices
		p.Changed = d.changed
		p.Months = d.next.Months
		return nil
	})
	return p, err
}

// Suggest drafts a spec for a dataset's latest version, as `ballast init` does for a file.
func (s *Service) Suggest(ctx context.Context, by access.User, name string, r suggest.Request) (text []byte, err error) {
	if err := by.Require(access.Develop); err != nil {
		return nil, err
	}
	if err := s.CheckRoom(ctx, name, Latest, "drafting a spec", "run `ballast init` on a sample of the rows"); err != nil {
		return nil, err
	}
	err = s.InTurn(ctx, func() error {
		data, err := s.Load(ctx, &spec.Spec{Dataset: name}, Latest)
		if err != nil {
			return err
		}
		r.Dataset, r.Read = name, data.Version.Read
		text, err = suggest.Spec(ctx, data.Table, r)
		return cmp.Or(ctx.Err(), refusal.Invalid.Wrap(err))
	})
	return text, err
}
