package spec

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// The shapes that a variable's risk may take along its order. Auto is one too.
const (
	Monotone = "monotone"
	Peak     = "peak"
	Valley   = "valley"
	Free     = "free"
)

// Classing is the part of a rule that sets a variable's bins by hand.
type Classing struct {
	Special Special    `json:"special,omitempty"`
	Cuts    []float64  `json:"cuts,omitempty"`
	Groups  [][]string `json:"groups,omitempty"` // levels that share a bin with each other and with no others
	Order   []string   `json:"order,omitempty"`  // levels, from the lowest
	Shape   string     `json:"shape,omitempty"`
	// MissingWith is a value whose bin the blanks join.
	MissingWith string `json:"missing_with,omitempty"`
}

// Special is the codes among a number's values. Those of one pool share their points.
type Special []Pool

// Pool is one special value or several.
type Pool []float64

// Values lists every special value.
func (s Special) Values() []float64 { return slices.Concat(s...) }

// MarshalJSON writes a pool of one value as that value.
func (p Pool) MarshalJSON() ([]byte, error) {
	if len(p) == 1 {
		return json.Marshal(p[0])
	}
	return json.Marshal([]float64(p))
}

// NeedsBins reports whether the rule means nothing to a variable that is not binned.
func (c Classing) NeedsBins() bool {
	pooled := len(c.Special.Values()) > len(c.Special)
	return pooled || len(c.Cuts)+len(c.Groups)+len(c.Order) > 0 || c.Shape != "" || c.MissingWith != ""
}

func (c *checker) classing(key string, r Rule) {
	c.require(!r.NeedsBins() || c.Outcome.Binary() || c.Features.Encoding == Steps, key,
		"classes the variable by hand, which makes WoE bins; with this outcome it needs `encoding: steps`")
	c.require(len(r.Cuts) < maxBins, key+".cuts", "has %d cuts, and the limit is %d", len(r.Cuts), maxBins-1)
	for i := 1; i < len(r.Cuts); i++ {
		c.require(r.Cuts[i] > r.Cuts[i-1], key+".cuts", "must rise, but %v follows %v", r.Cuts[i], r.Cuts[i-1])
	}

	special := r.Special.Values()
	c.require(len(special) <= maxBins, key+".special", "has %d values, and the limit is %d", len(special), maxBins)
	c.require(len(sortedSet(special)) == len(special), key+".special", "lists a value twice")
	c.require(!slices.ContainsFunc(r.Special, func(p Pool) bool { return len(p) == 0 }), key+".special", "has an empty list")

	c.require(len(r.Groups) <= maxBins, key+".groups", "has %d groups, and the limit is %d", len(r.Groups), maxBins)
	c.require(!slices.ContainsFunc(r.Groups, func(g []string) bool { return len(g) == 0 }), key+".groups", "has an empty group")
	c.eachOnce(key+".groups", slices.Concat(r.Groups...))
	c.require(len(r.Order) <= MaxStepLevels, key+".order", "has %d levels, and the limit is %d", len(r.Order), MaxStepLevels)
	c.eachOnce(key+".order", r.Order)
	for _, group := range r.Groups {
		c.require(IsRun(group, r.Order), key+".groups", "%.80q are not neighbours in the order; group neighbours, or leave out the order", group)
	}

	if r.Shape != "" {
		c.oneOf(key+".shape", &r.Shape, Auto, Monotone, Peak, Valley, Free)
		c.require(r.Sign == 0 || r.Shape == Auto || r.Shape == Monotone, key+".shape", "cannot be %s beside a sign, which is monotone", r.Shape)
	}
}

func (c *checker) eachOnce(key string, levels []string) {
	seen := map[string]bool{}
	for _, level := range levels {
		c.require(!seen[level], key, "lists %.80q twice", level)
		c.require(level != "", key, "lists a blank; give blanks a bin with missing_with")
		seen[level] = true
	}
}

// IsRun reports whether the levels are neighbours in an order, or all outside it.
func IsRun(levels, order []string) bool {
	var places []int
	for _, level := range levels {
		if place := slices.Index(order, level); place >= 0 {
			places = append(places, place)
		}
	}
	return len(places) == 0 || len(places) == len(levels) && slices.Max(places)-slices.Min(places) == len(places)-1
}

// classingSuits refuses a rule that is for the other type of column.
func (c *checker) classingSuits(key string, r Rule, columnType table.Type) {
	if columnType == table.Text {
		c.require(len(r.Cuts) == 0, key, "the column holds text, whose levels have no order for cuts; use groups")
		c.require(r.Sign == 0 && r.Shape == "" || len(r.Order) > 0, key,
			"the column holds text, whose levels have no order for a sign or a shape; list them under order")
		return
	}
	c.require(len(r.Groups)+len(r.Order) == 0, key,
		"the column holds numbers, which have no levels to group or order; use cuts, or read it as text with read.types")
	_, err := strconv.ParseFloat(r.MissingWith, 64)
	c.require(r.MissingWith == "" || err == nil, key+".missing_with", "needs a number from the bin that blanks are to join, not %.80q", r.MissingWith)
}
