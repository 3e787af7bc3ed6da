package spec

import (
	"maps"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Segments asks for a card for each value of a column.
type Segments struct {
	By string `json:"by"`
}

// SegmentsKey is the key of the column that parts the segments.
const SegmentsKey = "segments.by"

func (c *checker) segments() {
	if !c.given("segments") {
		return
	}
	by := c.Segments.By
	c.require(by != "", SegmentsKey, "is required, as in `segments: {by: term}`")
	for _, r := range c.roles() {
		c.require(r.column != by || r.mayPredict(), SegmentsKey,
			"%q is named in %s, and the column that chooses a row's scorecard is a predictor; name another", by, r.key)
	}
	if c.err == nil {
		why := c.Withheld()[by]
		c.require(why == "", SegmentsKey, "%q cannot choose a row's scorecard, because %s", by, why)
	}
	c.require(!c.Select.AllowTrees, "segments", "gives each segment a scorecard, and trees have none; they can split on %q themselves. "+
		"Keep trees as a benchmark beside another method, or leave out segments", by)
}

func (c *columnChecker) segmentColumn(t *table.Table) {
	by := c.Segments.By
	if by == "" {
		return
	}
	c.column(SegmentsKey, by)
	if column := t.ByName()[by]; column != nil {
		c.require(column.Type != table.Date, SegmentsKey, "%q holds dates, and no later row would share one; name a column of a few codes", by)
	}
}

// Pooled returns the experiment of one model for all the segments. That model is offered their
// column, so that the cards earn no credit for a difference in level that one model could learn.
func (s *Spec) Pooled() *Spec {
	by := s.Segments.By
	pooled := s.withoutMention(by)
	pooled.Features.Include = append(pooled.Features.Include, by)
	return pooled
}

// InSegment returns the experiment of one segment, within which its column is constant.
func (s *Spec) InSegment() *Spec {
	by := s.Segments.By
	segment := s.withoutMention(by)
	segment.Features.Exclude = append(segment.Features.Exclude, by)
	segment.Features.Rules = maps.Clone(s.Features.Rules)
	delete(segment.Features.Rules, by)
	return segment
}

// withoutMention returns a copy that neither includes nor excludes a column by name.
func (s *Spec) withoutMention(column string) *Spec {
	is := func(name string) bool { return name == column }
	c := *s
	c.Features.Include = slices.DeleteFunc(slices.Clone(s.Features.Include), is)
	c.Features.Exclude = slices.DeleteFunc(slices.Clone(s.Features.Exclude), is)
	return &c
}
