package postgres

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// installed lists where packages put Postgres off the PATH: Debian's, the
// Postgres project's RPMs, and Homebrew's on each kind of Mac.
var installed = []string{
	"/usr/lib/postgresql/*/bin",
	"/usr/pgsql-*/bin",
	"/opt/homebrew/opt/postgresql*/bin",
	"/usr/local/opt/postgresql*/bin",
}

var majorVersion = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// findBinaries returns the directory of a Postgres that the server's account
// can run and, if there is data already, that can read it.
func findBinaries(h *home) (string, error) {
	dirs := filepath.SplitList(os.Getenv("PATH"))
	if conda := os.Getenv("CONDA_PREFIX"); conda != "" {
		dirs = append(dirs, filepath.Join(conda, "bin"))
	}
	for _, pattern := range installed {
		found, _ := filepath.Glob(pattern)
		slices.Reverse(found) // newest first
		dirs = append(dirs, found...)
	}

	needed := h.dataVersion()
	var unusable error
	for _, dir := range dirs {
		if _, err := os.Stat(filepath.Join(dir, "initdb")); err != nil || !filepath.IsAbs(dir) {
			continue
		}
		output, err := h.command(filepath.Join(dir, "postgres"), "--version").Output()
		if err != nil {
			unusable = errors.Join(unusable, err)
		} else if match := majorVersion.FindSubmatch(output); match != nil && (needed == "" || needed == string(match[1])) {
			return dir, nil
		}
	}
	if needed != "" {
		return "", errors.Join(fmt.Errorf("the data in %s needs Postgres %s: install that version beside any other. To move to a newer one, "+
			"then use `ballast backup`, and `ballast up --restore` in a new folder", h.dir, needed), unusable)
	}
	return "", errors.Join(errors.New("no usable Postgres was found: install it with `apt-get install postgresql` or `brew install postgresql@17`, or put its initdb on the PATH"), unusable)
}
