package results

import (
	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
)

// The parts of summary.json that say what using the model would change.

func incumbent(r *record.Result) object {
	in := r.Incumbent
	if in == nil {
		return nil
	}
	o := paired(in.Test)
	o["column"] = r.Spec.Incumbent.Column
	o["order"] = in.Order
	o["unscored"] = in.Unscored
	o["untested"] = orNull(in.Untested)
	return o
}

// paired gives the other score's figure under the metric's name, and the model's beside it.
func paired(t *record.Paired) object {
	if t == nil {
		return object{}
	}
	return object{
		t.Metric: t.Theirs, "model_" + t.Metric: t.Ours, "rows": t.Rows,
		"gain": t.Gain, "gain_low": t.Low, "gain_high": t.High, "p": metrics.Defined(t.P), "result": t.Result,
		"swaps": gates.TestOf(t).Swaps,
	}
}

func cutoffs(r *record.Result) []object {
	all := []object{}
	if r.Holdout == nil {
		return all
	}
	for _, c := range r.Holdout.Cutoffs {
		o := object{
			"pd": c.PD, "score": metrics.Defined(c.Score), "approved": c.Approved,
			"bad_rate": c.BadRate, "bads_declined": metrics.Defined(c.BadsCaught),
		}
		if r.Spec.Columns.Exposure != "" {
			o["exposure_approved"] = metrics.Defined(c.Exposure)
			o["exposure_lost"] = metrics.Defined(c.Lost)
		}
		all = append(all, o)
	}
	return all
}

func longRun(l *record.LongRun) object {
	if l == nil {
		return nil
	}
	return object{"rate": l.Rate, "development_rate": l.From, "shift": l.Shift}
}

func recalibration(line *record.Recalibration) object {
	if line == nil {
		return nil
	}
	return object{"slope": line.Slope, "intercept": line.Intercept, "rows": line.Rows, "from": orNull(line.From.String()), "to": orNull(line.To.String())}
}
