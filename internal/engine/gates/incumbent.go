package gates

import "github.com/ballast-risk/ballast/internal/engine/record"

// Incumbent sets a model against the score in use today, on the holdout.
type Incumbent struct {
	Column   string `json:"column"`
	Unscored int    `json:"unscored" doc:"The holdout's rows that have no such score, and are left out of the test."`
	Test     *Test  `json:"test,omitempty" doc:"The incumbent stands in the champion's place."`
	Untested string `json:"untested,omitempty" doc:"Why there is no test."`
}

func gatherIncumbent(r *record.Result) *Incumbent {
	in := r.Incumbent
	if in == nil {
		return nil
	}
	found := &Incumbent{Column: r.Spec.Incumbent.Column, Unscored: in.Unscored, Untested: in.Untested}
	if in.Test != nil {
		found.Test = TestOf(in.Test)
		found.Test.Period = period(r.Holdout.From, r.Holdout.To)
	}
	return found
}
