// Package app wires the services together, for every command that serves or runs.
package app

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ballast-risk/ballast/internal/access"
	"github.com/ballast-risk/ballast/internal/api"
	"github.com/ballast-risk/ballast/internal/audit"
	"github.com/ballast-risk/ballast/internal/auth"
	"github.com/ballast-risk/ballast/internal/datasets"
	"github.com/ballast-risk/ballast/internal/experiments"
	"github.com/ballast-risk/ballast/internal/jobs"
	"github.com/ballast-risk/ballast/internal/monitoring"
	"github.com/ballast-risk/ballast/internal/postgres"
	"github.com/ballast-risk/ballast/internal/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
	"github.com/ballast-risk/ballast/internal/serving"
	"github.com/ballast-risk/ballast/internal/webhooks"
	"github.com/ballast-risk/ballast/web/pages"
)

// App is the services on one database.
type App struct {
	api.Services
	pool *pgxpool.Pool
}

// Open connects to a database, and migrates it.
func Open(ctx context.Context, url string) (*App, error) {
	pool, err := postgres.Open(ctx, url)
	if err != nil {
		return nil, err
	}
	queue, err := jobs.NewQueue(pool)
	if err != nil {
		pool.Close()
		return nil, err
	}
	data, models := datasets.New(pool), registry.New(pool)
	watch := monitoring.New(pool, queue, data, models)
	return &App{pool: pool, Services: api.Services{
		Audit: audit.New(pool, registry.Seals), Auth: auth.New(pool), Datasets: data,
		Experiments: experiments.New(pool, queue, data), Registry: models,
		Monitoring: watch, Serving: serving.New(pool, models, watch), Webhooks: webhooks.New(pool), Ping: pool.Ping,
	}}, nil
}

// Close closes the connections to the database.
func (a *App) Close() { a.pool.Close() }

// Handler is the API and the pages.
func (a *App) Handler() http.Handler { return pages.Beside(api.New(a.Services), a.Services) }

// CreateAdmin adds the first admin and returns the token, or "" if that user exists.
func (a *App) CreateAdmin(ctx context.Context) (string, error) {
	credential, err := a.Auth.CreateUser(ctx, auth.Operator, access.User{Name: auth.FirstAdmin, Roles: []string{access.Admin}})
	if errors.Is(err, refusal.Conflict) {
		return "", nil
	}
	return credential.Token, err
}

// KeepAdminToken sees to it that a file holds a working token of the first
// admin. So deleting the file, and starting again, replaces a lost token.
func (a *App) KeepAdminToken(ctx context.Context, path string) error {
	kept, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if _, err := a.Auth.Authenticate(ctx, strings.TrimSpace(string(kept))); !errors.Is(err, refusal.Unauthenticated) {
		return err
	}
	token, err := a.CreateAdmin(ctx)
	if err == nil && token == "" {
		var credential auth.Credential
		credential, err = a.Auth.ReplaceToken(ctx, auth.Operator, auth.FirstAdmin)
		if errors.Is(err, refusal.Conflict) {
			return nil // another admin has disabled the first
		}
		token = credential.Token
	}
	if err != nil {
		return err
	}
	return writeSecret(path, token)
}

func writeSecret(path, secret string) error {
	return renameio.WriteFile(path, []byte(secret+"\n"), 0o600, renameio.WithStaticPermissions(0o600), renameio.WithTempDir(filepath.Dir(path)))
}
