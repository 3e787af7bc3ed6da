package decisions

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/decisions/db"
)

// expiryRows is about how many decisions one transaction deletes.
const expiryRows = 100_000

// Expire deletes the decisions that are older than their alias keeps them, and drops the
// partitions that this has emptied. Any number of runners may call it at once.
func (s *Service) Expire(ctx context.Context, now time.Time) error {
	periods, err := s.q.RetentionPeriods(ctx)
	for _, p := range periods {
		err = errors.Join(err, s.expire(ctx, p, now.AddDate(0, 0, -p.KeepDays)))
	}
	// A process whose clock is a little behind may still write to the month that has just ended.
	return errors.Join(err, s.q.DropEmptyMonths(ctx, now.AddDate(0, 0, -2)))
}

func (s *Service) expire(ctx context.Context, p db.RetentionPeriodsRow, before time.Time) error {
	if err := s.q.ExpireShadowScores(ctx, db.ExpireShadowScoresParams{Model: p.Model, Alias: p.Alias, At: before}); err != nil {
		return err
	}
	for {
		var deleted int64
		err := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) (err error) {
			deleted, err = db.New(tx).ExpireDecisions(ctx, db.ExpireDecisionsParams{Model: p.Model, Alias: p.Alias, Before: before, Size: expiryRows})
			if err != nil || deleted == 0 {
				return err
			}
			return audit.Record(ctx, tx, access.Runner, "decisions.expired", "models/"+p.Model+"/decisions",
				audit.Detail{"alias": p.Alias, "before": before, "count": deleted})
		})
		if err != nil || deleted < expiryRows {
			return err
		}
	}
}
