package jobs

import "github.com/riverqueue/river"

// Reproduce asks a runner to fit a model's version again.
type Reproduce struct {
	ID int64 `json:"id"`
}

// Kind names the job in River's table.
func (Reproduce) Kind() string { return "reproduce" }

// InsertOpts puts it among the tasks of runs, since it needs the same cores. It is tried once.
func (Reproduce) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: TaskQueue, Priority: 2, MaxAttempts: 1}
}
