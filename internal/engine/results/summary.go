package results

import (
	"encoding/json"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/validation"
)

// object is a JSON object, which is written in the order of its keys.
type object = map[string]any

// text is null where it is empty.
func text(s string) any {
	if s == "" {
		return nil
	}
	return s
}

func summaryJSON(r *validation.Result) ([]byte, error) {
	reported := validation.Metrics(r.Spec.Outcome.Binary())
	candidate := r.Candidates[r.Selected.Candidate-1]
	folds := scores(reported, r.Standings[r.Selected.Candidate-1].Means)
	folds["run"], folds["compared"] = len(r.Folds)-1, r.Selected.Folds
	data, err := json.MarshalIndent(object{
		"name": r.Spec.Name,
		"rows": r.Rows,
		"selected": object{
			"candidate": candidate.ID,
			"method":    candidate.Method,
			"alpha":     metrics.Defined(candidate.Alpha),
			"lambda":    metrics.Defined(candidate.Lambda * r.Fits[len(r.Fits)-1][candidate.ID-1].Scale),
			"solver":    candidate.Solver,
			"variables": append([]string{}, r.Selected.Variables...),
			"why":       r.Selected.Why,
		},
		"benchmark":       benchmark(r, reported),
		"grid":            grid(r),
		"standard_errors": standardErrors(r),
		"folds":           folds,
		"holdout":         holdout(r, reported),
		"drift":           object{"holdout": index(r.Drift.Score.Holdout), "immature": index(r.Drift.Score.Immature)},
		"stability":       object{"jaccard": metrics.Defined(r.Stability.Jaccard), "nogueira": metrics.Defined(r.Stability.Nogueira), "overlap": metrics.Defined(r.Stability.Overlap)},
		"notices":         append([]notice.Notice{}, r.Notices...),
	}, "", "  ")
	return append(data, '\n'), err
}

func scores(reported []validation.Metric, s validation.Scores) object {
	o := object{}
	for _, m := range reported {
		o[m.Name] = metrics.Defined(m.Of(s))
	}
	return o
}

func holdout(r *validation.Result, reported []validation.Metric) object {
	h := r.Holdout
	if h == nil {
		return nil
	}
	o := scores(reported, h.Scores)
	o["from"], o["to"], o["rows"] = text(h.From.String()), text(h.To.String()), h.Rows
	o["predicted"], o["observed"] = metrics.Defined(h.Predicted), metrics.Defined(h.Observed)
	o["calibration"] = object{"slope": metrics.Defined(h.Slope), "intercept": metrics.Defined(h.Intercept)}
	o["intercept_only"] = scores(reported, h.Baseline)
	if r.Spec.Outcome.Binary() {
		o["bads"], o["auc_low"], o["auc_high"] = h.Bads, metrics.Defined(h.AUCInterval.Low), metrics.Defined(h.AUCInterval.High)
	}
	return o
}

// benchmark gives the trees' figures, and the rounds of their final fit.
func benchmark(r *validation.Result, reported []validation.Metric) object {
	b := r.Benchmark
	if b == nil {
		return nil
	}
	rounds := []object{}
	for _, round := range b.Rounds {
		rounds = append(rounds, object{
			"leaves": round.Leaves, "gain": metrics.Defined(round.Gain), "largest_gain": metrics.Defined(round.LargestGain),
			"lowest_leaf": metrics.Defined(round.LowestLeaf), "highest_leaf": metrics.Defined(round.HighestLeaf), "validation_loss": metrics.Defined(round.WatchedLoss),
		})
	}
	return object{
		"candidate": b.Candidate, "folds": scores(reported, r.Standings[b.Candidate-1].Means), "holdout": scores(reported, b.Holdout),
		"auc_lead_low": metrics.Defined(b.AUCLead.Low), "auc_lead_high": metrics.Defined(b.AUCLead.High), "trees": b.Trees, "rounds": rounds,
	}
}

func index(i validation.Index) object {
	return object{"psi": metrics.Defined(i.Value), "level": text(string(i.Level))}
}

// grid says which candidates each of the spec's entries became.
func grid(r *validation.Result) []object {
	entries := make([]object, len(r.Spec.Grid))
	for _, c := range r.Candidates[:len(r.Candidates)-1] {
		if entries[c.Entry] == nil {
			entries[c.Entry] = object{"first": c.ID, "settings": r.Spec.Grid[c.Entry]}
		}
		entries[c.Entry]["last"] = c.ID
	}
	return entries
}

// standardErrors lists the terms of the final fits that have them.
func standardErrors(r *validation.Result) []object {
	rows, final := []object{}, len(r.Fits)-1
	for c, fit := range r.Fits[final] {
		for j, se := range fit.StandardErrors {
			term, value := "(intercept)", fit.Intercept
			if j > 0 {
				term, value = r.Folds[final].Terms[j-1].Name, fit.Coefficients[j-1]
			}
			rows = append(rows, object{"candidate": c + 1, "term": term, "value": metrics.Defined(value), "standard_error": metrics.Defined(se)})
		}
	}
	return rows
}
