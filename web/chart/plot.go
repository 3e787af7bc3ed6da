package chart

import (
	"context"
	"io"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
)

// Plot is series of points against two axes.
type Plot struct {
	Label  string // what a screen reader says
	Wide   bool   // takes a whole row, not half of one
	Short  bool   // for a summary, where height is scarce
	X, Y   Axis
	Series []Series
}

// Mark is how a series is drawn.
type Mark int

// The marks.
const (
	Line   Mark = iota
	Dashed      // a line for reference
	Dots        // with their intervals
	Joined      // dots with their intervals, on a line
	Band        // a line inside its shaded interval
	Bars        // from 0, one unit of X wide
	Rule        // a vertical line at each X
	Limit       // a horizontal line at each Y
)

// Series is one run of points. It is in the legend if it has a name.
type Series struct {
	Key
	Mark   Mark
	Tip    string // for a line or rule
	Points []Point
}

// hasData says whether a series has a value to show, and is not just for reference.
func (s Series) hasData() bool {
	return s.Mark != Rule && s.Mark != Limit && slices.ContainsFunc(s.Points, func(p Point) bool { return metrics.Finite(p.X + p.Y) })
}

// Threshold is a line across a plot at one value.
func Threshold(key Key, y float64) Series {
	return Series{Key: key, Mark: Limit, Points: []Point{{Y: y}}}
}

// Point is a value with its tooltip, and an interval where Low is under High.
type Point struct {
	X, Y, Low, High float64
	Tip             string
}

func (p Point) hasInterval() bool { return p.Low < p.High && metrics.Finite(p.High-p.Low) }

// Render writes the chart.
func (p Plot) Render(_ context.Context, w io.Writer) error {
	if !slices.ContainsFunc(p.Series, Series.hasData) {
		_, err := io.WriteString(w, `<p class="blank">Nothing to draw.</p>`)
		return err
	}
	return render(w, p.Label, p.Wide, p.draw)
}

func (p Plot) draw(c *canvas) {
	const top = 30
	height, across := 290.0, c.width/96
	if c.width == fullWidth {
		height, across = 330, 11
	}
	ticks := 5.0
	if p.Short {
		height, ticks = 170, 3
	}
	xs, ys := p.values()
	f := frame{canvas: c, x: p.X.fit(xs, across), y: p.Y.fit(ys, ticks)}
	f.x.from = max(widest(f.y.labels)+9, 28)
	f.x.to = c.width - 28
	f.y.from, f.y.to = height-axisHeight, top

	f.open(height)
	f.text("title", 0, 13, p.Y.Title)
	for i, tick := range f.y.ticks {
		y := f.y.pixel(tick)
		f.line("grid", f.x.from, y, f.x.to, y)
		f.text("end", f.x.from-7, y+4, f.y.labels[i])
	}
	f.x.drawBelow(c, f.y.from, p.X.Title)
	for _, s := range p.Series {
		if len(s.Points) > 0 {
			f.draw(s)
			f.explain(s.Key, s.Mark)
		}
	}
}

// values lists all that the axes must span.
func (p Plot) values() (xs, ys []float64) {
	n := 0
	for _, s := range p.Series {
		n += len(s.Points)
	}
	xs, ys = make([]float64, 0, n), make([]float64, 0, n)
	for _, s := range p.Series {
		if s.Mark == Bars {
			ys = append(ys, 0)
		}
		for _, point := range s.Points {
			if s.Mark != Limit {
				xs = append(xs, point.X)
			}
			if s.Mark != Rule {
				ys = append(ys, point.Y)
			}
			if point.hasInterval() {
				ys = append(ys, point.Low, point.High)
			}
		}
	}
	return xs, ys
}

// frame is a canvas with its two scales.
type frame struct {
	*canvas
	x, y scale
}

func (f *frame) draw(s Series) {
	f.group(s.Colour)
	if s.Mark == Band {
		f.band(s.Points)
	}
	switch s.Mark {
	case Line, Joined, Band:
		f.path("series", s)
	case Dashed:
		f.path("series dashed", s)
	case Limit:
		for _, p := range s.Points {
			f.line("series dashed", f.x.from, f.y.at(p.Y), f.x.to, f.y.at(p.Y))
		}
	}
	for _, p := range s.Points {
		if s.Mark == Line && p.Tip == "" {
			continue
		}
		x, y := f.x.at(p.X), f.y.at(p.Y)
		if !metrics.Finite(x + y) {
			continue
		}
		switch s.Mark {
		case Dots, Joined:
			if p.hasInterval() {
				f.line("whisker", x, f.y.at(p.Low), x, f.y.at(p.High))
			}
			f.dot("dot", x, y, p.Tip)
		case Line, Band:
			if p.Tip != "" && f.pointable() {
				f.dot("hover", x, y, p.Tip)
			}
		case Bars:
			width := 0.8 * (f.x.at(p.X+1) - x)
			f.rect(x-width/2, min(y, f.y.at(0)), width, math.Abs(y-f.y.at(0)), s.Colour, p.Tip)
		case Rule:
			f.place(`<path class="series dashed" d="M# #V#"`, x, f.y.from, f.y.to)
			f.end("path", s.Tip)
		}
	}
	f.WriteString("</g>")
}

// path joins the points, breaking where one is undefined.
func (f *frame) path(class string, s Series) {
	f.write(`<path class="`, class, `" d="`)
	move := "M# #"
	for _, p := range s.Points {
		if x, y := f.x.at(p.X), f.y.at(p.Y); metrics.Finite(x + y) {
			f.place(move, x, y)
			move = "L# #"
		} else {
			move = "M# #"
		}
	}
	f.WriteString(`"`)
	f.end("path", s.Tip)
}

// band goes out along the tops of the intervals, and back along their bottoms.
func (f *frame) band(points []Point) {
	points = slices.DeleteFunc(slices.Clone(points), func(p Point) bool { return !p.hasInterval() || !metrics.Finite(f.x.at(p.X)+f.y.at(p.Low)) })
	f.WriteString(`<polygon class="band" points="`)
	for _, p := range points {
		f.place("#,# ", f.x.at(p.X), f.y.at(p.High))
	}
	for _, p := range slices.Backward(points) {
		f.place("#,# ", f.x.at(p.X), f.y.at(p.Low))
	}
	f.WriteString(`"/>`)
}
