package model

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/nearest"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/reading"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// Limits of a points table.
const (
	mostTableRows = 50_000
	mostPoints    = 1e9
	// mostTestValues bounds the test vectors, which hold every variable once for each bin of the longest.
	mostTestValues = 2_000_000
)

// Import is what a model has that its points table does not say.
type Import struct {
	Name, Outcome, ID string
	Scaling           spec.Scorecard
	Missing           []string // values of the inputs that mean a blank
}

var tableColumns = map[string]table.Type{
	"variable": table.Text, "bin": table.Text, "points": table.Number, "points_per_unit": table.Number,
	"rows": table.Number, "bad_rate": table.Number, "woe": table.Number,
}

// PointsTableOptions adds the types of a points table's columns to o, so that a bin called 36 stays text.
func PointsTableOptions(o reading.Options) reading.Options {
	o.Hints = map[string]table.Type{}
	for name, kind := range tableColumns {
		for _, spelling := range []string{name, words.Capital(words.Spaced(name)), words.Capital(name), strings.ToUpper(name)} {
			o.Hints[spelling] = kind
		}
	}
	return o
}

// line is a row of a points table. A figure that it lacks is 0.
type line struct {
	variable, bin               string
	points, perUnit, rows, bads float64
}

func (l line) errorf(format string, args ...any) error {
	return usererr.InvalidFile.Errorf("", "variable %.60q, bin %.60q: %s", l.variable, l.bin, fmt.Sprintf(format, args...))
}

var baseRow = regexp.MustCompile(`(?i)^\(?(base|base ?points|base score|intercept|constant)\)?$`)

func (l line) isBase() bool {
	return baseRow.MatchString(l.variable) && (l.bin == "" || l.bin == "-") || l.variable == "" && baseRow.MatchString(l.bin)
}

// FromPoints makes the model of a points table, as Export writes one or a person types it.
// It knows nothing of development but the table's counts of rows.
func FromPoints(t *table.Table, with Import) (*Model, []notice.Notice, error) {
	if err := with.check(); err != nil {
		return nil, nil, err
	}
	var notes notice.List
	lines, err := readLines(t, &notes)
	if err != nil {
		return nil, nil, err
	}
	base, variables, err := groupLines(lines)
	if err != nil {
		return nil, nil, err
	}
	m := &Model{
		Kind: linearKind, Name: with.Name, ID: with.ID, Outcome: Outcome{with.Outcome, spec.Binary},
		Read: reading.Options{Missing: with.Missing}, Scorecard: new(Scorecard(with.Scaling)),
		Explanation: []Explanation{}, Dropped: []features.Dropped{},
	}
	factor := m.Scorecard.factor()
	m.Intercept = (m.Scorecard.Score(0) - base) / factor
	m.Scorecard.Round = !slices.ContainsFunc(lines, func(l line) bool { return l.points != math.Round(l.points) || l.perUnit != 0 })
	for _, lines := range variables {
		p, err := importPredictor(lines, factor, &notes)
		if err != nil {
			return nil, nil, err
		}
		m.Predictors = append(m.Predictors, p)
	}
	m.Format = m.leastFormat()
	if err := m.prepare(); err != nil {
		return nil, nil, err
	}
	m.Tests = m.testVectors()
	return m, notes, nil
}

func (with Import) check() error {
	s := with.Scaling
	switch {
	case !(math.Abs(s.Points) <= 1e6):
		return usererr.InvalidSetting.Errorf("points", "`points` must be from -1,000,000 to 1,000,000")
	case !(s.Odds >= 1e-6 && s.Odds < 1e6):
		return usererr.InvalidSetting.Errorf("odds", "`odds` must be above 0 and below 1,000,000; for 50 goods to one bad, give 50")
	case !(s.PDO >= 1e-6 && s.PDO < 1e6):
		return usererr.InvalidSetting.Errorf("pdo", "`pdo` must be above 0 and below 1,000,000, since more points mean less risk")
	}
	if err := spec.CheckName(with.Name); err != nil {
		return usererr.InvalidSetting.Errorf("name", "`name`: %w", err)
	}
	return nil
}

