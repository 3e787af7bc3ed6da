package chart

import (
	"context"
	"io"
)

// Spans is named rows of horizontal bars, such as a timeline or a waterfall.
type Spans struct {
	Label string // what a screen reader says
	X     Axis
	Rows  []Row
}

// Row is one line of spans, with a note at its right.
type Row struct {
	Name, Note string
	Spans      []Span
}

// Span is a bar between two values. An empty one is left out.
type Span struct {
	Key
	From, To float64
	Tip      string
}

// Render writes the chart.
func (s Spans) Render(_ context.Context, w io.Writer) error {
	const pitch = 22
	var names, notes []string
	var values []float64
	for _, row := range s.Rows {
		names, notes = append(names, row.Name), append(notes, row.Note)
		for _, span := range row.Spans {
			if span.To > span.From {
				values = append(values, span.From, span.To)
			}
		}
	}
	x := s.X.fit(values, 9)
	x.from, x.to = min(widest(names), 220)+12, fullWidth-widest(notes)-26
	bottom := float64(pitch*len(s.Rows) + 4)

	var c canvas
	c.open(s.Label, fullWidth, bottom+axisHeight)
	for _, tick := range x.ticks {
		c.line("grid", x.pixel(tick), 0, x.pixel(tick), bottom)
	}
	for i, row := range s.Rows {
		y := float64(pitch * i)
		c.rowLabel(x.from-10, y+15, row.Name)
		c.text("end", fullWidth, y+15, row.Note)
		for _, span := range row.Spans {
			if from, to := x.at(span.From), x.at(span.To); to > from {
				c.rect(from, y+4, max(to-from, 1), pitch-8, span.Colour, span.Tip)
				c.explain(span.Key, Bars)
			}
		}
	}
	x.drawBelow(&c, bottom, s.X.Title)
	return c.close(w)
}
