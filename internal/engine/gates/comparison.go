package gates

import (
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
)

// How a challenger stands against the champion, by a paired test at 5%.
const (
	Better = record.Better
	Worse  = record.Worse
	Level  = record.Level
)

// Comparison sets a challenger against the champion.
type Comparison struct {
	Version   int      `json:"version" doc:"The champion's."`
	Added     []string `json:"added" doc:"Variables that only the challenger uses."`
	Removed   []string `json:"removed" doc:"Variables that only the champion uses."`
	SignFlips []string `json:"sign_flips" doc:"Variables whose directions are opposite."`
	Test      *Test    `json:"test,omitempty"`
	Untested  string   `json:"untested,omitempty" doc:"Why there is no test."`
}

// Test is a paired test on the challenger's holdout, less any row that the champion was trained on.
type Test struct {
	Period     string   `json:"period,omitempty"`
	Rows       int      `json:"rows"`
	Metric     string   `json:"metric" enum:"auc,mse" doc:"AUC by DeLong's test, or for a numeric outcome the mean squared error."`
	Challenger float64  `json:"challenger"`
	Champion   float64  `json:"champion"`
	Gain       Figure   `json:"gain" doc:"AUC gained or squared error saved: positive where the challenger is better."`
	P          float64  `json:"p" doc:"Two-sided."`
	Result     string   `json:"result" enum:"better,worse,level"`
	Swaps      []Swap   `json:"swaps,omitempty" doc:"For a binary outcome."`
	Cutoffs    []Cutoff `json:"cutoffs,omitempty" doc:"For a binary outcome."`

	Migration *record.Migration `json:"migration,omitempty" doc:"From the champion's grades to the challenger's."`
}

// TestOf gives a paired test the form that can be kept as JSON.
func TestOf(p *record.Paired) *Test {
	t := &Test{
		Rows: p.Rows, Metric: p.Metric, Challenger: p.Ours, Champion: p.Theirs, Gain: Figure{p.Gain, p.Low, p.High}, P: p.P, Result: p.Result,
	}
	for _, s := range p.Swaps {
		t.Swaps = append(t.Swaps, Swap{
			Accepted: s.Accepted, Swapped: s.Swapped, InBadRate: metrics.Defined(s.InBadRate), OutBadRate: metrics.Defined(s.OutBadRate),
			ChallengerBadRate: s.OurBadRate, ChampionBadRate: s.TheirBadRate,
		})
	}
	return t
}

// Cutoff is the share of the rows that each model approves, at or under one fixed PD.
type Cutoff struct {
	PD         float64 `json:"pd"`
	Champion   float64 `json:"champion"`
	Challenger float64 `json:"challenger"`
}

// Swap is who changes places when each model accepts the same share of the
// rows, those that it thinks safest. Rows tied at the cut are taken in part.
type Swap struct {
	Accepted          float64  `json:"accepted"`
	Swapped           float64  `json:"swapped" doc:"The share of all rows that only the challenger accepts. As many go out."`
	InBadRate         *float64 `json:"in_bad_rate" doc:"Among those that only the challenger accepts."`
	OutBadRate        *float64 `json:"out_bad_rate" doc:"Among those that only the champion accepts."`
	ChallengerBadRate float64  `json:"challenger_bad_rate" doc:"Among all that it accepts."`
	ChampionBadRate   float64  `json:"champion_bad_rate"`
}
