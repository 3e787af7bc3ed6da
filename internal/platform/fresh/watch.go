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
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

// patience bounds the query, which no one request may cancel.
const patience = 5 * time.Second

// ErrUnknown marks a lookup that failed because the database did not answer.
var ErrUnknown = errors.New("the state of the database is unknown")

// stamp is the state of the database at a moment on its own clock.
type stamp struct {
	changes int64
	now     time.Time
}

// reading is one query, and the requests that wait for it.
type reading struct {
	done  chan struct{}
	stamp stamp
	err   error
}

// watch runs one query at a time.
type watch struct {
	query func(context.Context) (stamp, error)

	mu      sync.Mutex
	next    *reading // has not begun, so a request may still join it
	running bool
}

func newWatch(pool *pgxpool.Pool) *watch {
	return &watch{query: func(ctx context.Context) (s stamp, err error) {
		err = pool.QueryRow(ctx, "SELECT seq - notes, now() FROM audit_head").Scan(&s.changes, &s.now)
		return s, err
	}}
}

// read returns a stamp that was taken after the call began.
func (w *watch) read(ctx context.Context) (stamp, error) {
	w.mu.Lock()
	if w.next == nil {
		w.next = &reading{done: make(chan struct{})}
	}
	r := w.next
	if !w.running {
		w.running = true
		go w.run()
	}
	w.mu.Unlock()
	select {
	case <-r.done:
		return r.stamp, r.err
	case <-ctx.Done():
		return stamp{}, ctx.Err()
	}
}

func (w *watch) run() {
	for r := w.take(); r != nil; r = w.take() {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		if r.stamp, r.err = w.query(ctx); r.err != nil {
			r.err = fmt.Errorf("%w: %w", ErrUnknown, r.err)
		}
		cancel()
		close(r.done)
	}
}

// take closes the next reading to newcomers, and returns nil if no one waits.
func (w *watch) take() *reading {
	w.mu.Lock()
	defer w.mu.Unlock()
	r := w.next
	w.next, w.running = nil, r != nil
	return r
}
