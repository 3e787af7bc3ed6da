package train

import (
	"cmp"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// significantGain is in standard errors, for a one-sided test at 5%. A change that is no
// better loses on rows that it was not fitted to, so chance passes it far less often than that.
const significantGain = 1.645

// materialGain is the share of the loss that a change must save beyond doubt. Two nearly equal sets of
// bins differ so little on each row that any difference between them is significant.
const materialGain = 2e-4

// proposal is one change to a card: a variable takes its fresh bins, perhaps in the place of another.
type proposal struct{ in, out string }

// Keep gives the final fit a champion's variables and bins, but for the changes that gain
// significantly on the tuning folds, which it returns. The champion was trained up to a month. The folds
// keep their own fresh bins, since their test rows may have shaped the champion's; so no figure of theirs is flattered.
func (d *Data) Keep(champion []features.Kept, trained table.Month) []record.Change {
	card, changes := d.keepable(champion)
	for j := range card {
		card[j].BinnedTo = cmp.Or(card[j].BinnedTo, trained)
	}
	fresh := d.Final.Features.Card()
	proposals := d.propose(card, fresh)
	gains, whole := d.testProposals(card, proposals)

	least := materialGain * d.loss(d.BaselineScore(d.Final), d.Final.Train)
	explained := 0.0
	for k, p := range proposals {
		if !isSignificant(gains[k], least) {
			continue
		}
		explained += gains[k].Value
		change := record.Change{Variable: p.in, Kind: record.Rebinned, Gain: gains[k].Value, SE: math.Sqrt(gains[k].Variance)}
		if placeOf(card, p.in) < 0 {
			change.Kind, change.Replaces = record.Added, p.out
		}
		changes = append(changes, change)
		card = slices.DeleteFunc(card, func(k features.Kept) bool { return k.Name == p.out })
		card = append(card, fresh[placeOf(fresh, p.in)])
	}
	if len(card) == 0 || isSignificant(whole, explained+least) {
		return []record.Change{{Kind: record.Renewed, Gain: whole.Value, SE: math.Sqrt(whole.Variance)}}
	}
	d.Final.Features = d.Encoder.Keeping(card).Fit(d.Final.Train)
	return changes
}

func isSignificant(gain metrics.Estimate, over float64) bool {
	return gain.Value-over > significantGain*math.Sqrt(gain.Variance)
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

// testProposals returns the mean loss that each proposal saves on the tuning folds' test rows, and that
// a wholly fresh card saves. Each fold offers its own fresh bins. Without folds, nothing gains.
func (d *Data) testProposals(card []features.Kept, proposals []proposal) (gains []metrics.Estimate, whole metrics.Estimate) {
	gains = make([]metrics.Estimate, len(proposals))
	folds := slices.DeleteFunc(slices.Clone(d.Folds), func(f *Fold) bool { return !table.Varies(d.Y, f.Train) })
	if len(folds) == 0 || len(card) == 0 {
		return gains, whole
	}
	scores := make([][][]float64, len(folds)) // by fold, card and test row
	parallel.For(len(folds), func(k int) {
		fresh := folds[k].Features.Card()
		scores[k] = d.Encoder.CompareCards(slices.Concat(card, fresh), variants(card, fresh, proposals), folds[k].Train, folds[k].Test)
	})
	// gain counts only the test rows after a month, up to which they may have shaped the bins that would go.
	gain := func(variant int, after table.Month) metrics.Estimate {
		var rows []int32
		var saved []float64
		for k, fold := range folds {
			for i, row := range fold.Test {
				if after == 0 || d.plan.Months == nil || d.plan.Months[row] > after {
					rows = append(rows, row)
					saved = append(saved, d.rowLoss(scores[k][0][i], row)-d.rowLoss(scores[k][variant][i], row))
				}
			}
		}
		const leastRows = 100 // for the normal approximation
		if len(rows) < leastRows {
			return metrics.Estimate{}
		}
		return metrics.Clusters(table.Gather(d.plan.Entities, rows)).Mean(saved, table.Gather(d.W, rows))
	}
	for c, p := range proposals {
		var after table.Month
		if j := placeOf(card, p.out); j >= 0 {
			after = card[j].BinnedTo
		}
		gains[c] = gain(c+1, after)
	}
	oldest := slices.MinFunc(card, func(a, b features.Kept) int { return cmp.Compare(a.BinnedTo, b.BinnedTo) })
	return gains, gain(len(proposals)+1, oldest.BinnedTo)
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
