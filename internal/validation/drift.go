package validation

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/features"
	"github.com/ballast-risk/ballast/internal/metrics"
	"github.com/ballast-risk/ballast/internal/parallel"
	"github.com/ballast-risk/ballast/internal/table"
)

// cutRows is how many training rows set a variable's deciles. All rows are then counted.
const cutRows = 20_000

// block is a run of rows with one part and one month. Each is counted once,
// and every comparison adds up blocks.
type block struct {
	from, to int
	part     part
	month    int // an index into Drift.Months
	trained  bool
}

// histogram counts the rows of a block in bins frozen from the training rows.
type histogram func(b block) metrics.Histogram

// drift measures the model's score, which covers the rows that pass the filter, and its variables.
func (p *plan) drift(eta []float64, variables []string) Drift {
	d := Drift{Variables: make([]Shift, len(variables))}
	for _, v := range p.vintages {
		d.Months = append(d.Months, v.Month)
	}
	train := p.final().train
	var blocks []block
	for from, to := 0, 0; from < len(eta); from = to {
		for to < len(eta) && p.parts[to] == p.parts[from] && (!p.dated() || p.months[to] == p.months[from]) {
			to++
		}
		b := block{from: from, to: to, part: p.parts[from]}
		_, b.trained = slices.BinarySearch(train, int32(from))
		if p.dated() {
			b.month, _ = slices.BinarySearch(d.Months, p.months[from])
		}
		blocks = append(blocks, b)
	}

	few := features.Spread(train, cutRows)
	parallel.For(1+len(variables), func(j int) {
		if j == 0 {
			d.Score = shift("", blocks, len(d.Months), p.byDeciles(eta, train))
			return
		}
		c := p.named(variables[j-1])
		if c.Type == table.Text {
			d.Variables[j-1] = shift(c.Name, blocks, len(d.Months), p.byLevels(c, train))
		} else {
			d.Variables[j-1] = shift(c.Name, blocks, len(d.Months), p.byDeciles(c.Floats(), few))
		}
	})
	return d
}

func (p *plan) byDeciles(x []float64, reference []int32) histogram {
	cuts := metrics.Deciles(pick(x, reference), pick(p.w, reference))
	return func(b block) metrics.Histogram { return cuts.Count(x[b.from:b.to], p.w[b.from:b.to]) }
}

func (p *plan) byLevels(c *table.Column, reference []int32) histogram {
	seen := make([]bool, len(c.Levels()))
	var levels metrics.Levels
	for _, row := range reference {
		if code := c.Codes()[row]; code >= 0 && !seen[code] {
			seen[code], levels = true, append(levels, c.Levels()[code])
		}
	}
	return func(b block) metrics.Histogram {
		return levels.Count(c.Codes()[b.from:b.to], c.Levels(), p.w[b.from:b.to])
	}
}

func shift(variable string, blocks []block, months int, count histogram) Shift {
	var reference metrics.Histogram
	var byPart [filtered]metrics.Histogram
	byMonth := make([]metrics.Histogram, months)
	for _, b := range blocks {
		h := count(b)
		byPart[b.part] = merge(byPart[b.part], h)
		if b.trained {
			reference = merge(reference, h)
		}
		if months > 0 {
			byMonth[b.month] = merge(byMonth[b.month], h)
		}
	}
	index := func(h metrics.Histogram) Index {
		value, level := metrics.PSI(reference, h)
		return Index{value, string(level)}
	}
	s := Shift{Variable: variable, Holdout: index(byPart[holdout]), Immature: index(byPart[immature])}
	for _, h := range byMonth {
		s.Months = append(s.Months, index(h))
	}
	return s
}

// merge is the histogram of two samples together. The first may be empty.
func merge(a, b metrics.Histogram) metrics.Histogram {
	if a.Weights == nil {
		return b
	}
	x, y := floats.Sum(a.Weights), floats.Sum(b.Weights)
	return metrics.Histogram{
		Weights: floats.AddTo(make([]float64, len(a.Weights)), a.Weights, b.Weights),
		Rows:    (x + y) * (x + y) / (x*x/a.Rows + y*y/b.Rows),
	}
}
