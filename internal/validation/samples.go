package validation

import (
	"github.com/ballast-risk/ballast/internal/engine/evidence"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// This file picks out rows and columns in the form that package evidence takes.

// sample joins the scores of some rows to their outcomes, weights, entities and months.
func (in input) sample(rows []int32, scores, baseline []float64) evidence.Input {
	return evidence.Input{
		Binary:   in.plan.Binary,
		Fraction: in.plan.Fraction(),
		Scores:   scores,
		Baseline: baseline,
		Y:        table.View(in.plan.Y, rows),
		W:        table.View(in.plan.W, rows),
		Entities: table.View(in.plan.Entities, rows),
		Months:   table.View(in.plan.Months, rows),
		Exposure: table.View(in.exposure, rows),
		Card:     new(model.Scorecard(in.spec.Scorecard)),
	}
}

// grouped is sample, with the regions and audit groups too.
func (in input) grouped(rows []int32, scores, baseline []float64) evidence.Input {
	s := in.sample(rows, scores, baseline)
	if name := in.spec.Columns.Region; name != "" {
		s.Region = in.table.ByName()[name].Take(rows)
	}
	s.Audit = in.columnsOf(in.spec.Columns.Audit, rows)
	return s
}

// scored is some rows with the model's own scores.
func (in input) scored(r *Result, rows []int32) evidence.Input {
	return in.sample(rows, table.View(r.Scores.Model, rows), nil)
}

// columns returns columns that the plan has found.
func (in input) columns(names []string) []*table.Column {
	byName := in.table.ByName()
	columns := make([]*table.Column, len(names))
	for j, name := range names {
		columns[j] = byName[name]
	}
	return columns
}

// columnsOf returns some rows of some columns.
func (in input) columnsOf(names []string, rows []int32) (taken []*table.Column) {
	for _, c := range in.columns(names) {
		taken = append(taken, c.Take(rows))
	}
	return taken
}
