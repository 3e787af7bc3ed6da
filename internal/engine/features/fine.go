package features

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/classing"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// This file makes the fine classes that the steps encoding starts from.

// fineCutRows is how many training rows set a number's cuts.
const fineCutRows = 5000

var (
	stepGrain = Grain{32, 0.05}
	// tailShares get cuts too, since risk often turns only in the last few rows.
	tailShares = []float64{0.005, 0.01, 0.02, 0.98, 0.99, 0.995}
)

// fine is a variable in fine classes, one for each bin of fitted.variable.
type fine struct {
	classing.Variable
	Names [][]string // the levels of each class of a text variable, in the order's own order
}

// tally counts the training rows by value. Without ranks it counts a sample of them, unless that is constant.
func (s *source) tally(train *training) *tally {
	if s.ranks != nil {
		return cmp.Or(s.counter, &counter{ranks: s.ranks}).tally(train)
	}
	rows := Spread(train.rows, fineCutRows)
	counted := len(rows)
	w := table.Gather(train.w, rows)
	t := s.tallyOf(rows, w, floats.Sum(w))
	if len(t.counts) < 2 && len(train.rows) > fineCutRows {
		counted = len(train.rows)
		rows, w = s.foldRepeats(train, slices.Concat(t.numbers, s.rule.Special.Values()))
		t.release()
		t = s.tallyOf(rows, w, floats.Sum(w))
	}
	t.unit = 1
	if !train.counts {
		t.unit = t.total.rows / float64(counted)
	}
	return t
}

// foldRepeats returns the training rows and their weights, with one row standing for all the blanks and one for
// each of some common values. A column of little else then leaves few rows to sort.
func (s *source) foldRepeats(train *training, common []float64) (rows []int32, w []float64) {
	places := slices.Repeat([]int{-1}, len(common)+1) // blanks come last
	for _, row := range train.rows {
		x := s.numbers[row]
		k := slices.Index(common, x)
		if math.IsNaN(x) {
			k = len(common)
		}
		if k >= 0 && places[k] >= 0 {
			w[places[k]] += train.w[row]
			continue
		}
		if k >= 0 {
			places[k] = len(rows)
		}
		rows, w = append(rows, row), append(w, train.w[row])
	}
	return rows, w
}

// fitFine cuts the variable into fine classes.
func (f *fitted) fitFine(t *tally) {
	f.fine = &fine{Variable: classing.Variable{Force: f.rule.Force || f.kept, Penalty: f.rule.Penalty}}
	if f.rule.Force {
		f.fine.Penalty *= forcedPenalty
	}
	var groups []group
	if f.column.Type == table.Text {
		groups = f.fineLevels(t)
	} else {
		groups = f.fineRanges(t)
	}
	v := &f.variable
	for bin, g := range groups {
		v.Bins[bin].Rows = g.rows
	}
	for k, c := range t.apart {
		v.Bins[len(v.Bins)-len(t.apart)+k].Rows = c.rows
	}
	f.fine.Classes = len(v.Bins)
}

func (f *fitted) fineRanges(t *tally) []group {
	cuts := f.rule.Cuts
	if !f.hasFixedCuts() {
		cuts = t.stepCuts()
	}
	f.variable.Special = f.rule.Special.Values()
	f.variable.Range = t.span()
	f.variable = f.variable.WithCuts(cuts)
	f.fine.Ordered = len(cuts) + 1
	f.fine.FixedRanges = f.hasFixedCuts()
	f.fine.Shape, f.fine.Sign = shapes[f.rule.Shape], f.rule.Sign
	return t.between(cuts)
}

func (f *fitted) fineLevels(t *tally) []group {
	c := f.levelClasses(t, enoughRows*t.unit)
	groups := slices.Concat(c.ordered, c.unordered, c.given)
	f.fine.Names = c.names(groups)
	f.variable.textBins(f.fine.Names, len(c.ordered))
	f.fine.Ordered, f.fine.Levels = len(c.ordered), len(c.unordered)
	f.fine.FixedRanges = c.fixed
	f.fine.Shape, f.fine.Sign = c.shape, c.sign
	return groups
}

// stepCuts returns round cuts near the quantiles and in the tails, with enough rows between any two.
func (t *tally) stepCuts() (cuts []float64) {
	if len(t.numbers) < 2 {
		return nil
	}
	offered := slices.Concat(t.quantileCuts(stepGrain), t.tailCuts())
	slices.Sort(offered)
	offered = slices.Compact(offered)
	// A sample may have few rows of a value that many have, so a number of few values keeps every cut.
	const fewValues = 4
	if len(t.numbers) <= fewValues {
		return offered
	}
	least := enoughRows * t.unit
	below, above := 0.0, sum(t.counts).rows
	for k, g := range t.between(offered)[:len(offered)] {
		below += g.rows
		above -= g.rows
		if below >= least && above >= least {
			cuts = append(cuts, offered[k])
			below = 0
		}
	}
	return cuts
}

// tailCuts returns a round number near each of the tailShares.
func (t *tally) tailCuts() (cuts []float64) {
	below := make([]float64, len(t.counts)) // the weight up to and including each value
	for k, c := range t.counts {
		below[k] = c.rows
	}
	floats.CumSum(below, below)
	at := func(share float64) int {
		k, _ := slices.BinarySearch(below, share*below[len(below)-1])
		return min(k, len(below)-1)
	}
	for _, share := range tailShares {
		slack := min(share, 1-share) / 4
		lo, hi := at(share-slack), at(share+slack)
		if lo == hi {
			lo = min(lo, len(below)-2)
			hi = lo + 1
		}
		cuts = append(cuts, roundestIn(t.numbers[lo], t.numbers[hi]))
	}
	return cuts
}

// varies reports whether the fine classes tell any rows apart.
func (f *fitted) varies() bool {
	if f.fine == nil {
		return len(f.terms) > 0
	}
	filled := slices.DeleteFunc(slices.Clone(f.variable.Bins), func(b Bin) bool { return b.Rows == 0 })
	r := f.variable.Range
	return len(filled) > 1 || r != nil && r.Min < r.Max
}

// codes gives the class of each of some rows. It is the leader of the row's bin.
func (s *source) codes(v *Variable, rows []int32) []uint8 {
	codes := v.Reader(s.column).AppendBins(nil, rows)
	if s.rule.NeedsBins() {
		leaders := s.leaders(v)
		for i, bin := range codes {
			codes[i] = uint8(leaders[bin])
		}
	}
	return codes
}
