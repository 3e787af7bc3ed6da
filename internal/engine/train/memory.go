package train

import (
	"github.com/ballast-risk/ballast/internal/engine/solver"
	"github.com/ballast-risk/ballast/internal/engine/spec"
)

// Memory estimates the bytes that a run holds at its peak, by what they are for.
type Memory struct {
	Rows  int64 // the table, and the solvers' copies of it
	Terms int64 // matrices with a row and a column for each term
	Fits  int64 // every fit, and its lines in the run's files
}

// Total is the sum of the parts.
func (m Memory) Total() int64 { return m.Rows + m.Terms + m.Fits }

// Memory estimates what fitting the run and writing its files will take.
func (g *Grid) Memory() Memory {
	const (
		perRow      = 150 // outcome, weight, month, order, scores and the like
		perFit      = 700 // the Fit, and its line of fits.csv
		perLine     = 60  // of coefficients.csv, and of its compressed copy
		perIterate  = 200 // for each term: a candidate's point, gradient, penalty and steps
		hessianPool = 100 // for each pair of terms: a dozen Hessians in float32, and a few in float64
	)
	final := g.Final.Features
	rows := float64(len(g.Y))
	terms := float64(len(final.Terms) + 1)
	cells := rows * terms * g.density
	pairs := terms * terms

	// Fitters share each kind of copy of the rows.
	var ranks, binned, columns, cast, shuffled, squares, fits float64
	if g.Spec.Features.Encoding == spec.WoE {
		ranks = 4 * cells
	}
	for _, f := range g.fitters {
		l, isLinear := f.(*linear)
		switch {
		case !isLinear:
			binned = 2 * rows * float64(len(final.Variables)) * g.density
		case l.byColumn():
			columns = solver.Ahead * 12 * cells
		default:
			squares += hessianPool * pairs
			fits += perIterate * terms * float64(len(l.settings))
			if l.loss == (solver.Squared{}) {
				// A Gram matrix for each split, and for each chunk of rows.
				squares += 8 * pairs * (float64(len(g.chain)) + rows/max(2048, 16*terms))
			} else {
				cast = 4 * rows * terms
			}
			if l.entry.BatchSize > 0 {
				shuffled = solver.Ahead * 4 * rows * terms
			}
		}
	}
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
	copies := perRow*float64(g.table.Rows()) + ranks + columns + cast + shuffled + binned
	return Memory{Rows: g.table.Bytes() + int64(copies), Terms: int64(squares), Fits: int64(fits)}
}
