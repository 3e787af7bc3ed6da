package results

import (
	"bytes"
	"strconv"
	"strings"
	"sync"

	"github.com/ballast-risk/ballast/internal/metrics"
	"github.com/ballast-risk/ballast/internal/parallel"
	"github.com/ballast-risk/ballast/internal/table"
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
	return byCandidate(r, header, func(b row, c int) row {
		candidate := r.Candidates[c]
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
		return b
	})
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
	return byCandidate(r, "candidate,fold,term,value", func(b row, c int) row {
		id := row(nil).whole(r.Candidates[c].ID)
		add := func(lead row, value float64) { b = append(append(b, id...), lead...).number(value).end() }
		for k, lead := range leads {
			fit := &r.Fits[k][c]
			add(lead[0], fit.Intercept)
			for j, value := range fit.Coefficients {
				if value != 0 {
					add(lead[j+1], value)
				}
			}
		}
		return b
	})
}

// byCandidate writes the candidates' rows on every core, and joins them in order.
func byCandidate(r *validation.Result, header string, write func(b row, c int) row) []byte {
	parts := make([][]byte, 1+len(r.Candidates))
	parts[0] = []byte(header + "\n")
	scratch := sync.Pool{New: func() any { return new(row) }}
	parallel.For(len(r.Candidates), func(c int) {
		b := scratch.Get().(*row)
		*b = write((*b)[:0], c)
		parts[1+c] = bytes.Clone(*b)
		scratch.Put(b)
	})
	return bytes.Join(parts, nil)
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
