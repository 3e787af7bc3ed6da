package experiments

import (
	"testing"

	"github.com/riverqueue/river"

	"github.com/ballast-risk/ballast/internal/platform/jobs"
)

func TestIdleRunnersPrepareALargeRunAlongsideItsLead(t *testing.T) {
	f := newFixture(t, large)
	f.startRun()
	r, err := f.q.BeginRun(t.Context(), 1)
	f.must(err)
	lead := f.Worker(1 << 30)
	for _, c := range []struct {
		over int64
		jobs int
	}{{largeTable, 0}, {0, invited}} {
		lead.inviteOver = c.over
		if f.must(lead.invite(t.Context(), r)); f.count("river_job WHERE kind = 'preload'") != c.jobs {
			t.Errorf("inviting from %d bytes did not make %d jobs", c.over, c.jobs)
		}
	}

	preloads := func() bool {
		other := f.Worker(1 << 30)
		f.must(other.Preloader().Work(t.Context(), &river.Job[jobs.Preload]{Args: jobs.Preload{Run: 1}}))
		return other.kept != nil && other.kept.run == 1
	}
	if !preloads() {
		t.Error("an invited runner did not prepare the run")
	}
	_, err = f.Cancel(t.Context(), modeller("starter"), 1)
	if f.must(err); preloads() {
		t.Error("a runner prepared a cancelled run")
	}
}
