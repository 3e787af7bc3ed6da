package app

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

// urlVariable is not a flag, because every user can read a process's arguments.
const urlVariable = "BALLAST_DATABASE_URL"

// Daemon is the main function of a part that runs on a database of the
// operator's. It parses flags, and calls run until a signal ends its context.
func Daemon(description string, flags any, run func(context.Context, *App) error) {
	cli := kong.Parse(flags, kong.Description(description+" "+urlVariable+" names the Postgres database."))
	url := os.Getenv(urlVariable)
	if url == "" {
		cli.Fatalf("set %s to postgres://USER:PASSWORD@HOST:5432/DATABASE, or use `ballast up`, which brings its own database", urlVariable)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	a, err := Open(ctx, url)
	cli.FatalIfErrorf(err)
	err = run(ctx, a)
	a.Close()
	cli.FatalIfErrorf(err)
}
