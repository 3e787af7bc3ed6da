package validation

import (
	"github.com/ballast-risk/ballast/internal/engine/evidence"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// measures is the columns that only the evidence reads, by Plan.Included. Each is nil unless the spec names it.
type measures struct {
	exposure  []float64
	incumbent []float64
	grades    []string // the incumbent's, from the lowest
}

// readMeasures comes before the fitting, so that a fault in them costs no time.
func (in *input) readMeasures() (err error) {
	columns := in.table.ByName()
	if name := in.spec.Columns.Exposure; name != "" {
		amounts, notices := evidence.Exposures(columns[name].Take(in.plan.Included))
		in.exposure = amounts
		in.notes = append(notices, in.notes...)
	}
	if name := in.spec.Incumbent.Column; name != "" {
		in.incumbent, in.grades, err = evidence.IncumbentScores(in.spec, columns[name].Take(in.plan.Included))
	}
	return err
}

// testIncumbent sets the model against the score in use today.
func (in input) testIncumbent(r *Result) {
	if in.spec.Incumbent.Column == "" {
		return
	}
	holdout := in.plan.Holdout
	r.Incumbent = evidence.AgainstIncumbent(in.scored(r, holdout), table.Gather(in.incumbent, holdout))
	r.Incumbent.Order = in.grades
}

// describeGrades gives each grade its PD, and follows entities from grade to grade.
func (in input) describeGrades(r *Result) {
	if !in.plan.Binary {
		return
	}
	r.Grades = evidence.MasterScale(in.scored(r, in.plan.Final.Train))
	entities := entitiesOf(in.table.ByName()[in.spec.Columns.Entity])
	if entities != nil && in.plan.Dated() {
		all := in.scored(r, in.plan.Included)
		all.Entities = entities[:len(all.Scores)] // the plan numbers only those with outcomes
		r.Migration = evidence.MigrationOverTime(all)
	}
}
