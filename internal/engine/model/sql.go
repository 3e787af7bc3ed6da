package model

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/boost"
	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// writeSQL writes one Postgres SELECT over the table applications. Its steps
// are nested, not lateral: Postgres fails on thousands of lateral references.
func (m *Model) writeSQL(w io.Writer) error {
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
	if m.Scorecard != nil {
		s := m.Scorecard
		// Postgres raises an error where exp overflows or underflows.
		prediction = "1 / (1 + exp(-greatest(-700, least(700, s.eta))))"
		score := fmt.Sprintf("%s - %s * s.eta", sqlNumber(s.Score(0)), sqlNumber(s.factor()))
		outputs = append(outputs, score+" AS score", s.sqlGrade()+" AS grade")
	}
	_, err := fmt.Fprintf(w, "%s,\nLATERAL (SELECT %s AS prediction) AS p\n", sqlSelect(outputs, from), prediction)
	return err
}

// sqlInputs reads the id, and each input as its type.
func (m *Model) sqlInputs() (columns []string) {
	if m.ID != "" {
		columns = []string{"a." + sqlName(m.ID)}
	}
	for _, in := range m.inputs {
		cast := "nullif(a.%s::float8, 'NaN') AS %[1]s"
		if in.Type == table.Text {
			cast = "btrim(a.%s::text) AS %[1]s"
		}
		columns = append(columns, fmt.Sprintf(cast, sqlName(in.Name)))
	}
	return columns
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
			terms = append(terms, sqlCase(p.Name, m.contributions(p)))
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
	levels := make([]string, len(c.Levels))
	for i, level := range c.Levels {
		levels[i] = sqlText(level)
	}
	return "IN (" + strings.Join(levels, ", ") + ")"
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
