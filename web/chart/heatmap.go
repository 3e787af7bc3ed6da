package chart

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"math"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// Heatmap colours a grid of signed values: blue below 0 and vermilion above.
type Heatmap struct {
	Label         string // what a screen reader says
	Rows, Columns []string
	Values        [][]float64 // by row, then column
	Notes         []string    // at the right of each row
	// Zero and Undefined name the cells that are 0 and NaN.
	Zero, Undefined string
}

const zeroColour Colour = "#f0f2f5"

// Render writes the chart.
func (h Heatmap) Render(_ context.Context, w io.Writer) error {
	return render(w, h.Label, true, h.draw)
}

func (h Heatmap) draw(c *canvas) {
	const pitch, top = 22, 22
	left := c.nameRoom(h.Rows)
	cell := (c.width - left - widest(h.Notes) - 8) / float64(len(h.Columns))
	largest, signed := 0.0, false
	for _, row := range h.Values {
		for _, v := range row {
			if metrics.Finite(v) {
				largest = max(largest, math.Abs(v))
				signed = signed || v < 0
			}
		}
	}

	c.open(float64(top + pitch*len(h.Rows)))
	// Labels are thinned from the right, so that the latest column keeps its own.
	stride := max(1, int(math.Ceil(1.05*widest(h.Columns)/cell)))
	for j := len(h.Columns) - 1; j >= 0; j -= stride {
		c.text("middle small", left+cell*(float64(j)+0.5), 14, h.Columns[j])
	}
	for _, share := range []float64{-1, -0.5, 0.5, 1} {
		if signed || share > 0 {
			c.explain(Key{words.Digits(share*largest, 2), shade(share)}, Bars)
		}
	}
	c.explain(Key{h.Zero, zeroColour}, Bars)
	for i, name := range h.Rows {
		y, lead := float64(top+pitch*i), fmt.Sprintf("%.60s, ", name)
		c.rowLabel(left-10, y+15, name)
		c.text("end", c.width, y+15, h.Notes[i])
		for j, v := range h.Values[i] {
			colour, value := zeroColour, h.Zero
			if !metrics.Finite(v) {
				colour, value = Grey, h.Undefined
				c.explain(Key{value, colour}, Bars)
			} else if v != 0 {
				colour, value = shade(v/largest), words.Digits(v, 3)
			}
			c.rect(left+cell*float64(j), y+1, cell-min(2, cell/5), pitch-2, colour, lead+h.Columns[j]+": "+value)
		}
	}
}

// shade mixes white with a sign's colour. The faintest shade still differs from 0.
func shade(v float64) Colour {
	r, g, b := 0xd5, 0x5e, 0x00
	if v < 0 {
		r, g, b = 0x00, 0x72, 0xb2
	}
	mix := func(full int) byte { return 255 - byte((0.14+0.86*math.Abs(v))*float64(255-full)) }
	return Colour("#" + hex.EncodeToString([]byte{mix(r), mix(g), mix(b)}))
}
