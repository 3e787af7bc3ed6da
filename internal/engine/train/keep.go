package train

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// falseChange is the chance that a test takes a change which is no better.
const falseChange = 0.05

// materialGain is the share of the loss that a change of bins must save beyond doubt. Two nearly equal
// sets of bins differ so little on each row that any difference between them is significant.
const materialGain = 2e-4

// proposal is one change to a card: a variable takes its fresh bins, perhaps in the place of another.
type proposal struct{ in, out string }

// Keep gives the final fit a champion's variables and bins, but for the changes that gain
// enough on the tuning folds, which it returns. The champion was trained up to a month. The folds
// keep their own fresh bins, since their test rows may have shaped the champion's; so no figure of theirs is flattered.
func (d *Data) Keep(champion []features.Kept, trained table.Month) []record.Change {
	card, changes := d.keepable(champion)
	for j := range card {
		card[j].BinnedTo = cmp.Or(card[j].BinnedTo, trained)
	}
	fresh := d.Final.Features.Card()
	proposals := d.propose(card, fresh)
	savings := d.testProposals(card, proposals)

	test := gainTest{least: materialGain * d.loss(d.BaselineScore(d.Final), d.Final.Train), rebinnings: len(card) + 1}
	next := slices.Clone(card)
	beyond := slices.Clone(savings.whole) // what the fresh card saves beyond the proposals that are taken
	for k, p := range proposals {
		var after table.Month
		if j := placeOf(card, p.out); j >= 0 {
			after = card[j].BinnedTo
		}
		gain := d.meanAfter(after, savings.rows, savings.byProposal[k])
		if !test.takes(p, gain) {
			continue
		}
		change := record.Change{Variable: p.in, Kind: record.Rebinned, Gain: gain.Value, SE: math.Sqrt(gain.Variance)}
		if p.in != p.out {
			change.Kind, change.Replaces = record.Added, p.out
		}
		floats.Sub(beyond, savings.byProposal[k])
		changes = append(changes, change)
		next = slices.DeleteFunc(next, func(k features.Kept) bool { return k.Name == p.out })
		next = append(next, fresh[placeOf(fresh, p.in)])
	}
	if oldest := oldestBins(card); len(card) == 0 || test.takesNewBins(d.meanAfter(oldest, savings.rows, beyond)) {
		whole := d.meanAfter(oldest, savings.rows, savings.whole)
		return []record.Change{{Kind: record.Renewed, Gain: whole.Value, SE: math.Sqrt(whole.Variance)}}
	}
	d.Final.Features = d.Encoder.Keeping(next).Fit(d.Final.Train)
	return changes
}

// oldestBins is the last month that shaped the oldest bins of a card.
func oldestBins(card []features.Kept) table.Month {
	if len(card) == 0 {
		return 0
	}
	return slices.MinFunc(card, func(a, b features.Kept) int { return cmp.Compare(a.BinnedTo, b.BinnedTo) }).BinnedTo
}

// gainTest decides whether a gain on the tuning folds' test rows is reason enough for a change.
type gainTest struct {
	least      float64 // the gain that is material
	rebinnings int     // how many offers of new bins a run can make: one for each variable, and the whole card
}

func (t gainTest) takes(p proposal, gain metrics.Estimate) bool {
	switch {
	case p.in == p.out:
		return t.takesNewBins(gain)
	case gain.Value <= t.least:
		return false
	case p.out != "":
		return isSignificant(gain, 0, falseChange)
	}
	// A useless variable loses on rows that it was not fitted to. With Wald statistic z, its gain is about
	// (z^2/2 - 1)/|z| standard errors, which passes 1 only if |z| > 2.7: a test at under 1%.
	return gain.Value > math.Sqrt(gain.Variance)
}

// takesNewBins shares one chance of a false change among a run's offers (Bonferroni), since every variable makes one each month.
func (t gainTest) takesNewBins(gain metrics.Estimate) bool {
	return isSignificant(gain, t.least, falseChange/float64(t.rebinnings))
}

// isSignificant is a one-sided test that a gain exceeds a margin.
func isSignificant(gain metrics.Estimate, margin, level float64) bool {
	return gain.Value-margin > distuv.UnitNormal.Quantile(1-level)*math.Sqrt(gain.Variance)
}

func placeOf(card []features.Kept, name string) int {
	return slices.IndexFunc(card, func(k features.Kept) bool { return k.Name == name })
}

// variablesIn leaves out the interactions, which use no new variable.
func variablesIn(card []features.Kept) (n int) {
	for _, k := range card {
		if !k.Interaction {
			n++
		}
	}
	return n
}

// cardSize is the most variables that the card may have.
func (d *Data) cardSize() int {
	if d.Spec.Features.Encoding == spec.Steps || d.Spec.Select.MaxVariables > 0 {
		return d.Spec.CardVariables()
	}
	return math.MaxInt
}

