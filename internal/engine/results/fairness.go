package results

import (
	"github.com/ballast-risk/ballast/internal/engine/evidence"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
)

// fairness is null without audit columns, a holdout or a binary outcome.
func fairness(r *record.Result) object {
	f := r.Fairness
	if f == nil {
		return nil
	}
	columns, proxies, alternatives := []object{}, []object{}, []object{}
	for i, c := range f.Columns {
		columns = append(columns, auditedColumn(f, c, r.Holdout.Audit[i]))
	}
	for _, p := range f.Proxies {
		proxies = append(proxies, object{
			"variable": orNull(p.Variable), "column": p.Column, "group": p.Group, "auc": p.AUC, "proxy": p.AUC >= evidence.ProxyAUC,
		})
	}
	for i, a := range f.Alternatives {
		alternatives = append(alternatives, object{
			"candidate": a.Candidate, "without": orNull(a.Without), "selected": i == 0,
			"metric": r.Spec.Select.Metric, "mean": a.Mean, "gap": metrics.Defined(a.Gap), "gap_se": metrics.Defined(a.GapSE),
			"ratio": metrics.Defined(a.Ratio), "column": a.Column, "group": a.Group, "less_discriminatory": a.LessDiscriminatory,
		})
	}
	return object{"columns": columns, "proxies": proxies, "alternatives": alternatives}
}

func auditedColumn(f *record.Fairness, c record.Audited, outcomes record.Breakdown) object {
	var groups []object
	for g, group := range c.Groups {
		var approvals []object
		for k, a := range group.Approvals {
			o := approval(f.Cutoffs[k].Share, a)
			o["pd"], o["score"] = f.Cutoffs[k].PD, f.Cutoffs[k].Score
			approvals = append(approvals, o)
		}
		s := outcomes.Groups[g]
		ratio, low, high := s.ObservedOverExpected()
		groups = append(groups, object{
			"group": group.Name, "rows": s.Rows, "bads": s.Bads, "approvals": approvals,
			"auc": metrics.Defined(s.AUC), "auc_low": metrics.Defined(s.AUCInterval.Low), "auc_high": metrics.Defined(s.AUCInterval.High),
			"observed_over_expected":     metrics.Defined(ratio),
			"observed_over_expected_low": metrics.Defined(low), "observed_over_expected_high": metrics.Defined(high),
		})
	}
	var worst object
	if c.Worst != nil {
		worst = approval(c.Worst.Share, c.Worst.Approval)
		worst["group"] = c.Worst.Group
	}
	return object{"column": c.Column, "groups": groups, "worst": worst}
}

func approval(share float64, a record.Approval) object {
	return object{
		"approved": share, "rate": a.Rate, "against": orNull(a.Against),
		"ratio": metrics.Defined(a.Ratio), "ratio_low": metrics.Defined(a.Low), "ratio_high": metrics.Defined(a.High),
	}
}
