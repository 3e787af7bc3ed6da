package model

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/ballast-risk/ballast/internal/engine/boost"
	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// writeSQL writes one Postgres SELECT over the table applications. Its steps
// are nested, not lateral: Postgres fails on thousands of lateral references.
func (m *Model) writeSQL(w io.Writer) error {
	if err := m.checkSQLNames(); err != nil {
		return err
	}
	// Each step passes the id on: a holds the table, x the inputs, b the bins and s the linear score.
	var id, outputs []string
	if m.ID != "" {
		id = []string{"x." + sqlName(m.ID) + " AS id"}
		outputs = []string{"s.id AS " + sqlName(m.ID)}
	}
	from := "(" + sqlSelect(m.sqlInputs(), "applications AS a") + ") AS x"
	if m.Kind == treesKind {
		from = "(" + sqlSelect(slices.Concat(id, m.sqlBins()), from) + " OFFSET 0) AS b"
		if m.ID != "" {
			id = []string{"b.id"}
		}
	}
	from = "(" + sqlSelect(append(id, sqlSum(m.sqlTerms())+" AS eta"), from) + " OFFSET 0) AS s"

	outputs = append(outputs, "p.prediction")
	prediction := "s.eta"
	if m.LogOdds() {
		// Postgres raises an error where exp overflows or underflows.
		prediction = "1 / (1 + exp(-greatest(-700, least(700, s.eta))))"
	}
	if s := m.Scorecard; s != nil {
		score := fmt.Sprintf("%s - %s * s.eta", sqlNumber(s.exact(0)), sqlNumber(s.factor()))
		if s.Round {
			score = "round(" + score + ")"
		}
		outputs = append(outputs, score+" AS score", s.sqlGrade()+" AS grade")
	}
	_, err := fmt.Fprintf(w, "%s,\nLATERAL (SELECT %s AS prediction) AS p\n", sqlSelect(outputs, from), prediction)
	return err
}

// maxSQLName is the number of bytes to which Postgres cuts a name, in a table and a query alike.
const maxSQLName = 63

// checkSQLNames refuses a model that would read one column in place of another.
func (m *Model) checkSQLNames() error {
	used := []string{m.ID}
	for _, in := range m.inputs {
		used = append(used, in.Name)
	}
	others := []string{m.Outcome.Column}
	for _, d := range m.Dropped {
		others = append(others, d.Variable)
	}
	byStart := map[string]string{}
	for k, name := range slices.Concat(used, others) {
		start := strings.ToValidUTF8(name[:min(len(name), maxSQLName)], "")
		if other, taken := byStart[start]; taken && other != name {
			return fmt.Errorf("names are cut to %d bytes in Postgres, so it cannot tell %q from %q; shorten them in the data, and train again",
				maxSQLName, other, name)
		}
		if k < len(used) {
			byStart[start] = name
		}
	}
	return nil
}

// sqlInputs reads the id, and each input as its type.
func (m *Model) sqlInputs() (columns []string) {
	if m.ID != "" {
		columns = []string{"a." + sqlName(m.ID)}
	}
	for k := range m.inputs {
		in := &m.inputs[k]
		read := in.sqlNumber
		if in.Type == table.Text {
			read = in.sqlLevel
		}
		columns = append(columns, read("a."+sqlName(in.Name))+" AS "+sqlName(in.Name))
	}
	return columns
}

// sqlNumber reads a column through its text, so that a real gives the number that it shows.
func (in *input) sqlNumber(column string) string {
	if examples := in.examples(); examples != nil && table.AreWidened(examples.Floats()) {
		return fmt.Sprintf("nullif(%s::float8, 'NaN')", column)
	}
	text := fmt.Sprintf("btrim(%s::text)", column)
	number := fmt.Sprintf("nullif(nullif(%s, '')::float8, 'NaN')", text)
	if !in.isFlag() {
		return number
	}
	words := table.BooleanWords()
	return fmt.Sprintf("CASE WHEN lower(%s) IN %s THEN 0 WHEN lower(%[1]s) IN %[3]s THEN 1 ELSE %s END",
		text, sqlList(words[0]), sqlList(words[1]), number)
}

// sqlLevel cleans a column's text as formats.Clean does, and respells it as table.Spellings does.
func (in *input) sqlLevel(column string) string {
	text := fmt.Sprintf(`btrim(translate(%s::text, chr(160), ' '), E' \t\r\n')`, column)
	if slices.ContainsFunc(in.domain.Levels, func(level string) bool { return !norm.NFD.IsNormalString(level) }) {
		text = "normalize(" + text + ")"
	}
	levels, exceptions := in.spellings.ByKey()
	if len(levels) == 0 {
		return text
	}
	key := "lower(" + text + ")"
	for _, rule := range table.ZeroRules {
		key = fmt.Sprintf("regexp_replace(%s, %s, %s)", key, sqlText(rule.String()), sqlText(`\1`))
	}
	var whens strings.Builder
	for _, k := range slices.Sorted(maps.Keys(levels)) {
		fmt.Fprintf(&whens, "\n      WHEN %s THEN %s", sqlText(k), sqlText(levels[k]))
	}
	respelt := "CASE " + key + whens.String() + "\n      ELSE " + text + " END"
	if exceptions == nil {
		return respelt
	}
	return fmt.Sprintf("CASE WHEN %s IN %s THEN %[1]s ELSE %[3]s END", text, sqlList(exceptions), respelt)
}

