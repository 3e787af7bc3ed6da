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

// TaskQueue holds the tasks of runs. A runner takes one at a time, since each uses every core.
const TaskQueue = "tasks"

// Task asks a runner to carry out one task of a run.
type Task struct {
	Run    int64 `json:"run"`
	Number int   `json:"number"`
}

// Kind names the job in River's table.
func (Task) Kind() string { return "task" }

// InsertOpts puts every run's first tasks ahead of any run's later ones, so that
// a large run cannot starve a small one. River's retries are off: the task's
// lease decides when to try again.
func (t Task) InsertOpts() river.InsertOpts {
	priority := 1
	for _, last := range []int{0, 4, 32} {
		if t.Number > last {
			priority++
		}
	}
	return river.InsertOpts{Queue: TaskQueue, Priority: priority, MaxAttempts: 1}
}
