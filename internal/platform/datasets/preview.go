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
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

const previewRows = 5

// Preview is how a file would be read.
type Preview struct {
	Rows    int
	Columns []table.Summary
	Head    [][]string // the first values of each column
	Notes   []notice.Notice
}

// Preview reads a file as Upload would, and stores nothing.
func (s *Service) Preview(ctx context.Context, by access.User, name string, u Upload, file io.Reader) (p Preview, err error) {
	if err := by.Require(access.Develop); err != nil {
		return p, err
	}
	u.Mode = cmp.Or(u.Mode, Replace)
	err = s.withTable(ctx, name, u, file, func(t *table.Table, notes []notice.Notice) error {
		p = Preview{Rows: t.Rows(), Columns: t.Summarize(), Head: make([][]string, len(t.Columns)), Notes: notes}
		for j, c := range t.Columns {
			for row := range min(t.Rows(), previewRows) {
				p.Head[j] = append(p.Head[j], c.String(row))
			}
		}
		return nil
	})
	return p, err
}

// Suggest drafts a spec for a dataset's latest version, as `ballast init` does for a file.
func (s *Service) Suggest(ctx context.Context, by access.User, name string, r suggest.Request) (text []byte, err error) {
	if err := by.Require(access.Develop); err != nil {
		return nil, err
	}
	err = s.inTurn(ctx, func() error {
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
