package features

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Encoding says how a variable becomes terms.
type Encoding string

// The encodings of a fitted variable.
const (
	Linear Encoding = "linear"  // the number itself, and a flag for each special value and for blanks
	OneHot Encoding = "one_hot" // a flag for each bin but the commonest
	WoE    Encoding = "woe"     // the bin's weight of evidence
	Binned Encoding = "binned"  // the bin alone, for trees
)

// Variable is a fitted transform of one column. Every raw value falls in one
// of its Bins. A number has a bin for each range between Cuts, then one for
// each Special value; text has a bin for each group of levels. The last bin
// holds the blanks.
type Variable struct {
	Name     string     `json:"name"`
	Type     table.Type `json:"type"`
	Encoding Encoding   `json:"encoding"`
	Cuts     []float64  `json:"cuts,omitempty"`
	Special  []float64  `json:"special,omitempty"`
	Bins     []Bin      `json:"bins"`
	// Unseen is the bin of a level that the training rows did not have.
	Unseen int `json:"unseen,omitempty"`
	// Fill stands in for blanks and special values in a linear term: the mean of the rest.
	Fill float64 `json:"fill,omitempty"`
	Clip *Range  `json:"clip,omitempty"`
	// Range spans a number's ordinary values in the training rows.
	Range *Range  `json:"range,omitempty"`
	IV    float64 `json:"iv,omitempty"`
}

// Range is an interval that includes both ends.
type Range struct {
	Min float64 `json:"min"`
	Max float64 `json:"max"`
}

// Bin is a set of raw values that a variable treats alike. Rows and Bads are
// weighted counts of training rows; only WoE bins count Bads.
type Bin struct {
	Label  string   `json:"label"`
	Levels []string `json:"levels,omitempty"` // sorted
	Rows   float64  `json:"rows"`
	Bads   float64  `json:"bads,omitempty"`
	WoE    float64  `json:"woe,omitempty"`
}

// Input is a raw value as a model sees it: its bin, and the value of the
// variable's one numeric term (0 for one-hot).
type Input struct {
	Bin    int
	Value  float64
	Unseen bool // a level that the training rows did not have
}

// Missing returns the bin of blanks.
func (v *Variable) Missing() int { return len(v.Bins) - 1 }

// Number encodes a raw number; NaN is a blank.
func (v *Variable) Number(x float64) Input {
	if math.IsNaN(x) {
		return v.Binned(v.Missing())
	}
	if k := slices.Index(v.Special, x); k >= 0 {
		return v.Binned(len(v.Cuts) + 1 + k)
	}
	if v.Encoding != Linear {
		return v.Binned(cutsUpTo(v.Cuts, x))
	}
	if v.Clip != nil {
		x = min(max(x, v.Clip.Min), v.Clip.Max)
	}
	return Input{Value: x}
}

// Level encodes a raw level.
func (v *Variable) Level(level string) Input {
	for b := range v.Bins {
		if _, found := slices.BinarySearch(v.Bins[b].Levels, level); found {
			return v.Binned(b)
		}
	}
	in := v.Binned(v.Unseen)
	in.Unseen = true
	return in
}

// Binned returns the input that all values of a bin share. That is every bin
// but a linear variable's first, whose values stand for themselves.
func (v *Variable) Binned(bin int) Input {
	if v.Encoding == Linear {
		return Input{Bin: bin, Value: v.Fill}
	}
	return Input{Bin: bin, Value: v.Bins[bin].WoE}
}

// Weight returns the total weight of the training rows.
func (v *Variable) Weight() float64 {
	total := 0.0
	for _, b := range v.Bins {
		total += b.Rows
	}
	return total
}

// cutsUpTo counts the cuts at or below x, which makes ranges [lo, hi).
func cutsUpTo(cuts []float64, x float64) int {
	n := 0
	for open := len(cuts); open > 0; open /= 2 {
		passed := 0 // written so, this compiles without a branch
		if cuts[n+open/2] <= x {
			passed = 1
		}
		n += (open - open/2) & -passed
	}
	return n
}

const (
	missingLabel = "(missing)"
	otherLabel   = "(other)"
	unseenLabel  = "(unseen)"
)

// numberBins lays out the empty bins of a number.
func numberBins(cuts, special []float64) []Bin {
	bins := make([]Bin, 0, len(cuts)+len(special)+2)
	from := "(-inf"
	for _, cut := range cuts {
		bins = append(bins, Bin{Label: from + ", " + table.FormatNumber(cut) + ")"})
		from = "[" + table.FormatNumber(cut)
	}
	bins = append(bins, Bin{Label: from + ", inf)"})
	for _, x := range special {
		bins = append(bins, Bin{Label: table.FormatNumber(x)})
	}
	return append(bins, Bin{Label: missingLabel})
}

// levelsLabel lists the first few levels of a group.
func levelsLabel(levels []string) string {
	const shown = 8
	if len(levels) <= shown {
		return strings.Join(levels, ", ")
	}
	return strings.Join(levels[:shown], ", ") + " and " + strconv.Itoa(len(levels)-shown) + " more"
}