// keepable returns the champion's variables that this run can use, the strongest first.
func (d *Data) keepable(champion []features.Kept) (card []features.Kept, removed []record.Change) {
	for _, k := range champion {
		if d.Encoder.CanKeep(k) && (k.Interaction || variablesIn(card) < d.cardSize()) {
			card = append(card, k)
		} else {
			removed = append(removed, record.Change{Variable: k.Name, Kind: record.Removed})
		}
	}
	return card, removed
}

// propose offers each variable of the fresh card. Where the kept card is full, a new
// variable would take the place of the weakest that the fresh card does without.
func (d *Data) propose(card, fresh []features.Kept) (proposals []proposal) {
	spare := slices.DeleteFunc(slices.Clone(card), func(k features.Kept) bool {
		return placeOf(fresh, k.Name) >= 0 || k.Interaction || d.Spec.Features.Rule(k.Name).Force
	})
	size := variablesIn(card)
	strongestFirst := slices.SortedStableFunc(slices.Values(fresh), func(a, b features.Kept) int { return cmp.Compare(b.IV, a.IV) })
	for _, k := range strongestFirst {
		switch {
		case k.Interaction: // no two folds choose quite the same one, so it can only come with a wholly fresh card
		case placeOf(card, k.Name) >= 0:
			proposals = append(proposals, proposal{k.Name, k.Name})
		case size < d.cardSize():
			proposals = append(proposals, proposal{in: k.Name})
			size++
		case len(spare) > 0:
			proposals = append(proposals, proposal{k.Name, spare[len(spare)-1].Name})
			spare = spare[:len(spare)-1]
		}
	}
	return proposals
}

// savings are the losses that changes to the kept card save, on each of the tuning folds' test rows.
type savings struct {
	rows       []int32
	byProposal [][]float64
	whole      []float64 // by a wholly fresh card
}

// testProposals lets each fold offer its own fresh bins. Without folds, there are no rows.
func (d *Data) testProposals(card []features.Kept, proposals []proposal) savings {
	var folds []*Fold
	for _, f := range d.Folds {
		if len(card) > 0 && table.Varies(d.Y, f.Train) {
			folds = append(folds, f)
		}
	}
	scores := make([][][]float64, len(folds)) // by fold, card and test row
	parallel.For(len(folds), func(k int) {
		fresh := folds[k].Features.Card()
		scores[k] = d.Encoder.CompareCards(slices.Concat(card, fresh), variants(card, fresh, proposals), folds[k].Train, folds[k].Test)
	})
	var rows []int32
	saved := make([][]float64, len(proposals)+1)
	for k, fold := range folds {
		rows = append(rows, fold.Test...)
		for i, row := range fold.Test {
			kept := d.rowLoss(scores[k][0][i], row)
			for c := range saved {
				saved[c] = append(saved[c], kept-d.rowLoss(scores[k][c+1][i], row))
			}
		}
	}
	return savings{rows, saved[:len(proposals)], saved[len(proposals)]}
}

// meanAfter averages what some rows saved. It counts only those after a month, up to which they may have shaped the bins that would go.
func (d *Data) meanAfter(after table.Month, rows []int32, saved []float64) metrics.Estimate {
	var later []int32
	var values []float64
	for i, row := range rows {
		if after == 0 || d.plan.Months == nil || d.plan.Months[row] > after {
			later = append(later, row)
			values = append(values, saved[i])
		}
	}
	const leastRows = 100 // for the normal approximation
	if len(later) < leastRows {
		return metrics.Estimate{}
	}
	return metrics.Clusters(table.Gather(d.plan.Entities, later)).Mean(values, table.Gather(d.W, later))
}

// variants lists the kept card, that card after each proposal, and the fresh card, by places in the two cards joined.
func variants(card, fresh []features.Kept, proposals []proposal) [][]int {
	places := make([]int, len(card)+len(fresh))
	for j := range places {
		places[j] = j
	}
	kept := places[:len(card)]
	all := [][]int{kept}
	for _, p := range proposals {
		variant := kept
		if j := placeOf(fresh, p.in); j >= 0 {
			variant = slices.DeleteFunc(slices.Clone(kept), func(j int) bool { return card[j].Name == p.out })
			variant = append(variant, len(card)+j)
		}
		all = append(all, variant)
	}
	return append(all, places[len(card):])
}

// loss is the mean over some rows that all have one linear score.
func (d *Data) loss(eta float64, rows []int32) float64 {
	var sum, weight float64
	for _, row := range rows {
		sum += d.W[row] * d.rowLoss(eta, row)
		weight += d.W[row]
	}
	return sum / weight
}

// rowLoss is a row's log loss at a linear score, or its squared error.
func (d *Data) rowLoss(eta float64, row int32) float64 {
	if !d.Spec.Outcome.LogOdds() {
		return (eta - d.Y[row]) * (eta - d.Y[row])
	}
	return metrics.RowLogLoss(d.Y[row], eta)
}
