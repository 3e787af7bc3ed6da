package datasets

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/datasets/db"
)

// NeededVersions lists the versions of a dataset whose rows must be kept. tx holds the dataset's lock.
type NeededVersions func(ctx context.Context, tx pgx.Tx, dataset string) ([]int, error)

// Prune removes the rows of each version that was superseded before a time and is not needed.
// The version's record stays. Any number of runners may call it at once.
func (s *Service) Prune(ctx context.Context, before time.Time, needed NeededVersions) error {
	names, err := s.q.DatasetNames(ctx)
	for _, name := range names {
		failure := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error { return prune(ctx, tx, name, before, needed) })
		err = errors.Join(err, failure)
	}
	return err
}

func prune(ctx context.Context, tx pgx.Tx, dataset string, before time.Time, needed NeededVersions) error {
	q := db.New(tx)
	// An upload holds this lock while it counts on the chunks that it has found stored.
	if _, err := q.LockDataset(ctx, dataset); err != nil {
		return err
	}
	keep, err := needed(ctx, tx, dataset)
	if err != nil {
		return err
	}
	versions, err := q.PruneVersions(ctx, db.PruneVersionsParams{Dataset: dataset, Before: before, Needed: keep})
	if err != nil || len(versions) == 0 {
		return err
	}
	if err := q.DeleteUnusedParts(ctx, dataset); err != nil {
		return err
	}
	if err := q.DeleteUnusedChunks(ctx, dataset); err != nil {
		return err
	}
	return audit.Record(ctx, tx, access.Runner, "dataset.pruned", "datasets/"+dataset, audit.Detail{"versions": versions})
}
