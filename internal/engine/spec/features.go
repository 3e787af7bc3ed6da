package spec

import (
	"cmp"
	"slices"
)

// The encodings of predictors.
const (
	Linear = "linear"
	WoE    = "woe"
	Steps  = "steps"
)

// Features says which columns are predictors and how they become terms.
type Features struct {
	Include  []string `json:"include"`
	Exclude  []string `json:"exclude,omitempty"`
	Encoding string   `json:"encoding"`
	// Clip is the share of each tail that a linear term is clipped at; 0 clips nothing.
	Clip float64 `json:"clip,omitempty"`
	Bins Bins    `json:"bins"`
	// Interactions is the most AND and OR rows that a card of steps may add.
	Interactions int             `json:"interactions,omitempty"`
	Screen       Screen          `json:"screen"`
	Rules        map[string]Rule `json:"rules,omitempty"`
}

// Champion is the version that a model's champion alias serves.
const Champion = "champion"

// Bins shapes the bins of the woe and steps encodings.
type Bins struct {
	Max      int     `json:"max"`
	MinShare float64 `json:"min_share"`
	// Keep names the card to start from: Champion, or the path of a model.json.
	Keep string `json:"keep,omitempty"`
}

// Screen drops variables inside each fold, before any fit.
type Screen struct {
	MaxMissing     float64 `json:"max_missing"`
	MinIV          float64 `json:"min_iv"`
	MaxCorrelation float64 `json:"max_correlation"`
}

// Rule is what the modeller knows of a variable.
type Rule struct {
	Sign    int     `json:"sign,omitempty" words:"positive=1,negative=-1,any=0"`
	Force   bool    `json:"force,omitempty"`
	Penalty float64 `json:"penalty"`
	MaxAbs  float64 `json:"max_abs,omitempty"` // on the standardised scale; 0: no bound
	Family  string  `json:"family,omitempty"`
	Reason  string  `json:"reason,omitempty"`
	Classing
	// Levels is how many of a text column's commonest levels stand alone, whatever their share; 0 pools as usual.
	Levels int `json:"levels,omitempty"`
	// KnownAtDecision is the modeller's word that the variable is no leak.
	KnownAtDecision bool `json:"known_at_decision,omitempty"`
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

const (
	maxBins = 64
	// MaxLevels bounds a rule's levels. Trees have one byte for a bin, and so take fewer.
	MaxLevels     = 2000
	maxTreeLevels = 250
	// MaxStepLevels leaves room in a byte for a rule's groups.
	MaxStepLevels = 180

	defaultCardVariables, maxCardVariables = 15, 200
	maxInteractions                        = 20
)

func (c *checker) features() {
	f := &c.Features
	c.require(len(f.Include) > 0, "features.include", `lists no column; leave it out, or write ["*"], to include them all`)
	c.oneOf("features.encoding", &f.Encoding, Linear, WoE, Steps)
	c.between("features.clip", f.Clip, 0, 0.25)
	c.require(f.Clip == 0 || f.Encoding == Linear, "features.clip",
		"applies only to the linear encoding; bins already contain outliers")
	c.between("features.bins.max", float64(f.Bins.Max), 2, maxBins)
	c.between("features.bins.min_share", f.Bins.MinShare, 0, 0.5)
	c.between("features.screen.max_missing", f.Screen.MaxMissing, 0, 1)
	c.atLeast("features.screen.min_iv", f.Screen.MinIV, 0)
	c.between("features.screen.max_correlation", f.Screen.MaxCorrelation, 0, 1)
	c.require(f.Bins.Keep == "" || f.Encoding != Linear, "features.bins.keep", "needs bins to keep; set features.encoding to steps or woe")
	c.between("features.interactions", float64(f.Interactions), 0, maxInteractions)
	c.require(f.Interactions == 0 || f.Encoding == Steps, "features.interactions", "needs `encoding: steps`")
	if f.Encoding == Steps {
		c.steps()
	}
	if !c.Outcome.Binary() {
		c.require(f.Encoding != WoE, "features.encoding", "woe needs a binary outcome; use steps or linear")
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
	c.classing(key, r)
	c.between(key+".levels", float64(r.Levels), 0, MaxLevels)
	trees := slices.ContainsFunc(c.Grid, func(e Entry) bool { return e.Method == Trees })
	c.require(!trees || r.Levels <= maxTreeLevels, key+".levels", "is %d, and trees take at most %d", r.Levels, maxTreeLevels)
	c.require(c.Features.Encoding != Steps || r.Levels <= MaxStepLevels, key+".levels",
		"is %d, and steps take at most %d", r.Levels, MaxStepLevels)
}

// stepsBins is the default of bins.max under steps. Every merge costs some accuracy,
// so a card of few variables shares out the bins that one of 15 variables may have.
func stepsBins(variables int) int {
	const fewest, most = 8, 16
	shared := fewest * defaultCardVariables / max(variables, 1)
	return min(max(shared, fewest), most)
}

// steps checks the settings that the steps encoding treats in its own way.
func (c *checker) steps() {
	f := &c.Features
	if !c.given("features.bins.min_share") {
		f.Bins.MinShare = 0 // the penalty already holds a small bin near its neighbour
	}
	if !c.given("features.bins.max") {
		f.Bins.Max = stepsBins(c.CardVariables())
	}
	c.require(f.Screen.MaxCorrelation == 1, "features.screen.max_correlation",
		"does not apply to steps, which weighs correlated variables against each other; leave it out")
	c.require(c.Select.MaxVariables <= maxCardVariables, "select.max_variables", "is at most %d with steps", maxCardVariables)
}

// CardVariables is the most variables that a card of steps may have.
func (s *Spec) CardVariables() int { return cmp.Or(s.Select.MaxVariables, defaultCardVariables) }
