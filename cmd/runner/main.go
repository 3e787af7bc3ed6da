// Command runner fires schedules and carries out runs. Any number may share a database.
package main

import (
	"context"
	"log/slog"
	"runtime"
	"runtime/debug"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/platform/app"
)

func main() {
	var flags struct {
		app.Runner  `embed:""`
		app.Process `embed:""`
	}
	app.Daemon("Fire schedules and carry out runs.", &flags, &flags.Process, func(ctx context.Context, a *app.App) error {
		slog.Info("waiting for runs", "cores", runtime.GOMAXPROCS(0), "instructions", kernel.Instructions(), "memory", debug.SetMemoryLimit(-1))
		return flags.Run(ctx, a)
	})
}
