package model

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/boost"
	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/sqltext"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
)

// SQLOptions are the choices of an export as SQL.
type SQLOptions struct {
	// Dialect is one of sqltext.Names. Without one, the query is for Postgres, and
	// has only the columns of release 0.1.0: no reasons, and no name or hash.
	Dialect string
	Table   string // "applications" if empty
}

// CheckFormat refuses choices that an export in a format would ignore.
func (o SQLOptions) CheckFormat(format string) error {
	if format != "sql" && o != (SQLOptions{}) {
		return usererr.InvalidSetting.Errorf("format", "`dialect` and `table` apply only with `format=sql`")
	}
	return nil
}

var notInComment = regexp.MustCompile(`[^\w.-]`)

// writeSQL writes one SELECT that scores each row of a table.
func (m *Model) writeSQL(w io.Writer, o SQLOptions) error {
	dialect, err := sqltext.ByName(cmp.Or(o.Dialect, "postgres"))
	if err != nil {
		return usererr.InvalidSetting.Errorf("dialect", "`dialect` %v", err)
	}
	q, err := sqltext.NewQuery(dialect, cmp.Or(o.Table, "applications"))
	if err != nil {
		return usererr.InvalidSetting.Errorf("table", "`table` %v", err)
	}
	if err := m.checkSQLNames(dialect); err != nil {
		return err
	}
	var texts reasonTexts
	eta, reasons := m.sqlCard(q, &texts)
	outputs := m.sqlScores(q, eta)
	hash := m.SHA256()
	if o.Dialect != "" {
		outputs = append(outputs, texts.outputs(q, reasons)...)
		outputs = append(outputs, sqltext.Output{Name: "model_name", SQL: q.Text(m.Name)}, sqltext.Output{Name: "model_sha256", SQL: q.Text(hash)})
	}
	if m.ID != "" {
		outputs = slices.Insert(outputs, 0, sqltext.Output{Name: m.ID, SQL: q.Read("id", q.Column(m.ID))})
	}
	_, err = fmt.Fprintf(w, "/* Ballast model %s, sha256 %s */\n%s", notInComment.ReplaceAllString(m.Name, "_"), hash, q.Select(outputs))
	return err
}

// checkSQLNames refuses a model that would read one column in place of another.
func (m *Model) checkSQLNames(d *sqltext.Dialect) error {
	used := []string{m.ID}
	for _, in := range m.Inputs() {
		used = append(used, in.Name)
	}
	others := []string{m.Outcome.Column}
	for _, dropped := range m.Dropped {
		others = append(others, dropped.Variable)
	}
	byKey := map[string]string{}
	for k, name := range slices.Concat(used, others) {
		var key, rule string
		switch {
		case d.LongestName > 0:
			key = strings.ToValidUTF8(name[:min(len(name), d.LongestName)], "")
			rule = fmt.Sprintf("cuts names to %d bytes", d.LongestName)
		case d.IgnoresCase && k < len(used): // a table there cannot have both, so it need only have the one in use
			key = strings.ToLower(name)
			rule = "ignores the case of names"
		default:
			continue
		}
		if other, taken := byKey[key]; taken && other != name {
			return fmt.Errorf("%s %s, so it cannot tell %q from %q; rename them in the data, and train again", d.Name, rule, other, name)
		}
		if k < len(used) {
			byKey[key] = name
		}
	}
	return nil
}

// sqlCard defines the model's linear score in a query, and the codes of its reasons if it can give any.
func (m *Model) sqlCard(q *sqltext.Query, texts *reasonTexts) (eta string, reasons []string) {
	columns := m.sqlColumns(q)
	terms := []string{q.Number(m.Intercept)}
	if m.Kind == treesKind {
		bins := make([]string, len(m.Predictors))
		for j := range m.Predictors {
			p := &m.Predictors[j]
			bins[j] = q.Define("bin of "+p.Name, sqlCase(q, columns[p.Name], p.binNumbers(), sqlWhole))
		}
		for _, tree := range m.Trees {
			terms = append(terms, sqlNode(q, tree, 0, bins))
		}
		return q.Define("linear score", sqltext.Sum(terms)), nil
	}
	hasReasons := m.Scorecard != nil && len(m.Predictors) <= mostSQLReasonPredictors
	var own []string // each predictor's term, whatever the row's segment
	for j := range m.Predictors {
		p := &m.Predictors[j]
		term := sqlCase(q, columns[p.Name], p.contributions(), func(b branch) string { return b.sqlResult(q, columns[p.Name]) })
		if hasReasons {
			term = q.Define("term of "+p.Name, term)
		}
		own = append(own, term)
		terms = append(terms, m.sqlInSegment(q, p, columns, term))
	}
	eta = q.Define("linear score", sqltext.Sum(terms))
	if hasReasons {
		reasons = m.sqlReasons(q, columns, own, texts)
	}
	return eta, reasons
}

