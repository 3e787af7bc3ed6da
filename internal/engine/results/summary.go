package results

import (
	"encoding/json"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/evidence"
	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/record"
)

// object is a JSON object, which is written in the order of its keys.
type object = map[string]any

// orNull writes empty text as null.
func orNull(s string) any {
	if s == "" {
		return nil
	}
	return s
}

func summaryJSON(r *record.Result) ([]byte, error) {
	data, err := json.MarshalIndent(summary(r), "", "  ")
	return append(data, '\n'), err
}

func summary(r *record.Result) object {
	reported := metrics.ForOutcome(r.Spec.Outcome.Binary())
	candidate := r.Chosen()
	folds := scores(reported, candidate.Standing.Means)
	folds["scheme"] = r.Scheme
	folds["run"] = len(r.Folds)
	folds["compared"] = r.Selected.Folds
	return object{
		"name": r.Spec.Name,
		"rows": r.Rows,
		"selected": object{
			"candidate": candidate.ID,
			"method":    candidate.Method,
			"alpha":     metrics.Defined(candidate.Alpha),
			"lambda":    metrics.Defined(candidate.FinalLambda()),
			"solver":    candidate.Solver,
			"variables": append([]string{}, r.Selected.Variables...),
			"why":       r.Selected.Why,
		},
		"benchmark":       benchmark(r, reported),
		"grid":            grid(r),
		"standard_errors": standardErrors(r),
		"folds":           folds,
		"holdout":         test(r, r.Holdout, reported),
		"backtest":        backtest(r, reported),
		"calibration":     calibration(r.Calibration),
		"recalibration":   recalibration(r.Recalibration),
		"segments":        segments(r),
		"kept":            keptCard(r.Kept),
		"long_run":        longRun(r.LongRun),
		"incumbent":       incumbent(r),
		"fairness":        fairness(r),
		"cutoffs":         cutoffs(r),
		"grades":          append([]record.GradePD{}, r.Grades...),
		"migration":       r.Migration,
		"drift":           object{"holdout": index(r.Drift.Score.Holdout), "immature": index(r.Drift.Score.Immature)},
		"stability":       object{"jaccard": metrics.Defined(r.Stability.Jaccard), "nogueira": metrics.Defined(r.Stability.Nogueira), "overlap": metrics.Defined(r.Stability.Overlap)},
		"notices":         append([]notice.Notice{}, r.Notices...),
		"findings":        append([]notice.Notice{}, r.Findings...),
		"gates":           defaultGates(r),
		"vintage_curves":  r.VintageCurves,
		"engine_revision": r.Revision,
	}
}

// defaultGates judges the run by the default policy. A server's version has its own policy's.
func defaultGates(r *record.Result) (all []object) {
	for _, g := range gates.Check(gates.Default(), gates.Gather(r)) {
		all = append(all, object{"name": g.Name, "status": g.Status, "detail": g.Detail})
	}
	return all
}

func scores(reported []metrics.Metric, s metrics.Scores) object {
	o := object{}
	for _, m := range reported {
		o[m.Name] = metrics.Defined(m.Of(s))
	}
	return o
}

// calibration is null where the model is the selected fit as it stands.
func calibration(c record.Calibration) object {
	if !c.Applied() {
		return nil
	}
	return object{"slope": c.Slope, "intercept": c.Intercept, "rows": c.Rows}
}

func backtest(r *record.Result, reported []metrics.Metric) object {
	o := test(r, r.Backtest, reported)
	if o == nil {
		return nil
	}
	o["training_share"] = evidence.BacktestShare(r)
	latest := r.BacktestLatest
	o["latest"] = object{"period": latest.Name, "predicted": metrics.Defined(latest.Predicted), "observed": metrics.Defined(latest.Observed)}
	var windows []object
	for _, f := range r.BacktestFolds {
		windows = append(windows, object{
			"train_from": f.TrainFrom, "train_to": f.TrainTo, "train_rows": f.TrainRows,
			"test_from": f.TestFrom, "test_to": f.TestTo, "test_rows": f.TestRows,
		})
	}
	o["windows"] = windows
	return o
}

// test gives the figures of the holdout or of the backtest.
func test(r *record.Result, h *record.Evidence, reported []metrics.Metric) object {
	if h == nil {
		return nil
	}
	o := scores(reported, h.Scores)
	o["from"], o["to"], o["rows"] = orNull(h.From.String()), orNull(h.To.String()), h.Rows
	o["predicted"], o["observed"] = metrics.Defined(h.Predicted), metrics.Defined(h.Observed)
	o["calibration"] = object{
		"slope": metrics.Defined(h.Slope), "intercept": metrics.Defined(h.Intercept),
		"slope_low": metrics.Defined(h.SlopeInterval.Low), "slope_high": metrics.Defined(h.SlopeInterval.High),
	}
	if h.Entities > 0 {
		o["entities"] = h.Entities
	}
	if r.Reference.Goods > 0 {
		o["observed_in_book"] = metrics.Defined(evidence.BookRate(r, h.Observed))
	}
	o["intercept_only"] = scores(reported, h.Baseline)
	if r.Spec.Outcome.Binary() {
		o["bads"] = h.Bads
		o["auc_low"] = metrics.Defined(h.AUCInterval.Low)
		o["auc_high"] = metrics.Defined(h.AUCInterval.High)
	}
	return o
}

// benchmark gives the trees' figures, and the rounds of their final fit.
func benchmark(r *record.Result, reported []metrics.Metric) object {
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
		"candidate": b.Candidate, "folds": scores(reported, r.Candidate(b.Candidate).Standing.Means), "holdout": scores(reported, b.Holdout),
		"auc_lead_low": metrics.Defined(b.AUCLead.Low), "auc_lead_high": metrics.Defined(b.AUCLead.High), "trees": b.Trees, "rounds": rounds,
	}
}

func index(i record.Index) object {
	return object{"psi": metrics.Defined(i.Value), "level": orNull(string(i.Level))}
}

// grid says which candidates each of the spec's entries became.
func grid(r *record.Result) []object {
	entries := make([]object, len(r.Spec.Grid))
	for _, c := range r.Candidates {
		if c.Method == record.InterceptOnly || c.Method == record.External {
			continue
		}
		if entries[c.Entry] == nil {
			entries[c.Entry] = object{"first": c.ID, "settings": r.Spec.Grid[c.Entry]}
		}
		entries[c.Entry]["last"] = c.ID
	}
	return slices.DeleteFunc(entries, func(entry object) bool { return entry == nil }) // a recalibration keeps one candidate
}

// standardErrors lists the terms of the final fits that have them.
func standardErrors(r *record.Result) []object {
	rows := []object{}
	for _, c := range r.Candidates {
		standard := c.Final.StandardErrors
		if standard == nil {
			continue
		}
		add := func(term string, value, se float64) {
			rows = append(rows, object{"candidate": c.ID, "term": term, "value": metrics.Defined(value), "standard_error": metrics.Defined(se)})
		}
		add("(intercept)", c.Final.Intercept, standard.Intercept)
		for j, se := range standard.Coefficients {
			add(r.Final.Terms[j].Name, c.Final.Coefficients[j], se)
		}
	}
	return rows
}
