package gates

import "testing"

func TestTheFairnessGateAsksForEvidence(t *testing.T) {
	ratio := func(value, high float64, small bool) []Disparity {
		return []Disparity{{"sex", "f", "m", 0.5, &Figure{value, value - 0.1, high}, small}}
	}
	for name, c := range map[string]struct {
		limit float64
		found []Disparity
		want  string
	}{
		"not asked":                         {0, ratio(0.1, 0.2, false), NotApplicable},
		"at the limit":                      {0.8, ratio(0.8, 0.9, false), Passed},
		"under it, if not significantly":    {0.8, ratio(0.79, 0.9, false), Failed},
		"a small group, by chance":          {0.8, ratio(0.6, 0.9, true), Passed},
		"a small group, significantly":      {0.8, ratio(0.4, 0.7, true), Failed},
		"no audit column":                   {0.8, nil, Failed},
		"too few rows in the second column": {0.8, append(ratio(0.9, 1, false), Disparity{Column: "age"}), Failed},
	} {
		if got := fairness(Policy{MinApprovalRatio: c.limit}, Evidence{Holdout: &Holdout{}, Fairness: c.found}); got.status != c.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
