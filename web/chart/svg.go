// Package chart draws plain data as inline SVG, with no script and no inline
// style. Every chart is a templ component, all its text is escaped, and each
// mark carries its own tooltip. A value that is not finite is left out.
package chart

import (
	"bytes"
	_ "embed"
	"fmt"
	"html"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/a-h/templ"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
)

// CSS styles the charts. A page that holds one includes it once.
//
//go:embed chart.css
var CSS string

// Colour is a colour of the palette of Okabe and Ito, which readers with any
// common colour blindness can tell apart, or a neutral.
type Colour string

// The palette.
const (
	Blue      Colour = "#0072b2"
	Orange    Colour = "#e69f00"
	Green     Colour = "#009e73"
	Vermilion Colour = "#d55e00"
	Purple    Colour = "#cc79a7"
	Sky       Colour = "#56b4e9"
	Olive     Colour = "#a8a014" // their yellow, darkened to show on white
	Ink       Colour = "#24303c"
	Slate     Colour = "#7d8996"
	Grey      Colour = "#c3cbd3"
)

// Palette lists the colours for series, in order of use.
var Palette = []Colour{Blue, Orange, Green, Vermilion, Purple, Sky, Olive}

// Key is an entry of a legend.
type Key struct {
	Name   string
	Colour Colour
}

// The widths of charts, in units that are pixels at full size.
const (
	phoneWidth = 400
	halfWidth  = 480
	fullWidth  = 980
)

// canvas builds one chart's markup.
type canvas struct {
	*bytes.Buffer
	label  string
	width  float64
	legend []Series
}

func (c *canvas) printf(format string, args ...any) { fmt.Fprintf(c, format, args...) }

func (c *canvas) write(parts ...string) {
	for _, part := range parts {
		c.WriteString(part)
	}
}

// place writes markup with a coordinate for each #. It rounds them to a tenth of
// a pixel and writes them as integers, since floats are slow to write.
func (c *canvas) place(markup string, coordinates ...float64) {
	text := c.AvailableBuffer()
	for _, v := range coordinates {
		before, after, _ := strings.Cut(markup, "#")
		text = append(text, before...)
		markup = after
		tenths := int64(math.Round(v * 10))
		if tenths < 0 {
			tenths = -tenths
			text = append(text, '-')
		}
		text = strconv.AppendInt(text, tenths/10, 10)
		if tenths%10 > 0 {
			text = append(text, '.', '0'+byte(tenths%10))
		}
	}
	c.Write(append(text, markup...))
}

// render writes a chart and its legend. A wide one would be unreadable on a
// phone, so it is drawn again at that width, and the CSS shows one of the two.
func render(w io.Writer, label string, wide bool, draw func(*canvas)) error {
	c, widths := canvas{Buffer: templ.GetBuffer(), label: label}, []float64{halfWidth}
	defer templ.ReleaseBuffer(c.Buffer)
	if wide {
		widths = []float64{fullWidth, phoneWidth}
	}
	for _, c.width = range widths {
		draw(&c)
		c.WriteString(`</svg></div>`)
	}
	c.WriteString(`<ul class="legend">`)
	for _, s := range c.legend {
		c.printf(`<li><svg viewBox="0 0 14 10" aria-hidden="true" fill="%s" stroke="%[1]s">%s</svg>%s</li>`, s.Colour, swatches[s.Mark], html.EscapeString(s.Name))
	}
	c.WriteString(`</ul>`)
	_, err := c.WriteTo(w)
	return err
}

var widthNames = map[float64]string{phoneWidth: "phone", halfWidth: "half", fullWidth: "wide"}

func (c *canvas) open(height float64) {
	c.printf(`<div class="chart %s"><svg viewBox="0 0 %v %v" role="img" aria-label="%s">`, widthNames[c.width], c.width, height, html.EscapeString(c.label))
}

// pointable says whether marks have tooltips, which a phone cannot show.
func (c *canvas) pointable() bool { return c.width != phoneWidth }

