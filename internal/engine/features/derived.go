package features

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/ballast-risk/ballast/internal/engine/names"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// A derived column answers for the columns that it is made from, so that an
// expression cannot hide a protected attribute or a leak.

// Column returns a column of the table, or nil.
func (e *Encoder) Column(name string) *table.Column { return e.columns[name] }

// verdict is how well a column alone tells the outcome.
type verdict struct {
	strength strength
	fault    string // follows the column's name
}

// screen judges each column once, whether it is a predictor or goes into several.
type screen struct {
	leaks    *leakTest
	dates    *dateTest
	rules    map[string]spec.Rule
	origins  map[string][]string // of each derived predictor
	verdicts map[string]func() verdict
}

func (e *Encoder) newScreen(s *spec.Spec, leaks *leakTest, dates *dateTest) screen {
	derived := s.Derived()
	sc := screen{leaks: leaks, dates: dates, rules: s.Features.Rules, origins: map[string][]string{}, verdicts: map[string]func() verdict{}}
	for _, name := range derived.Names() {
		if e.byName[name] == nil {
			continue
		}
		sc.origins[name] = derived.Origins(name)
		for _, origin := range append(derived.For(name).Sources(), derived.For(name).Names()...) {
			if origin != s.Columns.Time {
				sc.verdicts[origin] = sync.OnceValue(func() verdict { return sc.judgeAlone(e.columns[origin].Load()) })
			}
		}
	}
	return sc
}

// protected says why a column is a protected attribute, or returns "".
func (sc screen) protected(name string) string {
	if names.Protected(name) {
		return "by its name it is a protected attribute"
	}
	for _, origin := range sc.origins[name] {
		if names.Protected(origin) {
			return fmt.Sprintf("it is made from %s, which by its name is a protected attribute", origin)
		}
	}
	return ""
}

// judge returns a column's own verdict, or a graver one of a column that it is made from.
func (sc screen) judge(c *table.Column) verdict {
	known := sc.verdicts[c.Name]
	if known == nil {
		return sc.judgeAlone(c)
	}
	gravest := known()
	for _, origin := range sc.origins[c.Name] {
		if sc.verdicts[origin] == nil || sc.rules[origin].KnownAtDecision {
			continue
		}
		if v := sc.verdicts[origin](); v.strength >= suspect && v.strength > gravest.strength {
			gravest = verdict{v.strength, fmt.Sprintf("is made from %s, which %s", origin, v.fault)}
		}
	}
	return gravest
}

func (sc screen) judgeAlone(c *table.Column) verdict {
	const tooLate = "seems to be known only after the decision: "
	if c.Type == table.Date {
		if later := sc.dates.checkDates(c); later != "" {
			return verdict{givesAway, tooLate + later}
		}
		return verdict{}
	}
	strength, evidence := sc.leaks.check(c)
	if strength == givesAway {
		return verdict{givesAway, "all but gives the outcome away: " + evidence}
	}
	partial := cmp.Or(sc.leaks.checkParts(c), sc.dates.check(c))
	if partial == "" {
		return verdict{strength, "is very strong: " + evidence}
	}
	// Sparse columns are often words, of which many honestly rule a class out.
	if _, _, sparse := c.Sparse(); sparse {
		return verdict{suspect, tooLate + partial}
	}
	return verdict{givesAway, tooLate + partial}
}
