package split

import (
	"cmp"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// What the default lengths widen towards on a thin book.
const (
	defaultHoldoutMonths = 3
	holdoutEvents        = 100
	windowEvents         = 20
	minWidenedFolds      = 3
)

// span is the months from one to another, both included.
type span struct{ from, to table.Month }

// tally counts rows and bads. A weight of k counts as k copies, and no row as less than one.
type tally struct{ rows, bads int64 }

// calendar answers how much evidence a span of months holds.
type calendar struct {
	span           // the months that have usable rows
	before []tally // before[i] covers the months earlier than from+i
	binary bool
}

// newCalendar covers the rows that are now in development, but for train_only ones, whose outcomes are no evidence.
func newCalendar(p *population.Population) calendar {
	c := calendar{binary: p.Binary}
	for _, v := range p.Vintages {
		if v.Mature && v.Known > 0 && !v.Holdout {
			c.from = cmp.Or(c.from, v.Month)
			c.to = v.Month
		}
	}
	c.before = make([]tally, c.to-c.from+2)
	for row, sample := range p.Samples {
		if sample != population.Development || !p.Testable(int32(row)) {
			continue
		}
		copies := int64(min(max(1, math.Round(p.W[row])), 1e9))
		t := &c.before[p.Months[row]-c.from+1]
		t.rows += copies
		if p.Y[row] == 1 {
			t.bads += copies
		}
	}
	for i := 1; i < len(c.before); i++ {
		c.before[i].rows += c.before[i-1].rows
		c.before[i].bads += c.before[i-1].bads
	}
	for p.TrainOnly != nil && c.to > c.from && c.tally(c.last(1)).rows == 0 {
		c.to--
	}
	return c
}

func (c calendar) tally(s span) tally {
	from, to := max(s.from, c.from), min(s.to, c.to)
	if from > to {
		return tally{}
	}
	first, last := c.before[from-c.from], c.before[to-c.from+1]
	return tally{last.rows - first.rows, last.bads - first.bads}
}

// events is metrics.Events of a span, or every row of a numeric outcome.
func (c calendar) events(s span) int64 {
	t := c.tally(s)
	if !c.binary {
		return t.rows
	}
	return metrics.Events(t.rows, t.bads)
}

// last returns the final n months.
func (c calendar) last(n int) span { return span{c.to - table.Month(n) + 1, c.to} }

// widen lengthens the final n months until they hold enough events, in at most
// a third of the rows. It stops at the last month that added any.
func (c calendar) widen(n int, enough int64) int {
	allRows := c.tally(c.span).rows
	for next := n + 1; c.events(c.last(n)) < enough; next++ {
		if 3*c.tally(c.last(next)).rows > allRows {
			break
		}
		if c.events(c.last(next)) > c.events(c.last(n)) {
			n = next
		}
	}
	return n
}

// upTo returns the training months that end at a month: all of them, or the last length.
func (c calendar) upTo(to table.Month, length int) span {
	if length == 0 {
		return span{c.from, to}
	}
	return span{to - table.Month(length) + 1, to}
}

// window is a fold in time.
type window struct{ train, test span }

// walkForward describes a walk forward but for the width of its test windows.
type walkForward struct {
	calendar
	folds, wait, trainMonths int
}

// window trains on what was known when the test began.
func (w walkForward) window(test span) window {
	return window{w.upTo(test.from-1-table.Month(w.wait), w.trainMonths), test}
}

// windows returns the last folds that have rows to test and at least so many
// events to train on.
func (w walkForward) windows(width int, minEvents int64) []window {
	var found []window
	step := table.Month(width)
	test := w.last(width)
	for len(found) < w.folds && test.from > w.from {
		next := w.window(test)
		if w.tally(test).rows > 0 && w.events(next.train) >= minEvents {
			found = append(found, next)
		}
		test = span{test.from - step, test.to - step}
	}
	slices.Reverse(found)
	return found
}

// widened returns the narrowest windows that hold enough events on average, or
// the widest that leave a few folds. Wide windows reach far back, so their
// training months must hold as many events as a test should.
func (w walkForward) widened() (found []window, width int) {
	found = w.windows(1, 1)
	minFolds := min(len(found), minWidenedFolds)
	for width = 1; ; width++ {
		var events int64
		for _, f := range found {
			events += w.events(f.test)
		}
		if events >= windowEvents*int64(len(found)) {
			return found, width
		}
		wider := w.windows(width+1, windowEvents)
		if len(wider) < minFolds {
			return found, width
		}
		found = wider
	}
}
