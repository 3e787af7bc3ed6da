package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ballast-risk/ballast/internal/platform/api"
	"github.com/ballast-risk/ballast/internal/platform/app"
	"github.com/ballast-risk/ballast/internal/platform/postgres"
)

type upCmd struct {
	Dir      string `required:"" placeholder:"DIR" help:"The folder that keeps the database, secret.key, admin.token and database.url."`
	Listen   string `env:"BALLAST_LISTEN" default:"127.0.0.1:8080" help:"The address to serve on."`
	NoRunner bool   `help:"Leave runs and schedules to separate runners."`
	Restore  string `type:"existingfile" placeholder:"FILE" help:"Fill a new folder from this backup first."`

	Front   app.Front   `embed:""`
	Runner  app.Runner  `embed:""`
	Process app.Process `embed:""`
}

func (c *upCmd) Run(ctx context.Context) error {
	c.Process.SetUp()
	local := app.Local{
		Dir: c.Dir, Listen: c.Listen, NoRunner: c.NoRunner, Restore: c.Restore,
		Durability: postgres.Durable, Front: c.Front, Runner: c.Runner, Process: c.Process,
	}
	return local.Run(ctx, func(ctx context.Context, a *app.App, url string) error {
		fmt.Fprintf(os.Stderr, "Ballast is serving %s\nIts pages are at %s\nThe admin's token is in %s. Press Ctrl-C to stop.\n",
			url, strings.TrimSuffix(url, api.Prefix), filepath.Join(c.Dir, app.AdminTokenFile))
		link, err := a.SetUpLink(ctx, url)
		if err == nil && link != "" {
			fmt.Fprintln(os.Stderr, "To use the pages, choose the admin's password at", link)
		}
		return err
	})
}
