package validation

import (
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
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

// drift measures the model's score, which covers the rows that pass the filter,
// and its variables. It also returns what they were measured against.
func (p *plan) drift(eta []float64, variables []string) (Drift, Reference) {
	var d Drift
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
	columns := []*table.Column{table.NewNumbers("", predictions(p.spec.Outcome.Binary(), eta))}
	for _, name := range variables {
		columns = append(columns, p.columns[name])
	}
	shifts, frozen := make([]Shift, len(columns)), make([]Distribution, len(columns))
	sparse := sync.OnceValue(func() sparseBinner { return p.sparseDrift(few, blocks) })
	parallel.For(len(columns), func(j int) {
		c, rows := columns[j], train
		if j > 0 && c.Type != table.Text {
			rows = few
		}
		var count func(from, to int) metrics.Histogram
		if _, _, isSparse := c.Sparse(); isSparse {
			frozen[j], count = sparse()(c)
		} else {
			frozen[j] = freeze(c, p.w, rows)
			count = frozen[j].counter(c, p.w)
		}
		shifts[j] = shift(&frozen[j], count, blocks, len(d.Months))
	})
	d.Score, d.Variables = shifts[0], shifts[1:]
	return d, Reference{Distributions: frozen}
}

// shift counts the training rows into d, and compares the others with them.
func shift(d *Distribution, count func(from, to int) metrics.Histogram, blocks []block, months int) Shift {
	var byPart [filtered]metrics.Histogram
	byMonth := make([]metrics.Histogram, months)
	for _, b := range blocks {
		h := count(b.from, b.to)
		byPart[b.part] = merge(byPart[b.part], h)
		if b.trained {
			d.Histogram = merge(d.Histogram, h)
		}
		if months > 0 {
			byMonth[b.month] = merge(byMonth[b.month], h)
		}
	}
	index := func(h metrics.Histogram) Index {
		value, level := metrics.PSI(d.Histogram, h)
		return Index{value, level}
	}
	s := Shift{Variable: d.Variable, Holdout: index(byPart[holdout]), Immature: index(byPart[immature])}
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
