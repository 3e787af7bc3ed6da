package spec

import (
	"fmt"
	"slices"
)

const maxGrades = 100

// Scorecard turns a probability of default into points and a grade: Points at
// good-to-bad Odds, and PDO more for each doubling of the odds. It is zero for
// a numeric outcome.
type Scorecard struct {
	Points float64 `json:"points"`
	Odds   float64 `json:"odds"`
	PDO    float64 `json:"pdo"`
	Grades []Grade `json:"grades"`
	// Round makes every bin's points whole. Those points are then the model.
	Round bool `json:"round,omitempty"`
}

// Grade holds the probabilities from the previous grade's Below up to its own.
// The last grade has no Below, and holds the rest.
type Grade struct {
	Name  string  `json:"name"`
	Below float64 `json:"below,omitempty"`
}

// DefaultScorecard returns the scaling and the grades of a spec that gives none.
func DefaultScorecard() Scorecard {
	return Scorecard{Points: 600, Odds: 50, PDO: 20, Grades: []Grade{
		{"A", 0.01}, {"B", 0.02}, {"C", 0.04}, {"D", 0.08}, {"E", 0.16}, {"F", 0.32}, {Name: "G"},
	}}
}

func (c *checker) scorecard() {
	s := &c.Scorecard
	if !c.Outcome.Binary() {
		c.forbid("applies only to a binary outcome", "scorecard")
		*s = Scorecard{}
		return
	}
	c.require(!s.Round || c.Features.Encoding != Linear && !c.Select.AllowTrees, "scorecard.round",
		"needs a model of bins; set features.encoding to steps or woe, and keep trees as a benchmark")
	c.between("scorecard.points", s.Points, -1e6, 1e6)
	c.positiveBelow("scorecard.odds", s.Odds, 1e6)
	c.positiveBelow("scorecard.pdo", s.PDO, 1e6)
	c.between("scorecard.grades", float64(len(s.Grades)), 1, maxGrades)
	if c.err != nil {
		return
	}
	floor := 0.0
	for i, g := range s.Grades {
		key := fmt.Sprintf("scorecard.grades[%d]", i)
		c.require(g.Name != "", key, "needs a name, as in {name: A, below: 0.01}")
		repeated := slices.ContainsFunc(s.Grades[:i], func(earlier Grade) bool { return earlier.Name == g.Name })
		c.require(!repeated, key, "repeats the name %q", g.Name)
		if i == len(s.Grades)-1 {
			c.forbid("must be left out: the last grade holds all higher probabilities", key+".below")
		} else {
			c.require(g.Below > floor && g.Below < 1, key+".below", "must be a probability above %v and below 1", floor)
		}
		floor = g.Below
	}
}
