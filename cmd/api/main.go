// Command api serves Ballast's REST API and pages.
package main

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/ballast-risk/ballast/internal/platform/app"
)

type flags struct {
	Listen         string `env:"BALLAST_LISTEN" default:"127.0.0.1:8080" help:"The address to serve on."`
	AdminTokenFile string `type:"path" placeholder:"FILE" help:"Keep the first admin's token here, and replace it if it is lost. Without this, the first start prints it."`
	app.Front      `embed:""`
	app.Process    `embed:""`
}

func main() {
	var f flags
	app.Daemon("Serve Ballast's REST API and pages.", &f, &f.Process, f.run)
}

func (f *flags) run(ctx context.Context, a *app.App) error {
	listener, err := f.Front.Listen(f.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	if err := f.setUpAdmin(ctx, a, listener.URL()); err != nil {
		return err
	}
	slog.Info("serving", "url", listener.URL())
	return a.Serve(ctx, listener)
}

func (f *flags) setUpAdmin(ctx context.Context, a *app.App, url string) error {
	if f.AdminTokenFile != "" {
		return a.KeepAdminToken(ctx, f.AdminTokenFile)
	}
	token, err := a.CreateAdmin(ctx)
	if token == "" {
		return err
	}
	link, err := a.SetUpLink(ctx, url)
	fmt.Printf("The admin's token, shown only now: %s\nChoose the admin's password at %s\n", token, link)
	return err
}
