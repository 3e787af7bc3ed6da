package validation

import (
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/evidence"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// pooledMonths is how many calendar months' outcomes are tested together.
const pooledMonths = 3

// Cohort is a model's record on one month that came after its run.
type Cohort struct {
	record.Vintage
	Histograms []metrics.Histogram // by Reference.Distributions
	// Pool tests the known outcomes from PoolFrom to this month. It is nil unless the month is mature and has outcomes.
	Pool     *evidence.Pool
	PoolFrom table.Month
	Alone    *evidence.Pool // the same for this month by itself
}

// Follow measures a model on the months after those of its reference, up to last unless that
// is 0. The population, weights and maturity are the spec's, except that rows.to does not
// end it: a model is used on later months than it was developed on.
func Follow(
	s *spec.Spec, m *model.Model, ref record.Reference, t *table.Table, observed map[table.Month]population.Observation, last table.Month,
) ([]Cohort, error) {
	t, err := s.WithDerived(t, population.Columns(s)...)
	if err != nil {
		return nil, err
	}
	t, err = m.WithPast(t) // while the earlier months are still there
	if err != nil {
		return nil, err
	}
	later := *s
	later.Rows.From = ref.Tested + 1
	later.Rows.To = last
	rows, err := population.Read(&later, t, observed)
	if err != nil || len(rows.Vintages) == 0 {
		return nil, err
	}
	rows.ForTesting(ref.Goods)
	order := includedByMonth(rows)
	rows = rows.Take(order)
	t = t.LoadRows(order)
	scores, err := m.Predict(t, table.Sequence(len(order)))
	if err != nil {
		return nil, err
	}
	t, err = m.WithDerived(t)
	if err != nil {
		return nil, err
	}
	count := evidence.Histograms(ref, t, metrics.Predictions(rows.LogOdds, scores), rows.W)
	firstRow := func(month table.Month) int {
		row, _ := slices.BinarySearch(rows.Months, month)
		return row
	}
	all := table.Sequence(len(order))
	segments, err := m.SegmentsOf(t, all)
	if err != nil {
		return nil, err
	}
	entities := entitiesOf(t.ByName()[s.Columns.Entity])
	// pool tests the known outcomes of some months, and returns the first of them that has any.
	pool := func(from, to table.Month) (*evidence.Pool, table.Month) {
		known := slices.Clone(all[firstRow(from):firstRow(to+1)])
		known = slices.DeleteFunc(known, func(row int32) bool { return rows.Samples[row] != population.Development })
		in := evidence.Input{
			Binary: rows.Binary, Fraction: rows.Fraction(),
			Card: m.Scorecard, Shift: ref.Shift, Entities: table.Gather(entities, known),
			Scores: table.Gather(scores, known), Y: table.Gather(rows.Y, known), W: table.Gather(rows.W, known),
		}
		if segments != nil {
			in.Segment = segments.Take(known)
		}
		return evidence.EvaluatePool(in), rows.Months[known[0]]
	}
	cohorts := make([]Cohort, len(rows.Vintages))
	parallel.For(len(cohorts), func(i int) {
		c := &cohorts[i]
		c.Vintage = rows.Vintages[i]
		c.Histograms = count(firstRow(c.Month), firstRow(c.Month+1))
		if c.Mature && c.Known > 0 {
			c.Pool, c.PoolFrom = pool(c.Month-pooledMonths+1, c.Month)
			c.Alone, _ = pool(c.Month, c.Month)
		}
	})
	return cohorts, nil
}

// entitiesOf numbers the values of an entity column, which may be nil. A blank is an entity of its own.
func entitiesOf(c *table.Column) metrics.Clusters {
	if c == nil {
		return nil
	}
	entities := slices.Clone(c.Factor().Codes)
	for row, code := range entities {
		if code < 0 {
			entities[row] = int32(-1 - row)
		}
	}
	return entities
}

// includedByMonth returns the rows that pass the filter, by month.
func includedByMonth(rows *population.Population) []int32 {
	included := slices.DeleteFunc(table.Sequence(len(rows.Samples)), func(row int32) bool { return rows.Samples[row] == population.Filtered })
	first, last := rows.Vintages[0].Month, rows.Vintages[len(rows.Vintages)-1].Month
	order, _ := table.SortByKey(included, int(last-first)+1, func(row int32) int { return int(rows.Months[row] - first) })
	return order
}

// Count scores every row of t, and counts it once in each of the reference's distributions.
func Count(m *model.Model, ref record.Reference, t *table.Table) ([]metrics.Histogram, error) {
	scores, err := m.Predict(t, table.Sequence(t.Rows()))
	if err != nil {
		return nil, err
	}
	t, err = m.WithDerived(t)
	if err != nil {
		return nil, err
	}
	ones := slices.Repeat([]float64{1}, len(scores))
	count := evidence.Histograms(ref, t, metrics.Predictions(m.LogOdds(), scores), ones)
	return count(0, len(scores)), nil
}
