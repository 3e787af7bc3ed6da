package metrics

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
)

// Level is how much a shift should worry.
type Level string

// The levels of alert. A shift that cannot be measured has none.
const (
	Green Level = "green"
	Amber Level = "amber"
	Red   Level = "red"
)

// Histogram is a sample's weight in each bin, and the number of equally
// weighted rows that would be as precise.
type Histogram struct {
	Weights []float64 `json:"weights"`
	Rows    float64   `json:"rows"`
}

// newHistogram completes the bins' weights, given those of the rows in them.
func newHistogram(bins, w []float64) Histogram {
	h := Histogram{Weights: bins}
	if total := floats.Sum(bins); total > 0 {
		h.Rows = total * total / floats.Dot(w, w)
	}
	return h
}

// PSI returns the population stability index of a sample against the reference
// whose bins it shares, with its level at the usual thresholds and 5%.
func PSI(reference, sample Histogram) (float64, Level) {
	s := Compare(reference, sample, 0.05)
	return s.Index, s.Level(0.10, 0.25)
}

// Shift is a population stability index, and the value that noise alone seldom passes.
type Shift struct{ Index, Critical float64 }

// Compare measures a sample against its reference. Where nothing has moved, the
// index passes the critical value with probability alpha.
func Compare(reference, sample Histogram, alpha float64) Shift {
	if reference.Rows == 0 || sample.Rows == 0 {
		return Shift{math.NaN(), math.NaN()}
	}
	referenceTotal, sampleTotal := floats.Sum(reference.Weights), floats.Sum(sample.Weights)
	var psi, bins float64
	for b := range reference.Weights {
		if reference.Weights[b] > 0 || sample.Weights[b] > 0 {
			e, a := reference.share(b, referenceTotal), sample.share(b, sampleTotal)
			psi += (a - e) * math.Log(a/e)
			bins++
		}
	}
	return Shift{psi, distuv.ChiSquared{K: max(bins-1, 1)}.Quantile(1-alpha) * (1/reference.Rows + 1/sample.Rows)}
}

// Level needs both a threshold and significance for an alert: on small samples,
// noise alone passes the threshold.
func (s Shift) Level(amber, red float64) Level {
	switch {
	case math.IsNaN(s.Index):
		return ""
	case s.Index < amber || s.Index <= s.Critical:
		return Green
	case s.Index < red:
		return Amber
	}
	return Red
}

// share counts an empty bin as half a row.
func (h Histogram) share(bin int, total float64) float64 {
	if h.Weights[bin] == 0 {
		return 0.5 / h.Rows
	}
	return h.Weights[bin] / total
}

// Cuts are bins [lo, hi) frozen from a reference, with open ends and a last bin
// for missing values.
type Cuts []float64

// Deciles cuts the chosen rows of x into tenths of their weight. A value that is
// several deciles at once gets a bin of its own, so that even a constant can be
// seen to move.
func Deciles(x, w []float64, chosen []int32) Cuts {
	scratch := samples.Get().(*[]weighted)
	defer samples.Put(scratch)
	*scratch = resized(*scratch, len(chosen))
	rows, total := (*scratch)[:0], 0.0
	for _, i := range chosen {
		if !math.IsNaN(x[i]) && w[i] > 0 {
			rows = append(rows, weighted{x[i], w[i]})
			total += w[i]
		}
	}
	if len(rows) == 0 {
		return nil
	}
	targets := make([]float64, 9)
	for i := range targets {
		targets[i] = total * float64(i+1) / 10
	}
	var cuts Cuts
	quantiles(rows, targets, func(value float64, hits int) {
		cuts = append(cuts, value)
		if hits > 1 && value < math.MaxFloat64 {
			cuts = append(cuts, math.Nextafter(value, math.Inf(1)))
		}
	})
	return slices.Compact(cuts)
}

// Bin returns the bin of a value.
func (c Cuts) Bin(x float64) int { return kernel.Range(x, c) }

// Count builds the histogram of x in these bins.
func (c Cuts) Count(x, w []float64) Histogram {
	bins := make([]float64, len(c)+2)
	if len(c) > kernel.MaxCuts {
		for i, v := range x {
			bins[c.Bin(v)] += w[i]
		}
		return newHistogram(bins, w)
	}
	ranges := make([]uint8, len(x))
	kernel.Ranges(ranges, x, c)
	for i, bin := range ranges {
		bins[bin] += w[i]
	}
	return newHistogram(bins, w)
}

// Levels are the bins of a category, frozen from a reference: one for each of
// its levels, which are sorted, then one for unseen levels and one for missing values.
type Levels []string

// Bin returns the bin of a level; the empty one is missing.
func (l Levels) Bin(level string) int {
	if level == "" {
		return len(l) + 1
	}
	if bin, seen := slices.BinarySearch(l, level); seen {
		return bin
	}
	return len(l)
}

// Count builds the histogram of a column whose codes index names, with -1 for missing.
func (l Levels) Count(codes []int32, names []string, w []float64) Histogram {
	binOf := []int{l.Bin("")}
	for _, name := range names {
		binOf = append(binOf, l.Bin(name))
	}
	bins := make([]float64, len(l)+2)
	for i, code := range codes {
		bins[binOf[code+1]] += w[i]
	}
	return newHistogram(bins, w)
}
