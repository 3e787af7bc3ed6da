package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ballast-risk/ballast/internal/platform/app"
)

type backupCmd struct {
	Dir string `required:"" placeholder:"DIR" help:"The folder that ballast up is running in."`
	Out string `required:"" placeholder:"FILE" help:"The backup to write; ballast up --restore reads it."`
}

func (c *backupCmd) Run(ctx context.Context) error {
	if err := app.Backup(ctx, c.Dir, c.Out); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Wrote %s. Its connections and webhooks need the server's key, by default %s: keep a copy apart from it.\n",
		c.Out, filepath.Join(c.Dir, app.SecretKeyFile))
	return nil
}
