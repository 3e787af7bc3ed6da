package datasets

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Column describes one column of a version.
type Column struct {
	Name  string     `json:"name"`
	Type  table.Type `json:"type"`
	Blank bool       `json:"blank,omitempty" doc:"It has held no value yet, so a later upload decides its type."`
}

func columnsOf(t *table.Table) []Column {
	columns := make([]Column, len(t.Columns))
	for j, c := range t.Columns {
		columns[j] = Column{c.Name, c.Type, c.IsBlank()}
	}
	return columns
}

func positions(columns []Column) map[string]int {
	at := make(map[string]int, len(columns))
	for j, c := range columns {
		at[c.Name] = j
	}
	return at
}

// schemaChange is a difference between a dataset's columns and a file's.
type schemaChange struct{ column, text string }

// mergeColumns returns the columns of the version that a file makes. Unless it
// replaces the dataset, no old column is lost, and one whose type changes
// becomes text, which can hold both.
func mergeColumns(old []Column, t *table.Table, mode string) (merged []Column, changes []schemaChange) {
	file := columnsOf(t)
	change := func(column, format string, args ...any) {
		changes = append(changes, schemaChange{column, fmt.Sprintf("column %q ", column) + fmt.Sprintf(format, args...)})
	}
	inOld, inFile := positions(old), positions(file)
	for _, c := range old {
		if _, ok := inFile[c.Name]; !ok && mode != Update {
			change(c.Name, "is not in the file")
		}
	}
	if mode != Replace {
		merged = slices.Clone(old)
	}
	for i, c := range file {
		j, known := inOld[c.Name]
		switch {
		case !known:
			change(c.Name, "is new")
		case c.Blank:
			c = old[j]
		case c.Type != old[j].Type && !old[j].Blank:
			change(c.Name, "was %s and is now %s%s", old[j].Type, c.Type, whyText(t.Columns[i]))
			if mode != Replace {
				c.Type = table.Text
			}
		}
		if known && mode != Replace {
			merged[j] = c
		} else {
			merged = append(merged, c)
		}
	}
	return merged, changes
}

// whyText points at the likely reason that a column was read as text: a word,
// or else a code such as A7 or 0042.
func whyText(c *table.Column) string {
	if c.Type != table.Text {
		return ""
	}
	for _, sign := range []*regexp.Regexp{word, code} {
		for row := range c.Len() {
			if value := c.String(row); sign.MatchString(value) {
				return fmt.Sprintf(" (data row %d holds %.60q: correct it or, if it means no value, name it in `missing`)",
					row+1, value)
			}
		}
	}
	return ""
}

var word, code = regexp.MustCompile(`^\D+$`), regexp.MustCompile(`\pL|^0\d+$`)

// conform returns t's rows under the given columns. One that t lacks, or holds
// in a type that cannot be converted, is blank.
func conform(t *table.Table, rows int, columns []Column) *table.Table {
	have := make(map[string]*table.Column, len(t.Columns))
	for _, c := range t.Columns {
		have[c.Name] = c
	}
	conformed := make([]*table.Column, len(columns))
	for j, want := range columns {
		switch c := have[want.Name]; {
		case c != nil && c.Type == want.Type:
			conformed[j] = c
		case c != nil && want.Type == table.Text:
			conformed[j] = c.AsText()
		default:
			conformed[j] = table.Blank(want.Name, want.Type, rows)
		}
	}
	return &table.Table{Columns: conformed}
}
