// Package results turns a run into its five files, the same bytes for the
// command line and the runner.
package results

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"

	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/record"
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

// Names lists the five.
var Names = []string{Fits, Coefficients, Summary, Model, Report}

// Packed names the file that a server keeps in place of the report.
const Packed = "result.bin"

// Files returns the contents of a run's five files, by name.
func Files(r *record.Result) (map[string][]byte, error) {
	return filesWith(r, Report, func(r *record.Result) ([]byte, error) { return report.HTML(report.Alone(r)) })
}

// Kept returns the files that a server stores. It draws the report from Packed
// when asked, with the reviews up to then.
func Kept(r *record.Result) (map[string][]byte, error) { return filesWith(r, Packed, pack) }

// filesWith makes the four files that every run has, and one more.
func filesWith(r *record.Result, name string, fifth func(*record.Result) ([]byte, error)) (map[string][]byte, error) {
	var (
		fits, coefficients, summary, model, last []byte
		summaryErr, lastErr                      error
	)
	parallel.Do(
		func() { last, lastErr = fifth(r) },
		func() { coefficients = bySegment(r, coefficientsCSV) },
		func() { fits = bySegment(r, fitsCSV) },
		func() { summary, summaryErr = summaryJSON(r) },
		func() { model = r.Model.JSON() },
	)
	if err := errors.Join(summaryErr, lastErr); err != nil {
		return nil, fmt.Errorf("writing the results: %w", err)
	}
	return map[string][]byte{Fits: fits, Coefficients: coefficients, Summary: summary, Model: model, name: last}, nil
}

// Write puts the files in dir. All are on disk before any takes its name, so a
// full disk leaves an earlier run's files as they were.
func Write(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(files))
	pending := make([]*renameio.PendingFile, len(names))
	for i, name := range names {
		file, err := renameio.NewPendingFile(filepath.Join(dir, name), renameio.WithTempDir(dir), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
		if err != nil {
			return err
		}
		defer file.Cleanup() //nolint:errcheck // only a stray temporary file is at stake
		pending[i] = file
	}
	var writers errgroup.Group // so that they wait for the disk together
	for i, file := range pending {
		writers.Go(func() error {
			if _, err := file.Write(files[names[i]]); err != nil {
				return err
			}
			return file.Sync()
		})
	}
	if err := writers.Wait(); err != nil {
		return err
	}
	for _, file := range pending {
		if err := file.CloseAtomicallyReplace(); err != nil {
			return err
		}
	}
	return nil
}
