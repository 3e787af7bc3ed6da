package validation

import (
	"maps"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// pooledMonths is how many calendar months' outcomes are tested together.
const pooledMonths = 3

// Cohort is a model's record on one month that came after its run.
type Cohort struct {
	Vintage
	Histograms []metrics.Histogram // by Reference.Distributions
	Pool       *Pool               // nil unless the month is mature and has outcomes
}

// Pool is the known outcomes of a month and of the mature months just before it.
type Pool struct {
	From        table.Month
	Portfolio   Grade            // all of the rows; its P is undefined for a numeric outcome
	Grades      []Grade          // binary only
	Performance metrics.Estimate // as in Evidence
	Residual    metrics.Estimate // numeric only: the outcome less the prediction
}

// BookColumns names the columns that the population, weights and maturity depend on.
func BookColumns(s *spec.Spec) []string {
	return slices.AppendSeq([]string{s.Outcome.Column, s.Columns.Time, s.Columns.Weight}, maps.Keys(s.Rows.Where))
}

// Follow measures a model on the months after those of its reference. The
// population, weights and maturity are the spec's, except that rows.to does not
// end it: a model is used on later months than it was developed on.
func Follow(s *spec.Spec, m *model.Model, ref Reference, t *table.Table, observed map[table.Month]Observation) ([]Cohort, error) {
	later := *s
	later.Rows.From, later.Rows.To = ref.Tested+1, 0
	b, err := readBook(&later, t, observed)
	if err != nil || len(b.vintages) == 0 {
		return nil, err
	}
	if ref.Goods > 0 {
		b.weighGoods(ref.Goods)
	}
	b.averageVintages()
	starts := b.keepByMonth()
	eta, err := m.Predict(b.table, table.Sequence(len(b.y)))
	if err != nil {
		return nil, err
	}
	counters := make([]func(from, to int) metrics.Histogram, len(ref.Distributions))
	for j, c := range ref.columns(m, b.table, eta) {
		counters[j] = ref.Distributions[j].counter(c, b.w)
	}
	cohorts := make([]Cohort, len(b.vintages))
	parallel.For(len(cohorts), func(i int) {
		c := &cohorts[i]
		c.Vintage = b.vintages[i]
		for _, count := range counters {
			c.Histograms = append(c.Histograms, count(starts[i], starts[i+1]))
		}
		if c.Mature && c.Known > 0 {
			first, _ := slices.BinarySearch(b.months, c.Month-pooledMonths+1)
			c.Pool = b.pool(m.Scorecard, eta, first, starts[i+1])
		}
	})
	return cohorts, nil
}

// Count scores every row of t, and counts it once in each of the reference's distributions.
func (r Reference) Count(m *model.Model, t *table.Table) ([]metrics.Histogram, error) {
	eta, err := m.Predict(t, table.Sequence(t.Rows()))
	if err != nil {
		return nil, err
	}
	histograms, ones := make([]metrics.Histogram, len(r.Distributions)), slices.Repeat([]float64{1}, len(eta))
	for j, c := range r.columns(m, t, eta) {
		histograms[j] = r.Distributions[j].counter(c, ones)(0, len(eta))
	}
	return histograms, nil
}

// columns returns what each distribution counts, from a table that m has scored.
func (r Reference) columns(m *model.Model, t *table.Table, eta []float64) []*table.Column {
	columns := []*table.Column{table.NewNumbers("", predictions(m.Scorecard != nil, eta))}
	for _, d := range r.Distributions[1:] {
		c, _ := t.Column(d.Variable)
		columns = append(columns, c)
	}
	return columns
}

// keepByMonth drops the filtered rows and orders the rest by month, in a new
// table. It returns where each vintage starts, and then where the last ends.
func (b *book) keepByMonth() (starts []int) {
	kept := slices.DeleteFunc(table.Sequence(len(b.parts)), func(row int32) bool { return b.parts[row] == filtered })
	first, last := b.vintages[0].Month, b.vintages[len(b.vintages)-1].Month
	order, _ := sortByKey(kept, int(last-first)+1, func(row int32) int { return int(b.months[row] - first) })
	b.table = b.table.Take(order)
	b.parts, b.months, b.y, b.w = table.Gather(b.parts, order), table.Gather(b.months, order), table.Gather(b.y, order), table.Gather(b.w, order)
	starts = []int{0}
	for i, v := range b.vintages {
		starts = append(starts, starts[i]+v.Rows)
	}
	return starts
}

// pool tests the rows in a range that have a mature outcome.
func (b *book) pool(card *model.Scorecard, eta []float64, from, to int) *Pool {
	var rows []int32
	for row := from; row < to; row++ {
		if b.parts[row] == development {
			rows = append(rows, int32(row))
		}
	}
	p := &Pool{From: b.months[rows[0]]}
	s := b.sample(byScore(rows, eta))
	p.Performance = s.performance()
	if s.binary {
		p.Portfolio, p.Grades = s.grade("", 0, len(rows)), s.grades(card)
		return p
	}
	p.Portfolio = Grade{Band: s.band(0, len(rows)), P: math.NaN()}
	p.Residual = EstimateMean(s.residuals(), s.w)
	return p
}
