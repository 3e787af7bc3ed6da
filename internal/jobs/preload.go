package jobs

import "github.com/riverqueue/river"

// Preload invites an idle runner to load a large run's data before the run has tasks to offer.
type Preload struct {
	Run int64 `json:"run"`
}

// Kind names the job in River's table.
func (Preload) Kind() string { return "preload" }

// InsertOpts puts it behind real work. Nothing is lost if it fails.
func (Preload) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: TaskQueue, Priority: 4, MaxAttempts: 1}
}
