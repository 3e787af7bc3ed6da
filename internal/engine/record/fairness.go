package record

// Fairness is how a binary model's approvals on the holdout differ between audit groups.
type Fairness struct {
	Cutoffs []ApprovalCutoff
	Columns []Audited // by the spec's columns.audit
	Proxies []Proxy   // the strongest first

	// Alternatives sets the selected fit, which is first, beside others on the tuning folds. It is nil where none were searched.
	Alternatives []Alternative
}

// ApprovalCutoff approves a share of the rows, the safest first.
type ApprovalCutoff struct{ Share, PD, Score float64 }

// Audited is the approvals of one column's groups.
type Audited struct {
	Column string
	Groups []AuditedGroup // as in the holdout's Breakdown
	Worst  *Disparity     // nil unless two groups are large enough to compare
}

// AuditedGroup is one group's approvals.
type AuditedGroup struct {
	Name      string
	Rows      int
	Approvals []Approval // by Fairness.Cutoffs
}

// Approval is a group's approval rate at a cut-off, and its Ratio to that of the most favoured group.
type Approval struct {
	Rate, Ratio float64
	Interval           // of Ratio
	Against     string // the most favoured group
}

// Disparity is a group's approval at the cut-off that approves a Share of all rows.
type Disparity struct {
	Group string
	Share float64
	Approval
	Small bool // the group has too few rows for its ratio to be taken as it stands
}

// Judged is the ratio, or for a small group the top of its interval.
func (d Disparity) Judged() float64 {
	if d.Small {
		return d.High
	}
	return d.Ratio
}

// Proxy is how well a variable, or the score, tells one group of an audit column from the rest.
type Proxy struct {
	Variable      string // empty for the score
	Column, Group string // the group that it tells best
	AUC           float64
}

// Alternative is a fit's accuracy and disparity on the tuning folds.
type Alternative struct {
	Candidate int    // an ID
	Without   string // the variable that it was fitted without, if any
	// Mean is of the selection metric. Gap is how far that trails the selected fit's, and GapSE is the margin that it is allowed.
	Mean, Gap, GapSE float64
	Ratio            float64 // the worst approval ratio
	Column, Group    string  // where that is
	// LessDiscriminatory says that it is within the margin, and that its worst ratio is clearly better.
	LessDiscriminatory bool
}

// Fairest returns the less discriminatory alternative with the best ratio, or nil.
func (f *Fairness) Fairest() (best *Alternative) {
	for i, a := range f.Alternatives {
		if a.LessDiscriminatory && (best == nil || a.Ratio > best.Ratio) {
			best = &f.Alternatives[i]
		}
	}
	return best
}
