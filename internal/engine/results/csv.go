package results

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// fitsCSV has a row for each candidate and fold. Each starts with the segment's cell, if there is one.
func fitsCSV(r *record.Result, segment row) []byte {
	reported := metrics.ForOutcome(r.Spec.Outcome.Binary())
	header := "candidate,method,solver,alpha,lambda,fold,train_from,train_to,test_from,test_to,train_rows,test_rows," +
		"status,kkt,variables,train_loss"
	for _, m := range reported {
		header += "," + m.Name
	}
	describe := func(f record.Fold) row {
		return row(nil).text(f.Name, f.TrainFrom.String(), f.TrainTo.String(), f.TestFrom.String(), f.TestTo.String()).whole(f.TrainRows)
	}
	folds := make([]row, len(r.Folds))
	for k, f := range r.Folds {
		folds[k] = describe(f).whole(f.TestRows)
	}
	final := describe(r.Final).text("")

	const usualLine = 256
	b := append(make(row, 0, usualLine*len(r.Candidates)*(len(folds)+1)), header+"\n"...)
	for _, c := range r.Candidates {
		lead := slices.Clone(segment).whole(c.ID).text(c.Method, c.Solver).number(c.Alpha)
		addLine := func(fold row, fit *record.Fit) {
			b = append(b, lead...).number(c.Lambda * fit.Scale)
			b = append(b, fold...)
			b = b.text(fit.Status).number(fit.KKT).whole(fit.Variables).number(fit.TrainLoss)
			for _, m := range reported {
				b = b.number(m.At(&fit.Test))
			}
			b = b.end()
		}
		for k, fold := range folds {
			addLine(fold, &c.Folds[k])
		}
		addLine(final, &c.Final)
	}
	return b
}

// termCells holds the fold and term cells of a fold's lines, quoted once.
type termCells struct {
	intercept row
	terms     []row
}

func termCellsOf(fold record.Fold) termCells {
	cells := termCells{intercept: row(nil).text(fold.Name, "(intercept)")}
	for _, term := range fold.Terms {
		cells.terms = append(cells.terms, row(nil).text(fold.Name, cell(term.Name)))
	}
	return cells
}

// coefficientsCSV has each fit's intercept, and its coefficients that are not 0.
func coefficientsCSV(r *record.Result, segment row) []byte {
	folds := make([]termCells, len(r.Folds))
	for k, fold := range r.Folds {
		folds[k] = termCellsOf(fold)
	}
	final := termCellsOf(r.Final)
	eachLine := func(c *record.Candidate, line func(id, lead row, value float64)) {
		id := slices.Clone(segment).whole(c.ID)
		ofFit := func(cells termCells, fit *record.Fit) {
			line(id, cells.intercept, fit.Intercept)
			for j, value := range fit.Coefficients {
				if value != 0 {
					line(id, cells.terms[j], value)
				}
			}
		}
		for k, cells := range folds {
			ofFit(cells, &c.Folds[k])
		}
		ofFit(final, &c.Final)
	}
	// The file can be huge, so it is held once: each candidate is written on any
	// core into the most room that it could need, and then the gaps are closed.
	const header, longestNumber = "candidate,fold,term,value\n", len("-2.2250738585072014e-308,")
	parts := make([]row, len(r.Candidates))
	starts := []int{len(header)}
	for c := range parts {
		end := starts[c]
		eachLine(r.Candidates[c], func(id, lead row, _ float64) { end += len(id) + len(lead) + longestNumber })
		starts = append(starts, end)
	}
	file := append(make(row, 0, starts[len(parts)]), header...)
	parallel.For(len(parts), func(c int) {
		b := file[starts[c]:starts[c]]
		eachLine(r.Candidates[c], func(id, lead row, value float64) { b = append(append(b, id...), lead...).number(value).end() })
		parts[c] = b
	})
	for _, part := range parts {
		file = append(file, part...)
	}
	return file
}

// row is CSV text in the making, with a comma after each cell. It spares the
// string that encoding/csv would need for each of a million numbers.
type row []byte

func (b row) text(cells ...string) row {
	for _, cell := range cells {
		b = append(append(b, cell...), ',')
	}
	return b
}

func (b row) whole(n int) row { return append(strconv.AppendInt(b, int64(n), 10), ',') }

// number writes the shortest text that reads back as v, or nothing if v is undefined.
func (b row) number(v float64) row {
	if metrics.Finite(v) {
		b = strconv.AppendFloat(b, v, 'g', -1, 64)
	}
	return append(b, ',')
}

func (b row) end() row {
	b[len(b)-1] = '\n'
	return b
}

// cell makes a user's text safe for a CSV parser and for a spreadsheet.
func cell(text string) string {
	text = table.SafeCell(text)
	if strings.ContainsAny(text, "\",;\t\r\n") {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}
