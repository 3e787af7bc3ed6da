package model

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/boost"
	"github.com/ballast-risk/ballast/internal/features"
	"github.com/ballast-risk/ballast/internal/table"
)

// writeSQL writes one Postgres SELECT over the table applications.
func (m *Model) writeSQL(w io.Writer) error {
	var outputs, inputs []string
	if m.ID != "" {
		outputs = append(outputs, "a."+sqlName(m.ID))
	}
	outputs = append(outputs, "p.prediction")
	prediction := "s.eta"
	if s := m.Scorecard; s != nil {
		// Postgres raises an error where exp overflows or underflows.
		prediction = "1 / (1 + exp(-greatest(-700, least(700, s.eta))))"
		outputs = append(outputs, fmt.Sprintf("%s - %s * s.eta AS score", sqlNumber(s.Score(0)), sqlNumber(s.factor())), s.sqlGrade()+" AS grade")
	}
	for j := range m.Predictors {
		p := &m.Predictors[j]
		cast := "nullif(a.%s::float8, 'NaN') AS %[1]s"
		if p.Type == table.Text {
			cast = "btrim(a.%s::text) AS %[1]s"
		}
		inputs = append(inputs, fmt.Sprintf(cast, sqlName(p.Name)))
	}
	bins, terms := m.sqlTerms()
	_, err := fmt.Fprintf(w, `SELECT
  %s
FROM applications AS a,
LATERAL (SELECT
  %s
) AS x,%s
LATERAL (SELECT %s
  AS eta OFFSET 0) AS s,
LATERAL (SELECT %s AS prediction) AS p
`, strings.Join(outputs, ",\n  "), strings.Join(inputs, ",\n  "), bins, strings.Join(terms, "\n  + "), prediction)
	return err
}

// sqlTerms returns the terms of the linear score, and for trees the subquery
// that finds each predictor's bin.
func (m *Model) sqlTerms() (subquery string, terms []string) {
	terms = []string{sqlNumber(m.Intercept)}
	if m.Kind == linearKind {
		for j := range m.Predictors {
			terms = append(terms, m.sqlContribution(&m.Predictors[j]))
		}
		return "", terms
	}
	bins := make([]string, len(m.Predictors))
	for j := range bins {
		bins[j] = fmt.Sprintf("(%s)::int AS v%d", m.sqlContribution(m.Predictors[j].numbered()), j)
	}
	// One long sum would nest too deeply for the server's stack.
	for trees := range slices.Chunk(m.Trees, 100) {
		var leaves []string
		for _, tree := range trees {
			leaves = append(leaves, sqlNode(tree, 0))
		}
		terms = append(terms, "("+strings.Join(leaves, "\n  + ")+")")
	}
	return "\nLATERAL (SELECT\n  " + strings.Join(bins, ",\n  ") + "\n  OFFSET 0) AS b,", terms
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
