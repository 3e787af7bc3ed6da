package main

import (
	"context"
	"net/http"

	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/registry"
)

type promoteCmd struct {
	Model           string      `arg:"" help:"The model's name."`
	Version         int         `arg:"" help:"An approved version's number."`
	Alias           string      `default:"champion" help:"The alias to move."`
	AcceptNewInputs bool        `help:"Move it even if clients must send a field that they need not send now."`
	From            int         `placeholder:"VERSION" help:"Refuse unless the alias points at this version now."`
	Override        string      `placeholder:"REASON" help:"As a validator, with --from: why it should replace a version that it falls short of."`
	Server          serverFlags `embed:""`
}

func (c *promoteCmd) Run(ctx context.Context) error {
	target := registry.Target{Version: c.Version, AcceptNewInputs: c.AcceptNewInputs, From: c.From, Override: c.Override}
	var moved registry.Promotion
	if err := c.Server.call(ctx, http.MethodPut, at("models", c.Model, "aliases", c.Alias), target, &moved); err != nil {
		return err
	}
	if moved.ApprovalsNeeded > 0 {
		say("Your override is recorded. %s of %s has not moved: that takes %s.", c.Alias, c.Model, words.Count(moved.ApprovalsNeeded, "more validator"))
		return nil
	}
	say("%s of %s is version %d.", c.Alias, c.Model, c.Version)
	return nil
}

type rollbackCmd struct {
	Model           string      `arg:"" help:"The model's name."`
	Alias           string      `default:"champion" help:"The alias to move."`
	AcceptNewInputs bool        `help:"Move it even if clients must send a field that they need not send now."`
	From            int         `placeholder:"VERSION" help:"Refuse unless the alias points at this version now, so that a repeated command goes back only once."`
	Server          serverFlags `embed:""`
}

func (c *rollbackCmd) Run(ctx context.Context) error {
	guards := registry.Guards{AcceptNewInputs: c.AcceptNewInputs, From: c.From}
	var moved registry.Alias
	if err := c.Server.call(ctx, http.MethodPost, at("models", c.Model, "aliases", c.Alias, "rollback"), guards, &moved); err != nil {
		return err
	}
	say("%s of %s is back at version %d.", c.Alias, c.Model, moved.Version)
	return nil
}
