package record

import (
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Drift compares later rows, immature ones included, with the model's training rows.
type Drift struct {
	Months    []table.Month // those with rows; nil without a time column
	Score     Shift         // PSI
	Variables []Shift       // CSI, for each selected variable
}

// Shift is how far one distribution has moved.
type Shift struct {
	Variable          string // empty for the score
	Holdout, Immature Index
	Months            []Index // by Drift.Months
}

// Index is a population stability index with its verdict, which allows for the number of rows.
type Index struct {
	Value float64
	Level metrics.Level // empty where Value is NaN
}

// Reference is what a model's later months are compared with. It holds no
// undefined number, so it can be kept as JSON.
type Reference struct {
	Fitted table.Month `json:"fitted"` // the last month that the model learned from
	Tested table.Month `json:"tested"` // the last month that it learned from or was tested on
	// Distributions are those of the training rows: of the prediction, and of each variable.
	Distributions []Distribution `json:"distributions"`
	// Performance is the holdout's, or else the folds'. It is zero where neither is defined.
	Performance metrics.Estimate `json:"performance,omitzero"`
	Goods       float64          `json:"goods,omitempty"` // the weight of a good, under population_bad_rate
	Shift       float64          `json:"shift,omitempty"` // what calibrate.rate added to the log odds
}

// Distribution is a column's histogram, in bins frozen from the training rows.
type Distribution struct {
	Variable string         `json:"variable"` // empty for the prediction
	Text     bool           `json:"text,omitempty"`
	Cuts     metrics.Cuts   `json:"cuts,omitempty"`
	Levels   metrics.Levels `json:"levels,omitempty"`
	// Groups gives the model's own bin for each bin of Cuts or Levels. Without it, each of those is a bin.
	Groups []int `json:"groups,omitempty"`
	metrics.Histogram
}

// NumberBin returns the bin of a number; NaN is a blank.
func (d *Distribution) NumberBin(x float64) int { return d.group(d.Cuts.Bin(x)) }

// LevelBin returns the bin of a level; the empty one is a blank.
func (d *Distribution) LevelBin(level string) int { return d.group(d.Levels.Bin(level)) }

func (d *Distribution) group(bin int) int {
	if d.Groups == nil {
		return bin
	}
	return d.Groups[bin]
}

// Grouped adds up a histogram of Cuts or Levels into the distribution's bins.
func (d *Distribution) Grouped(h metrics.Histogram) metrics.Histogram {
	if d.Groups == nil {
		return h
	}
	weights := make([]float64, slices.Max(d.Groups)+1)
	for bin, w := range h.Weights {
		weights[d.Groups[bin]] += w
	}
	return metrics.Histogram{Weights: weights, Rows: h.Rows}
}

// Prediction returns the distribution of the model's prediction.
func (r Reference) Prediction() Distribution {
	return r.Distributions[slices.IndexFunc(r.Distributions, Distribution.OfPrediction)]
}

// OfPrediction reports whether it is the prediction's distribution, and not a variable's.
func (d Distribution) OfPrediction() bool { return d.Variable == "" }