func sqlSelect(columns []string, from string) string {
	return "SELECT\n  " + strings.Join(columns, ",\n  ") + "\nFROM " + from
}

// sqlSum brackets a long sum, which would else nest too deeply for the server's stack.
func sqlSum(terms []string) string {
	const longest = 100
	if len(terms) <= longest {
		return strings.Join(terms, "\n  + ")
	}
	var parts []string
	for part := range slices.Chunk(terms, longest) {
		parts = append(parts, "("+sqlSum(part)+")")
	}
	return sqlSum(parts)
}

// sqlTerms returns the terms of the linear score.
func (m *Model) sqlTerms() []string {
	terms := []string{sqlNumber(m.Intercept)}
	for _, tree := range m.Trees {
		terms = append(terms, sqlNode(tree, 0))
	}
	if m.Kind == linearKind {
		for j := range m.Predictors {
			p := &m.Predictors[j]
			term := sqlCase(p.Name, m.contributions(p))
			if p.Segment != "" {
				term = sqlCase(m.Segments.By, m.inSegment(p)) + " * " + term
			}
			terms = append(terms, term)
		}
	}
	return terms
}

func (m *Model) sqlBins() (bins []string) {
	for j := range m.Predictors {
		p := &m.Predictors[j]
		bins = append(bins, fmt.Sprintf("(%s)::int AS v%d", sqlCase(p.Name, m.binNumbers(p)), j))
	}
	return bins
}

func sqlNode(tree boost.Tree, at int) string {
	n := tree[at]
	if n.Split == nil {
		return sqlNumber(n.Value)
	}
	left := fmt.Sprintf("b.v%d < %d", n.Variable, n.Below)
	for _, bin := range n.Also {
		left += fmt.Sprintf(" OR b.v%d = %d", n.Variable, bin)
	}
	return fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", left, sqlNode(tree, at+1), sqlNode(tree, n.Right))
}

// sqlCase writes the branches on a column as one CASE expression.
func sqlCase(column string, branches []branch) string {
	x := "x." + sqlName(column)
	last := len(branches) - 1
	var text strings.Builder
	for _, b := range branches[:last] {
		fmt.Fprintf(&text, "\n      WHEN %s %s THEN %s", x, sqlTest(b.Case), table.FormatNumber(b.constant))
	}
	return "CASE" + text.String() + "\n      ELSE " + branches[last].sqlResult(x) + " END"
}

func (b branch) sqlResult(x string) string {
	if !b.Continuous {
		return sqlNumber(b.constant)
	}
	if b.Clip != nil {
		x = fmt.Sprintf("greatest(%s, least(%s, %s))", sqlNumber(b.Clip.Min), sqlNumber(b.Clip.Max), x)
	}
	result := sqlNumber(b.slope) + " * " + x
	if b.constant != 0 {
		result += " + " + sqlNumber(b.constant)
	}
	return result
}

func sqlTest(c features.Case) string {
	switch c.Test {
	case features.IsBlank:
		return "IS NULL"
	case features.IsEqual:
		return "= " + table.FormatNumber(c.Number)
	case features.IsBelow:
		return "< " + table.FormatNumber(c.Number)
	}
	return "IN " + sqlList(c.Levels)
}

func sqlList(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = sqlText(text)
	}
	return "(" + strings.Join(quoted, ", ") + ")"
}

func (s *Scorecard) sqlGrade() string {
	last := len(s.Grades) - 1
	if last == 0 {
		return sqlText(s.Grades[0].Name)
	}
	var text strings.Builder
	for _, g := range s.Grades[:last] {
		fmt.Fprintf(&text, "\n    WHEN p.prediction < %s THEN %s", table.FormatNumber(g.Below), sqlText(g.Name))
	}
	return "CASE" + text.String() + "\n    ELSE " + sqlText(s.Grades[last].Name) + " END"
}

func sqlNumber(x float64) string { return table.FormatNumber(x) + "::float8" }

func sqlName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// sqlText quotes text so that it reads the same whatever the server's
// standard_conforming_strings. No Postgres text holds a zero byte.
func sqlText(text string) string {
	if strings.Contains(text, "\x00") {
		return "NULL"
	}
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if strings.Contains(text, `\`) {
		return "E" + strings.ReplaceAll(quoted, `\`, `\\`)
	}
	return quoted
}
