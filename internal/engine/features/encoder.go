// Package features turns columns into the terms of a model. All that is
// learned, from a mean to a bin, comes from one fold's training rows.
package features

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Encoder holds what the folds of a run can share without learning from each
// other: moments of chunks of rows, and each column's values in order.
type Encoder struct {
	// Notices are about the columns that were left out or are in doubt.
	Notices notice.List

	// Entities numbers the entity of each development row. It is nil where none recurs.
	Entities []int32

	settings        spec.Features
	binary, logOdds bool
	development     []int32 // every row
	counts          bool    // see areCounts
	cardVariables   int
	measuresIV      bool // of linear and one-hot variables too
	y, w            []float64
	sources         []*source
	byName          map[string]*source
	columns         map[string]*table.Column // all of the table's
	table           *table.Table
	interactions    *interactions
	stored          *storedState // nil for a table in memory
}

// source is a predictor's column, prepared once for all folds.
type source struct {
	column   *table.Column
	rule     spec.Rule
	encoding Encoding
	formula  string      // of an interaction
	excluded *Dropped    // set when no fold may use it
	kept     bool        // its rule has the bins of another card
	binnedTo table.Month // the last month that shaped them

	sparse  *entries // of a column that stays sparse, which needs none of the rest
	numbers []float64
	chunks  []moments // of a linear number that needs no ranks
	ranks   *ranks
	counter *counter // of those ranks, while folds are fitted in turn

	coding *atomic.Pointer[coding] // of a stored column, which has none of the above until it is loaded
}

// NewEncoder prepares the spec's predictors. Rows [0, development) of t are the
// development rows, which y and the positive weights w cover; no later row is
// looked at.
func NewEncoder(t *table.Table, s *spec.Spec, y, w []float64, development int) (*Encoder, error) {
	names, err := s.Predictors(t)
	if err != nil {
		return nil, err
	}
	e := &Encoder{settings: s.Features, y: y[:development], w: w[:development], byName: map[string]*source{}}
	e.binary, e.logOdds = s.Outcome.Binary(), s.Outcome.LogOdds()
	e.development = table.Sequence(development)
	e.counts = areCounts(e.w)
	e.cardVariables = s.CardVariables()
	ivWeighted := slices.ContainsFunc(s.Grid, func(g spec.Entry) bool { return g.IVWeighted })
	e.measuresIV = s.Features.Screen.MinIV > 0 || ivWeighted
	columns := t.ByName()
	e.columns, e.table, e.interactions = columns, t, new(interactions)
	if t.IsStored() {
		e.stored = new(storedState)
	}
	for _, name := range names {
		src := &source{column: columns[name], rule: s.Features.Rule(name), coding: newCoding(columns[name])}
		if src.column.Type == table.Text { // a glob's rule may be meant for numbers
			src.rule.Cuts, src.rule.Special = nil, nil
		}
		src.encoding = e.encodingOf(src)
		e.keepSparse(src)
		e.sources = append(e.sources, src)
		e.byName[name] = src
	}
	if err := e.checkSize(); err != nil {
		return nil, err
	}

	leaks := newLeakTest(e.y, e.w, columns[cmp.Or(s.Columns.Entity, s.Columns.ID)], s.Outcome.Binary())
	dates, err := newDateTest(columns[s.Columns.Time], development)
	if err != nil {
		return nil, err
	}
	e.screenSources(e.newScreen(s, leaks, dates))
	return e, nil
}

// screenSources excludes the columns that no fold may use, and prepares those that are in memory.
func (e *Encoder) screenSources(sc screen) {
	type finding struct {
		Notices  notice.List
		Excluded *Dropped
		Sketch   sketch
	}
	probed := Spread(e.development, probeRows)
	findings := table.Share(e.table, "screen", len(e.sources), func(j int) finding {
		p := probe{source: new(*e.sources[j])}
		p.column = p.column.Load()
		notices := append(e.screenColumn(p.source, sc), p.noteAbsentLevels()...)
		if p.excluded == nil {
			p.take(probed, len(e.development))
		}
		return finding{notices, p.excluded, p.sketch}
	})
	probes := make([]probe, len(e.sources))
	for j, s := range e.sources {
		s.excluded = findings[j].Excluded
		probes[j] = probe{s, findings[j].Sketch}
		e.Notices = append(e.Notices, findings[j].Notices...)
	}
	e.Notices.AddEach(e.dropCopies(probes), "These are left out as copies of other columns: %s.")
	parallel.For(len(e.sources), func(j int) {
		if s := e.sources[j]; s.excluded == nil && s.sparse == nil && !s.column.IsStored() {
			e.prepare(s)
		}
	})
}

// Reader binds a fitted variable to the column that it was learned from.
func (e *Encoder) Reader(v *Variable) *Reader { return e.source(v.Name).reader(v) }

func (e *Encoder) encodingOf(s *source) Encoding {
	switch {
	case e.settings.Encoding == spec.Steps:
		return Steps
	case e.settings.Encoding == spec.WoE, s.rule.NeedsBins():
		return WoE
	case s.column.Type == table.Text:
		return OneHot
	}
	return Linear
}

// LearnsFromOutcome reports whether a fold's terms can depend on its outcomes.
func (e *Encoder) LearnsFromOutcome() bool {
	isClassed := func(s *source) bool { return s.encoding == WoE || s.encoding == Steps }
	return e.measuresIV || e.settings.Screen.MaxCorrelation < 1 || slices.ContainsFunc(e.sources, isClassed)
}

// needsOnlyMoments reports whether moments are all that a fold needs of a column.
func (e *Encoder) needsOnlyMoments(s *source) bool {
	return s.encoding == Linear && len(s.rule.Special) == 0 && e.settings.Clip == 0 && !e.measuresIV
}

func (e *Encoder) prepare(s *source) {
	isNumber := s.column.Type != table.Text
	if isNumber {
		s.numbers = s.column.Floats()[:len(e.w)]
	}
	switch {
	case e.needsOnlyMoments(s):
		s.chunks = chunkMoments(s.numbers, e.w)
	case s.encoding == Steps && isNumber && !e.measuresIV: // which is cut from a sample
	case e.ranksBriefly(s):
	default:
		s.rank(len(e.w))
	}
}

// ranksBriefly reports whether a source has ranks only while folds are fitted to it. Those of every
// column would take as much memory as the table. Keeping a card goes back to them too often for that.
func (e *Encoder) ranksBriefly(s *source) bool {
	return s.encoding == WoE && e.settings.Bins.Keep == ""
}

// rank ranks the first so many rows.
func (s *source) rank(rows int) {
	if s.column.Type == table.Text {
		s.ranks = rankLevels(s.column, rows)
	} else {
		s.ranks = rankNumbers(s.numbers, s.rule.Special.Values())
	}
}

// hasFixedCuts reports whether the rule's cuts are a number's only ones, even if there are none.
func (s *source) hasFixedCuts() bool { return s.kept || len(s.rule.Cuts) > 0 }

func (s *source) drop(code, format string, args ...any) *Dropped {
	return &Dropped{s.column.Name, code, fmt.Sprintf(format, args...)}
}
