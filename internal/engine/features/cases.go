package features

import (
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Input is a raw value as a model sees it: its bin, and the value of the
// variable's one numeric term (0 for one-hot).
type Input struct {
	Bin    int
	Value  float64
	Unseen bool // a level that the training rows did not have
}

// Test is what a case asks of a raw value.
type Test int

// The tests. Each is written in Case.Holds, in Lookup and in every export.
const (
	IsBlank   Test = iota
	IsEqual        // to the case's Number
	IsBelow        // the case's Number
	IsAmong        // the case's Levels
	Otherwise      // true of every value
)

// Case gives an input to the raw values that pass its test.
type Case struct {
	Test   Test
	Number float64
	Levels []string

	Input Input
	// If Continuous, the input's Value is the raw number itself, held within Clip if there is one.
	Continuous bool
	Clip       *Range
}

// Cases is the one definition of how a raw value becomes an input: the first
// case that holds decides, as in SQL's CASE. Fitting and scoring read it through
// a Lookup, and the exports write it out.
//
// The tests come in the order of their constants, the cuts ascend, and the last
// case is Otherwise.
func (v *Variable) Cases() []Case {
	cases := make([]Case, 0, len(v.Bins)+1)
	cases = append(cases, Case{Test: IsBlank, Input: v.Binned(v.Missing())})
	if v.Type == table.Text {
		for bin, b := range v.Bins {
			if len(b.Levels) > 0 {
				cases = append(cases, Case{Test: IsAmong, Levels: b.Levels, Input: v.Binned(bin)})
			}
		}
		unseen := v.Binned(v.Unseen)
		unseen.Unseen = true
		return append(cases, Case{Test: Otherwise, Input: unseen})
	}
	for k, x := range v.Special {
		cases = append(cases, Case{Test: IsEqual, Number: x, Input: v.Binned(len(v.Cuts) + 1 + k)})
	}
	for bin, cut := range v.Cuts {
		cases = append(cases, Case{Test: IsBelow, Number: cut, Input: v.Binned(bin)})
	}
	if v.Encoding == Linear {
		return append(cases, Case{Test: Otherwise, Continuous: true, Clip: v.Clip})
	}
	return append(cases, Case{Test: Otherwise, Input: v.Binned(len(v.Cuts))})
}

// Binned returns the input that all values of a bin share. That is every bin
// but a linear variable's first, whose values stand for themselves.
func (v *Variable) Binned(bin int) Input {
	if v.Encoding == Linear {
		return Input{Bin: bin, Value: v.Fill}
	}
	return Input{Bin: bin, Value: v.Bins[bin].WoE}
}

// Raw is one value of a column: a number, or else a level.
type Raw struct {
	Number float64
	Level  string
	Blank  bool
}

// Holds reports whether a value passes the case's test.
func (c *Case) Holds(raw Raw) bool {
	switch c.Test {
	case IsBlank:
		return raw.Blank
	case IsEqual:
		return raw.Number == c.Number
	case IsBelow:
		return raw.Number < c.Number
	case IsAmong:
		return slices.Contains(c.Levels, raw.Level)
	}
	return true
}

// Encode tries the cases in turn. For many values, use a Lookup.
func (v *Variable) Encode(raw Raw) Input {
	cases := v.Cases()
	c := cases[slices.IndexFunc(cases, func(c Case) bool { return c.Holds(raw) })]
	if c.Continuous {
		c.Input.Value = c.Clip.clamp(raw.Number)
	}
	return c.Input
}

// Number encodes a raw number; NaN is a blank.
func (v *Variable) Number(x float64) Input { return v.Encode(Raw{Number: x, Blank: math.IsNaN(x)}) }

// Level encodes a raw level.
func (v *Variable) Level(level string) Input { return v.Encode(Raw{Level: level}) }
