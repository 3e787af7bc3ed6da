package spec

import (
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

func TestPredictors(t *testing.T) {
	data := &table.Table{Columns: []*table.Column{table.NewStrings("purpose", nil)}}
	for name := range strings.SplitSeq(`y id state sex late_30 late_60 debt/income a\b limit[gbp] paid? paid2`, " ") {
		data.Columns = append(data.Columns, table.NewNumbers(name, nil))
	}
	const roles = undated + "columns: {id: id, region: state, audit: [sex]}\nfeatures: "
	for features, want := range map[string]string{
		`{}`:                        `purpose late_30 late_60 debt/income a\b limit[gbp] paid? paid2`,
		`{include: ["s*", "d*e"]}`:  "debt/income",
		`{include: [state, 'a\*']}`: `state a\b`,

		`{include: ["limit[gbp]", "paid?"]}`:                   "limit[gbp] paid?",
		`{include: ["late_[36]0"], exclude: [late_30]}`:        "late_60",
		`{include: [late_30, "late_?0"], exclude: ["late_*"]}`: "late_30",
	} {
		got, err := parse(t, roles+features).Predictors(data)
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s gives %q and error %v, want %s", features, got, err, want)
		}
	}
	for text, want := range map[string]string{
		roles + `{exclude: [late30]}`:                         `did you mean "late_30"?`,
		roles + "\n  exclude:\n  - id\n  - total_*":           "line 7: features.exclude[1]",
		roles + `{include: ["se*"]}`:                          "leaves no predictor",
		roles + `{rules: {dti: {}}}`:                          "line 4: features.rules.dti",
		roles + `{rules: {late*: {known_at_decision: true}}}`: "exact name",
		roles + `{rules: {sex: {force: true}}}`:               "is not a predictor",
		roles + `{rules: {purpose: {sign: 1}}}`:               "holds text",
		roles + `{rules: {"paid?": {penalty: 2}}}`:            `as a glob it matches "paid2" too`,
		undated + "columns: {entity: ID}":                     `did you mean "id"?`,
		undated + "rows: {where: {purpse: [wheel]}}":          `did you mean "purpose"?`,
	} {
		if _, err := parse(t, text).Predictors(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %s", text, err, want)
		}
	}
}

func TestTheExactNameWinsAndThenTheLongestGlob(t *testing.T) {
	f := parse(t, undated+`features: {rules: {"l*": {penalty: 2}, "late_*": {penalty: 3}, late: {family: exact}, "*_30": {penalty: 4}}}`).Features
	for column, want := range map[string]float64{"limit": 2, "late_30": 3, "late": 1, "due_30": 4, "dti": 1} {
		if got := f.Rule(column).Penalty; got != want {
			t.Errorf("%s has penalty %v, want %v", column, got, want)
		}
	}
}
