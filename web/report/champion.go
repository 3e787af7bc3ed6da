package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// changes says in two sentences how the model differs from the champion.
func changes(run Run) string {
	c := run.Champion
	if c == nil {
		return "There was no champion to compare it with."
	}
	return fmt.Sprintf("Beside %s, version %d, it %s. %s", theChampion(run), c.Version, variableChanges(c), c)
}

func theChampion(run Run) string {
	if run.Version != nil && run.Version.PastChampion {
		return "the champion at the time"
	}
	return "the champion"
}

// variableChanges completes a sentence whose subject is the model.
func variableChanges(c *gates.Comparison) string {
	var parts []string
	add := func(verb string, variables []string) {
		if len(variables) > 0 {
			parts = append(parts, verb+" "+words.List(variables))
		}
	}
	add("adds", c.Added)
	add("drops", c.Removed)
	add("reverses the sign of", c.SignFlips)
	if parts == nil {
		parts = []string{"has the same variables and signs"}
	}
	return strings.Join(parts, "; ")
}

// pairedFacts gives the figures of a test against another score, which has a title and a name.
func pairedFacts(t *gates.Test, title, name string) []Fact {
	m := metrics.Named(t.Metric)
	gain := func(v float64) string { return words.Digits(v, 2) }
	return []Fact{
		{"This model", score(m, t.Challenger), m.Label},
		{title, score(m, t.Champion), m.Label + " of " + name},
		{"Gain", gain(t.Gain.Value), "95% interval " + interval(record.Interval{Low: t.Gain.Low, High: t.Gain.High}, gain)},
		{"Rows", words.Whole(t.Rows), t.Period},
	}
}

func changedVariables(r *record.Result, c *gates.Comparison) sheet {
	s, share := sheet{labels: 2, head: []string{"Variable", "Change", "Share"}}, map[string]string{}
	for _, v := range r.Model.Explanation {
		share[v.Variable] = words.Rate(v.Share)
	}
	add := func(change string, variables []string) {
		for _, name := range variables[:min(len(variables), mostCards)] {
			s.add(false, name, change, cmp.Or(share[name], words.Undefined))
		}
		if more := len(variables) - mostCards; more > 0 {
			s.add(false, words.Count(more, "other"), change, "")
		}
	}
	add("Sign reversed", c.SignFlips)
	add("Added", c.Added)
	add("Dropped", c.Removed)
	return s
}

const swapsCaption = "Each accepts the same share of the rows, those that it thinks safest. Swapped rows are accepted by only one of them."

func swaps(t *gates.Test, title string) sheet {
	s := sheet{labels: 1, head: []string{"Accepted", "Swapped", "Bad rate in", "Bad rate out", "This model's bad rate", title + "'s"}}
	rate := func(v *float64) string {
		if v == nil {
			return words.Undefined
		}
		return words.Rate(*v)
	}
	for _, swap := range t.Swaps {
		s.add(false, words.Percent(swap.Accepted), words.Rate(swap.Swapped), rate(swap.InBadRate), rate(swap.OutBadRate), words.Rate(swap.ChallengerBadRate), words.Rate(swap.ChampionBadRate))
	}
	return s
}

func fixedCutoffs(c *gates.Comparison) sheet {
	s := sheet{labels: 1, head: []string{"PD up to", fmt.Sprint("Version ", c.Version), "This model", "Shift, in points"}}
	for _, cut := range c.Test.Cutoffs {
		s.add(false, words.Rate(cut.PD), words.Rate(cut.Champion), words.Rate(cut.Challenger), words.Fixed(100*(cut.Challenger-cut.Champion), 1))
	}
	return s
}
