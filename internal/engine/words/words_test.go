package words

import (
	"math"
	"strings"
	"testing"
)

func TestWords(t *testing.T) {
	for _, c := range [][2]string{
		{Fixed(-1234567.891, 2), "-1,234,567.89"},
		{Fixed(-0.001, 2), "0.00"},
		{Fixed(math.NaN(), 2), Undefined},
		{Digits(0.012345, 3), "0.0123"},
		{Digits(12345.6, 3), "12,346"},
		{Digits(1.5e-7, 3), "1.5e-07"},
		{Percent(0.125), "12.5%"},
		{Percent(1), "100%"},
		{Percent(0), "0%"},
		{Rate(1), "100.0%"},
		{Rate(0.00097), "0.097%"},
		{Metric(0.1), "0.100"},
		{Metric(1234.56), "1,235"},
		{Short(0.5, 3), "0.5"},
		{Capital(Spaced("écart_type")), "Écart type"},
		{Count(1, "row"), "1 row"},
		{Count(1200, "row"), "1,200 rows"},
		{List([]string{"a", "b", "c"}), "a, b and c"},
		{List(strings.Split("abcdefghijklm", "")), "a, b, c, d, e, f, g, h, i, j, k and 2 others"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
