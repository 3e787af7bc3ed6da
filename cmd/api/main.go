// Command api serves Ballast's REST API.
package main

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/ballast-risk/ballast/internal/app"
)

type flags struct {
	Listen         string `default:"127.0.0.1:8080" help:"The address to serve on."`
	AdminTokenFile string `type:"path" placeholder:"FILE" help:"Keep the first admin's token here, and replace it if it is lost. Without this, the first start prints it."`
}

func main() {
	var f flags
	app.Daemon("Serve Ballast's REST API.", &f, f.run)
}

func (f *flags) run(ctx context.Context, a *app.App) error {
	listener, err := app.Listen(f.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	if err := f.setUpAdmin(ctx, a); err != nil {
		return err
	}
	slog.Info("serving", "url", app.URL(listener))
	return a.Serve(ctx, listener)
}

func (f *flags) setUpAdmin(ctx context.Context, a *app.App) error {
	if f.AdminTokenFile != "" {
		return a.KeepAdminToken(ctx, f.AdminTokenFile)
	}
	token, err := a.CreateAdmin(ctx)
	if token != "" {
		fmt.Println("The admin's token, shown only now:", token)
	}
	return err
}
