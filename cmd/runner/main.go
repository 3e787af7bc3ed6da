// Command runner fires schedules and carries out runs. Any number may share a database.
package main

import (
	"context"
	"log/slog"

	"github.com/ballast-risk/ballast/internal/app"
)

func main() {
	app.Daemon("Fire schedules and carry out runs.", &struct{}{}, func(ctx context.Context, a *app.App) error {
		slog.Info("waiting for runs")
		return a.Work(ctx)
	})
}
