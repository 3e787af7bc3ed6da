package validation

import (
	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// weighedRows is some rows with their weights summed once, so that a sparse
// column can be binned at the cost of its non-zeros.
type weighedRows struct {
	rows             []int32
	w                []float64
	total, effective float64
}

func (p *plan) weigh(rows []int32) weighedRows {
	w := table.Gather(p.w, rows)
	return weighedRows{rows, w, floats.Sum(w), effectiveRows(w)}
}

// sparseBinner does for a sparse column what freeze and counter do.
type sparseBinner func(c *table.Column) (Distribution, func(from, to int) metrics.Histogram)

func (p *plan) sparseDrift(reference []int32, blocks []block) sparseBinner {
	frozen, byStart := p.weigh(reference), map[int]weighedRows{}
	for _, b := range blocks {
		byStart[b.from] = p.weigh(p.all[b.from:b.to])
	}
	return func(c *table.Column) (Distribution, func(from, to int) metrics.Histogram) {
		x, w := features.Weighed(c, frozen.rows, frozen.w, frozen.total)
		d := freeze(table.NewNumbers(c.Name, x), w, table.Sequence(len(x)))
		return d, func(from, _ int) metrics.Histogram {
			b := byStart[from]
			h := d.Cuts.Count(features.Weighed(c, b.rows, b.w, b.total))
			h.Rows = b.effective
			return h
		}
	}
}
