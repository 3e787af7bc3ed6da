package validation

import (
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// What the default lengths widen towards on a thin book.
const (
	defaultHoldoutMonths = 3
	holdoutEvents        = 100
	windowEvents         = 20
	fewestWidenedFolds   = 3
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

// calendar covers the rows that are now in development.
func (b *book) calendar() calendar {
	c := calendar{binary: b.spec.Outcome.Binary()}
	for _, v := range b.vintages {
		if v.Mature && v.Known > 0 && !v.Holdout {
			if c.to = v.Month; c.from == 0 {
				c.from = v.Month
			}
		}
	}
	c.before = make([]tally, c.to-c.from+2)
	for row, p := range b.parts {
		if p == development {
			copies, t := int64(min(math.Ceil(b.w[row]), 1e9)), &c.before[b.months[row]-c.from+1]
			t.rows += copies
			if b.y[row] == 1 {
				t.bads += copies
			}
		}
	}
	for i := 1; i < len(c.before); i++ {
		c.before[i].rows += c.before[i-1].rows
		c.before[i].bads += c.before[i-1].bads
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

// events counts the rarer class, which is what limits a test's precision.
// Every row of a numeric outcome counts.
func (c calendar) events(s span) int64 {
	t := c.tally(s)
	if !c.binary {
		return t.rows
	}
	return min(t.bads, t.rows-t.bads)
}

// last returns the final n months.
func (c calendar) last(n int) span { return span{c.to - table.Month(n) + 1, c.to} }

// widen lengthens the final n months until they hold enough events, in at most
// a third of the rows. It stops at the last month that added any.
func (c calendar) widen(n int, enough int64) int {
	for next := n + 1; c.events(c.last(n)) < enough && 3*c.tally(c.last(next)).rows <= c.tally(c.span).rows; next++ {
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

// walk describes a walk forward but for the width of its test windows.
type walk struct {
	calendar
	folds, wait, trainMonths int
}

// window trains on what was known when the test began.
func (w walk) window(test span) window {
	return window{w.upTo(test.from-1-table.Month(w.wait), w.trainMonths), test}
}

// windows returns the last folds that have rows to test and at least so many
// events to train on.
func (w walk) windows(width int, fewestEvents int64) []window {
	var found []window
	step := table.Month(width)
	for test := w.last(width); len(found) < w.folds && test.from > w.from; test = (span{test.from - step, test.to - step}) {
		if next := w.window(test); w.tally(test).rows > 0 && w.events(next.train) >= fewestEvents {
			found = append(found, next)
		}
	}
	slices.Reverse(found)
	return found
}

// widened returns the narrowest windows that hold enough events on average, or
// the widest that leave a few folds. Wide windows reach far back, so their
// training months must hold as many events as a test should.
func (w walk) widened() (found []window, width int) {
	found, width = w.windows(1, 1), 1
	for fewest := min(len(found), fewestWidenedFolds); ; width++ {
		var events int64
		for _, f := range found {
			events += w.events(f.test)
		}
		if events >= windowEvents*int64(len(found)) {
			return found, width
		}
		wider := w.windows(width+1, windowEvents)
		if len(wider) < fewest {
			return found, width
		}
		found = wider
	}
}
