package chart

import (
	"context"
	"io"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
)

// Spans is named rows of horizontal bars or dots, such as a timeline, a waterfall or estimates by group.
type Spans struct {
	Label string // what a screen reader says
	Half  bool   // takes half of a row
	X     Axis
	Rows  []Row
}

// Row is one line of spans, with a note at its right.
type Row struct {
	Name, Note string
	Spans      []Span
	Dots       []Dot
}

// Dot is a Point at its X, whose interval lies along the row.
type Dot struct {
	Key
	Point
}

// Span is a bar between two values. An empty one is left out.
type Span struct {
	Key
	From, To float64
	Tip      string
}

// Render writes the chart.
func (s Spans) Render(_ context.Context, w io.Writer) error {
	return render(w, s.Label, !s.Half, s.draw)
}

func (s Spans) draw(c *canvas) {
	const pitch = 22
	var names, notes []string
	var values []float64
	for _, row := range s.Rows {
		names = append(names, row.Name)
		notes = append(notes, row.Note)
		for _, span := range row.Spans {
			if span.To > span.From {
				values = append(values, span.From, span.To)
			}
		}
		for _, dot := range row.Dots {
			values = append(values, dot.X)
			if dot.hasInterval() {
				values = append(values, dot.Low, dot.High)
			}
		}
	}
	from, to := c.nameRoom(names), c.width-widest(notes)-26
	x := s.X.fit(values, max((to-from)/85, 2))
	x.from, x.to = from, to
	bottom := float64(pitch*len(s.Rows) + 4)

	c.open(bottom + axisHeight)
	for _, tick := range x.ticks {
		c.line("grid", x.pixel(tick), 0, x.pixel(tick), bottom)
	}
	for i, row := range s.Rows {
		y := float64(pitch * i)
		c.rowLabel(x.from-10, y+15, row.Name)
		c.text("end", c.width, y+15, row.Note)
		for _, span := range row.Spans {
			if from, to := x.at(span.From), x.at(span.To); to > from {
				c.rect(from, y+4, max(to-from, 1), pitch-8, span.Colour, span.Tip)
				c.explain(span.Key, Bars)
			}
		}
		for _, dot := range row.Dots {
			if at := x.at(dot.X); metrics.Finite(at) {
				c.group(dot.Colour)
				if dot.hasInterval() {
					c.line("whisker", x.at(dot.Low), y+11, x.at(dot.High), y+11)
				}
				c.dot("dot", at, y+11, dot.Tip)
				c.WriteString("</g>")
				c.explain(dot.Key, Dots)
			}
		}
	}
	x.drawBelow(c, bottom, s.X.Title)
}
