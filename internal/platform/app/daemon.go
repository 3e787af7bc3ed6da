package app

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/ballast-risk/ballast/internal/platform/postgres"
	"github.com/ballast-risk/ballast/internal/platform/secrets"
)

// urlVariable is not a flag, because every user can read a process's arguments.
const urlVariable = "BALLAST_DATABASE_URL"

// Daemon is the main function of a part that runs on a database of the
// operator's. It parses flags, which embed process, and calls run until a
// signal ends its context.
func Daemon(description string, flags any, process *Process, run func(context.Context, *App) error) {
	cli := kong.Parse(flags, kong.Description(description+" "+urlVariable+" names the Postgres database, and "+
		secrets.KeyVariable+" holds the key of its secrets."))
	process.SetUp()
	url := os.Getenv(urlVariable)
	if url == "" {
		cli.Fatalf("set %s to postgres://USER:PASSWORD@HOST:5432/DATABASE, or use `ballast up`, which brings its own database", urlVariable)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := process.daemon(ctx, url, run); err != nil && ctx.Err() == nil {
		slog.Error("stopped", "error", err)
		os.Exit(1)
	}
}

func (p Process) daemon(ctx context.Context, url string, run func(context.Context, *App) error) error {
	keys, err := p.keys()
	if err != nil {
		return err
	}
	var a *App
	var waiting sync.Once
	err = postgres.Retry(ctx, startTimeout, func() (err error) {
		if a, err = Open(ctx, url, keys); postgres.Unreachable(err) {
			waiting.Do(func() { slog.Warn("waiting up to a minute for the database", "error", err) })
		}
		return err
	})
	if err != nil {
		return err
	}
	defer a.Close()
	if keys == nil {
		slog.Warn("connections and webhooks cannot be used without a key: set " + secrets.KeyVariable + " or --secret-key-file")
	}
	return p.run(ctx, a, func(ctx context.Context) error { return run(ctx, a) })
}
