// Package jobs holds the arguments of River's jobs, apart from their workers so
// that any service can enqueue one.
package jobs

import (
	"encoding/json"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
)

// Queue works no jobs and has no pool: each call joins its caller's transaction.
// Within the cooldown of one job the next wakes no runner, and waits for its poll.
var Queue, _ = river.NewClient(riverpgxv5.New(nil), &river.Config{FetchCooldown: time.Millisecond}) // fails only on an invalid setting

// TaskQueue holds the tasks of runs. A runner takes one at a time, since each uses every core.
const TaskQueue = "tasks"

// Task asks a runner to carry out one task of a run.
type Task struct {
	Run    int64 `json:"run"`
	Number int   `json:"number"`
}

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

// Preload invites an idle runner to load a large run's data before the run has tasks to offer.
type Preload struct {
	Run int64 `json:"run"`
	// Conclude invites one that has loaded it to share the work that follows the tasks.
	Conclude bool `json:"conclude,omitempty"`
}

func (Preload) Kind() string { return "preload" }

// InsertOpts puts it behind real work. Nothing is lost if it fails.
func (p Preload) InsertOpts() river.InsertOpts {
	priority := 4
	if p.Conclude { // which must not wait behind invitations that nobody took up
		priority = 3
	}
	return river.InsertOpts{Queue: TaskQueue, Priority: priority, MaxAttempts: 1}
}

// Reproduce asks a runner to fit a model's version again.
type Reproduce struct {
	ID int64 `json:"id"`
}

func (Reproduce) Kind() string { return "reproduce" }

// InsertOpts puts it among the tasks of runs, since it needs the same cores. It is tried once.
func (Reproduce) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: TaskQueue, Priority: 2, MaxAttempts: 1}
}

// Check asks a runner to check the versions that a model has served, on the latest data.
type Check struct {
	Model string `json:"model"`
}

func (Check) Kind() string { return "check" }

// DeliveryAttempts is how often a webhook's event or a mail is tried. River waits n^4 seconds after
// attempt n, so they span about a day.
const DeliveryAttempts = 14

// MailQueue is apart from the others, so that a slow mail server holds up nothing else.
const MailQueue = "mail"

// Notify asks a runner to write to the people whom an event concerns.
type Notify struct {
	Occasion string          `json:"occasion"` // the same in every attempt
	Event    string          `json:"event"`
	Data     json.RawMessage `json:"data"`
}

func (Notify) Kind() string { return "notify" }

// InsertOpts puts it on MailQueue.
func (Notify) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: MailQueue} }
