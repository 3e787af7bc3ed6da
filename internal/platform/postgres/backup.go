package postgres

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
)

// Dump writes a backup, in pg_dump's custom format, of the database at url on
// the private server that is running in dir.
func Dump(ctx context.Context, dir, url string, to io.Writer) error {
	// The large values are compressed already.
	return runClient(ctx, dir, nil, to, "pg_dump", "--format=custom", "--compress=1", "--dbname", url)
}

// Restore loads a backup into the database at url, wholly or not at all.
func (s *Server) Restore(ctx context.Context, url string, from io.Reader) error {
	return runClient(ctx, s.home.dir, from, nil, "pg_restore", "--single-transaction", "--no-owner", "--no-acl", "--dbname", url)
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
