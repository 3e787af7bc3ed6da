package app

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/platform/postgres"
)

// Backup writes a consistent copy of the database of a Local that is running in dir.
// The file appears only when it is whole.
func Backup(ctx context.Context, dir, path string) error {
	url, err := os.ReadFile(filepath.Join(dir, DatabaseURLFile))
	if err != nil {
		return fmt.Errorf("%w; give the folder that `ballast up` is running in", err)
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // only a stray temporary file is at stake
	if err := postgres.Dump(ctx, filepath.Join(dir, postgresDir), strings.TrimSpace(string(url)), file); err != nil {
		return fmt.Errorf("backing up needs `ballast up` to be running in %s: %w", dir, err)
	}
	return file.CloseAtomicallyReplace()
}

// restore loads l.Restore into a database that has no tables yet.
func (l Local) restore(ctx context.Context, server *postgres.Server, url string) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	var used bool
	if err := conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = 'public')").Scan(&used); err != nil {
		return err
	}
	if used {
		return fmt.Errorf("%s has a database already, and a restore replaces nothing: give --dir a new folder, or leave out --restore", l.Dir)
	}
	file, err := os.Open(l.Restore)
	if err != nil {
		return err
	}
	defer file.Close()
	return server.Restore(ctx, url, file)
}
