package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/app"
	"github.com/ballast-risk/ballast/internal/platform/auth"
	"github.com/ballast-risk/ballast/internal/registry"
)

type ssoCmd struct {
	On        ssoOnCmd        `cmd:"" help:"Turn single sign-on on, or change its settings."`
	Off       ssoOffCmd       `cmd:"" help:"Go back to passwords."`
	Emergency ssoEmergencyCmd `cmd:"" help:"Print a link that lets a user in for an hour, while the provider is down."`
	Show      ssoShowCmd      `cmd:"" help:"Print the settings of single sign-on."`
}

type ssoOnCmd struct {
	Settings   string       `arg:"" type:"existingfile" help:"A YAML file of settings."`
	SecretFile string       `type:"existingfile" placeholder:"FILE" help:"A file that holds the client secret. Without it, the stored one is kept."`
	Database   app.Database `embed:""`
}

func (c *ssoOnCmd) Run(ctx context.Context) error {
	settings, err := readSignOn(c.Settings)
	if err != nil {
		return err
	}
	secret, err := readSecret(c.SecretFile)
	if err != nil {
		return err
	}
	a, err := c.Database.Open(ctx)
	if err != nil {
		return err
	}
	defer a.Close()
	restarted, err := a.Auth.TurnOnSignOn(ctx, auth.Operator, settings, secret, registry.RestartAgreements)
	if err != nil {
		return err
	}
	say("Single sign-on is on. The provider must allow the redirect URI %s%s", strings.TrimSuffix(settings.Site, "/"), auth.CallbackPath)
	if len(restarted) > 0 {
		say("The reviews and proposals that were waiting for more validators must be given again, on %s.", words.List(restarted))
	}
	return nil
}

func readSignOn(path string) (settings auth.SignOn, err error) {
	const longest = 1 << 20
	text, err := readUpTo(path, longest+1)
	if err != nil {
		return settings, err
	}
	if len(text) > longest {
		return settings, fmt.Errorf("%s is over 1 MB, which is too long for settings", path)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&settings); err != nil {
		return settings, fmt.Errorf("%s does not hold the settings of single sign-on: %w", path, err)
	}
	if !errors.Is(decoder.Decode(new(any)), io.EOF) {
		return settings, fmt.Errorf("%s holds more than one YAML document: take out the --- between them", path)
	}
	return settings, nil
}

// readSecret returns the one line of a file, or "" if no file is named.
func readSecret(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	const longest = 2000
	text, err := readUpTo(path, longest+1)
	secret := strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff"))
	if err == nil && (secret == "" || len(text) > longest || strings.ContainsAny(secret, "\r\n\x00")) {
		err = fmt.Errorf("%s must hold one line of UTF-8 text, and nothing else", path)
	}
	return secret, err
}

type ssoOffCmd struct {
	Reason   string       `required:"" placeholder:"TEXT" help:"Why, for the audit log."`
	Database app.Database `embed:""`
}

func (c *ssoOffCmd) Run(ctx context.Context) error {
	a, err := c.Database.Open(ctx)
	if err != nil {
		return err
	}
	defer a.Close()
	if err := a.Auth.TurnOffSignOn(ctx, auth.Operator, c.Reason); err != nil {
		return err
	}
	say("Single sign-on is off, and people's tokens are revoked. Suspended accounts work again, and an admin can give the others a link.")
	return nil
}

type ssoEmergencyCmd struct {
	User     string       `arg:"" help:"The user's name."`
	Reason   string       `required:"" placeholder:"TEXT" help:"Why, for the audit log."`
	Database app.Database `embed:""`
}

func (c *ssoEmergencyCmd) Run(ctx context.Context) error {
	a, err := c.Database.Open(ctx)
	if err != nil {
		return err
	}
	defer a.Close()
	settings, err := a.Auth.SignOn(ctx, auth.Operator)
	if err != nil {
		return err
	}
	link, err := a.Auth.EmergencyLink(ctx, auth.Operator, c.User, c.Reason)
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "This link works once, until %s. Its session lasts an hour, and can neither approve nor set a policy.\n", words.Moment(link.ExpiresAt))
	say("%s%s", settings.Site, link.Path)
	return nil
}

type ssoShowCmd struct {
	Server serverFlags `embed:""`
}

func (c *ssoShowCmd) Run(ctx context.Context) error {
	var settings auth.SignOn
	if err := c.Server.call(ctx, http.MethodGet, "/sso", nil, &settings); err != nil {
		return err
	}
	text, err := yaml.Marshal(settings)
	if err == nil {
		say("%s", bytes.TrimSpace(text))
	}
	return err
}
