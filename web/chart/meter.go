package chart

import (
	"context"
	"io"
	"math"

	"github.com/a-h/templ"
)

// Meter is a small bar for a table's cell, from -1 at its left to 1 at its
// right, in the colours of a Heatmap. It only repeats the figure beside it.
type Meter float64

// Render writes the bar.
func (m Meter) Render(_ context.Context, w io.Writer) error {
	c := canvas{Buffer: templ.GetBuffer()}
	defer templ.ReleaseBuffer(c.Buffer)
	c.WriteString(`<svg class="meter" viewBox="0 0 50 10" aria-hidden="true">`)
	v := float64(m)
	c.rect(25+25*min(v, 0), 1, 25*math.Abs(v), 8, shade(math.Copysign(1, v)), "")
	c.rect(24.5, 0, 1, 10, Grey, "")
	c.WriteString("</svg>")
	_, err := c.WriteTo(w)
	return err
}
