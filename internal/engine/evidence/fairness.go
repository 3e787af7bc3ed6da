package evidence

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// approvalShares are the cut-offs at which groups are compared.
var approvalShares = [...]float64{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9}

const (
	// LeastJudgedShare is the tightest cut-off that a worst ratio is sought at. Below it, rates are small and their ratios loose.
	LeastJudgedShare = 0.5
	// MinGroupRows is the size from which a group's ratio is taken as it stands, and it can be the most favoured.
	MinGroupRows = 100
	// FourFifths is the ratio under which a disparity is customarily looked into.
	FourFifths = 0.8
)

// auditGroups divides rows by an audit column.
func auditGroups(c *table.Column) []table.Group {
	return auditFactor(c).Groups(table.Sequence(c.Len()))
}

// Fairness compares the approvals of the input's audit groups. It is nil without any, or unless the outcome is binary.
func Fairness(in Input) *record.Fairness {
	if !in.Binary || len(in.Audit) == 0 || len(in.Y) == 0 {
		return nil
	}
	f := &record.Fairness{}
	cuts := thresholds(in.Scores, in.W, approvalShares[:])
	for k, cut := range cuts {
		f.Cutoffs = append(f.Cutoffs, record.ApprovalCutoff{Share: approvalShares[k], PD: metrics.Logistic(cut.eta), Score: in.Card.Score(cut.eta)})
	}
	for _, c := range in.Audit {
		f.Columns = append(f.Columns, in.audit(c, cuts))
	}
	return f
}

// approvalRate is a group's rate, with the independent rows that it is worth.
type approvalRate struct{ value, rows float64 }

func (in Input) approvalRate(rows []int32, cut threshold) approvalRate {
	approved := make([]float64, len(rows))
	for i, row := range rows {
		approved[i] = cut.approves(in.Scores[row])
	}
	w := table.Gather(in.W, rows)
	// Rows that are approved in part vary less, which must not count as more of them.
	worth := min(metrics.Clusters(table.Gather(in.Entities, rows)).RateRows(approved, w), float64(len(rows)))
	return approvalRate{stat.Mean(approved, w), worth}
}

func (in Input) audit(c *table.Column, cuts []threshold) record.Audited {
	groups := auditGroups(c)
	audited := record.Audited{Column: c.Name, Groups: make([]record.AuditedGroup, len(groups))}
	large := 0
	for g, group := range groups {
		audited.Groups[g] = record.AuditedGroup{Name: group.Name, Rows: len(group.Rows)}
		if len(group.Rows) >= MinGroupRows {
			large++
		}
	}
	for _, cut := range cuts {
		rates := make([]approvalRate, len(groups))
		favoured := -1
		for g, group := range groups {
			rates[g] = in.approvalRate(group.Rows, cut)
			if len(group.Rows) >= MinGroupRows && (favoured < 0 || rates[g].value > rates[favoured].value) {
				favoured = g
			}
		}
		for g, rate := range rates {
			nan := math.NaN()
			a := record.Approval{Rate: rate.value, Ratio: nan, Interval: record.Interval{Low: nan, High: nan}}
			if favoured >= 0 && rates[favoured].value > 0 {
				a.Against = groups[favoured].Name
				a.Ratio = rate.value / rates[favoured].value
				a.Low, a.High = metrics.RateRatio(rate.value, rate.rows, rates[favoured].value, rates[favoured].rows)
			}
			if g == favoured && a.Against != "" {
				a.Low, a.High = 1, 1
			}
			audited.Groups[g].Approvals = append(audited.Groups[g].Approvals, a)
		}
	}
	if large > 1 {
		audited.Worst = worstOf(audited.Groups)
	}
	return audited
}

func worstOf(groups []record.AuditedGroup) (worst *record.Disparity) {
	for _, g := range groups {
		for k, a := range g.Approvals {
			d := record.Disparity{Group: g.Name, Share: approvalShares[k], Approval: a, Small: g.Rows < MinGroupRows}
			judged := d.Share >= LeastJudgedShare && a.Against != "" && a.Against != g.Name
			if judged && (worst == nil || d.Judged() < worst.Judged()) {
				worst = &d
			}
		}
	}
	return worst
}

// DisparityText says in a sentence where a column's approvals differ most.
func DisparityText(column string, d record.Disparity) string {
	return fmt.Sprintf("Where the safest %s are approved, %s %s is approved at %s times the rate of %s (95%% interval %s to %s).",
		words.Percent(d.Share), column, d.Group, words.Fixed(d.Ratio, 2), d.Against, words.Fixed(d.Low, 2), words.Fixed(d.High, 2))
}

func (f *findings) ofFairness() {
	if f.Fairness == nil {
		return
	}
	for _, c := range f.Fairness.Columns {
		if d := c.Worst; d != nil && d.High < FourFifths {
			f.found.Add("disparity", c.Column, "%s That is significantly under four fifths.", DisparityText(c.Column, *d))
		}
	}
	var proxies instances
	for _, p := range slices.DeleteFunc(slices.Clone(f.Fairness.Proxies), func(p record.Proxy) bool { return p.AUC < ProxyAUC }) {
		proxies.add(p.Variable, "%s for %s %s (AUC %s)", ProxyName(p), p.Column, p.Group, words.Fixed(p.AUC, 2))
	}
	f.addAll("proxy", "Some of what it uses can stand in for an audit group: %s.", proxies)
	if a := f.Fairness.Fairest(); a != nil {
		f.found.Add("alternative", a.Without, "On the tuning folds, %s is within one standard error of the selected fit, and its worst approval ratio is %s against %s.",
			AlternativeName(*a), words.Fixed(a.Ratio, 2), words.Fixed(f.Fairness.Alternatives[0].Ratio, 2))
	}
}

// AlternativeName names a fit inside a sentence.
func AlternativeName(a record.Alternative) string {
	if a.Without != "" {
		return "the fit without " + a.Without
	}
	return fmt.Sprint("candidate ", a.Candidate)
}
