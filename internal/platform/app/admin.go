package app

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/api"
	"github.com/ballast-risk/ballast/internal/platform/auth"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// CreateAdmin adds the first admin and returns the token, or "" if that user exists.
func (a *App) CreateAdmin(ctx context.Context) (string, error) {
	credential, err := a.Auth.CreateUser(ctx, auth.Operator, access.User{Name: auth.FirstAdmin, Roles: []string{access.Admin}})
	if errors.Is(err, refusal.Conflict) {
		return "", nil
	}
	return credential.Token, err
}

// KeepAdminToken sees to it that a file holds the first admin's default token. So deleting
// the file, and starting again, replaces a lost one. It never touches that user's other tokens.
func (a *App) KeepAdminToken(ctx context.Context, path string) error {
	kept, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	// Under single sign-on the token waits, unused, in case that is turned off.
	admin, err := a.Auth.User(ctx, auth.Operator, auth.FirstAdmin)
	if err == nil && (admin.Kind == auth.Person || admin.Kind == auth.Suspended) {
		return nil
	}
	if _, err := a.Auth.Authenticate(ctx, strings.TrimSpace(string(kept))); !errors.Is(err, refusal.Unauthenticated) {
		return err
	}
	token, err := a.CreateAdmin(ctx)
	if err == nil && token == "" {
		token, err = a.issueAdminToken(ctx, len(kept) == 0)
	}
	if errors.Is(err, refusal.Conflict) {
		slog.Warn("the file holds no working token, because the admin is disabled or has replaced it; delete it to have a new one issued",
			"file", path)
		return nil
	}
	if err != nil {
		return err
	}
	return writeSecret(path, token)
}

// issueAdminToken gives the first admin a default token, in place of the present one if that is lost.
func (a *App) issueAdminToken(ctx context.Context, lost bool) (string, error) {
	if lost {
		err := a.Auth.RevokeToken(ctx, auth.Operator, auth.FirstAdmin, auth.DefaultToken)
		if err != nil && !errors.Is(err, refusal.NotFound) {
			return "", err
		}
	}
	credential, err := a.Auth.CreateToken(ctx, auth.Operator, auth.FirstAdmin, auth.TokenRequest{Name: auth.DefaultToken})
	return credential.Token, err
}

func writeSecret(path, secret string) error {
	return renameio.WriteFile(path, []byte(secret+"\n"), 0o600, renameio.WithStaticPermissions(0o600), renameio.WithTempDir(filepath.Dir(path)))
}

// SetUpLink returns a one-time link by which the first admin chooses a password,
// or "" once that user has one or single sign-on is on. url is the API's.
func (a *App) SetUpLink(ctx context.Context, url string) (string, error) {
	admin, err := a.Auth.User(ctx, auth.Operator, auth.FirstAdmin)
	if err != nil || admin.HasPassword || admin.Disabled || admin.Kind != auth.Local {
		return "", err
	}
	link, err := a.Auth.CreateLink(ctx, auth.Operator, auth.FirstAdmin)
	return strings.TrimSuffix(url, api.Prefix) + link.Path, err
}
