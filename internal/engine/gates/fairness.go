package gates

import (
	"fmt"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/evidence"
	"github.com/ballast-risk/ballast/internal/engine/record"
)

// Disparity is where one audit column's approvals differ most on the holdout.
type Disparity struct {
	Column   string  `json:"column"`
	Group    string  `json:"group,omitempty"`
	Against  string  `json:"against,omitempty" doc:"The most favoured group."`
	Approved float64 `json:"approved,omitempty" doc:"The share of all rows that the cut-off approves."`
	Ratio    *Figure `json:"ratio,omitempty" doc:"Of the two groups' approval rates. Absent where too few rows can tell."`
	Small    bool    `json:"small,omitempty" doc:"The group has under 100 rows, so it is judged by the top of its interval."`
}

func gatherFairness(r *record.Result) (all []Disparity) {
	if r.Fairness == nil {
		return nil
	}
	for _, c := range r.Fairness.Columns {
		found := Disparity{Column: c.Column}
		if d := c.Worst; d != nil {
			found = Disparity{c.Column, d.Group, d.Against, d.Share, figure(d.Ratio, d.Low, d.High), d.Small}
		}
		all = append(all, found)
	}
	return all
}

func fairness(p Policy, e Evidence) verdict {
	switch {
	case p.MinApprovalRatio == 0:
		return notAsked
	case e.Numeric:
		return verdict{NotApplicable, "A numeric outcome has no approvals."}
	case e.Holdout == nil:
		return noHoldout
	case len(e.Fairness) == 0:
		return verdict{Failed, "No approval ratio was measured: name the groups in the spec's columns.audit, and run it again."}
	}
	ok := true
	var sentences []string
	for _, d := range e.Fairness {
		if d.Ratio == nil {
			ok = false
			sentences = append(sentences, fmt.Sprintf("There are too few rows to tell for %s: it takes two groups of %d.", d.Column, evidence.MinGroupRows))
			continue
		}
		worst := record.Disparity{Group: d.Group, Share: d.Approved, Small: d.Small}
		worst.Approval = record.Approval{Ratio: d.Ratio.Value, Interval: record.Interval{Low: d.Ratio.Low, High: d.Ratio.High}, Against: d.Against}
		ok = ok && worst.Judged() >= p.MinApprovalRatio
		sentences = append(sentences, evidence.DisparityText(d.Column, worst))
	}
	return passIf(ok, "%s A ratio must be at least %g, or for a group of under %d rows not significantly less.",
		strings.Join(sentences, " "), p.MinApprovalRatio, evidence.MinGroupRows)
}
