package features

import (
	"slices"
	"strings"
	"testing"
)

func TestPlainlyOrderedLevelsKeepTheirOrder(t *testing.T) {
	for _, c := range []struct{ ordered, outside string }{
		{"< 1 year|1 year|2 years|9 years|10+ years", "n/a"},
		{"A1|A2|A10|B1|C5|D1", ""},
		{"A|B|C|D", "NR"},
		{"AAA|AA|A|BBB|BB|B|CCC", ""},
		{"under 18|18-25|26-35|36 to 64|65+", "unknown"},
		{"Low|Medium|High", ""},
		{"<$500|$500-$999|$1,000-$4,999|$5k-$10k|>$10k", ""},
		{"6 months|12 months|36 months", ""},
		{"", "M|F|X"},
		{"", "A11|A12|A13|A14"},
		{"", "100xx|201xx|945xx"},
		{"", "11|23|44|72"},
		{"", "1 bedroom|2 garages|3 floors"},
		{"", "car|home|debt"},
	} {
		want := strings.FieldsFunc(c.ordered, func(r rune) bool { return r == '|' })
		levels := slices.Sorted(strings.FieldsFuncSeq(c.ordered+"|"+c.outside, func(r rune) bool { return r == '|' }))
		if got := plainOrder(levels); !slices.Equal(got, want) {
			t.Errorf("the order of %q is %q, want %q", levels, got, want)
		}
	}
}
