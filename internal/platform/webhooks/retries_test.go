package webhooks

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"
	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/ballast-risk/ballast/internal/platform/jobs"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
)

// deliver works the queue, with no long wait between attempts, until a job has ended for good.
func deliver(t *testing.T, w *worker) {
	workers := river.NewWorkers()
	river.AddWorker(workers, w)
	runner := must(river.NewClient(riverpgxv5.New(w.pool), &river.Config{
		Workers: workers, Queues: map[string]river.QueueConfig{Queue: {MaxWorkers: 1}},
		RetryPolicy: atOnce{}, FetchPollInterval: 100 * time.Millisecond, Logger: slog.New(slog.DiscardHandler),
	}))
	events, unsubscribe := runner.Subscribe(river.EventKindJobCompleted, river.EventKindJobFailed)
	defer unsubscribe()
	must(0, runner.Start(t.Context()))
	defer func() { must(0, runner.Stop(context.WithoutCancel(t.Context()))) }()
	for {
		select {
		case e := <-events:
			if e.Job.FinalizedAt != nil {
				return
			}
		case <-time.After(time.Minute):
			t.Fatal("no job has ended")
		}
	}
}

func TestAnHTTPSWebhookFailsThroughEveryRetryAndIsResent(t *testing.T) {
	ctx, s := t.Context(), New(pgtest.New(t), pgtest.Keys)
	var (
		secret string
		signed atomic.Int32
		mended atomic.Bool
	)
	receiver := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if must(standard.NewWebhook(secret)).Verify(must(io.ReadAll(r.Body)), r.Header) == nil {
			signed.Add(1)
		}
		if !mended.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer receiver.Close()
	secret = must(s.Save(ctx, admin, "hook", Target{URL: receiver.URL})).Secret
	must(s.Ping(ctx, admin, "hook"))
	expect := func(state string, attempts int, outcome, health string) {
		t.Helper()
		d, hook := s.log(t, "hook")[0], must(s.Webhook(ctx, admin, "hook"))
		if d.State != state || d.Attempts != attempts || !strings.Contains(d.Outcome, outcome) || hook.Health != health {
			t.Fatalf("got %+v of %+v", d, hook)
		}
	}

	// Nothing is sent to a receiver whose certificate is not trusted.
	w := &worker{Service: s, client: newClient(timeLimit)}
	if w.Work(ctx, &river.Job[job]{JobRow: &rivertype.JobRow{Attempt: 1, MaxAttempts: jobs.DeliveryAttempts}, Args: job{1}}) == nil {
		t.Fatal("an unknown certificate was accepted")
	}
	expect(pending, 1, "certificate", Failing)

	// Resending replaces the job that waits, or the attempts would be twice as many.
	w.client.Transport.(*http.Transport).TLSClientConfig = receiver.Client().Transport.(*http.Transport).TLSClientConfig
	must(s.Resend(ctx, admin, "hook"))
	deliver(t, w)
	expect(failed, 1+jobs.DeliveryAttempts, "503", Failing)

	mended.Store(true)
	must(s.Save(ctx, admin, "hook", Target{})) // which keeps its URL
	resent := must(s.Resend(ctx, admin, "hook"))
	deliver(t, w)
	expect(delivered, 2+jobs.DeliveryAttempts, "200", "healthy")
	if resent.Events != 1 || signed.Load() != 1+jobs.DeliveryAttempts {
		t.Errorf("%d events were resent, and %d requests were signed", resent.Events, signed.Load())
	}
}
