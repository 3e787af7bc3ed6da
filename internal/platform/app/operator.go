package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Database is how an operator's command finds a server's database and key.
type Database struct {
	Dir           string `placeholder:"DIR" help:"The folder that ballast up is running in. Without it, BALLAST_DATABASE_URL names the database."`
	SecretKeyFile string `env:"BALLAST_SECRET_KEY_FILE" type:"existingfile" placeholder:"FILE" help:"The server's keys, unless they are in BALLAST_SECRET_KEY or in that folder."`
}

// Open connects to the database.
func (d Database) Open(ctx context.Context) (*App, error) {
	keys, err := Process{SecretKeyFile: d.SecretKeyFile}.keys()
	if err != nil {
		return nil, err
	}
	url := os.Getenv(urlVariable)
	if d.Dir != "" {
		if url, err = databaseIn(d.Dir); err != nil {
			return nil, err
		}
	}
	if url == "" {
		return nil, fmt.Errorf("give --dir with the folder that `ballast up` is running in, or set %s", urlVariable)
	}
	if keys == nil && d.Dir != "" {
		if keys, err = readKeys(filepath.Join(d.Dir, SecretKeyFile)); err != nil && !errors.Is(err, os.ErrNotExist) {
			return nil, err
		}
	}
	return Open(ctx, url, keys)
}

// databaseIn returns the URL of the database of a Local that is running in dir.
func databaseIn(dir string) (string, error) {
	text, err := os.ReadFile(filepath.Join(dir, DatabaseURLFile))
	if err != nil {
		return "", fmt.Errorf("%w; give the folder that `ballast up` is running in", err)
	}
	return strings.TrimSpace(string(text)), nil
}
