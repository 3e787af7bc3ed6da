package main

import (
	"context"
	"fmt"
	"net/http"

	"github.com/ballast-risk/ballast/internal/platform/auth"
)

type addUserCmd struct {
	Name   string      `arg:"" help:"The new user's name."`
	Roles  []string    `name:"role" required:"" placeholder:"ROLE" help:"admin, modeller, validator, viewer or client. Repeatable."`
	Server serverFlags `embed:""`
}

func (c *addUserCmd) Run(ctx context.Context) error {
	var credential auth.Credential
	if err := c.Server.call(ctx, http.MethodPost, "/users", map[string]any{"name": c.Name, "roles": c.Roles}, &credential); err != nil {
		return err
	}
	_, err := fmt.Println(credential.Token)
	return err
}
