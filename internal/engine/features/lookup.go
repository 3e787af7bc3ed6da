package features

import (
	"math"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Lookup is a variable's cases, arranged to find the one that holds without trying each.
type Lookup struct {
	blank, otherwise Input

	special       []float64
	specialInputs []Input
	cuts          []float64
	rangeInputs   []Input // one more than the cuts
	continuous    bool    // of the last range
	clip          *Range

	levels map[string]Input // nil for a number
}

// Lookup prepares the variable for encoding many values.
func (v *Variable) Lookup() *Lookup {
	l := &Lookup{cuts: make([]float64, 0, len(v.Cuts)), rangeInputs: make([]Input, 0, len(v.Cuts)+1)}
	if v.Type == table.Text {
		l.levels = map[string]Input{}
	}
	for _, c := range v.Cases() {
		switch c.Test {
		case IsBlank:
			l.blank = c.Input
		case IsEqual:
			l.special = append(l.special, c.Number)
			l.specialInputs = append(l.specialInputs, c.Input)
		case IsBelow:
			l.cuts = append(l.cuts, c.Number)
			l.rangeInputs = append(l.rangeInputs, c.Input)
		case IsAmong:
			for _, level := range c.Levels {
				if _, taken := l.levels[level]; !taken {
					l.levels[level] = c.Input
				}
			}
		case Otherwise:
			l.otherwise = c.Input
			l.rangeInputs = append(l.rangeInputs, c.Input)
			l.continuous, l.clip = c.Continuous, c.Clip
		}
	}
	return l
}

// Encode encodes a raw value of either type.
func (l *Lookup) Encode(raw Raw) Input {
	switch {
	case raw.Blank:
		return l.blank
	case l.levels != nil:
		return l.Level(raw.Level)
	}
	return l.Number(raw.Number)
}

// Number encodes a raw number; NaN is a blank.
func (l *Lookup) Number(x float64) Input {
	if math.IsNaN(x) {
		return l.blank
	}
	for k, special := range l.special {
		if x == special {
			return l.specialInputs[k]
		}
	}
	k := kernel.Range(x, l.cuts)
	if !l.continuous || k < len(l.cuts) {
		return l.rangeInputs[k]
	}
	return Input{Bin: l.otherwise.Bin, Value: l.clip.clamp(x)}
}

// Level encodes a raw level.
func (l *Lookup) Level(level string) Input {
	if in, ok := l.levels[level]; ok {
		return in
	}
	return l.otherwise
}

// isIdentity reports whether every number but a blank is its own value, in
// bin 0. Bulk paths may then copy a column without encoding it.
func (l *Lookup) isIdentity() bool {
	return l.continuous && l.clip == nil && len(l.special) == 0 && len(l.cuts) == 0
}
