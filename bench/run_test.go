// Package bench times Ballast as users run it. docs/performance.md has the figures.
package bench

import (
	"flag"
	"os"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/book"
	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/results"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/validation"
)

var (
	specPath = flag.String("spec", "", "the spec to run; by default the demo's")
	dataPath = flag.String("data", "", "its data; by default the demo's generated book")
)

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// BenchmarkRun goes from a file to the five results. It is the way to profile a run:
//
//	go test ./bench -bench Run -benchtime 1x -cpuprofile cpu.pprof -spec SPEC -data FILE
func BenchmarkRun(b *testing.B) {
	text, path := []byte(book.Spec), *dataPath
	if path == "" {
		path = b.TempDir() + "/book.csv"
		check(b, os.WriteFile(path, book.CSV(book.Generate(book.Options{Rows: 60000, Months: 60, Seed: 1, End: 2024 * 12})), 0o600))
	}
	var err error
	if *specPath != "" {
		text, err = os.ReadFile(*specPath)
		check(b, err)
	}
	s, err := spec.Parse(text)
	check(b, err)
	for b.Loop() {
		t, _, err := formats.ReadFile(b.Context(), path, s.Read)
		check(b, err)
		result, err := validation.Run(b.Context(), s, t, validation.Options{})
		check(b, err)
		_, err = results.Files(result.Result)
		check(b, err)
	}
}
