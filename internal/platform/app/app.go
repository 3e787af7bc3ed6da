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
	"github.com/ballast-risk/ballast/internal/platform/decisions"
	"github.com/ballast-risk/ballast/internal/platform/erasures"
	"github.com/ballast-risk/ballast/internal/platform/mail"
	"github.com/ballast-risk/ballast/internal/platform/monitoring"
	"github.com/ballast-risk/ballast/internal/platform/postgres"
	"github.com/ballast-risk/ballast/internal/platform/receipts"
	"github.com/ballast-risk/ballast/internal/platform/secrets"
	"github.com/ballast-risk/ballast/internal/platform/serving"
	"github.com/ballast-risk/ballast/internal/platform/webhooks"
	"github.com/ballast-risk/ballast/internal/registry"
	"github.com/ballast-risk/ballast/web/pages"
)

// App is the services on one database.
type App struct {
	api.Services
	database *postgres.DB
	pool     *pgxpool.Pool
}

// Open connects to a database, migrates it, and puts its secrets under the first of the keys.
func Open(ctx context.Context, url string, keys secrets.Keys) (*App, error) {
	database, err := postgres.Connect(ctx, url)
	if err != nil {
		return nil, err
	}
	pool, reserved := database.Pool, database.Reserved
	data, models, served := datasets.New(pool, keys), registry.New(pool), registry.New(reserved)
	watch := monitoring.New(pool, reserved, data, served)
	decided := decisions.New(pool, reserved, models, watch)
	log := audit.New(pool, registry.Seals)
	a := &App{database: database, pool: pool, Services: api.Services{
		Audit: log, Auth: auth.New(pool, reserved, keys), Datasets: data,
		Experiments: experiments.New(pool, data, models), Registry: models,
		Monitoring: watch, Serving: serving.New(reserved, served, watch, log, decided), Ping: reserved.Ping,
		Decisions: decided, Erasures: erasures.New(pool, data),
		Secrets: secrets.New(pool, keys), Webhooks: webhooks.New(pool, keys), Mail: mail.New(pool, keys),
	}}
	if err := a.upgrade(ctx); err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

func (a *App) upgrade(ctx context.Context) error {
	if err := a.Secrets.CheckUpgrade(ctx); err != nil {
		return err
	}
	return a.database.Migrate(ctx, a.Secrets.Encrypt, a.warnOfUnreadableSecrets)
}

// Close closes the connections to the database.
func (a *App) Close() { a.database.Close() }

// Handler is the API and the pages.
func (a *App) Handler() http.Handler {
	return pages.Beside(api.New(a.Services), a.Services, receipts.New(a.pool))
}
