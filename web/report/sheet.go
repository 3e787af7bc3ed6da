package report

import (
	"context"
	"html"
	"io"
	"strings"

	"github.com/a-h/templ"

	"github.com/ballast-risk/ballast/web/chart"
)

// Fact is a named value, with a note on how to read it.
type Fact struct{ Name, Value, Note string }

// Sheet is a table of text. Its first Labels columns are words, and the rest figures.
type Sheet struct {
	Labels int
	Head   []string
	Rows   []Line

	meters []float64 // if any, drawn after the first rows
	sorts  []sorter  // by column, if the reader can sort
}

// Line is a row of a Sheet.
type Line struct {
	Cells  []string
	Marked bool
	Link   string // where its first cell leads, if anywhere

	faint bool // it matters less than the others
}

// sorter is the link that sorts by a column, and the order that the column is in now, if any.
type sorter struct{ link, order string }

func (s *Sheet) add(marked bool, cells ...string) {
	s.Rows = append(s.Rows, Line{Cells: cells, Marked: marked})
}

func (s *Sheet) last() *Line { return &s.Rows[len(s.Rows)-1] }

// Table draws a sheet. It is plain Go, like the charts, because cells are most of a report.
func Table(s Sheet) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		var b strings.Builder
		b.WriteString(`<div class="sheet" tabindex="0"><table><thead><tr>`)
		for i, head := range s.Head {
			var by sorter
			if s.sorts != nil {
				by = s.sorts[i]
			}
			b.WriteString(`<th scope="col"`)
			if by.order != "" {
				b.WriteString(` aria-sort="` + by.order + `"`)
			}
			s.fill(&b, i, head, by.link)
			b.WriteString(`</th>`)
		}
		b.WriteString(`</tr></thead><tbody>`)
		for k, row := range s.Rows {
			b.WriteString(row.tag())
			for i, cell := range row.Cells {
				b.WriteString(`<td`)
				s.fill(&b, i, cell, row.Link)
				b.WriteString(`</td>`)
				row.Link = ""
			}
			if k < len(s.meters) {
				b.WriteString(`<td>`)
				if err := chart.Meter(s.meters[k]).Render(ctx, &b); err != nil {
					return err
				}
				b.WriteString(`</td>`)
			}
			b.WriteString(`</tr>`)
		}
		b.WriteString(`</tbody></table></div>`)
		_, err := io.WriteString(w, b.String())
		return err
	})
}

func (l Line) tag() string {
	switch {
	case l.Marked:
		return `<tr class="marked">`
	case l.faint:
		return `<tr class="faint">`
	}
	return `<tr>`
}

// fill ends a cell's open tag, and writes its text.
func (s Sheet) fill(b *strings.Builder, column int, text, link string) {
	if column < s.Labels {
		b.WriteString(` class="label"`)
	}
	b.WriteByte('>')
	if text = html.EscapeString(text); link != "" {
		text = `<a href="` + html.EscapeString(string(templ.URL(link))) + `">` + text + `</a>`
	}
	b.WriteString(text)
}
