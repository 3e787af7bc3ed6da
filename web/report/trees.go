package report

import (
	"fmt"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/web/chart"
)

// treesSelected says whether the model is the benchmark itself.
func treesSelected(r *record.Result) bool {
	return r.Benchmark != nil && r.Benchmark.Candidate == r.Selected.Candidate
}

// againstTrees says in a sentence how the benchmark did, if there is one to compare.
func againstTrees(r *record.Result) (sentences []string) {
	b, m := r.Benchmark, leadMetric(r)
	if b == nil || treesSelected(r) || r.Holdout == nil {
		return nil
	}
	text := fmt.Sprintf("Boosted trees, as a benchmark, have a holdout %s of %s", m.Label, score(m, m.Of(b.Holdout)))
	switch lead := b.AUCLead; {
	case lead.Low > 0:
		text += ", which is significantly higher than the model's"
	case lead.High < 0:
		text += ", which is significantly lower than the model's"
	case lead.Low <= lead.High:
		text += ", which does not differ significantly from the model's"
	}
	return []string{text + "."}
}

func benchmarkSheet(r *record.Result) sheet {
	s := sheet{labels: 2, head: slices.Concat([]string{"Model", "Rows", "Variables"}, scoreHeads(r))}
	add := func(rows string, c *record.Candidate, scores metrics.Scores) {
		lead := []string{words.Capital(candidateName(c)), rows, words.Whole(c.Standing.Variables)}
		s.add(c == r.Chosen(), append(lead, scoreCells(r, scores)...)...)
	}
	trees := r.Candidate(r.Benchmark.Candidate)
	if r.Selected.Folds > 0 {
		add("Mean of the folds", r.Chosen(), r.Chosen().Standing.Means)
		add("Mean of the folds", trees, trees.Standing.Means)
	}
	if r.Holdout != nil {
		add("Holdout", r.Chosen(), r.Holdout.Scores)
		add("Holdout", trees, r.Benchmark.Holdout)
	}
	return s
}

func benchmarkCaption(r *record.Result) string {
	text := "The selected model is marked. The trees are those with the best mean over the folds."
	if lead := r.Benchmark.AUCLead; lead.Low <= lead.High {
		text += " The 95% interval of their lead in holdout AUC is " + interval(lead, words.Metric) + "."
	}
	return text
}

func treesText(r *record.Result) string {
	b := r.Benchmark
	e := r.Spec.Grid[r.Candidate(b.Candidate).Entry]
	text := fmt.Sprintf("The final fit has %s of depth %d or less, at a learning rate of %v.", words.Count(b.Trees, "tree"), e.Depth, e.LearningRate)
	if b.Trees < len(b.Rounds) {
		text += fmt.Sprintf(" Early stopping dropped %d more.", len(b.Rounds)-b.Trees)
	}
	return text
}

func watchedCaption(r *record.Result) string {
	if r.Spec.Grid[r.Candidate(r.Benchmark.Candidate).Entry].EarlyStopping > 0 {
		return "On the latest tenth of the training rows, which early stopping held back."
	}
	return "The mean over the folds' test rows, which the fits never used. A rise means too many rounds."
}

// roundPlots charts the benchmark's validation loss, gains and leaves.
func roundPlots(r *record.Result) (loss, gains, leaves chart.Plot) {
	line := func(name string, colour chart.Colour, of func(record.Round) float64) chart.Series {
		s := chart.Series{Key: chart.Key{Name: name, Colour: colour}}
		for i, round := range r.Benchmark.Rounds {
			s.Points = append(s.Points, chart.Point{X: float64(i + 1), Y: of(round)})
		}
		return s
	}
	plot := func(label, title string, series ...chart.Series) chart.Plot {
		return chart.Plot{Label: label, X: chart.Axis{Title: "Round", Kind: chart.Count}, Y: chart.Axis{Title: title}, Series: series}
	}
	loss = plot("Validation loss by round", byLink(r, "Log loss", "MSE"), line("", chart.Green, func(r record.Round) float64 { return r.WatchedLoss }))
	loss.Wide = true
	gains = plot("Gain by round", "Fall in the training objective",
		line("All splits", chart.Blue, func(r record.Round) float64 { return r.Gain }),
		line("Best split", chart.Orange, func(r record.Round) float64 { return r.LargestGain }))
	leaves = plot("Leaves by round", byLink(r, "Log odds", r.Spec.Outcome.Column),
		line("Highest leaf", chart.Vermilion, func(r record.Round) float64 { return r.HighestLeaf }),
		line("Lowest leaf", chart.Blue, func(r record.Round) float64 { return r.LowestLeaf }))
	return loss, gains, leaves
}
