package model

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"golang.org/x/text/unicode/norm"

	"github.com/ballast-risk/ballast/internal/engine/sqltext"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// sqlColumns defines the inputs and the derived columns in a query, and returns their names there.
func (m *Model) sqlColumns(q *sqltext.Query) map[string]string {
	columns := make(map[string]string, len(m.columns))
	for k := range m.inputs {
		columns[m.inputs[k].Name] = m.inputs[k].sql(q)
	}
	for i, d := range m.Derived {
		columns[d.Name] = m.programs[i].SQL(q, d.Name, columns)
	}
	return columns
}

// sql reads an input as its type, with NULL for whatever stands for a blank.
func (in *input) sql(q *sqltext.Query) string {
	column := q.Column(in.Name)
	if in.Type == table.Number {
		number := in.sqlNumber(q, column)
		if in.blanks == nil {
			return number
		}
		var whens []string
		for _, blank := range in.blanks {
			whens = append(whens, number+" "+sqlTest(q, blank)+" THEN NULL")
		}
		return q.Define(in.Name, sqltext.Case(whens, number))
	}
	text := q.Trimmed(column)
	if slices.ContainsFunc(in.domain.Levels, func(level string) bool { return !norm.NFD.IsNormalString(level) }) {
		text = q.Normalised(text)
	}
	text = q.Read(in.Name, text)
	whens := []string{text + " " + sqlTest(q, in.blanks[0]) + " THEN NULL"}
	if in.Type == table.Date {
		return q.Define(in.Name, sqltext.Case(whens, q.AsDays(text)))
	}
	return q.Define(in.Name, sqltext.Case(append(whens, in.sqlSpellings(q, text)...), text))
}

func (in *input) sqlNumber(q *sqltext.Query, column string) string {
	examples := in.examples()
	widen := examples != nil && table.AreWidened(examples.Floats())
	number := q.AsNumber(column, widen)
	if widen || !in.isFlag() {
		return q.Read(in.Name, number)
	}
	var whens []string
	for truth, words := range table.BooleanWords() {
		whens = append(whens, fmt.Sprintf("lower(%s) IN %s THEN %d", q.Trimmed(column), q.List(words), truth))
	}
	return q.Read(in.Name, sqltext.Case(whens, number))
}

// sqlSpellings respells text as table.Spellings does. Not every database has regular
// expressions, so codes are matched as numbers, which is the same where no digit is lost.
func (in *input) sqlSpellings(q *sqltext.Query, text string) (whens []string) {
	levels, _ := in.spellings.ByKey()
	if len(levels) == 0 {
		return nil
	}
	whens = []string{text + " IN " + q.List(in.domain.Levels) + " THEN " + text}
	matched := map[float64]bool{}
	for _, key := range slices.Sorted(maps.Keys(levels)) {
		const exactUpTo = 1e15
		x, err := strconv.ParseFloat(key, 64)
		switch {
		case err != nil || !(math.Abs(x) < exactUpTo):
			whens = append(whens, "lower("+text+") = "+q.Text(key)+" THEN "+q.Text(levels[key]))
		case !matched[x]:
			matched[x] = true
			code := q.Define("code of "+in.Name, q.NumberOrNull(text))
			whens = append(whens, code+" = "+q.Beside(x)+" THEN "+q.Text(levels[key]))
		}
	}
	return whens
}
