package jobs

import "github.com/riverqueue/river"

// CheckQueue holds checks, so that none waits for a long run.
const CheckQueue = "checks"

// Check asks a runner to check a model's version on a version of its dataset.
type Check struct {
	Model          string `json:"model"`
	Version        int    `json:"version"`
	DatasetVersion int    `json:"dataset_version"`
}

// Kind names the job in River's table.
func (Check) Kind() string { return "check" }

// InsertOpts keeps River's retries, since a check can be repeated safely.
func (Check) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: CheckQueue} }
