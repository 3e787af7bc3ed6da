package main

import (
	"context"

	"github.com/ballast-risk/ballast/internal/platform/app"
)

type backupCmd struct {
	Dir string `required:"" placeholder:"DIR" help:"The folder that ballast up is running in."`
	Out string `required:"" placeholder:"FILE" help:"The backup to write; ballast up --restore reads it."`
}

func (c *backupCmd) Run(ctx context.Context) error { return app.Backup(ctx, c.Dir, c.Out) }