// findColumns returns the table's columns by the names of tableColumns, in whatever case it has them.
func findColumns(t *table.Table, notes *notice.List) (map[string]*table.Column, error) {
	columns := map[string]*table.Column{}
	for _, c := range t.Columns {
		name := strings.ReplaceAll(strings.ToLower(c.Name), " ", "_")
		kind, known := tableColumns[name]
		switch {
		case name == "segment" && !c.IsBlank():
			return nil, usererr.InvalidFile.Errorf("", "the table has segments, and only one scorecard can be imported; "+
				"make a table for each segment, with that segment's base and variables, and remove the column %q", c.Name)
		case !known:
			notes.Add("unused_column", c.Name, "Left out, since a points table has no such column; the nearest is %s.",
				nearest.Name(name, slices.Sorted(maps.Keys(tableColumns))))
		case columns[name] != nil:
			return nil, usererr.InvalidFile.Errorf("", "the table has two columns called %s; remove one", name)
		case kind == table.Text:
			columns[name] = c.AsText()
		case c.Type == table.Number:
			columns[name] = c
		default:
			return nil, usererr.InvalidFile.Errorf("", "column %q must hold numbers", c.Name)
		}
	}
	for _, name := range []string{"variable", "bin", "points"} {
		if columns[name] == nil {
			return nil, usererr.InvalidFile.Errorf("", "a points table needs the columns variable, bin and points: %w", table.NoColumn(name, t.Names()))
		}
	}
	return columns, nil
}

func readLines(t *table.Table, notes *notice.List) ([]line, error) {
	if t.Rows() > mostTableRows {
		return nil, usererr.InvalidFile.Errorf("", "a points table may have %s rows, and this has %s", words.Whole(mostTableRows), words.Whole(t.Rows()))
	}
	columns, err := findColumns(t, notes)
	if err != nil {
		return nil, err
	}
	var lines []line
	above := "" // people write a variable's name once, beside its first bin
	for row := range t.Rows() {
		number := func(name string) float64 {
			if c := columns[name]; c != nil && !c.Missing(row) {
				return c.Float(row)
			}
			return 0
		}
		l := line{
			variable: withoutGuard(columns["variable"].String(row)), bin: withoutGuard(columns["bin"].String(row)),
			points: number("points"), perUnit: number("points_per_unit"), rows: number("rows"),
		}
		l.bads = l.rows * number("bad_rate")
		switch {
		case l.isBase():
			above = ""
		case l.variable == "":
			l.variable = above
		default:
			above = l.variable
		}
		if err := l.check(columns["points"].Missing(row)); err != nil {
			return nil, err
		}
		lines = append(lines, l)
	}
	return lines, nil
}

func (l line) check(lacksPoints bool) error {
	switch {
	case lacksPoints:
		return l.errorf("it has no points; write 0 if it adds none")
	case !(max(math.Abs(l.points), math.Abs(l.perUnit)) <= mostPoints):
		return l.errorf("its points must be within %s of 0", words.Whole(mostPoints))
	case !(l.rows >= 0 && l.rows <= 1e15):
		return l.errorf("its rows are not a count; correct them, or leave them blank")
	case !(l.bads >= 0 && l.bads <= l.rows):
		return l.errorf("its bad_rate must be from 0 to 1, or have a percent sign")
	case l.isBase():
		return nil
	case l.variable == "":
		return l.errorf("it names no variable")
	case l.bin == "":
		return l.errorf("the bin is empty; write %s if it is that of blanks", blankLabel)
	}
	return nil
}

// withoutGuard takes off the apostrophe that keeps a spreadsheet from running a cell as a formula.
func withoutGuard(cell string) string {
	if bare, guarded := strings.CutPrefix(cell, "'"); guarded && table.SafeCell(bare) == cell {
		return bare
	}
	return cell
}

// groupLines returns the base points, and each variable's lines in the order of their first.
func groupLines(lines []line) (base float64, variables [][]line, err error) {
	places := map[string]int{}
	bases, longest := 0, 0
	for _, l := range lines {
		if l.isBase() {
			bases++
			base = l.points
			continue
		}
		place, found := places[l.variable]
		if !found {
			place = len(variables)
			places[l.variable] = place
			variables = append(variables, nil)
		}
		variables[place] = append(variables[place], l)
		longest = max(longest, len(variables[place]))
	}
	switch {
	case bases == 0:
		err = errors.New("the table has no base; add a row whose variable is (base), with the points that every score starts from, even if they are 0")
	case bases > 1:
		err = fmt.Errorf("the table has %d base rows; a points table is one scorecard, with one base", bases)
	case longest*len(variables) > mostTestValues:
		err = fmt.Errorf("the table's variables times the bins of its longest may be at most %s", words.Whole(mostTestValues))
	default:
		return base, variables, nil
	}
	return 0, nil, usererr.InvalidFile.Errorf("", "%w", err)
}
