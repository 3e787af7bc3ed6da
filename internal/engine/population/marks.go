package population

import (
	"math"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// The values of columns.sample.
const (
	MarkTrain     = "train"
	MarkHoldout   = "holdout"
	MarkTrainOnly = "train_only"
)

// Mark returns a row's value in the column of columns.sample, spelt as the constants are.
func Mark(c *table.Column, row int) string { return strings.ToLower(strings.TrimSpace(c.String(row))) }

func (r reader) readTrainOnly() error {
	if r.spec.Columns.Sample == "" {
		return nil
	}
	c, err := Column(r.spec, r.table, "columns.sample", r.spec.Columns.Sample)
	if err != nil {
		return err
	}
	r.TrainOnly = make([]bool, c.Len())
	for row := range r.TrainOnly {
		r.TrainOnly[row] = Mark(c, row) == MarkTrainOnly
	}
	return nil
}

// Testable reports whether a test may include a row.
func (p *Population) Testable(row int32) bool { return p.TrainOnly == nil || !p.TrainOnly[row] }

// TestableAmong leaves out the rows that are marked train_only.
func (p *Population) TestableAmong(rows []int32) []int32 {
	if p.TrainOnly == nil {
		return rows
	}
	return slices.DeleteFunc(slices.Clone(rows), func(row int32) bool { return p.TrainOnly[row] })
}

// ForgetTrainOnly makes the outcomes of the train_only rows unknown, for a caller that only tests.
func (p *Population) ForgetTrainOnly() {
	for row, trainOnly := range p.TrainOnly {
		if !trainOnly {
			continue
		}
		p.Y[row] = math.NaN()
		if p.Samples[row] == Development {
			p.Samples[row] = UnknownOutcome
		}
	}
	p.sumUpVintages()
}
