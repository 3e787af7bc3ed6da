// Package evidence judges scores against outcomes. It knows nothing of how the
// scores were made, so one code path serves a holdout, pooled folds and a monitored month.
package evidence

import (
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Input is some rows that a model had not seen. Every slice and column has an entry for each.
type Input struct {
	Binary   bool
	Fraction bool      // the outcome is a number from 0 to 1, and the scores are log odds
	Scores   []float64 // linear: the log odds, or the number predicted
	Y, W     []float64
	Entities metrics.Clusters
	Baseline []float64        // the linear scores of a model with no variables
	Card     *model.Scorecard // gives grades and points to a binary outcome
	Exposure []float64        // money, for the cut-offs; it may be nil
	Shift    float64          // what a long-run rate added to the scores

	// The groups to break the results down by. Any may be nil.
	Months  []table.Month
	Region  *table.Column
	Segment *table.Column // only for a Pool
	Audit   []*table.Column
}

// take returns some of the rows, without their baseline and groups.
func (in Input) take(rows []int32) Input {
	in.Scores = table.Gather(in.Scores, rows)
	in.Y, in.W = table.Gather(in.Y, rows), table.Gather(in.W, rows)
	in.Entities = table.Gather(in.Entities, rows)
	in.Exposure = table.Gather(in.Exposure, rows)
	return in
}

// Evaluate gives every figure of the rows, or nil if there are none.
func Evaluate(in Input) *record.Evidence {
	if len(in.Y) == 0 {
		return nil
	}
	s, order := in.sorted()
	e := &record.Evidence{Audit: make([]record.Breakdown, len(in.Audit))}
	if in.Entities != nil {
		e.Entities = in.Entities.Count(len(in.Y))
	}
	jobs := []func(){
		func() { e.Slice, e.Performance = s.summarise("") },
		func() { s.addCalibration(e) },
		func() { e.Baseline, e.Lift, e.LiftSE = s.against(table.Gather(in.Baseline, order)) },
		func() { s.addCurves(e, in.Card) },
	}
	if in.Months != nil {
		e.From, e.To = slices.Min(in.Months), slices.Max(in.Months)
		jobs = append(jobs, func() { e.Months = s.by(monthFactor(table.Gather(in.Months, order), e.From, e.To)) })
	}
	if in.Region != nil {
		jobs = append(jobs, func() { e.Regions = s.by(labelFactor(in.Region.Take(order))) })
	}
	for i, c := range in.Audit {
		jobs = append(jobs, func() { e.Audit[i] = record.Breakdown{Column: c.Name, Groups: s.by(auditFactor(c.Take(order)))} })
	}
	parallel.Do(jobs...)
	return e
}

// Pool is the few figures that monitoring tests on some months' outcomes.
type Pool struct {
	Portfolio   record.Grade     // all of the rows; its P is undefined for a numeric outcome
	Grades      []record.Grade   // binary only
	Segments    []record.Grade   // binary only, and for a segmented model
	Performance metrics.Estimate // the AUC, or the mean squared error
	Residual    metrics.Estimate // numeric only: the outcome less the prediction
}

// EvaluatePool needs at least one row, and neither a baseline nor groups.
func EvaluatePool(in Input) *Pool {
	s, order := in.sorted()
	p := &Pool{Performance: s.performance()}
	if s.binary {
		p.Portfolio = s.grade("", 0, len(s.y))
		p.Grades = s.grades(in.Card)
		if in.Segment != nil {
			p.Segments = s.calibrationBy(in.Segment.Take(order).Factor())
		}
		return p
	}
	p.Portfolio = record.Grade{Band: s.band(0, len(s.y)), P: math.NaN()}
	p.Residual = s.entities.Mean(s.residuals(), s.w)
	return p
}

// Compare scores another model on the same rows. For a binary outcome it also
// gives that model's lead in AUC, by DeLong's paired test.
func Compare(in Input, other []float64) (scores metrics.Scores, lead record.Interval) {
	scores = metrics.NoScores()
	lead = record.Interval{Low: math.NaN(), High: math.NaN()}
	if len(in.Y) == 0 {
		return scores, lead
	}
	if in.Binary {
		lead.Low, lead.High = in.Entities.PairedAUC(in.Y, in.W, other, in.Scores).Interval()
	}
	return metrics.ScoresOf(in.Binary, in.Y, in.W, metrics.Predictions(in.Fraction, other)), lead
}

// A sample is thin with fewer rows of either class, or of a numeric outcome, than
// these. Even its intervals are then unsound: two bads can give a narrow one.
const MinEvents, MinRows = 10, 30

// Thin reports whether a group has too few rows to be judged.
func Thin(binary bool, s record.Slice) bool {
	if binary {
		return metrics.Events(s.Rows, s.Bads) < MinEvents
	}
	return s.Rows < MinRows
}