// sqlInSegment makes a value 0 for the rows that a predictor does not count for.
func (m *Model) sqlInSegment(q *sqltext.Query, p *Predictor, columns map[string]string, value string) string {
	if p.Segment == "" {
		return value
	}
	counts := q.Define("in segment "+p.Segment, sqlCase(q, columns[m.Segments.By], m.inSegment(p), sqlWhole))
	return fmt.Sprintf("CASE WHEN %s = 1 THEN %s ELSE 0 END", counts, value)
}

// sqlScores turns a linear score into the prediction, the score and the grade.
func (m *Model) sqlScores(q *sqltext.Query, eta string) []sqltext.Output {
	prediction := eta
	if m.LogOdds() {
		// Databases raise an error where exp overflows or underflows.
		prediction = q.Define("prediction", "1 / (1 + exp(-"+sqlClip(q, eta, features.Range{Min: -700, Max: 700})+"))")
	}
	outputs := []sqltext.Output{{Name: "prediction", SQL: prediction}}
	if s := m.Scorecard; s != nil {
		outputs = append(outputs, sqltext.Output{Name: "score", SQL: s.sqlScore(q, eta)}, sqltext.Output{Name: "grade", SQL: s.sqlGrade(q, prediction)})
	}
	return outputs
}

func (s *Scorecard) sqlScore(q *sqltext.Query, eta string) string {
	score := fmt.Sprintf("%s - %s * %s", q.Number(s.exact(0)), q.Number(s.factor()), eta)
	if s.Round {
		return q.Floor(score + " + " + q.Beside(0.5))
	}
	return score
}

func (s *Scorecard) sqlGrade(q *sqltext.Query, prediction string) string {
	last := len(s.Grades) - 1
	var whens []string
	for _, g := range s.Grades[:last] {
		whens = append(whens, prediction+" < "+q.Beside(g.Below)+" THEN "+q.Text(g.Name))
	}
	return sqltext.Case(whens, q.Text(s.Grades[last].Name))
}

func sqlNode(q *sqltext.Query, tree boost.Tree, at int, bins []string) string {
	n := tree[at]
	if n.Split == nil {
		return q.Number(n.Value)
	}
	left := fmt.Sprintf("%s < %d", bins[n.Variable], n.Below)
	for _, bin := range n.Also {
		left += fmt.Sprintf(" OR %s = %d", bins[n.Variable], bin)
	}
	return fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", left, sqlNode(q, tree, at+1, bins), sqlNode(q, tree, n.Right, bins))
}

// sqlCase writes the branches on a value as one CASE expression.
func sqlCase(q *sqltext.Query, x string, branches []branch, result func(branch) string) string {
	last := len(branches) - 1
	var whens []string
	for _, b := range branches[:last] {
		whens = append(whens, x+" "+sqlTest(q, b.Case)+" THEN "+result(b))
	}
	return sqltext.Case(whens, result(branches[last]))
}

func sqlWhole(b branch) string { return strconv.Itoa(int(b.constant)) }

func (b branch) sqlResult(q *sqltext.Query, x string) string {
	if !b.Continuous {
		return q.Number(b.constant)
	}
	if b.Clip != nil {
		x = sqlClip(q, x, *b.Clip)
	}
	result := q.Number(b.slope) + " * " + x
	if b.constant != 0 {
		result += " + " + q.Number(b.constant)
	}
	return result
}

func sqlClip(q *sqltext.Query, x string, r features.Range) string {
	return fmt.Sprintf("CASE WHEN %[1]s < %[2]s THEN %[2]s WHEN %[1]s > %[3]s THEN %[3]s ELSE %[1]s END", x, q.Beside(r.Min), q.Beside(r.Max))
}

func sqlTest(q *sqltext.Query, c features.Case) string {
	switch c.Test {
	case features.IsBlank:
		return "IS NULL"
	case features.IsEqual:
		return "= " + q.Beside(c.Number)
	case features.IsBelow:
		return "< " + q.Beside(c.Number)
	}
	return "IN " + q.List(c.Levels)
}
