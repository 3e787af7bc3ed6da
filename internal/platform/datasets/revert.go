package datasets

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/datasets/db"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// Reverted is the mode of a version that repeats an earlier one.
const Reverted = "revert"

// Revert makes a new version with the rows, columns, observation dates and settings of an earlier one.
func (s *Service) Revert(ctx context.Context, by access.User, name string, version int) (result Result, err error) {
	if err := by.Require(access.Develop); err != nil {
		return result, err
	}
	if version < 1 {
		return result, refusal.Setting("version", "`version` must be the number of an earlier version")
	}
	if _, err := s.Dataset(ctx, by, name); err != nil {
		return result, err
	}
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		result, err = store{db.New(tx), name, new(cache)}.revert(ctx, by.Name, version)
		if err != nil || !result.Changed {
			return err
		}
		return audit.Record(ctx, tx, by.Name, "dataset.reverted", "datasets/"+name, audit.Detail{
			"version": result.Version.Version, "to": version, "sha256": result.SHA256, "rows": result.Rows,
		})
	})
	return result, err
}

func (s store) revert(ctx context.Context, author string, version int) (Result, error) {
	if _, err := s.q.LockDataset(ctx, s.dataset); err != nil {
		return Result{}, err
	}
	v, err := findVersion(ctx, s.q, s.dataset, version)
	if err != nil {
		return Result{}, err
	}
	latest, err := findVersion(ctx, s.q, s.dataset, Latest)
	if err != nil || sameData(v, latest) {
		return Result{Version: latest}, err
	}
	wanted, err := s.whole(ctx, v)
	if err != nil {
		return Result{}, err
	}
	present, err := s.whole(ctx, latest)
	if err != nil {
		return Result{}, err
	}
	if v.Notices, err = s.revertNotices(ctx, v, latest); err != nil {
		return Result{}, err
	}
	v.Version = latest.Version + 1
	v.Mode = Reverted
	v.Months = MonthChanges{}
	v.Confirmed = true
	v.ErasedRows, v.ErasedAt = 0, nil
	v.CreatedBy = author
	v.Contributors = access.Union(latest.Contributors, []string{author})
	return Result{Changed: true, Version: v}, s.insert(ctx, &v, present.parts, wanted.parts)
}

// sameData reports whether two versions would give the same runs, and take the same uploads.
func sameData(a, b Version) bool {
	sameColumn := func(x, y Column) bool { return slices.Equal(x.Aliases, y.Aliases) && x.Unit == y.Unit }
	return a.SHA256 == b.SHA256 && a.Time == b.Time && a.ID == b.ID &&
		asQuery(a.Read).Encode() == asQuery(b.Read).Encode() && slices.EqualFunc(a.Columns, b.Columns, sameColumn)
}

// revertNotices returns what held of the earlier version, and says what going back to it undoes.
func (s store) revertNotices(ctx context.Context, earlier, latest Version) ([]notice.Notice, error) {
	held, err := s.uploadNotes(ctx, earlier, "")
	if err != nil {
		return nil, err
	}
	notes := []notice.Notice{{
		Code: confirmedChange, Message: fmt.Sprintf("Went back from version %d to version %d.", latest.Version, earlier.Version),
	}}
	for _, n := range held {
		if n.Code != confirmedChange {
			notes = append(notes, n)
		}
	}
	undone, err := s.q.LastNotices(ctx, db.LastNoticesParams{
		Dataset: s.dataset, Code: OutcomesChanged, First: earlier.Version + 1, Last: latest.Version,
	})
	for _, n := range undone {
		notes = append(notes, notice.Notice{
			Code: OutcomesChanged, Column: n.ColumnName, Message: "Going back undid a change in bulk of known outcomes.",
		})
	}
	return notes, err
}
