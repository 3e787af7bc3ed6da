package suggest

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/expression"
	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/validation"
)

const (
	mostAmounts = 20 // whose ratios are tried
	mostRatios  = 3  // that are suggested
	ratioRows   = 30_000
	ratioBins   = 16
	ratioScore  = 25 // noise scores 0, give or take 6
)

// ratio is one amount over another, and how much of the card's error it explains.
type ratio struct {
	over, under *amount
	score       float64
}

// amount is a predictor that is a quantity, on a sample of the training rows.
type amount struct {
	name   string
	values []float64
}

// findRatios looks for ratios that tell what a trial card has missed. They are only
// suggested, since whether one makes sense is for the modeller to say.
func (d *draft) findRatios(r *validation.Result) {
	rows := features.Spread(r.Plan.Final.Train, ratioRows)
	g, h := make([]float64, len(rows)), make([]float64, len(rows))
	for i, row := range rows {
		p := metrics.Logistic(r.Scores.Model[row])
		g[i] = r.Plan.W[row] * (r.Plan.Y[row] - p)
		h[i] = r.Plan.W[row] * r.Plan.W[row] * p * (1 - p)
	}
	amounts := amountsOf(r, rows)
	var ratios []ratio
	for a := range amounts {
		for b := range a {
			ratios = append(ratios, ratio{over: &amounts[a], under: &amounts[b]})
		}
	}
	parallel.For(len(ratios), func(k int) { ratios[k].measure(g, h) })
	slices.SortStableFunc(ratios, func(a, b ratio) int { return cmp.Compare(b.score, a.score) })
	for _, best := range ratios[:min(len(ratios), mostRatios)] {
		if best.score > ratioScore {
			formula := expression.QuoteName(best.over.name) + " / " + expression.QuoteName(best.under.name)
			d.ratios = append(d.ratios, fmt.Sprintf("%s: %s", quote(best.over.name+"_to_"+best.under.name), quoteFormula(formula)))
		}
	}
}

// amountsOf returns the predictors that have many values, nearly all of them above 0. Those in the card come first.
func amountsOf(r *validation.Result, rows []int32) (amounts []amount) {
	const leastDistinct = 100
	names := slices.Clone(r.Selected.Variables)
	for _, dropped := range r.Model.Dropped {
		if dropped.Code == features.CodeWeak || dropped.Code == features.CodeCrowded {
			names = append(names, dropped.Variable)
		}
	}
	columns := r.Table.ByName()
	for _, name := range names {
		c := columns[name]
		if c == nil || c.Type != table.Number || len(amounts) == mostAmounts {
			continue
		}
		values := table.Gather(c.Floats(), rows)
		sorted := slices.DeleteFunc(slices.Sorted(slices.Values(values)), math.IsNaN)
		if len(sorted) > 0 && sorted[len(sorted)/20] >= 0 && len(slices.Compact(sorted)) >= leastDistinct {
			amounts = append(amounts, amount{name, values})
		}
	}
	return amounts
}

// measure cuts the ratio into bins of equal size, and adds up ((sum g)^2 - sum h) / (sum h + 1) over
// them. With h as the variance of g, that is a score statistic less what chance gives it.
func (r *ratio) measure(g, h []float64) {
	x := make([]float64, len(g))
	for i := range x {
		x[i] = r.over.values[i] / r.under.values[i]
	}
	var sample []float64
	for i := 0; i < len(x); i += 1 + len(x)/1000 {
		if metrics.Finite(x[i]) {
			sample = append(sample, x[i])
		}
	}
	if len(sample) == 0 {
		return
	}
	slices.Sort(sample)
	cuts := make([]float64, ratioBins-1)
	for k := range cuts {
		cuts[k] = sample[(k+1)*len(sample)/ratioBins]
	}
	var sumG, sumH [ratioBins]float64
	for i, value := range x {
		if metrics.Finite(value) {
			bin, _ := slices.BinarySearch(cuts, value)
			sumG[bin] += g[i]
			sumH[bin] += h[i]
		}
	}
	for bin := range sumG {
		r.score += (sumG[bin]*sumG[bin] - sumH[bin]) / (sumH[bin] + 1)
	}
	if cuts[len(cuts)/2] > 1 { // people read a part over its whole
		r.over, r.under = r.under, r.over
	}
}
