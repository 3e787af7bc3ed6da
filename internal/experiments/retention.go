package experiments

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/experiments/db"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
)

// Prune removes the rows of each dataset version that was superseded before a
// time, unless a registered version or a run that might make one needs them.
// The version's record stays. Any number of runners may call it at once.
func (s *Service) Prune(ctx context.Context, before time.Time) error {
	names, err := s.q.DatasetNames(ctx)
	for _, name := range names {
		err = errors.Join(err, pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error { return prune(ctx, tx, name, before) }))
	}
	return err
}

func prune(ctx context.Context, tx pgx.Tx, dataset string, before time.Time) error {
	q := db.New(tx)
	// An upload holds this lock while it counts on the chunks that it has found stored.
	if err := q.LockDataset(ctx, dataset); err != nil {
		return err
	}
	versions, err := q.DeleteStaleParts(ctx, db.DeleteStalePartsParams{Dataset: dataset, Before: before})
	if err != nil || len(versions) == 0 {
		return err
	}
	if err := q.DeleteUnusedChunks(ctx, dataset); err != nil {
		return err
	}
	return audit.Record(ctx, tx, access.Runner, "dataset.pruned", "datasets/"+dataset, audit.Detail{"versions": versions})
}
