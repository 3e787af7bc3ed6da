package train

import (
	"fmt"
	"runtime"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/solver"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// Memory estimates the bytes that a run holds at its peak, by what they are for.
type Memory struct {
	Rows  int64 // the table, and the solvers' copies of it
	Terms int64 // matrices with a row and a column for each term
	Fits  int64 // every fit, and its lines in the run's files
	Spare int64 // the program itself, and garbage between collections
}

// Total is the sum of the parts.
func (m Memory) Total() int64 { return m.Rows + m.Terms + m.Fits + m.Spare }

// Check refuses a run that needs more than it has.
func (m Memory) Check(has int64) error {
	if m.Total() <= has {
		return nil
	}
	cause, advice := "the data", "use fewer rows or columns"
	switch max(m.Rows, m.Terms, m.Fits) {
	case m.Fits:
		cause, advice = "the fits and coefficients.csv", "try fewer candidates, folds or variables"
	case m.Terms:
		cause, advice = "the pairs of terms", "narrow features.include, or try fewer methods at once"
	}
	return fmt.Errorf("the run needs about %s of memory, mostly for %s, and its process has %s: %s, or give it more memory",
		words.Megabytes(m.Total()), cause, words.Megabytes(has), advice)
}

// SuitsStored reports whether a spec can be run on a stored table while holding few of its columns.
func SuitsStored(s *spec.Spec) bool {
	hasTrees := slices.ContainsFunc(s.Grid, func(e spec.Entry) bool { return e.Method == spec.Trees })
	return s.Features.Encoding == spec.Steps && s.Features.Interactions == 0 && !hasTrees && s.Segments.By == "" && !s.External.Given()
}

// StoredMemory is the least that a run on so many stored rows takes.
func StoredMemory(rows int) Memory { return Memory{Rows: perRow * int64(rows)} }

// perRow covers a row's outcome, weight, month, order, scores and the like.
const perRow = 150

// Memory estimates what fitting the run and writing its files will take.
func (g *Grid) Memory() Memory {
	const (
		perFit  = 700 // the Fit, and its line of fits.csv
		perLine = 60  // of coefficients.csv, and of its compressed copy
		program = 40e6
	)
	final := g.Final.Features
	rows := float64(len(g.Y))
	terms := float64(len(final.Terms) + 1)
	cells := rows * terms * g.density

	var coded, binned float64
	matrices := 2.0 // sets of them that are alive at once, as bench/memory measures
	if g.Spec.Features.Encoding == spec.WoE {
		const whileBinning = 70 // for each row of a column: its ranks, their sorting and their counts
		coded = cells + whileBinning*rows*min(terms, float64(runtime.GOMAXPROCS(0)))
		if g.Spec.Features.Bins.Keep != "" {
			coded += 12 * cells // a rank, and at worst a distinct value, for each
		}
		matrices++
	}
	var workloads []solver.Workload
	for _, f := range g.fitters {
		if l, ok := f.(*linear); ok {
			workloads = append(workloads, l.workload())
		} else {
			binned = 2 * rows * float64(len(final.Variables)) * g.density
		}
	}
	solvers := solver.EstimateMemory(workloads, len(g.chain), g.density)
	fits := solvers.Iterates
	for _, c := range g.All() {
		lines := terms
		if c.Method == spec.Trees {
			e := g.Spec.Grid[c.Entry]
			lines = float64(e.Rounds) * min(rows, float64(int(2)<<e.Depth)) // a node takes about as much
		} else if c.Alpha > 0 {
			lines = min(terms*2/3, rows/8) // an L1 path starts with none, and rows bound it
		}
		fits += float64(len(g.chain)) * (perFit + 8*terms + perLine*lines)
	}
	if g.table.IsStored() {
		solvers.Rows = solvers.Rows/float64(len(g.chain)) + float64(g.Encoder.CodingBytes())
	}
	lists := 0.0 // of training rows, unless they are one run of the plan's
	for _, p := range g.chain {
		if n := len(p.Train); int(p.Train[n-1]-p.Train[0]) >= n {
			lists += 4 * rows
		}
	}
	copies := perRow*float64(g.table.Rows()) + lists + coded + solvers.Rows + binned
	m := Memory{Rows: g.table.Bytes() + int64(copies), Terms: int64(matrices * solvers.Matrices), Fits: int64(fits)}
	m.Spare = program + m.Total()/8
	return m
}
