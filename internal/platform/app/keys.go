package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/ballast-risk/ballast/internal/platform/auth"
	"github.com/ballast-risk/ballast/internal/platform/secrets"
)

// keys returns the keys that the operator has given, which may be none.
func (p Process) keys() (secrets.Keys, error) {
	text := os.Getenv(secrets.KeyVariable)
	switch {
	case text != "" && p.SecretKeyFile != "":
		return nil, fmt.Errorf("give %s or --secret-key-file, not both", secrets.KeyVariable)
	case p.SecretKeyFile != "":
		return readKeys(p.SecretKeyFile)
	case text != "":
		return parseKeys(secrets.KeyVariable, text)
	}
	return nil, nil
}

// keepKeys returns the keys in a file, which it makes if there is none.
func keepKeys(path string) (secrets.Keys, error) {
	if _, err := os.Lstat(path); errors.Is(err, os.ErrNotExist) {
		if err := writeSecret(path, secrets.NewKey()); err != nil {
			return nil, err
		}
	}
	return readKeys(path)
}

func readKeys(path string) (secrets.Keys, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parseKeys(path, string(text))
}

func parseKeys(source, text string) (secrets.Keys, error) {
	keys, err := secrets.ParseKeys(text)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", source, err)
	}
	return keys, nil
}

// warnOfUnreadableSecrets tells the operator what must be entered again.
func (a *App) warnOfUnreadableSecrets(ctx context.Context) error {
	all, err := a.Secrets.Unreadable(ctx, auth.Operator)
	for _, secret := range all {
		slog.Warn(secret.Detail)
	}
	return err
}
