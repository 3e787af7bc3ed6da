package split

import (
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

const (
	// maxSegmentValues bounds a run's fits, and refuses a quantity at once.
	maxSegmentValues = 30
	// A segment gets a card from so many bads and goods, or rows of any other outcome.
	cardEvents, cardRows = 100, 300
)

// Segments names the values of the spec's column that have enough training rows for a card of their own.
// The table has the plan's rows, in the plan's order.
func (p *Plan) Segments(s *spec.Spec, t *table.Table) (names []string, notices notice.List, err error) {
	c := t.ByName()[s.Segments.By]
	known := slices.DeleteFunc(slices.Clone(p.Final.Train), func(row int32) bool { return c.Missing(int(row)) })
	groups := c.Factor().Groups(known)
	if len(groups) > maxSegmentValues {
		return nil, nil, s.Errorf(spec.SegmentsKey, "%q has %s, and the limit is %d; group them in a derived column",
			c.Name, words.Count(len(groups), "value"), maxSegmentValues)
	}
	needed := words.Count(cardRows, "training row")
	if p.Binary {
		needed = words.Count(cardEvents, "bad") + " and as many goods to train on"
	}
	var thin []string
	for _, g := range groups {
		if p.enoughForScorecard(g.Rows) && g.Name != record.Others {
			names = append(names, g.Name)
		} else {
			thin = append(thin, g.Name)
		}
	}
	switch {
	case len(groups) < 2 && len(known) == len(p.Final.Train):
		return nil, nil, s.Errorf(spec.SegmentsKey, "%q has the same value in every training row; name another column, or leave out segments", c.Name)
	case names == nil:
		return nil, nil, s.Errorf(spec.SegmentsKey,
			"no value of %q has the %s that a scorecard needs; group them, or leave out segments", c.Name, needed)
	case thin != nil:
		notices.Add("thin_segments", c.Name, "A scorecard needs %s, so the pooled model scores the rows where %s is %s.",
			needed, c.Name, words.List(thin))
	}
	return names, notices, nil
}

func (p *Plan) enoughForScorecard(rows []int32) bool {
	rows = p.TestableAmong(rows)
	if !p.Binary {
		return len(rows) >= cardRows
	}
	return metrics.Events(len(rows), p.Bads(rows)) >= cardEvents
}

// Within plans some of p's included rows, which t holds in the same order. Each keeps its sample and its weight, so
// the new holdout is a part of p's. The folds and the backtest are cut afresh. Source gives each row's place in t.
func (p *Plan) Within(s *spec.Spec, t *table.Table, rows []int32) (*Plan, error) {
	part := &planner{spec: s, Plan: Plan{
		Population: p.Take(rows), Entities: renumber(table.Gather(p.Entities, rows)), keys: table.Gather(p.keys, rows), recurs: p.recurs,
	}}
	part.Notices = nil
	part.Curves = nil
	part.countVintages()
	regions, err := part.assignFolds(t)
	if err != nil {
		return nil, err
	}
	part.arrange(table.Sequence(len(rows)))
	if err := part.divide(regions); err != nil {
		return nil, err
	}
	return &part.Plan, nil
}

// countVintages counts each month's rows again, and drops the months that have none.
func (p *planner) countVintages() {
	counts := map[table.Month]int{}
	for _, month := range p.Months {
		counts[month]++
	}
	for i := range p.Vintages {
		p.Vintages[i].Rows = counts[p.Vintages[i].Month]
	}
	p.Vintages = slices.DeleteFunc(p.Vintages, func(v record.Vintage) bool { return v.Rows == 0 })
}
