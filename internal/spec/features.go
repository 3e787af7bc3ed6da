package spec

import (
	"fmt"
	"slices"
)

// The encodings of predictors.
const (
	Linear = "linear"
	WoE    = "woe"
)

// Features says which columns are predictors and how they become terms.
type Features struct {
	Include  []string `json:"include"`
	Exclude  []string `json:"exclude,omitempty"`
	Encoding string   `json:"encoding"`
	// Clip is the share of each tail that a linear term is clipped at; 0 clips nothing.
	Clip   float64         `json:"clip,omitempty"`
	Bins   Bins            `json:"bins"`
	Screen Screen          `json:"screen"`
	Rules  map[string]Rule `json:"rules,omitempty"`
}

// Bins shapes the bins of the WoE encoding.
type Bins struct {
	Max      int     `json:"max"`
	MinShare float64 `json:"min_share"`
}

// Screen drops variables inside each fold, before any fit.
type Screen struct {
	MaxMissing     float64 `json:"max_missing"`
	MinIV          float64 `json:"min_iv"`
	MaxCorrelation float64 `json:"max_correlation"`
}

// Rule is what the modeller knows of a variable.
type Rule struct {
	Sign    int       `json:"sign,omitempty" words:"positive=1,negative=-1,any=0"`
	Force   bool      `json:"force,omitempty"`
	Penalty float64   `json:"penalty"`
	MaxAbs  float64   `json:"max_abs,omitempty"` // on the standardised scale; 0: no bound
	Special []float64 `json:"special,omitempty"`
	Cuts    []float64 `json:"cuts,omitempty"`
	Family  string    `json:"family,omitempty"`
	Reason  string    `json:"reason,omitempty"`
}

// Scorecard turns a probability of default into points and a grade: Points at
// good-to-bad Odds, and PDO more for each doubling of the odds. It is zero for
// a numeric outcome.
type Scorecard struct {
	Points float64 `json:"points"`
	Odds   float64 `json:"odds"`
	PDO    float64 `json:"pdo"`
	Grades []Grade `json:"grades"`
}

// Grade holds the probabilities from the previous grade's Below up to its own.
// The last grade has no Below, and holds the rest.
type Grade struct {
	Name  string  `json:"name"`
	Below float64 `json:"below,omitempty"`
}

// defaultFeatures leaves weak and correlated variables to the penalty, which
// judges them together and so better than a screen can.
func defaultFeatures() Features {
	return Features{
		Include: []string{"*"},
		Bins:    Bins{Max: 8, MinShare: 0.02},
		Screen:  Screen{MaxMissing: 0.99, MinIV: 0, MaxCorrelation: 1},
	}
}

func (r *Rule) setDefaults() { r.Penalty = 1 }

func defaultScorecard() Scorecard {
	return Scorecard{Points: 600, Odds: 50, PDO: 20, Grades: []Grade{
		{"A", 0.01}, {"B", 0.02}, {"C", 0.04}, {"D", 0.08}, {"E", 0.16}, {"F", 0.32}, {Name: "G"},
	}}
}

const (
	maxBins   = 64
	maxGrades = 100
)

func (c *checker) features() {
	f := &c.Features
	c.require(len(f.Include) > 0, "features.include", `lists no column; leave it out, or write ["*"], to include them all`)
	c.choose("features.encoding", &f.Encoding, Linear, WoE)
	c.between("features.clip", f.Clip, 0, 0.25)
	c.require(f.Clip == 0 || f.Encoding == Linear, "features.clip", "applies only to the linear encoding; bins already contain outliers")
	c.between("features.bins.max", float64(f.Bins.Max), 2, maxBins)
	c.between("features.bins.min_share", f.Bins.MinShare, 0, 0.5)
	c.between("features.screen.max_missing", f.Screen.MaxMissing, 0, 1)
	c.atLeast("features.screen.min_iv", f.Screen.MinIV, 0)
	c.between("features.screen.max_correlation", f.Screen.MaxCorrelation, 0, 1)
	if !c.Outcome.Binary() {
		c.require(f.Encoding != WoE, "features.encoding", "woe needs a binary outcome; use linear")
		c.require(f.Screen.MinIV == 0, "features.screen.min_iv", "needs a binary outcome")
	}
	for _, name := range sortedKeys(f.Rules) {
		c.rule("features.rules."+name, f.Rules[name])
	}
}

func (c *checker) rule(key string, r Rule) {
	c.require(r.Sign >= -1 && r.Sign <= 1, key+".sign", "must be positive, negative or any")
	c.between(key+".penalty", r.Penalty, 0, 1e6)
	c.positiveBelow(key+".max_abs", r.MaxAbs, 1e100)
	c.require(len(r.Cuts) == 0 || c.Outcome.Binary(), key+".cuts", "make WoE bins, which need a binary outcome")
	c.require(len(r.Cuts) < maxBins, key+".cuts", "has %d cuts, and the limit is %d", len(r.Cuts), maxBins-1)
	for i := 1; i < len(r.Cuts); i++ {
		c.require(r.Cuts[i] > r.Cuts[i-1], key+".cuts", "must rise, but %v follows %v", r.Cuts[i], r.Cuts[i-1])
	}
	c.require(len(r.Special) <= maxBins, key+".special", "has %d values, and the limit is %d", len(r.Special), maxBins)
	c.require(len(distinct(r.Special)) == len(r.Special), key+".special", "lists a value twice")
}

func (c *checker) scorecard() {
	s := &c.Scorecard
	if !c.Outcome.Binary() {
		c.forbid("applies only to a binary outcome", "scorecard")
		*s = Scorecard{}
		return
	}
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
		c.require(!slices.ContainsFunc(s.Grades[:i], func(h Grade) bool { return h.Name == g.Name }), key, "repeats the name %q", g.Name)
		if i == len(s.Grades)-1 {
			c.forbid("must be left out: the last grade holds all higher probabilities", key+".below")
		} else {
			c.require(g.Below > floor && g.Below < 1, key+".below", "must be a probability above %v and below 1", floor)
		}
		floor = g.Below
	}
}
