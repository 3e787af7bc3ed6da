package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/results"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/app"
	"github.com/ballast-risk/ballast/internal/validation"
	"github.com/ballast-risk/ballast/web/report"
)

type runCmd struct {
	Spec string `arg:"" help:"The experiment, in YAML or JSON."`
	Data string `required:"" placeholder:"FILE" help:"The data to fit."`
	Out  string `required:"" placeholder:"DIR" help:"The folder for the five result files."`

	Predictions bool `help:"Also write predictions.csv, with a line for each row of the data."`
}

func (c *runCmd) Run(ctx context.Context) error {
	s, _, err := readSpec(c.Spec)
	if err != nil {
		return err
	}
	champion, err := c.champion(s)
	if err != nil {
		return err
	}
	data, notes, err := formats.ReadFile(ctx, c.Data, s.Read)
	if err != nil {
		return err
	}
	if err := population.CheckDates(s, data, nil, time.Now()); err != nil {
		return err
	}
	app.CollectSooner(data.Bytes())
	// A bad folder should be found before the fitting, not after.
	if err := os.MkdirAll(c.Out, 0o777); err != nil {
		return fmt.Errorf("--out must name a folder that can be written: %w", err)
	}
	progress, done := progressBar()
	run, err := validation.Run(ctx, s, data, validation.Options{
		Notes: notes, Progress: progress, Memory: debug.SetMemoryLimit(-1), Consume: true, Champion: champion,
	})
	done()
	if err != nil {
		return err
	}
	r := run.Result
	files, err := results.Files(r)
	if err != nil {
		return err
	}
	if c.Predictions {
		files[results.Predictions] = results.PredictionsCSV(run)
	}
	if err := results.Write(c.Out, files); err != nil {
		return err
	}
	first, rest := report.Concerns(r)
	for _, n := range first {
		kind := "notice"
		if slices.Contains(r.Findings, n) {
			kind = "finding"
		}
		printRemark(kind, n.Code, n.Message)
	}
	if len(rest) > 0 {
		fmt.Fprintf(os.Stderr, "%s in %s\n", words.Count(len(rest), "more notice"), results.Summary)
	}
	return c.summarise(os.Stdout, r)
}

// champion reads the model.json whose bins the spec keeps.
func (c *runCmd) champion(s *spec.Spec) (*record.Champion, error) {
	path := s.Features.Bins.Keep
	if path == "" || path == spec.Champion { // only a server has a champion
		return nil, nil
	}
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, s.Errorf("features.bins.keep", "needs `champion` or the path of a model.json: %v", err)
	}
	return &record.Champion{File: file}, nil
}

func (c *runCmd) summarise(w io.Writer, r *record.Result) error {
	const mostVariables = 15
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, sentence := range report.Conclusion(r) {
		fmt.Fprintln(out, printable(sentence))
	}
	fmt.Fprintln(out, report.GateSummary(report.Alone(r)))
	variables := r.Model.Explanation
	choosers, chosen := whoChose(r)
	if len(variables) > 0 {
		fmt.Fprintf(out, "\n  share\tdirection\t%s\tvariable\n", choosers)
	}
	for _, v := range variables[:min(len(variables), mostVariables)] {
		fmt.Fprintf(out, "  %4s%%\t%s\t%s\t%s\n", words.Fixed(100*v.Share, 1), v.Direction, chosen[v.Variable], printable(v.Variable))
	}
	if len(variables) > mostVariables {
		fmt.Fprintf(out, "  and %d more\n", len(variables)-mostVariables)
	}
	fmt.Fprintf(out, "\nOf %s read, %s were for development and %s for the holdout.\n", words.Count(r.Rows.Read, "row"), words.Whole(r.Rows.Development), words.Whole(r.Rows.Holdout))
	fmt.Fprintln(out, "The full report is", filepath.Join(c.Out, results.Report))
	return out.Flush()
}

// whoChose says for each variable how many folds chose it, or which segments use it.
func whoChose(r *record.Result) (heading string, chosen map[string]string) {
	chosen = map[string]string{}
	if r.Segments == nil {
		for _, h := range r.Stability.Variables {
			chosen[h.Variable] = h.Tally()
		}
		return "folds", chosen
	}
	for _, part := range r.Segments.Parts {
		for _, name := range part.Result.Selected.Variables {
			chosen[name] = strings.TrimSpace(chosen[name] + " " + printable(part.Name))
		}
	}
	chosen[r.Spec.Segments.By] = "all"
	return "segments", chosen
}
