// Package results turns a run into its five files, the same bytes for the
// command line and the runner.
package results

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"github.com/ballast-risk/ballast/internal/parallel"
	"github.com/ballast-risk/ballast/internal/validation"
	"github.com/ballast-risk/ballast/web/report"
)

// The names of a run's files.
const (
	Fits         = "fits.csv"
	Coefficients = "coefficients.csv"
	Summary      = "summary.json"
	Model        = "model.json"
	Report       = "report.html"
)

// Files returns the contents of a run's files, by name.
func Files(r *validation.Result) (map[string][]byte, error) {
	var (
		fits, coefficients, summary, model []byte
		page                               bytes.Buffer
		summaryErr, reportErr              error
	)
	jobs := []func(){
		func() { reportErr = report.Write(&page, r) },
		func() { coefficients = coefficientsCSV(r) },
		func() { fits = fitsCSV(r) },
		func() { summary, summaryErr = summaryJSON(r) },
		func() { model = r.Model.JSON() },
	}
	parallel.For(len(jobs), func(i int) { jobs[i]() })
	if err := errors.Join(summaryErr, reportErr); err != nil {
		return nil, fmt.Errorf("writing the results: %w", err)
	}
	return map[string][]byte{Fits: fits, Coefficients: coefficients, Summary: summary, Model: model, Report: page.Bytes()}, nil
}

// Write puts the files in dir. All are on disk before any takes its name, so a
// full disk leaves an earlier run's files as they were.
func Write(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	var pending []*renameio.PendingFile
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file, err := renameio.NewPendingFile(filepath.Join(dir, name), renameio.WithTempDir(dir), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
		if err != nil {
			return err
		}
		defer file.Cleanup() //nolint:errcheck // only a stray temporary file is at stake
		if _, err := file.Write(files[name]); err != nil {
			return err
		}
		if err := file.Sync(); err != nil {
			return err
		}
		pending = append(pending, file)
	}
	for _, file := range pending {
		if err := file.CloseAtomicallyReplace(); err != nil {
			return err
		}
	}
	return nil
}
