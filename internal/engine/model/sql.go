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
	var inputs, id, outputs []string
	if m.ID != "" {
		inputs, id, outputs = []string{"a." + sqlName(m.ID)}, []string{"x." + sqlName(m.ID) + " AS id"}, []string{"s.id AS " + sqlName(m.ID)}
	}
	for _, p := range m.Predictors {
		cast := "nullif(a.%s::float8, 'NaN') AS %[1]s"
		if p.Type == table.Text {
			cast = "btrim(a.%s::text) AS %[1]s"
		}
		inputs = append(inputs, fmt.Sprintf(cast, sqlName(p.Name)))
	}
	from := "(" + sqlSelect(inputs, "applications AS a") + ") AS x"
	if m.Kind == treesKind {
		from = "(" + sqlSelect(slices.Concat(id, m.sqlBins()), from) + " OFFSET 0) AS b"
		if m.ID != "" {
			id = []string{"b.id"}
		}
	}
	from = "(" + sqlSelect(append(id, sqlSum(m.sqlTerms())+" AS eta"), from) + " OFFSET 0) AS s"

	outputs = append(outputs, "p.prediction")
	prediction := "s.eta"
	if s := m.Scorecard; s != nil {
		// Postgres raises an error where exp overflows or underflows.
		prediction = "1 / (1 + exp(-greatest(-700, least(700, s.eta))))"
		outputs = append(outputs, fmt.Sprintf("%s - %s * s.eta AS score", sqlNumber(s.Score(0)), sqlNumber(s.factor())), s.sqlGrade()+" AS grade")
	}
	_, err := fmt.Fprintf(w, "%s,\nLATERAL (SELECT %s AS prediction) AS p\n", sqlSelect(outputs, from), prediction)
	return err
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
			terms = append(terms, m.sqlContribution(&m.Predictors[j]))
		}
	}
	return terms
}

func (m *Model) sqlBins() (bins []string) {
	for j := range m.Predictors {
		bins = append(bins, fmt.Sprintf("(%s)::int AS v%d", m.sqlContribution(m.Predictors[j].numbered()), j))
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

func (m *Model) sqlContribution(p *Predictor) string {
	var text strings.Builder
	x := "x." + sqlName(p.Name)
	branches, rest := m.branches(p)
	text.WriteString("CASE")
	for _, b := range branches {
		fmt.Fprintf(&text, "\n      WHEN %s %s THEN %s", x, b.sqlTest(), table.FormatNumber(b.contribution))
	}
	otherwise := sqlNumber(rest)
	if p.Encoding == features.Linear {
		if p.Clip != nil {
			x = fmt.Sprintf("greatest(%s, least(%s, %s))", sqlNumber(p.Clip.Min), sqlNumber(p.Clip.Max), x)
		}
		if otherwise = sqlNumber(p.Coefficient) + " * " + x; rest != 0 {
			otherwise += " + " + sqlNumber(rest)
		}
	}
	return text.String() + "\n      ELSE " + otherwise + " END"
}

func (b branch) sqlTest() string {
	switch b.test {
	case isBlank:
		return "IS NULL"
	case isEqual:
		return "= " + table.FormatNumber(b.number)
	case isBelow:
		return "< " + table.FormatNumber(b.number)
	}
	levels := make([]string, len(b.levels))
	for i, level := range b.levels {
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
