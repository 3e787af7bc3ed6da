package chart

import (
	"math"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// Kind says how an axis places and writes its values.
type Kind int

// The kinds of axis.
const (
	Linear  Kind = iota
	Percent      // shares, written as percentages
	Count        // whole numbers
	Month        // values of table.Month
	Log          // leaves out values that are not positive
	Falling      // Log from large to small, as a path of penalties runs
)

// Axis is an axis whose range and ticks follow the data.
type Axis struct {
	Title   string // with its unit
	Kind    Kind
	Include []float64 // values to keep in range, such as 0
}

// scale is an axis fitted to its values. It maps lo to hi onto pixels from to to.
type scale struct {
	kind     Kind
	lo, hi   float64
	from, to float64
	ticks    []float64 // straightened, like lo and hi
	labels   []string
}

// straighten gives the coordinate in which the axis is linear.
func (k Kind) straighten(v float64) float64 {
	switch k {
	case Log:
		return math.Log10(v)
	case Falling:
		return -math.Log10(v)
	}
	return v
}

// fit chooses a range around the values, with about so many round ticks.
func (a Axis) fit(values []float64, ticks float64) scale {
	s := scale{kind: a.Kind, lo: math.Inf(1), hi: math.Inf(-1)}
	for _, v := range append(values, a.Include...) {
		if v = a.Kind.straighten(v); metrics.Finite(v) {
			s.lo, s.hi = min(s.lo, v), max(s.hi, v)
		}
	}
	if !metrics.Finite(s.hi - s.lo) {
		s.lo, s.hi = 0, 1
	}
	var step float64
	switch a.Kind {
	case Month:
		s.lo, s.hi = math.Round(s.lo+0.01)-0.5, math.Round(s.hi-0.01)+0.5
		step = monthStep((s.hi - s.lo) / ticks)
	case Log:
		s.lo, s.hi = math.Floor(s.lo), max(math.Ceil(s.hi), math.Floor(s.lo)+1)
		step = math.Ceil((s.hi - s.lo) / (ticks + 1))
	case Falling:
		s.lo, s.hi = min(s.lo, math.Ceil(s.lo))-0.05, max(s.hi, math.Ceil(s.lo))+0.05
		step = math.Ceil((s.hi - s.lo) / (ticks + 1))
	default:
		if size := math.Abs(s.hi); s.hi-s.lo <= max(1e-9*size, 1e-300) {
			s.lo, s.hi = s.lo-size/10, s.hi+max(size/10, 1-math.Ceil(size))
		}
		step = roundStep((s.hi - s.lo) / ticks)
		if a.Kind == Count {
			step, s.hi = max(step, 1), max(s.hi, s.lo+1)
		}
		s.lo, s.hi = math.Floor(s.lo/step+1e-9)*step, math.Ceil(s.hi/step-1e-9)*step
	}
	for i := math.Ceil(s.lo/step - 1e-9); i <= s.hi/step+1e-9 && len(s.ticks) < 50; i++ {
		s.ticks = append(s.ticks, i*step)
		s.labels = append(s.labels, a.Kind.label(i*step, step))
	}
	return s
}

// roundStep returns 1, 2 or 5 times a power of ten, not far under least.
func roundStep(least float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, m := range []float64{1, 2, 5} {
		if m*power >= 0.8*least {
			return m * power
		}
	}
	return 10 * power
}

func monthStep(least float64) float64 {
	for _, months := range []float64{1, 2, 3, 6, 12} {
		if months >= least {
			return months
		}
	}
	return 12 * roundStep(least/12)
}

func (k Kind) label(tick, step float64) string {
	decimals := func(step float64) int { return max(0, -int(math.Floor(math.Log10(step)+1e-9))) }
	switch {
	case k == Month:
		return table.Month(tick).String()
	case k == Log:
		return words.Short(math.Pow(10, tick), 1)
	case k == Falling:
		return words.Short(math.Pow(10, -tick), 1)
	case k == Percent:
		return words.Fixed(100*tick, decimals(100*step)) + "%"
	case step < 1e-6 || step > 1e9:
		return words.Digits(tick, 4)
	}
	return words.Fixed(tick, decimals(step))
}

func (s scale) at(v float64) float64 { return s.pixel(s.kind.straighten(v)) }

func (s scale) pixel(straight float64) float64 {
	return s.from + (straight-s.lo)/(s.hi-s.lo)*(s.to-s.from)
}

// axisHeight is the room that drawBelow needs.
const axisHeight = 44

// drawBelow draws a horizontal axis at y.
func (s scale) drawBelow(c *canvas, y float64, title string) {
	c.line("axis", s.from, y, s.to, y)
	for i, tick := range s.ticks {
		x := s.pixel(tick)
		c.line("axis", x, y, x, y+4)
		c.text("middle", x, y+18, s.labels[i])
	}
	c.text("middle title", (s.from+s.to)/2, y+38, title)
}
