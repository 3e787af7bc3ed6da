package model

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/sqltext"
)

// mostSQLReasonPredictors keeps a query within the columns that databases allow, as reasons take two for each predictor.
const mostSQLReasonPredictors = 400

// reasonTexts numbers the texts of reasons from 1, so that a query can rank them as numbers. 0 is no reason.
type reasonTexts []string

func (t *reasonTexts) code(text string) int {
	if !slices.Contains(*t, text) {
		*t = append(*t, text)
	}
	return 1 + slices.Index(*t, text)
}

// outputs turns codes back into their texts.
func (t reasonTexts) outputs(q *sqltext.Query, codes []string) (outputs []sqltext.Output) {
	for k, code := range codes {
		var whens []string
		for i, text := range t {
			whens = append(whens, fmt.Sprintf("%s = %d THEN %s", code, i+1, q.Text(text)))
		}
		outputs = append(outputs, sqltext.Output{Name: "reason_" + strconv.Itoa(k+1), SQL: sqltext.Case(whens, q.NullText())})
	}
	return outputs
}

// sqlReasons ranks the predictors' terms as topReasons does. Each round takes the largest
// excess over the average, among the predictors whose text no earlier round has given.
func (m *Model) sqlReasons(q *sqltext.Query, columns map[string]string, terms []string, texts *reasonTexts) (reasons []string) {
	if len(m.Predictors) == 0 {
		return slices.Repeat([]string{"0"}, maxReasons)
	}
	excesses := make([]string, len(terms))
	codes := make([]string, len(terms))
	for j := range m.Predictors {
		p := &m.Predictors[j]
		excess := terms[j] + " - " + q.Number(p.Average)
		if m.isRouter(p) {
			byCard := p.branches(func(in features.Input) float64 { return m.excess(p, in.Bin, 0) })
			excess = sqlCase(q, columns[p.Name], byCard, func(b branch) string { return q.Number(b.constant) })
		}
		excesses[j] = q.Define("excess of "+p.Name, m.sqlInSegment(q, p, columns, excess))
		codes[j] = q.Define("reason of "+p.Name, m.sqlReason(q, p, columns[p.Name], terms[j], texts))
	}
	material := q.Beside(materialExcess)
	open := excesses
	for k := range maxReasons {
		largest := q.Define("largest excess", q.Greatest(open))
		immaterial := largest + " < " + material
		if k == 0 {
			immaterial += " AND " + sqltext.Sum(excesses) + " < " + material
		}
		whens := []string{immaterial + " THEN 0"}
		for j := range open {
			whens = append(whens, open[j]+" = "+largest+" THEN "+codes[j])
		}
		reasons = append(reasons, q.Define("reason", sqltext.Case(whens, "0")))
		open = make([]string, len(terms))
		for j := range open {
			open[j] = fmt.Sprintf("CASE WHEN %s IN (%s) THEN 0 ELSE %s END", codes[j], strings.Join(reasons, ", "), excesses[j])
		}
	}
	return reasons
}

// sqlReason gives the code of the text that a predictor's value would have as a reason.
func (m *Model) sqlReason(q *sqltext.Query, p *Predictor, x, term string, texts *reasonTexts) string {
	branches := p.branches(func(in features.Input) float64 {
		contribution := p.Contribution(in)
		if m.excess(p, in.Bin, contribution) > 0 {
			return float64(texts.code(p.reason(in.Bin, contribution)))
		}
		return 0
	})
	return sqlCase(q, x, branches, func(b branch) string {
		if !b.Continuous {
			return sqlWhole(b)
		}
		typical := p.wording.typical
		riskier := texts.code(p.reason(0, math.Inf(1)))
		if math.IsNaN(typical) { // development had only special values
			return strconv.Itoa(riskier)
		}
		return fmt.Sprintf("CASE WHEN %s <= %s THEN %d ELSE %d END", term, q.Beside(typical), texts.code(p.reason(0, typical)), riskier)
	})
}
