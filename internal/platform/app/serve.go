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
	grace         = 10 * time.Second // for requests in flight when the API stops
	probePatience = 2 * time.Second
	startPatience = time.Minute // for a database that is starting too
	maxHeader     = 64 << 10
)

// Serve answers requests until ctx ends.
func (a *App) Serve(ctx context.Context, l *Listener) error {
	// The counts of live scores are stored once more after the last request.
	serving, stop := context.WithCancel(ctx)
	var loops sync.WaitGroup
	loops.Go(func() {
		every(serving, 5*time.Second, "store the counts of live scores", func(ctx context.Context, _ time.Time) error {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
			defer cancel()
			return a.Monitoring.Flush(ctx)
		})
	})
	loops.Go(func() {
		every(serving, 10*time.Second, "ask the identity provider about its people", func(ctx context.Context, _ time.Time) error {
			return a.Auth.Recheck(ctx)
		})
	})
	err := serve(ctx, l, a.probes(observe(l.front.identify(l.front.limit(a.Handler())))))
	stop()
	loops.Wait()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	if err := a.Monitoring.Flush(ctx); err != nil {
		slog.Warn("the last counts of live scores are lost", "error", err)
	}
	return err
}

func serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	// An upload renews its own deadline, and a reply's starts when its handler ends.
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: api.Patience, MaxHeaderBytes: maxHeader,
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
