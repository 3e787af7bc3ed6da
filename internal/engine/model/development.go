package model

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// A batch is held against what model.json has always kept of development: each predictor's
// range, mean, levels and rows in each bin. docs/reference/model-format.md states the tests for users.

const (
	// fewestInBatch is how many rows make a batch. Fewer have only their own warnings.
	fewestInBatch = 10
	// mostInSample is how many of a batch's rows are looked at.
	mostInSample = 5000
	// unitFactor is the least ratio that is taken for a change of unit, and not of applicants.
	unitFactor  = 5
	largeEffect = 0.8
)

// sample is what a batch holds for one predictor.
type sample struct {
	rows, blanks, unseen float64
	numbers              []float64 // the ordinary ones
}

func (s *sample) add(p *Predictor, in features.Input, number float64) {
	s.rows++
	switch {
	case in.Unseen:
		s.unseen++
	case in.Bin == p.Missing():
		s.blanks++
	case p.Type == table.Number && in.Bin <= len(p.Cuts):
		s.numbers = append(s.numbers, number)
	}
}

// sampleRows spreads a sample over so many rows. Its step is irrational, so that no cycle in the rows can hide from it.
func sampleRows(rows int) []int {
	picked := make([]int, min(rows, mostInSample))
	for i := range picked {
		picked[i] = i
		if rows > mostInSample {
			_, fraction := math.Modf(float64(i) * math.Phi)
			picked[i] = int(fraction * float64(rows))
		}
	}
	return picked
}

// CheckBatch refuses a table whose scale, blanks or levels are unlike those of development, until it is confirmed.
func (m *Model) CheckBatch(t *table.Table) error {
	b, err := m.bind(t)
	if err != nil {
		return err
	}
	if err := b.checkSizes(0); err != nil {
		return err
	}
	rows := sampleRows(t.Rows())
	values := make([]value, len(rows))
	return m.checkSamples(len(rows), func(p *Predictor) []value {
		for i, row := range rows {
			b.encode(values[i:i+1], p, row)
		}
		return values
	})
}

// CheckRecords does the same for records that ScoreRecords has accepted.
func (m *Model) CheckRecords(records []map[string]any) error {
	if len(records) < fewestInBatch {
		return nil
	}
	block := m.newBlock(table.Gather(records, sampleRows(len(records))))
	values := make([]value, block.rows)
	return m.checkSamples(block.rows, func(p *Predictor) []value {
		for i, raw := range block.column(p.input) {
			values[i] = value{Input: p.lookup.Encode(raw), number: raw.Number}
		}
		return values
	})
}

func (m *Model) checkSamples(rows int, valuesOf func(*Predictor) []value) error {
	if rows < fewestInBatch {
		return nil
	}
	effects := make(map[string]float64, len(m.Explanation))
	for _, e := range m.Explanation {
		effects[e.Variable] = e.Effect
	}
	valuesOf = m.routed(valuesOf)
	const shown = 5
	var found []string
	var s sample
	for _, p := range m.watched() {
		if len(found) == shown {
			break
		}
		s = sample{numbers: s.numbers[:0]}
		for _, v := range valuesOf(p) {
			if !v.otherSegment || p.Segment == Others { // the pooled model was developed on every segment
				s.add(p, v.Input, v.number)
			}
		}
		if s.rows < fewestInBatch {
			continue
		}
		if text := p.unlike(s, effects[p.Name]); text != "" {
			found = append(found, fmt.Sprintf("%q %s", p.Name, text))
		}
	}
	if found == nil {
		return nil
	}
	return usererr.NeedsConfirmation.Errorf("confirm",
		"nothing was scored, because these rows are unlike those that the model was developed on: %s. "+
			"If they are right, send them again with `confirm=true`", strings.Join(found, "; "))
}

