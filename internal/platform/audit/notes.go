package audit

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ballast-risk/ballast/internal/platform/audit/db"
)

// noteInterval is how long an entry stands for repeats of what it notes.
const noteInterval = time.Hour

// Note adds an entry for something that changed nothing, such as a fetch or a refusal, and
// leaves caches as they are. The same entry is added once an hour at most. So that a flood
// cannot fill the log, no part of it may be text that a caller is free to vary.
func Note(ctx context.Context, pool *pgxpool.Pool, actor, action, subject string, detail Detail) error {
	text, err := encode(ctx, actor, detail)
	if err != nil {
		return err
	}
	same := db.HasEntrySinceParams{
		Subject: subject, Actor: actor, Action: action, Detail: string(text), Since: time.Now().Add(-noteInterval),
	}
	// A repeat takes no lock.
	if noted, err := db.New(pool).HasEntrySince(ctx, same); err != nil || noted {
		return err
	}
	// A caller who hangs up is still put on record.
	ctx = context.WithoutCancel(ctx)
	return pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		q := db.New(tx)
		if _, err := q.LockHead(ctx); err != nil {
			return err
		}
		if noted, err := q.HasEntrySince(ctx, same); err != nil || noted {
			return err
		}
		if err := Record(ctx, tx, actor, action, subject, detail); err != nil {
			return err
		}
		return q.CountNote(ctx)
	})
}

// Note is the package's Note, for a caller that has no pool.
func (s *Service) Note(ctx context.Context, actor, action, subject string, detail Detail) error {
	return Note(ctx, s.pool, actor, action, subject, detail)
}
