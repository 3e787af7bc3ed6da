// Package app wires the services together, for every command that serves or runs.
package app

import (
	"context"
	"net/http"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ballast-risk/ballast/internal/experiments"
	"github.com/ballast-risk/ballast/internal/platform/api"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/auth"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
	"github.com/ballast-risk/ballast/internal/platform/monitoring"
	"github.com/ballast-risk/ballast/internal/platform/postgres"
	"github.com/ballast-risk/ballast/internal/platform/serving"
	"github.com/ballast-risk/ballast/internal/platform/webhooks"
	"github.com/ballast-risk/ballast/internal/registry"
	"github.com/ballast-risk/ballast/web/pages"
)

// App is the services on one database.
type App struct {
	api.Services
	pool, reserved *pgxpool.Pool
}

// Open connects to a database, and migrates it.
func Open(ctx context.Context, url string) (*App, error) {
	pool, err := postgres.Open(ctx, url)
	if err != nil {
		return nil, err
	}
	reserved, err := postgres.Reserve(ctx, pool)
	if err != nil {
		pool.Close()
		return nil, err
	}
	data, models, served := datasets.New(pool), registry.New(pool), registry.New(reserved)
	watch := monitoring.New(pool, reserved, data, served)
	log := audit.New(pool, registry.Seals)
	return &App{pool: pool, reserved: reserved, Services: api.Services{
		Audit: log, Auth: auth.New(pool, reserved), Datasets: data,
		Experiments: experiments.New(pool, data, models), Registry: models,
		Monitoring: watch, Serving: serving.New(reserved, served, watch, log), Webhooks: webhooks.New(pool), Ping: reserved.Ping,
	}}, nil
}

// Close closes the connections to the database.
func (a *App) Close() {
	a.pool.Close()
	a.reserved.Close()
}

// Handler is the API and the pages.
func (a *App) Handler() http.Handler { return pages.Beside(api.New(a.Services), a.Services) }
