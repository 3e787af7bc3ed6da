package datasets

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Column describes one column of a version.
type Column struct {
	Name    string     `json:"name"`
	Type    table.Type `json:"type"`
	Blank   bool       `json:"blank,omitempty" doc:"It has held no value yet, so a later upload decides its type."`
	Unit    string     `json:"unit,omitempty" doc:"The percent sign, currency or unit that files wrote beside its numbers."`
	Aliases []string   `json:"aliases,omitempty" doc:"Other names that a file may give it."`
}

// columnsOf describes a file's columns, given the reader's notes on it.
func columnsOf(t *table.Table, notes []notice.Notice) []Column {
	units := unitsIn(notes)
	columns := make([]Column, len(t.Columns))
	for j, c := range t.Columns {
		columns[j] = Column{Name: c.Name, Type: c.Type, Blank: c.IsBlank(), Unit: units[c.Name]}
	}
	return columns
}

const percent = "%"

var removedUnit = regexp.MustCompile(`(?:currency|unit) "?(.+?)"? removed|percentages divided`)

// unitsIn finds each column's unit in the reader's notes, which are all that the first release kept of it.
func unitsIn(notes []notice.Notice) map[string]string {
	units := map[string]string{}
	for _, n := range notes {
		if match := removedUnit.FindStringSubmatch(n.Message); n.Code == "converted" && match != nil {
			units[n.Column] = cmp.Or(match[1], percent)
		}
	}
	return units
}

func namesOf(columns []Column) []string {
	names := make([]string, len(columns))
	for j, c := range columns {
		names[j] = c.Name
	}
	return names
}

func positions(columns []Column) map[string]int {
	at := make(map[string]int, len(columns))
	for j, c := range columns {
		at[c.Name] = j
	}
	return at
}

// mergeColumns gives the draft the columns of the version that its file makes. Unless that
// replaces the dataset, no old column is lost, and one whose type changes becomes text, which can hold both.
func (d *draft) mergeColumns() {
	file, replacing := d.next.Columns, d.upload.Mode == Replace
	inFile := positions(file)
	for _, c := range d.previous.Columns {
		if _, ok := inFile[c.Name]; !ok && d.upload.Mode != Update && d.renames[c.Name] == "" {
			d.absent = append(d.absent, c)
		}
	}
	d.next.Columns = nil
	if !replacing {
		d.next.Columns = slices.Clone(d.previous.Columns)
	}
	for i, c := range file {
		j, known := d.previousAt[c.Name]
		if known {
			c = d.mergeColumn(d.previous.Columns[j], c, d.file.Columns[i])
		} else {
			d.reshape(c.Name, changef("is new").advise(renameAdvice(c, d.absent)))
		}
		if known && !replacing {
			d.next.Columns[j] = c
		} else {
			d.next.Columns = append(d.next.Columns, c)
		}
	}
}

func (d *draft) mergeColumn(old, c Column, values *table.Column) Column {
	if c.Blank {
		return old
	}
	c.Aliases = old.Aliases
	d.respelt[c.Name] = c.Unit != old.Unit
	if c.Unit != "" && old.Unit != "" && singular(c.Unit) != singular(old.Unit) {
		d.reshape(c.Name, changef("was in %q and is now in %q", old.Unit, c.Unit).advise("convert it to the earlier unit"))
	}
	if c.Unit == "" && !d.upload.Confirm {
		c.Unit = old.Unit
	}
	if c.Type == old.Type || old.Blank {
		return c
	}
	if former, widened := d.former[c.Name]; !widened || former != c.Type {
		d.reshape(c.Name, changef("was %s and is now %s", old.Type, c.Type).advise(whyText(values)))
	}
	if d.upload.Mode == Replace {
		d.changed = true
	} else {
		c.Type = table.Text
	}
	return c
}

func singular(unit string) string { return strings.TrimSuffix(strings.ToLower(unit), "s") }

// reshape asks for confirmation of a change to a column.
func (d *draft) reshape(column string, c change) {
	d.reshaped[column] = true
	d.changed = true
	d.unusual = append(d.unusual, c.of(column))
}

// checkAbsent asks for confirmation of each column that the file lacks. An append may lack one
// that is blank both in the latest month and in the months that it restates, as after such a confirmation.
func (d *draft) checkAbsent(ctx context.Context, months []table.Month) error {
	if len(d.absent) == 0 {
		return nil
	}
	filled := make([]bool, len(d.absent))
	for _, month := range append(months, slices.Max(d.stored.months())) {
		if _, ok := d.stored[month]; !ok {
			continue
		}
		t, err := d.load(ctx, d.stored[month], d.absent)
		if err != nil {
			return err
		}
		for j, c := range t.Columns {
			filled[j] = filled[j] || !c.IsBlank()
		}
	}
	for j, c := range d.absent {
		if filled[j] || d.upload.Mode == Replace {
			d.reshape(c.Name, changef("is not in the file"))
		}
	}
	return nil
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
				return fmt.Sprintf("data row %d holds %.60q: correct it or, if it means no value, name it in `missing`",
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
	have := t.ByName()
	conformed := make([]*table.Column, len(columns))
	for j, want := range columns {
		switch c := find(have, want); {
		case c != nil && c.Type == want.Type:
			conformed[j] = c
		case c != nil && want.Type == table.Text:
			conformed[j] = c.AsText()
		case c != nil && c.Type == table.Text:
			conformed[j], _ = parseText(c, want.Type)
		default:
			conformed[j] = table.Blank(want.Name, want.Type, rows)
		}
	}
	return &table.Table{Columns: conformed}
}

// find returns a column or, if that is blank, one that was stored under an alias of it.
func find(have map[string]*table.Column, want Column) *table.Column {
	c := have[want.Name]
	for _, alias := range want.Aliases {
		if other := have[alias]; other != nil && (c == nil || c.IsBlank()) {
			c = new(*other)
			c.Name = want.Name
		}
	}
	return c
}
