// Package jobs holds the arguments of River's jobs, apart from their workers so
// that any service can enqueue one.
package jobs

import (
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
)

// Queue enqueues jobs, in the caller's transaction.
type Queue = river.Client[pgx.Tx]

// NewQueue returns a queue that works no jobs itself.
func NewQueue(pool *pgxpool.Pool) (*Queue, error) {
	return river.NewClient(riverpgxv5.New(pool), &river.Config{})
}

// Run asks a runner to carry out one run of an experiment.
type Run struct {
	ID int64 `json:"id"`
}

// Kind names the job in River's table.
func (Run) Kind() string { return "run" }

// InsertOpts turns River's retries off: the run's lease decides when to try again.
func (Run) InsertOpts() river.InsertOpts { return river.InsertOpts{MaxAttempts: 1} }
