package report

import (
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/web/chart"
)

// mostBins keeps a card to a page.
const mostBins = 30

// binLine is a line of a variable's card, and what it adds to the prediction.
type binLine struct {
	cells []string
	risk  float64
}

// bins shows what a variable's bins add to the score.
func bins(m *model.Model, p *model.Predictor) sheet {
	s := sheet{labels: 1, head: []string{"Value", "Rows", "Adds"}}
	meterHead := "Effect"
	if m.Scorecard != nil {
		s.head[2], meterHead = "Points", "Risk"
	}
	if p.Encoding == features.WoE {
		s.head = slices.Insert(s.head, 2, "WoE")
	}
	if hasBadRates(m, p) {
		s.head = slices.Insert(s.head, 2, "Bad rate")
	}
	all, largest := binLines(m, p), 0.0
	shown := extremes(all)
	for _, line := range shown {
		largest = max(largest, math.Abs(line.risk))
	}
	metered := largest > 0 && p.Encoding != features.Linear
	if metered {
		s.head = append(s.head, meterHead)
	}
	for _, line := range shown {
		s.add(false, line.cells...)
		if metered {
			s.last().meter = new(chart.Meter(line.risk / largest))
		}
	}
	if hidden := len(all) - len(shown); hidden > 0 {
		s.add(false, words.Count(hidden, "more bin")+" between the extremes, in model.json")
		s.last().faint = true
	}
	return s
}

func hasBadRates(m *model.Model, p *model.Predictor) bool { return p.Classed() && m.Scorecard != nil }

// pointsText writes points with a decimal, unless they are whole by design.
func pointsText(s *model.Scorecard, points float64) string {
	if s.Round {
		return words.Fixed(points, 0)
	}
	return words.Fixed(points, 1)
}

// binLines has a line for each bin that has rows, and for every bin of a classed variable. Levels without a coefficient share one.
func binLines(m *model.Model, p *model.Predictor) (lines []binLine) {
	var plain []string
	total, plainRows, plainAt := p.Weight(), 0.0, 0
	for _, place := range binOrder(p) {
		bin := int(place)
		b := p.Bins[bin]
		risk := p.Contribution(p.Binned(bin))
		if b.Rows == 0 && !p.Classed() {
			continue
		}
		if p.Encoding == features.OneHot && risk == 0 {
			plain = append(plain, b.Label)
			plainRows += b.Rows
			plainAt = len(lines)
			continue
		}
		cells := []string{binLabel(p, bin), words.Rate(b.Rows / total)}
		if hasBadRates(m, p) {
			cells = append(cells, words.Rate(b.Bads/b.Rows))
		}
		if p.Encoding == features.WoE {
			cells = append(cells, words.Metric(b.WoE))
		}
		lines = append(lines, binLine{append(cells, adds(m, p, bin)), risk})
	}
	if plain != nil {
		lines = slices.Insert(lines, plainAt, binLine{cells: []string{words.List(plain), words.Rate(plainRows / total), "0"}})
	}
	return lines
}

// extremes keeps the safest and the riskiest of too many lines, in their own order.
func extremes(all []binLine) (kept []binLine) {
	if len(all) <= mostBins {
		return all
	}
	risks := make([]float64, len(all))
	for i, line := range all {
		risks[i] = line.risk
	}
	byRisk := metrics.Order(risks)
	for _, i := range slices.Sorted(slices.Values(slices.Delete(byRisk, mostBins/2, len(all)-mostBins/2))) {
		kept = append(kept, all[i])
	}
	return kept
}

// binOrder sorts one-hot levels and those of trees by their effect. Other bins are in order already.
func binOrder(p *model.Predictor) []int32 {
	effects := make([]float64, len(p.Bins))
	if p.Type == table.Text && !p.Classed() {
		for bin := range effects {
			effects[bin] = p.Contribution(p.Binned(bin))
		}
	}
	return metrics.Order(effects)
}

func binLabel(p *model.Predictor, bin int) string {
	switch {
	case p.Interaction && bin == 0:
		return "no"
	case p.Interaction:
		return "yes"
	case p.Encoding != features.Linear || bin > 0 || p.Range == nil:
		return p.Bins[bin].Label
	case p.Clip != nil:
		return "clipped to " + valueRange(p.Clip)
	}
	return valueRange(p.Range)
}

func valueRange(r *features.Range) string {
	return words.Short(r.Min, 4) + " to " + words.Short(r.Max, 4)
}

// adds writes a bin's points, or its part of a numeric prediction.
func adds(m *model.Model, p *model.Predictor, bin int) string {
	fixed := p.Contribution(p.Binned(bin))
	perUnit := p.Coefficient
	write := func(v float64) string { return words.Digits(v, 3) }
	if m.Scorecard != nil {
		fixed, perUnit = m.Points(p, bin)
		write = func(v float64) string { return pointsText(m.Scorecard, v) }
	}
	if p.Encoding == features.Linear && bin == 0 && perUnit != 0 {
		units := math.Pow(10, max(0, -1-math.Floor(math.Log10(math.Abs(perUnit)))))
		return words.Digits(perUnit*units, 3) + " per " + words.Digits(units, 1)
	}
	return write(fixed)
}

// pooled joins the many ranges that trees make of a number into about ten.
func pooled(p *model.Predictor) *model.Predictor {
	if p.Profile == nil || len(p.Cuts) < 10 {
		return p
	}
	var cuts []float64
	into, rows, enough := make([]int, len(p.Bins)), 0.0, p.Weight()/12
	for bin, b := range p.Bins {
		into[bin] = len(cuts) + max(0, bin-len(p.Cuts))
		rows += b.Rows
		if bin < len(p.Cuts) && rows >= enough {
			cuts = append(cuts, p.Cuts[bin])
			rows = 0
		}
	}
	q := &model.Predictor{Variable: p.WithCuts(cuts)}
	q.Profile = make([]float64, len(q.Bins))
	for bin, b := range p.Bins {
		if to := into[bin]; b.Rows > 0 {
			q.Bins[to].Rows += b.Rows
			q.Profile[to] += (p.Profile[bin] - q.Profile[to]) * b.Rows / q.Bins[to].Rows
		}
	}
	return q
}
