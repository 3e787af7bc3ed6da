package app

import (
	"context"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/ballast-risk/ballast/internal/platform/postgres"
)

// The files that Local.Run writes.
const (
	AdminTokenFile  = "admin.token"
	DatabaseURLFile = "database.url"
	SecretKeyFile   = "secret.key"
	postgresDir     = "postgres"
)

// Local is all of Ballast in one process, on a private Postgres.
type Local struct {
	Dir        string
	Listen     string
	Restore    string // a backup to start from
	NoRunner   bool
	Durability postgres.Durability
	Front      Front
	Runner     Runner
	Process    Process
}

// Run starts everything and calls ready with the API's URL. It stops when ctx
// ends, or when ready or any part returns an error.
func (l Local) Run(ctx context.Context, ready func(ctx context.Context, a *App, url string) error) error {
	// What can be refused at once comes first, so that the same restore can then be asked for again.
	keys, err := l.Process.keys()
	if err != nil {
		return err
	}
	listener, err := l.Front.Listen(l.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	if err := os.MkdirAll(l.Dir, 0o700); err != nil {
		return err
	}
	if l.Restore != "" {
		if err := l.restore(ctx); err != nil {
			return err
		}
	}
	server, err := postgres.Start(ctx, filepath.Join(l.Dir, postgresDir), l.Durability)
	if err != nil {
		return err
	}
	defer server.Stop()
	if keys == nil {
		if keys, err = keepKeys(filepath.Join(l.Dir, SecretKeyFile)); err != nil {
			return err
		}
	}
	database := server.URL("postgres")
	a, err := Open(ctx, database, keys)
	if err != nil {
		return err
	}
	defer a.Close()
	if err := writeSecret(filepath.Join(l.Dir, DatabaseURLFile), database); err != nil {
		return err
	}
	// Last, so that a script may start its requests as soon as it sees the token.
	if err := a.KeepAdminToken(ctx, filepath.Join(l.Dir, AdminTokenFile)); err != nil {
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return server.Keep(ctx) })
	group.Go(func() error {
		return l.Process.run(ctx, a, func(ctx context.Context) error { return a.Serve(ctx, listener) })
	})
	if !l.NoRunner {
		group.Go(func() error { return l.Runner.Run(ctx, a) })
	}
	group.Go(func() error { return ready(ctx, a, listener.URL()) })
	return group.Wait()
}