// unlike describes how a sample differs from development, with the likely remedy, or returns "".
func (p *Predictor) unlike(s sample, effect float64) string {
	weight := p.Weight()
	blanks := metrics.Share{Count: s.blanks, Of: s.rows}
	usual := metrics.Share{Count: p.Bins[p.Missing()].Rows, Of: weight}
	if blanks.Exceeds(usual, largeEffect) {
		return fmt.Sprintf("is blank in %s of rows, against %s (check that the extract filled it)",
			words.Percent(blanks.Rate()), words.Percent(usual.Rate()))
	}
	// Where many levels were seen only once, as many more are to be expected.
	levels := metrics.Share{Of: weight}
	for _, b := range p.Bins {
		levels.Count = min(weight, levels.Count+float64(len(b.Levels)))
	}
	if p.Type == table.Text && p.Bins[p.Unseen].Levels == nil { // an imported table counts its other levels, but lists none
		levels.Count = min(weight, levels.Count+p.Bins[p.Unseen].Rows)
	}
	if unseen := (metrics.Share{Count: s.unseen, Of: s.rows}); unseen.Exceeds(levels, largeEffect) {
		return fmt.Sprintf("has a level that was not seen in %s of rows (spell its levels as they were)", words.Percent(unseen.Rate()))
	}
	if p.Range == nil || len(s.numbers) < fewestInBatch {
		return ""
	}
	if !p.outsideRange(s.numbers) && !p.beyondCuts(s.numbers) && !p.farFromMean(s.numbers, effect) {
		return ""
	}
	slices.Sort(s.numbers)
	return fmt.Sprintf("has a median of %s, and in development ran from %s to %s (check its unit, its percent sign and its decimal mark)",
		words.Short(s.numbers[len(s.numbers)/2], 3), words.Short(p.Range.Min, 3), words.Short(p.Range.Max, 3))
}

func shareOf(numbers []float64, holds func(float64) bool) metrics.Share {
	share := metrics.Share{Of: float64(len(numbers))}
	for _, x := range numbers {
		if holds(x) {
			share.Count++
		}
	}
	return share
}

// outsideRange reports whether many numbers are far outside the development range, or of a sign that it lacks.
func (p *Predictor) outsideRange(numbers []float64) bool {
	outside := shareOf(numbers, func(x float64) bool { return p.FarOutside(x) || x < 0 && p.Range.Min >= 0 })
	return outside.Exceeds(metrics.Share{Of: p.Weight()}, largeEffect)
}

// beyondCuts reports whether nearly all the numbers are several times smaller or larger than a cut that many in development were not.
func (p *Predictor) beyondCuts(numbers []float64) bool {
	var total, below float64
	for _, b := range p.Bins[:len(p.Cuts)+1] {
		total += b.Rows
	}
	sizes := slices.DeleteFunc(slices.Clone(numbers), func(x float64) bool { return x == 0 }) // 0 is the same in any unit
	slices.Sort(sizes)
	n := float64(len(sizes))
	under := func(limit float64) float64 {
		count, _ := slices.BinarySearch(sizes, limit)
		return float64(count)
	}
	for bin, cut := range p.Cuts {
		below += p.Bins[bin].Rows
		smaller := metrics.Share{Count: under(cut / unitFactor), Of: n}
		larger := metrics.Share{Count: n - under(cut*unitFactor), Of: float64(len(numbers))}
		if cut > 0 && (nearlyAll(smaller, below/total) || nearlyAll(larger, 1-below/total)) {
			return true
		}
	}
	return false
}

// nearlyAll reports whether a share has closed three quarters of the gap between the most that it should be and 1.
// By Chernoff's bound, exp(−n KL(share ‖ most)), that must also have a chance of under one in a thousand.
func nearlyAll(s metrics.Share, most float64) bool {
	rate := s.Rate()
	if most >= 1 || 1-rate > (1-most)/4 {
		return false
	}
	return s.Of*stat.KullbackLeibler([]float64{rate, 1 - rate}, []float64{most, 1 - most}) > math.Log(1000)
}

// farFromMean does the same for a linear term, of which development left a mean and no cuts.
func (p *Predictor) farFromMean(numbers []float64, effect float64) bool {
	if p.Encoding != features.Linear || p.Coefficient == 0 || p.Range.Min < 0 || p.Fill <= 0 {
		return false
	}
	// By Markov's inequality, at most 1/k of development was above k times its mean.
	const k = 2 * unitFactor
	if nearlyAll(shareOf(numbers, func(x float64) bool { return x > k*p.Fill }), 1.0/k) {
		return true
	}
	sizes := slices.DeleteFunc(slices.Clone(numbers), func(x float64) bool { return x == 0 })
	if len(sizes) < fewestInBatch/2 {
		return false
	}
	// The effect is the standard deviation of the contribution, so this is at least that of the number.
	spread := effect / math.Abs(p.Coefficient) * math.Sqrt(p.Weight()/p.Bins[0].Rows)
	mean := stat.Mean(sizes, nil) // no less than the mean with the zeros
	return 8*mean < p.Fill && p.Fill-mean > 2*spread/math.Sqrt(float64(len(numbers)))
}
