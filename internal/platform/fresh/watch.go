// Package fresh caches what the database says without ever serving it stale.
//
// Every change adds to the audit log, so the log's length, less the notes that record no
// change, stands for the state of the database. A cached value is used only once a query
// that began after the request arrived has found that count unchanged. Requests that arrive
// together share that query, and if it fails, so do they.
package fresh

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ballast-risk/ballast/internal/platform/together"
)

// queryTimeout bounds the query, which no one request may cancel.
const queryTimeout = 5 * time.Second

// ErrUnknown marks a lookup that failed because the database did not answer.
var ErrUnknown = errors.New("the state of the database is unknown")

// stamp is the state of the database at a moment on its own clock.
type stamp struct {
	changes int64
	now     time.Time
}

// watch runs one query at a time.
type watch struct {
	query func(context.Context) (stamp, error)
	calls together.Calls[struct{}, stamp]
}

func newWatch(pool *pgxpool.Pool) *watch {
	w := &watch{query: func(ctx context.Context) (s stamp, err error) {
		err = pool.QueryRow(ctx, "SELECT seq - notes, now() FROM audit_head").Scan(&s.changes, &s.now)
		return s, err
	}}
	w.calls.Call = func([]struct{}) (stamp, error) {
		ctx, cancel := context.WithTimeout(context.Background(), queryTimeout)
		defer cancel()
		s, err := w.query(ctx)
		if err != nil {
			err = fmt.Errorf("%w: %w", ErrUnknown, err)
		}
		return s, err
	}
	return w
}

// read returns a stamp that was taken after the call began.
func (w *watch) read(ctx context.Context) (stamp, error) { return w.calls.Join(ctx) }
