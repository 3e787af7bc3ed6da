package spec

import (
	"fmt"
	"strings"
	"testing"
)

func TestSlipsOfTypingAreRefusedWithTheirCauseAndLine(t *testing.T) {
	for text, want := range map[string][2]string{
		undated + "grid: [{method: ridge, lambda: [0,05]}]":         {"line 3", "0,05 would be read as 2 values"},
		undated + "grid: [{method: ridge, lambda: [0,1]}]":          {"line 3", "0,1 would be"},
		undated + "grid: [{method: ridge, lambda: 0,5}]":            {"line 3", "0,5 would be"},
		undated + "features: {rules: {x: {cuts: [1,5, 2,5]}}}":      {"features.rules.x.cuts", "1,5 would be"},
		undated + "features: {rules: {x: {cuts: [250,000]}}}":       {"line 3", "250,000 would be"},
		undated + "features: {rules: {x: {special: [-99,999]}}}":    {"line 3", "-99,999 would be"},
		undated + "read: {missing: [‘n/k’]}":                        {"read.missing", "curly quotes"},
		undated + "rows:\n  where:\n    kind: “car”":                {"line 5", "curly quotes"},
		undated + "read: {missing: [–1]}":                           {"line 3", "minus sign"},
		undated + "read: {missing: [a,\u00a0b]}":                    {"line 3", "non-breaking"},
		"name:\u00a0pd\noutcome: {column: y}":                       {"line 1", "non-breaking"},
		"name: pd\noutcome:\n\u00a0 column: y":                      {"line 3", "non-breaking"},
		"name:pd\noutcome: {column: y}":                             {"line 1", "space after the colon"},
		"name: pd\noutcome: {column:y}":                             {"line 2", "space after the colon"},
		"name: pd\noutcome:\n  column:y":                            {"line 3", "space after the colon"},
		undated + "dataset:loans\n\n\nselect: {rule: best}":         {"line 3", "space after the colon"},
		"name: pd\noutcome:\n\tcolumn: y":                           {"line 3", "tab"},
		"```yaml\n" + undated + "```":                               {"line 1", "code fence"},
		undated + "features: {rules: {x: {reason: Dette \xe9lev}}}": {"line 3", "UTF-8"},
	} {
		_, err := ParseNew([]byte(text))
		if got := fmt.Sprint(err); !strings.Contains(got, want[0]) || !strings.Contains(got, want[1]) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestListsWithoutSpacesAndStoredSlipsAreStillRead(t *testing.T) {
	for _, text := range []string{
		full,
		undated + "features: {rules: {x: {cuts: [100,200,300], special: [0,1], reason: Debt is “high”}}}",
		undated + "rows: {where: {term: [36,60], branch: [01,02], score: [10,50,100], kind: ['“a”']}}",
		`{"name":"pd","outcome":{"column":"y"},"features":{"rules":{"x":{"cuts":[1,500]}}}}`,
	} {
		if _, err := ParseNew([]byte(text)); err != nil {
			t.Errorf("%q: %v", text, err)
		}
	}
	equal(t, parse(t, undated+"features: {rules: {x: {cuts: [1,500]}}}").Features.Rule("x").Cuts, []float64{1, 500})
}
