package report

import (
	"bytes"
	"context"
	"html"
	"io"

	"github.com/a-h/templ"

	"github.com/ballast-risk/ballast/web/chart"
)

// sheet is a table of text. Its first labels columns are words, and the rest figures.
type sheet struct {
	labels int
	head   []string
	rows   []sheetRow
	sorts  []sorter // by column, if the reader can sort
}

type sheetRow struct {
	cells  []string
	marked bool
	faint  bool         // it matters less than the others
	link   string       // where its first cell leads, if anywhere
	meter  *chart.Meter // drawn after its cells, if any
}

// sorter is the link that sorts by a column, and the order that the column is in now, if any.
type sorter struct{ link, order string }

func (s *sheet) add(marked bool, cells ...string) {
	s.rows = append(s.rows, sheetRow{cells: cells, marked: marked})
}

func (s *sheet) last() *sheetRow { return &s.rows[len(s.rows)-1] }

// Render is plain Go, like the charts', because cells are most of a report.
func (s sheet) Render(ctx context.Context, w io.Writer) error {
	b := templ.GetBuffer()
	defer templ.ReleaseBuffer(b)
	b.WriteString(`<div class="sheet"><table><thead><tr>`)
	for i, head := range s.head {
		var by sorter
		if s.sorts != nil {
			by = s.sorts[i]
		}
		b.WriteString(`<th scope="col"`)
		if by.order != "" {
			b.WriteString(` aria-sort="` + by.order + `"`)
		}
		s.fill(b, i, head, by.link)
		b.WriteString(`</th>`)
	}
	b.WriteString(`</tr></thead><tbody>`)
	for _, row := range s.rows {
		b.WriteString(row.tag())
		for i, cell := range row.cells {
			b.WriteString(`<td`)
			s.fill(b, i, cell, row.link)
			b.WriteString(`</td>`)
			row.link = ""
		}
		if row.meter != nil {
			b.WriteString(`<td>`)
			if err := row.meter.Render(ctx, b); err != nil {
				return err
			}
			b.WriteString(`</td>`)
		}
		b.WriteString(`</tr>`)
	}
	b.WriteString(`</tbody></table></div>`)
	_, err := b.WriteTo(w)
	return err
}

func (r sheetRow) tag() string {
	switch {
	case r.marked:
		return `<tr class="marked">`
	case r.faint:
		return `<tr class="faint">`
	}
	return `<tr>`
}

// fill ends a cell's open tag, and writes its text.
func (s sheet) fill(b *bytes.Buffer, column int, text, link string) {
	if column < s.labels {
		b.WriteString(` class="label"`)
	}
	b.WriteString(">")
	text = html.EscapeString(text)
	if link != "" {
		text = `<a href="` + html.EscapeString(string(templ.URL(link))) + `">` + text + `</a>`
	}
	b.WriteString(text)
}
