package app

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"
)

// Process is the settings of any process that serves or runs.
type Process struct {
	LogFormat     string     `env:"BALLAST_LOG_FORMAT" enum:"text,json" default:"text" help:"text or json."`
	LogLevel      slog.Level `env:"BALLAST_LOG_LEVEL" default:"info" help:"debug, which adds each request, info, warn or error."`
	MetricsListen string     `env:"BALLAST_METRICS_LISTEN" placeholder:"ADDRESS" help:"Serve /metrics, /livez and /readyz here, without a token."`
	SecretKeyFile string     `env:"BALLAST_SECRET_KEY_FILE" type:"existingfile" placeholder:"FILE" help:"Read the keys of connections and webhooks from this file. The first encrypts."`
	MemoryPercent uint8      `env:"BALLAST_MEMORY_PERCENT" default:"90" placeholder:"N" help:"Count on this share of the machine's memory, from 1 to 90. GOMEMLIMIT overrides it."`
}

// Validate checks the flags.
func (p Process) Validate() error {
	if p.MemoryPercent < 1 || p.MemoryPercent > mostMemoryPercent {
		return fmt.Errorf("--memory-percent must be from 1 to %d", mostMemoryPercent)
	}
	return nil
}

// SetUp sets the process's logger and its memory limit.
func (p Process) SetUp() {
	options := &slog.HandlerOptions{Level: p.LogLevel}
	if p.LogFormat == "json" {
		slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, options)))
	} else {
		slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, options)))
	}
	limitMemory(p.MemoryPercent)
	KeepWithinUlimit()
}

// run calls f, and serves the metrics beside it if they are asked for.
func (p Process) run(ctx context.Context, a *App, f func(context.Context) error) error {
	go paceCollector(ctx)
	if p.MetricsListen == "" {
		return f(ctx)
	}
	listener, err := net.Listen("tcp", p.MetricsListen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --metrics-listen", err)
	}
	gauges := prometheus.NewRegistry()
	gauges.MustRegister(a.Experiments)
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(prometheus.Gatherers{prometheus.DefaultGatherer, gauges}, promhttp.HandlerOpts{}))
	slog.Info("serving metrics", "url", "http://"+listener.Addr().String()+"/metrics")

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return serve(ctx, listener, a.probes(mux)) })
	group.Go(func() error { return f(ctx) })
	return group.Wait()
}

// probes answers /livez and /readyz. A process that has lost its database is
// not ready, but it is alive: restarting it would not help.
func (a *App) probes(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/livez":
			fmt.Fprintln(w, "alive")
		case "/readyz":
			ctx, cancel := context.WithTimeout(r.Context(), probeTimeout)
			defer cancel()
			if a.Ping(ctx) != nil {
				http.Error(w, "the database cannot be reached", http.StatusServiceUnavailable)
				return
			}
			fmt.Fprintln(w, "ready")
		default:
			next.ServeHTTP(w, r)
		}
	})
}
