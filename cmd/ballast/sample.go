package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ballast-risk/ballast/internal/engine/book"
	"github.com/ballast-risk/ballast/internal/engine/results"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

type sampleCmd struct {
	Dir string `arg:"" optional:"" default:"sample" help:"The folder for loans.csv and spec.yaml."`
}

// sampleBook ends in a fixed month, so that everyone's sample gives the same report.
var sampleBook = book.Options{Rows: 60_000, Months: 60, Seed: 1, End: table.Month(2025*12 + 11)}

func (c *sampleCmd) Run(context.Context) error {
	const data, spec = "loans.csv", "spec.yaml"
	in := func(name string) string { return filepath.Join(c.Dir, name) }
	files := map[string][]byte{data: book.CSV(book.Generate(sampleBook)), spec: []byte(book.Spec)}
	for _, name := range []string{data, spec} {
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
	_, err := fmt.Printf("Wrote %s and a spec for them. To fit and validate a scorecard:\n\n  ballast run %s --data %s --out %s\n",
		words.Count(sampleBook.Rows, "generated loan"), in(spec), in(data), in("out"))
	return err
}
