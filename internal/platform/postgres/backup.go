package postgres

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

// ErrHasData refuses a restore over a database.
var ErrHasData = errors.New("it has a database already, and a restore replaces nothing")

// Dump writes a backup, in pg_dump's custom format, of the database at url on
// the private server that is running in dir.
func Dump(ctx context.Context, dir, url string, to io.Writer) error {
	out := &watchedWriter{to: to}
	// The large values are compressed already.
	err := runClient(ctx, dir, nil, out, "pg_dump", "--format=custom", "--compress=1", "--dbname", url)
	if out.err != nil {
		return out.err // pg_dump knows only that its pipe broke
	}
	return err
}

// watchedWriter keeps the error of its last write.
type watchedWriter struct {
	to  io.Writer
	err error
}

func (w *watchedWriter) Write(p []byte) (n int, err error) {
	n, w.err = w.to.Write(p)
	return n, w.err
}

// Restore gives dir the data of a private server, whose database "postgres" holds a backup that accept
// has passed. It works aside, so that after a failure dir has no data and is tied to no version of Postgres.
func Restore(ctx context.Context, dir string, durability Durability, backup io.Reader, accept func(url string) error) error {
	if (&home{dir: dir}).dataVersion() != "" {
		return ErrHasData
	}
	h, err := openHome(ctx, dir)
	if err != nil {
		return err
	}
	defer h.close()
	aside := filepath.Join(h.dir, "restoring")
	if err := os.RemoveAll(aside); err != nil {
		return err
	}
	defer os.RemoveAll(aside)
	server, err := Start(ctx, aside, durability)
	if err != nil {
		return err
	}
	url := server.URL("postgres")
	err = runClient(ctx, aside, backup, nil, "pg_restore", "--single-transaction", "--no-owner", "--no-acl", "--dbname", url)
	if err == nil {
		err = accept(url)
	}
	server.Stop()
	if err != nil {
		return errors.Join(err, checkSpace(aside))
	}
	return os.Rename(filepath.Join(aside, "data"), filepath.Join(h.dir, "data"))
}

// runClient runs a program of the Postgres version that suits the data in dir.
func runClient(ctx context.Context, dir string, in io.Reader, out io.Writer, program string, args ...string) error {
	bin, err := findBinaries(&home{dir: dir})
	if err != nil {
		return err
	}
	// The PATH may have links to the server's programs alone.
	initdb, err := filepath.EvalSymlinks(filepath.Join(bin, "initdb"))
	if err != nil {
		return err
	}
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, filepath.Join(filepath.Dir(initdb), program), args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, &complaint
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w: %.500s", program, err, bytes.TrimSpace(complaint.Bytes()))
	}
	return nil
}
