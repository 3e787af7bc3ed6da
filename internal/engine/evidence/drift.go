package evidence

import (
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// decileRows is how many training rows set a variable's deciles. All rows are then counted.
const decileRows = 20_000

// block is a run of rows with one sample and one month, of which all or none are train_only. Each is counted once,
// and every comparison adds up blocks.
type block struct {
	from, to int
	sample   population.Sample
	month    int // an index into Drift.Months
	trained  bool
	testable bool
}

// drift measures columns against their training rows.
type drift struct {
	w      []float64
	blocks []block
	months int
	binned map[string]*features.Variable // the variables that are measured on the model's own bins
	// For sparse columns: the rows that set deciles, and each block by its first row.
	weighed func() (weighedRows, map[int]weighedRows)
}

// Drift compares a model's predictions and variables in each month and sample with
// those in its training rows, whose distributions it returns too. The predictions
// cover the first rows of the population, in which each sample and month is one run.
func Drift(
	rows *population.Population, training []int32, m *model.Model, predictions []float64, variables []*table.Column,
) (record.Drift, []record.Distribution) {
	var found record.Drift
	for _, v := range rows.Vintages {
		found.Months = append(found.Months, v.Month)
	}
	d := drift{w: rows.W, blocks: blocksOf(rows, len(predictions), training, found.Months), months: len(found.Months)}
	d.binned = map[string]*features.Variable{}
	for j := range m.Predictors {
		if v := &m.Predictors[j].Variable; hasOwnBins(v) {
			d.binned[v.Name] = v
		}
	}
	spread := features.Spread(training, decileRows)
	d.weighed = sync.OnceValues(func() (weighedRows, map[int]weighedRows) {
		all := table.Sequence(len(predictions))
		byStart := map[int]weighedRows{}
		for _, b := range d.blocks {
			byStart[b.from] = weigh(all[b.from:b.to], d.w)
		}
		return weigh(spread, d.w), byStart
	})

	// The predictions come first.
	columns := append([]*table.Column{table.NewNumbers("", predictions)}, variables...)
	type measured struct {
		Shift        record.Shift
		Distribution record.Distribution
	}
	all := table.Share(&table.Table{Columns: columns}, "drift", len(columns), func(j int) measured {
		binRows := spread
		if j == 0 {
			binRows = training
		}
		shift, trained := d.measure(columns[j].Load(), binRows)
		return measured{shift, trained}
	})
	shifts, distributions := make([]record.Shift, len(all)), make([]record.Distribution, len(all))
	for j, m := range all {
		shifts[j], distributions[j] = m.Shift, m.Distribution
	}
	found.Score, found.Variables = shifts[0], shifts[1:]
	return found, distributions
}

func blocksOf(rows *population.Population, n int, training []int32, months []table.Month) (blocks []block) {
	together := func(i, j int) bool {
		sameMonth := !rows.Dated() || rows.Months[i] == rows.Months[j]
		return sameMonth && rows.Samples[i] == rows.Samples[j] && rows.Testable(int32(i)) == rows.Testable(int32(j))
	}
	for from := 0; from < n; {
		b := block{from: from, to: from + 1, sample: rows.Samples[from], testable: rows.Testable(int32(from))}
		for b.to < n && together(from, b.to) {
			b.to++
		}
		_, b.trained = slices.BinarySearch(training, int32(from))
		if rows.Dated() {
			b.month, _ = slices.BinarySearch(months, rows.Months[from])
		}
		blocks = append(blocks, b)
		from = b.to
	}
	return blocks
}

// bin freezes a column's bins, which are the model's or else the deciles of some rows, and returns how to count a block in them.
func (d drift) bin(c *table.Column, rows []int32) (record.Distribution, counter) {
	var frozen record.Distribution
	_, _, sparse := c.Sparse()
	if v, ok := d.binned[c.Name]; ok {
		frozen = ownBins(v)
	} else if sparse {
		spread, _ := d.weighed()
		frozen = spread.deciles(c)
	} else {
		frozen = deciles(c.Name, c.Floats(), d.w, rows)
	}
	if !sparse {
		return frozen, counterOf(frozen, c, d.w)
	}
	_, blocks := d.weighed()
	return frozen, func(from, _ int) metrics.Histogram { return blocks[from].count(frozen, c) }
}

// measure counts a column's training rows, and compares the others with them.
func (d drift) measure(c *table.Column, binRows []int32) (record.Shift, record.Distribution) {
	trained, count := d.bin(c, binRows)
	var bySample [population.Samples]metrics.Histogram
	var likeHoldout metrics.Histogram // the holdout has no train_only rows, such as declined applicants, and that is no drift
	byMonth := make([]metrics.Histogram, d.months)
	for _, b := range d.blocks {
		h := count(b.from, b.to)
		bySample[b.sample] = merge(bySample[b.sample], h)
		if b.trained {
			trained.Histogram = merge(trained.Histogram, h)
		}
		if b.trained && b.testable {
			likeHoldout = merge(likeHoldout, h)
		}
		if d.months > 0 {
			byMonth[b.month] = merge(byMonth[b.month], h)
		}
	}
	if likeHoldout.Weights == nil {
		likeHoldout = trained.Histogram
	}
	index := func(from, to metrics.Histogram) record.Index {
		value, level := metrics.PSI(from, to)
		return record.Index{Value: value, Level: level}
	}
	shift := record.Shift{
		Variable: c.Name,
		Holdout:  index(likeHoldout, bySample[population.Holdout]),
		Immature: index(trained.Histogram, bySample[population.Immature]),
	}
	for _, h := range byMonth {
		shift.Months = append(shift.Months, index(trained.Histogram, h))
	}
	return shift, trained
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