// nameRoom is the width that the names of rows may take.
func (c *canvas) nameRoom(names []string) float64 { return min(widest(names), c.width/3, 220) + 12 }

// explain adds a named key to the legend, once, drawn like its mark.
func (c *canvas) explain(key Key, mark Mark) {
	if key.Name == "" || slices.ContainsFunc(c.legend, func(s Series) bool { return s.Key == key }) {
		return
	}
	c.legend = append(c.legend, Series{Key: key, Mark: mark})
}

const dashes = `<path d="M0 5H14" stroke-width="1.5" stroke-dasharray="5 4"/>`

var swatches = map[Mark]string{
	Line:   `<path d="M0 5H14" stroke-width="2.5"/>`,
	Band:   `<path d="M0 5H14" stroke-width="2.5"/><path d="M0 5H14" stroke-width="10" opacity=".2"/>`,
	Dashed: dashes,
	Limit:  dashes,
	Rule:   `<path d="M9 0V10" stroke-width="1.5" stroke-dasharray="4 2"/>`,
	Dots:   `<circle cx="9" cy="5" r="3"/>`,
	Joined: `<circle cx="9" cy="5" r="3"/>`,
	Bars:   `<rect x="4" width="10" height="10" rx="2" stroke="none"/>`,
}

// end closes the open tag of an element, giving it a tooltip if there is one.
func (c *canvas) end(element, tip string) {
	if tip == "" || !c.pointable() {
		c.WriteString("/>")
		return
	}
	c.write("><title>", html.EscapeString(tip), "</title></", element, ">")
}

func (c *canvas) rect(x, y, width, height float64, fill Colour, tip string) {
	if !metrics.Finite(x + y + width + height) {
		return
	}
	c.place(`<rect x="#" y="#" width="#" height="#"`, x, y, width, height)
	c.write(` fill="`, string(fill), `"`)
	c.end("rect", tip)
}

// group opens a group of marks in one colour.
func (c *canvas) group(colour Colour) {
	c.write(`<g stroke="`, string(colour), `" fill="`, string(colour), `">`)
}

func (c *canvas) dot(class string, x, y float64, tip string) {
	c.write(`<circle class="`, class)
	c.place(`" cx="#" cy="#" r="3.5"`, x, y)
	c.end("circle", tip)
}

func (c *canvas) line(class string, x1, y1, x2, y2 float64) {
	if !metrics.Finite(x1 + y1 + x2 + y2) {
		return
	}
	c.write(`<path class="`, class)
	c.place(`" d="M# #L# #"/>`, x1, y1, x2, y2)
}

func (c *canvas) text(class string, x, y float64, text string) {
	c.write(`<text class="`, class)
	c.place(`" x="#" y="#">`, x, y)
	c.write(html.EscapeString(text), `</text>`)
}

// rowLabel writes a name that ends at x, cut to fit, and whole in its tooltip.
func (c *canvas) rowLabel(x, y float64, name string) {
	short := []rune(name[:min(len(name), 400)])
	for textWidth(string(short)) > x && len(short) > 1 {
		short = append(short[:len(short)-2], '…')
	}
	c.place(`<text class="end" x="#" y="#">`, x, y)
	c.write(html.EscapeString(string(short)), `<title>`, html.EscapeString(name), `</title></text>`)
}

// textWidth estimates a label's width generously, since the reader's font is unknown.
func textWidth(text string) float64 {
	width := 0.0
	for _, r := range text {
		switch {
		case r >= 0x2e80 || strings.ContainsRune("%MWmw…", r): // East Asian characters start there
			width += 12.5
		case unicode.IsUpper(r):
			width += 8.6
		case unicode.IsDigit(r):
			width += 7.8
		case strings.ContainsRune(" .,:ijlt", r):
			width += 4.2
		default:
			width += 7
		}
	}
	return width
}

func widest(labels []string) float64 {
	width := 0.0
	for _, label := range labels {
		width = max(width, textWidth(label))
	}
	return width
}
