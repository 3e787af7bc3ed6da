package features

import (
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
	Steps  Encoding = "steps"   // the bin alone, with points of its own
	Binned Encoding = "binned"  // the bin alone, for trees
)

// Variable is a fitted transform of one column. Every raw value falls in one
// of its Bins. A number has a bin for each range between Cuts, then one for
// each Special value; text has a bin for each group of levels. The last bin
// holds the blanks. Cases says which bin a value falls in.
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
	// BinnedTo is the last month that shaped its bins, if they were kept from an earlier card.
	BinnedTo table.Month `json:"binned_to,omitempty"`
	// Interaction marks an AND or OR row of a card. Its column is derived, and is 1 where it applies.
	Interaction bool `json:"interaction,omitempty"`
}

// Range is an interval that includes both ends.
type Range struct {
	Min float64 `json:"min"`
	Max float64 `json:"max"`
}

// clamp holds x within the range, if there is one.
func (r *Range) clamp(x float64) float64 {
	if r == nil {
		return x
	}
	return min(max(x, r.Min), r.Max)
}

// Bin is a set of raw values that a variable treats alike. Rows and Bads are
// weighted counts of training rows; only the bins of WoE and steps count Bads.
type Bin struct {
	Label  string   `json:"label"`
	Levels []string `json:"levels,omitempty"` // sorted
	Rows   float64  `json:"rows"`
	Bads   float64  `json:"bads,omitempty"`
	WoE    float64  `json:"woe,omitempty"`
}

// Classed reports whether the variable is a row of a scorecard, whose bins alone give its points.
func (v *Variable) Classed() bool { return v.Encoding == WoE || v.Encoding == Steps }

// Missing returns the bin of blanks.
func (v *Variable) Missing() int { return len(v.Bins) - 1 }

// Weight returns the total weight of the training rows.
func (v *Variable) Weight() float64 {
	total := 0.0
	for _, b := range v.Bins {
		total += b.Rows
	}
	return total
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

// LevelsLabel lists the first few levels of a group.
func LevelsLabel(levels []string) string {
	const shown = 8
	if len(levels) <= shown {
		return strings.Join(levels, ", ")
	}
	return strings.Join(levels[:shown], ", ") + " and " + strconv.Itoa(len(levels)-shown) + " more"
}
