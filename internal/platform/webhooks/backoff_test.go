package webhooks

import (
	"errors"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/ballast-risk/ballast/internal/platform/jobs"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
)

// The first two are the examples of RFC 9110, section 10.2.3.
func TestRetryAfterIsSecondsOrADate(t *testing.T) {
	now := time.Date(1999, 12, 31, 23, 0, 59, 0, time.UTC)
	for header, want := range map[string]time.Duration{
		"120": 2 * time.Minute, "Fri, 31 Dec 1999 23:59:59 GMT": 59 * time.Minute,
		"": 0, "soon": 0, "-5": 0, "99999999999999999999": longestPause,
	} {
		if got := retryAfter(header, now); got != want {
			t.Errorf("%q: got %v, want %v", header, got, want)
		}
	}
}

func TestAReceiverCanAskForAPauseOrAnEnd(t *testing.T) {
	ctx, s := t.Context(), New(pgtest.New(t), pgtest.Keys)
	var status, requests atomic.Int64
	target := Target{URL: listen(t, func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.Header().Set("Retry-After", "30")
		w.WriteHeader(int(status.Load()))
	})}
	must(s.Save(ctx, admin, "hook", target))
	for range 3 {
		must(s.Ping(ctx, admin, "hook"))
	}
	attempt := func(delivery int64) error {
		return s.Worker().Work(ctx, &river.Job[job]{JobRow: &rivertype.JobRow{Attempt: 1, MaxAttempts: jobs.DeliveryAttempts}, Args: job{delivery}})
	}

	status.Store(http.StatusTooManyRequests)
	if err := attempt(1); err == nil {
		t.Error("429 was taken for a success")
	}
	for _, delivery := range []int64{1, 2} {
		snooze, ok := errors.AsType[*rivertype.JobSnoozeError](attempt(delivery))
		if !ok || snooze.Duration > 30*time.Second || requests.Load() != 1 {
			t.Errorf("during the pause, delivery %d gave %v after %d requests", delivery, snooze, requests.Load())
		}
	}

	pgtest.Exec(t, s.pool, "UPDATE webhooks SET retry_after = retry_after - interval '30 seconds'")
	status.Store(http.StatusGone)
	must(0, errors.Join(attempt(1), attempt(2)))
	ended := pgtest.Count(t, s.pool, "webhook_deliveries WHERE state = 'failed' AND outcome LIKE '410 Gone%'")
	if ended != 2 || requests.Load() != 2 || !must(s.Webhook(ctx, admin, "hook")).Gone {
		t.Errorf("after 410, %d deliveries have failed, in %d requests", ended, requests.Load())
	}

	status.Store(http.StatusOK)
	must(s.Save(ctx, admin, "hook", target))
	if must(0, attempt(3)); s.log(t, "hook")[0].State != delivered {
		t.Error("saving the webhook did not start it again")
	}
}
