package population

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// Sums of squared weights must stay well inside the range of a float.
const minWeight, maxWeight = 1e-20, 1e20

func (r reader) readWeights() error {
	const key = "columns.weight"
	name := r.spec.Columns.Weight
	if name == "" {
		r.W = slices.Repeat([]float64{1}, len(r.Samples))
		return nil
	}
	c, err := Column(r.spec, r.table, key, name)
	if err != nil {
		return err
	}
	if c.Type != table.Number {
		return r.spec.Errorf(key, "%q holds %s values; name a column of numbers", name, c.Type)
	}
	r.W = slices.Clone(c.Floats())
	for row, w := range r.W {
		if r.Samples[row] == Filtered || w == 0 || w >= minWeight && w <= maxWeight {
			continue
		}
		found := "blank"
		if !c.Missing(row) {
			found = c.String(row)
		}
		return r.spec.Errorf(key,
			"column %q, data row %d: the weight is %s; give every row a positive weight (from %g to %g), or 0 to leave it out",
			name, row+1, found, minWeight, maxWeight)
	}
	weightless := r.drop(func(row int) bool { return r.W[row] == 0 })
	if weightless > 0 {
		r.Notices.Add("zero_weight", name, "Left out %s with a weight of 0.", words.Count(weightless, "row"))
	}
	return nil
}

// MatchBadRate scales the goods' weights so that development has the outcome's
// stated bad rate, if it has one. Every fit and figure then speaks of the population.
func (p *Population) MatchBadRate(o spec.Outcome) {
	want := o.PopulationBadRate
	if want == 0 {
		return
	}
	rows := p.Rows(Development)
	have := stat.Mean(table.Gather(p.Y, rows), table.Gather(p.W, rows))
	factor := have / (1 - have) * (1 - want) / want
	p.weighGoods(factor)
	p.Notices.Add("population", o.Column, "Each good counts %.4g times, which takes the development bad rate from %s to the stated %s.",
		factor, words.Percent(have), words.Percent(want))
}

// weighGoods makes each good count so many times.
func (p *Population) weighGoods(factor float64) {
	p.GoodsWeight = factor
	for row, y := range p.Y {
		if y == 0 {
			p.W[row] *= factor
		}
	}
}
