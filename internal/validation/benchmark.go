package validation

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/boost"
	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
)

// Benchmark is the trees that stand beside the model: the selected candidate
// if it is trees, and else those with the best mean over the folds.
type Benchmark struct {
	Candidate int // an ID
	Holdout   Scores
	AUCLead   Interval // of the trees over the model, on the holdout, by DeLong's paired test
	// Rounds are those of the final fit, which kept so many Trees. Without early
	// stopping it watches no rows, and its watched loss is the mean of the folds'.
	Rounds []boost.Round
	Trees  int
}

// benchmark returns nil where no trees were fitted. eta is the model's score of each holdout row.
func (p *plan) benchmark(r *Result, e *features.Encoder, eta []float64) *Benchmark {
	final, metric, best := r.Fits[len(r.Fits)-1], MetricNamed(p.spec.Select.Metric), r.Selected.Candidate-1
	if final[best].Trees == nil {
		best = -1
		for c, fit := range final {
			if fit.Trees != nil && fit.Status.Selectable() && (best < 0 || math.IsNaN(r.Standings[best].Mean) || metric.behind(r.Standings[c].Mean, r.Standings[best].Mean) < 0) {
				best = c
			}
		}
	}
	if best < 0 {
		return nil
	}
	b := &Benchmark{Candidate: best + 1, Holdout: noScores(), AUCLead: Interval{math.NaN(), math.NaN()}}
	b.Rounds, b.Trees = slices.Clone(final[best].Trees.Rounds), len(final[best].Trees.Trees)
	for i := range b.Rounds {
		if math.IsNaN(b.Rounds[i].WatchedLoss) {
			b.Rounds[i].WatchedLoss = meanTestLoss(fitsOf(r.Fits[:len(r.Fits)-1], best), i)
		}
	}
	if rows, y, w := r.HoldoutRows(); len(rows) > 0 {
		scores := final[best].Trees.scores(e, rows)
		if b.Holdout = scoresOf(p.spec.Outcome.Binary(), scores, y, w); p.spec.Outcome.Binary() {
			b.AUCLead.Low, b.AUCLead.High = metrics.PairedDeLong(y, w, scores, eta).Interval()
		}
	}
	return b
}

func meanTestLoss(folds []Fit, round int) float64 {
	var losses []float64
	for _, fit := range folds {
		if fit.Trees != nil && round < len(fit.Trees.Rounds) {
			losses = append(losses, fit.Trees.Rounds[round].WatchedLoss)
		}
	}
	mean, _ := meanAndError(slices.DeleteFunc(losses, math.IsNaN))
	return mean
}

// addUses gives each variable of a fold its share of the trees' gain. The share
// is negative where most of it comes from cuts above which the score falls.
func (n *Ensemble) addUses(found uses) {
	gains, trends := make([]float64, len(n.variables)), make([]float64, len(n.variables))
	for s := range boost.Splits(n.Trees) {
		gains[s.Variable] += s.Gain
		trends[s.Variable] += s.Gain * float64(s.Trend)
	}
	total := floats.Sum(gains)
	for j, v := range n.variables {
		found[v.Name] = use{effects: map[string]float64{v.Name: math.Copysign(gains[j]/total, trends[j])}, leading: v.Name}
	}
}

// unused lists the variables that reached the trees and are in none of them.
func (n *Ensemble) unused(fold *features.Fold) (dropped []features.Dropped) {
	used := n.Used
	for j, v := range fold.Variables {
		if len(used) > 0 && used[0] == j {
			used = used[1:]
		} else {
			dropped = append(dropped, features.Dropped{Variable: v.Name, Code: codeUnsplit, Reason: "no tree splits on it"})
		}
	}
	return dropped
}
