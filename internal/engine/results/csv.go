package results

import (
	"strconv"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/validation"
)

// fitsCSV has a row for each candidate and fold. None of it is users' text.
func fitsCSV(r *validation.Result) []byte {
	metrics := validation.Metrics(r.Spec.Outcome.Binary())
	header := "candidate,method,solver,alpha,lambda,fold,train_from,train_to,test_from,test_to,train_rows,test_rows,status,kkt,variables,train_loss"
	for _, m := range metrics {
		header += "," + m.Name
	}
	folds := make([]row, len(r.Folds))
	for k, f := range r.Folds {
		folds[k] = row(nil).text(f.Name, f.TrainFrom.String(), f.TrainTo.String(), f.TestFrom.String(), f.TestTo.String()).whole(f.TrainRows)
		if k == len(r.Folds)-1 {
			folds[k] = folds[k].text("")
		} else {
			folds[k] = folds[k].whole(f.TestRows)
		}
	}
	const usualLine = 256
	b := append(make(row, 0, usualLine*len(r.Candidates)*len(folds)), header+"\n"...)
	for c, candidate := range r.Candidates {
		lead := row(nil).whole(candidate.ID).text(candidate.Method, candidate.Solver).number(candidate.Alpha)
		for k, fold := range folds {
			fit := &r.Fits[k][c]
			b = append(append(b, lead...).number(candidate.Lambda*fit.Scale), fold...)
			b = b.text(string(fit.Status)).number(fit.KKT).whole(fit.Variables).number(fit.TrainLoss)
			for _, m := range metrics {
				b = b.number(m.Of(fit.Test))
			}
			b = b.end()
		}
	}
	return b
}

// coefficientsCSV has each fit's intercept, and its coefficients that are not 0.
func coefficientsCSV(r *validation.Result) []byte {
	leads := make([][]row, len(r.Folds)) // the fold and term cells, quoted once
	for k, fold := range r.Folds {
		leads[k] = append(leads[k], row(nil).text(fold.Name, "(intercept)"))
		for _, term := range fold.Terms {
			leads[k] = append(leads[k], row(nil).text(fold.Name, cell(term.Name)))
		}
	}
	eachLine := func(c int, line func(id, lead row, value float64)) {
		id := row(nil).whole(r.Candidates[c].ID)
		for k, lead := range leads {
			fit := &r.Fits[k][c]
			line(id, lead[0], fit.Intercept)
			for j, value := range fit.Coefficients {
				if value != 0 {
					line(id, lead[j+1], value)
				}
			}
		}
	}
	// The file can be huge, so it is held once: each candidate is written on any
	// core into the most room that it could need, and then the gaps are closed.
	const header, longestNumber = "candidate,fold,term,value\n", len("-2.2250738585072014e-308,")
	parts, starts := make([]row, len(r.Candidates)), []int{len(header)}
	for c := range parts {
		end := starts[c]
		eachLine(c, func(id, lead row, _ float64) { end += len(id) + len(lead) + longestNumber })
		starts = append(starts, end)
	}
	file := append(make(row, 0, starts[len(parts)]), header...)
	parallel.For(len(parts), func(c int) {
		b := file[starts[c]:starts[c]]
		eachLine(c, func(id, lead row, value float64) { b = append(append(b, id...), lead...).number(value).end() })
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
