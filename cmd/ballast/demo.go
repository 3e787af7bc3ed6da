package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/ballast-risk/ballast/internal/platform/app"
	"github.com/ballast-risk/ballast/internal/platform/demo"
	"github.com/ballast-risk/ballast/internal/platform/postgres"
)

type demoCmd struct {
	Listen string `default:"127.0.0.1:0" help:"The address to serve on; by default a free port."`
	Exit   bool   `help:"Stop after the three retrains, instead of going on serving."`
}

func (c *demoCmd) Run(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "ballast-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	slog.SetLogLoggerLevel(slog.LevelWarn)
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	local := app.Local{Dir: dir, Listen: c.Listen, Durability: postgres.Throwaway}
	return local.Run(ctx, func(ctx context.Context, a *app.App, url string) error {
		if err := demo.Play(ctx, a.Services, url, os.Stdout, os.Stderr); err != nil {
			return err
		}
		if c.Exit {
			fmt.Fprintln(os.Stderr, "\nStopping. Leave out --exit to keep the server up and try these.")
			stop()
		} else {
			fmt.Fprintln(os.Stderr, "\nPress Ctrl-C to stop. Nothing is kept; `ballast up` keeps its data.")
		}
		return nil
	})
}
