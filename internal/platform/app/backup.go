package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/platform/postgres"
)

// Backup writes a consistent copy of the database of a Local that is running in dir.
// The file appears only when it is whole.
func Backup(ctx context.Context, dir, path string) error {
	url, err := databaseIn(dir)
	if err != nil {
		return err
	}
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return fmt.Errorf("backing up needs `ballast up` to be running in %s: %w", dir, err)
	}
	conn.Close(ctx)

	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // only a stray temporary file is at stake
	if err := postgres.Dump(ctx, filepath.Join(dir, postgresDir), url, file); err != nil {
		return fmt.Errorf("%s was not written: %w", path, err)
	}
	return file.CloseAtomicallyReplace()
}

// restore loads l.Restore into a folder that has no database yet.
func (l Local) restore(ctx context.Context) error {
	file, err := os.Open(l.Restore)
	if err != nil {
		return err
	}
	defer file.Close()
	err = postgres.Restore(ctx, filepath.Join(l.Dir, postgresDir), l.Durability, file, func(url string) error { return acceptBackup(ctx, url) })
	switch {
	case errors.Is(err, postgres.ErrHasData):
		return fmt.Errorf("%s: %w: give --dir a new folder, or leave out --restore", l.Dir, err)
	case err != nil:
		return fmt.Errorf("nothing was restored from %s: %w", l.Restore, err)
	}
	return nil
}

// acceptBackup checks that a restored database is Ballast's, and that this build can open it.
func acceptBackup(ctx context.Context, url string) error {
	database, err := postgres.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer database.Close()
	var ours bool
	if err := database.Pool.QueryRow(ctx, "SELECT to_regclass('audit_head') IS NOT NULL").Scan(&ours); err != nil {
		return err
	}
	if !ours {
		return errors.New("it is not a backup of Ballast's database")
	}
	return database.Migrate(ctx)
}
