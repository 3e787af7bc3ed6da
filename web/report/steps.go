package report

import (
	"fmt"
	"math"

	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// hasSteps reports whether a run's terms are the steps between bins, of which a variable has many.
func hasSteps(r *record.Result) bool { return r.Spec.Features.Encoding == spec.Steps }

// classingText stands in for the paths and the order of entry, which say nothing of a card that was chosen before them.
func classingText(r *record.Result) string {
	return fmt.Sprintf("Each fold first chose up to %s and their bins, from its own training rows. The candidates then fit the steps between those bins, "+
		"so they differ mostly in how far they shrink the points.", words.Count(r.Spec.CardVariables(), "variable"))
}

// interactions counts a card's AND and OR rows, which use no variable of their own.
func interactions(m *model.Model) (n int) {
	for _, p := range m.Predictors {
		if p.Interaction {
			n++
		}
	}
	return n
}

// contents says what a model is made of.
func contents(m *model.Model) string {
	n := interactions(m)
	text := words.Count(len(m.Explanation)-n, "variable")
	if n > 0 {
		text += " and " + words.Count(n, "interaction")
	}
	return text
}

// stepsByVariable sums up a final fit's terms.
func stepsByVariable(r *record.Result, c *record.Candidate) sheet {
	type tally struct {
		terms, used int
		largest     float64
	}
	var names []string
	tallies := map[string]*tally{}
	for j, term := range r.Final.Terms {
		if tallies[term.Variable] == nil {
			names = append(names, term.Variable)
			tallies[term.Variable] = &tally{}
		}
		t := tallies[term.Variable]
		t.terms++
		if b := c.Final.Coefficients[j]; b != 0 {
			t.used++
			t.largest = max(t.largest, math.Abs(b))
		}
	}
	s := sheet{labels: 1, head: []string{"Variable", "Steps offered", "Steps used", "Largest"}}
	for _, name := range names {
		t := tallies[name]
		s.add(false, name, words.Whole(t.terms), words.Whole(t.used), words.Digits(t.largest, 3))
		s.last().faint = t.used == 0
	}
	return s
}
