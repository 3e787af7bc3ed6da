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

// ForTesting prepares the rows for a test of a finished model. The outcomes of train_only rows become unknown,
// and goods get the weight that they had in the model's run, unless that is 0.
func (p *Population) ForTesting(goodsWeight float64) {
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
	if goodsWeight > 0 {
		p.weighGoods(goodsWeight)
	}
}
