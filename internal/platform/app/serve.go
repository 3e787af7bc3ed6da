package app

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/ballast-risk/ballast/internal/platform/api"
)

const (
	grace        = 10 * time.Second // for requests in flight when the API stops
	probeTimeout = 2 * time.Second
	startTimeout = time.Minute // for a database that is starting too
	maxHeader    = 64 << 10
)

// Serve answers requests until ctx ends.
func (a *App) Serve(ctx context.Context, l *Listener) error {
	stopCounting := keepFlushing(ctx, 5*time.Second, "store the counts of live scores", a.Monitoring.Flush)
	defer stopCounting()
	stopShadows := keepFlushing(ctx, time.Second/10, "score shadows", a.Decisions.ScoreShadows)
	defer stopShadows()
	serving, stop := context.WithCancel(ctx)
	var rechecks sync.WaitGroup
	defer rechecks.Wait()
	defer stop()
	rechecks.Go(func() {
		every(serving, 10*time.Second, "ask the identity provider about its people", func(ctx context.Context, _ time.Time) error {
			return a.Auth.Recheck(ctx)
		})
	})
	return serve(ctx, l, a.probes(observe(l.front.identify(l.front.limit(a.Handler())))))
}

// keepFlushing calls flush after each period, and once more when it is stopped, which is after the last request.
func keepFlushing(ctx context.Context, period time.Duration, purpose string, flush func(context.Context) error) (stop func()) {
	pass := func(ctx context.Context, _ time.Time) error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
		defer cancel()
		return flush(ctx)
	}
	flushing, cancel := context.WithCancel(ctx)
	var flusher sync.WaitGroup
	flusher.Go(func() { every(flushing, period, purpose, pass) })
	return func() {
		cancel()
		flusher.Wait()
		if err := pass(ctx, time.Now()); err != nil {
			slog.Warn("could not "+purpose+" before stopping, so the last are lost", "error", err)
		}
	}
}

func serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	// An upload renews its own deadline, and a reply's starts when its handler ends.
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: api.Timeout, MaxHeaderBytes: maxHeader,
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		return server.Close()
	}
	return nil
}
