package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ballast-risk/ballast/examples"
	"github.com/ballast-risk/ballast/internal/engine/book"
	"github.com/ballast-risk/ballast/internal/engine/results"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

type sampleCmd struct {
	Dir  string `arg:"" optional:"" default:"sample" help:"The folder for the data and its spec."`
	Book string `enum:"loans,panel,lgd" default:"loans" help:"What to generate: loans for an application scorecard, a monthly panel for a behavioural one, or lgd for losses after default."`
}

// sample is generated data, with a spec for it.
type sample struct {
	data, spec string // the files' names
	specText   string
	generate   func(book.Options) *table.Table
	rows       int
	row, model string // what they are, in a sentence
}

var samples = map[string]sample{
	"loans": {"loans.csv", "spec.yaml", book.Spec, book.Generate, 60_000, "generated loan", "a scorecard"},
	"panel": {"panel.csv", "panel.yaml", examples.Behavioural, book.Accounts, 7_200, "generated account-month", "a behavioural scorecard"},
	"lgd":   {"lgd.csv", "lgd.yaml", examples.LGD, book.Defaults, 12_000, "generated default", "a model of their losses"},
}

// Every sample ends in a fixed month, so that it gives everyone the same report.
const sampleMonths, sampleEnd = 60, table.Month(2025*12 + 11)

func (c *sampleCmd) Run(context.Context) error {
	s := samples[c.Book]
	t := s.generate(book.Options{Rows: s.rows, Months: sampleMonths, Seed: 1, End: sampleEnd})
	in := func(name string) string { return filepath.Join(c.Dir, name) }
	files := map[string][]byte{s.data: book.CSV(t), s.spec: []byte(s.specText)}
	for _, name := range []string{s.data, s.spec} {
		if _, err := os.Lstat(in(name)); err != nil {
			continue
		}
		if kept, err := readUpTo(in(name), int64(len(files[name])+1)); err != nil || !bytes.Equal(kept, files[name]) {
			return fmt.Errorf("%s exists already, with other contents; remove it, or name another folder", in(name))
		}
	}
	if err := results.Write(c.Dir, files); err != nil {
		return err
	}
	_, err := fmt.Printf("Wrote %s and a spec for them. To fit and validate %s:\n\n  ballast run %s --data %s --out %s\n",
		words.Count(t.Rows(), s.row), s.model, in(s.spec), in(s.data), in("out"))
	return err
}
