package table

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestRespell(t *testing.T) {
	for _, c := range []struct{ known, given, want string }{
		{"False|True", "t|FALSE|1|0.0|Y|no|maybe", "True|False|True|False|True|False|maybe"},
		{"N|U|Y", "true|f|u", "Y|N|u"},
		{"0|1", "true|1.0", "1|1"},
		{"F|M", "false|0|f", "false|0|f"},
		{"F|N|Y", "F|f|false", "F|f|N"},
		{"0|1|2", "true|2.00", "true|2"},
		{"TRUE|a|b", "true|t", "TRUE|TRUE"},
		{"True|t|false", "t|True|TRUE", "t|True|True"},
		{"007|1.5|100000|-1|1E5", "7|1.50|1e+05|-1.0|70|1e5", "007|1.5|100000|-1|70|1e5"},
		{"036|36", "036|36.0|0036", "036|36|36"},
		{"9007199254740993", "9007199254740992|9007199254740993.0", "9007199254740992|9007199254740993"},
	} {
		s := NewSpellings(strings.Split(c.known, "|"))
		got := strings.Split(c.given, "|")
		for i, level := range got {
			got[i] = s.Respell(level)
		}
		if strings.Join(got, "|") != c.want {
			t.Errorf("among %s, %s is %q, want %s", c.known, c.given, got, c.want)
		}
	}
}

// strconv prints the shortest digits that identify a float32.
func TestFromFloat32IsTheShortestDecimal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		short := float64(rapid.IntRange(-9_999_999, 9_999_999).Draw(t, "digits")) / math.Pow10(rapid.IntRange(0, 12).Draw(t, "places"))
		for _, f := range []float32{rapid.Float32().Draw(t, "any"), float32(short)} {
			if want, _ := strconv.ParseFloat(strconv.FormatFloat(float64(f), 'g', -1, 32), 64); FromFloat32(f) != want {
				t.Fatalf("got %v, want %v", FromFloat32(f), want)
			}
		}
	})
}

func TestSafeID(t *testing.T) {
	for id, want := range map[string]string{
		"-AB12": "-AB12", "+x_9-/Q==": "+x_9-/Q==", "@ann": "@ann", "A1": "A1",
		"=A1": "'=A1", "-1+1": "'-1+1", "@SUM(A1)": "'@SUM(A1)", "-cmd|x!A0": "'-cmd|x!A0",
	} {
		if got := SafeID(id); got != want {
			t.Errorf("SafeID(%q) = %q, want %q", id, got, want)
		}
	}
}
