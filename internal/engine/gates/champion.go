package gates

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/words"
)

var noChampion = verdict{NotApplicable, "There was no champion when the run ended."}

// materialLoss is the AUC, or the share of the champion's squared error, whose loss
// beyond the margin fails a challenger even where the test is too weak to prove it.
const materialLoss = 0.02

func champion(p Policy, e Evidence) verdict {
	c := e.Champion
	switch {
	case p.Champion == Any:
		return notAsked
	case c == nil:
		return noChampion
	case c.Test == nil:
		return verdict{Failed, c.String()}
	}
	unit := c.Test.unit(e.Numeric)
	margin := p.ChampionMargin * unit
	beyond := ""
	if margin > 0 {
		beyond = " by more than " + words.Trim(words.Digits(margin, 3))
	}
	gain := c.Test.Gain.Value
	if p.Champion == Better {
		return passIf(c.Test.Result == Better && gain > margin, "%s It must be significantly better%s.", c, beyond)
	}
	if c.Test.Result != Worse && -gain > margin+materialLoss*unit {
		return passIf(false, "%s There are too few outcomes to tell that a loss this large is chance.", c)
	}
	return passIf(c.Test.Result != Worse || -gain <= margin, "%s It must not be significantly worse%s.", c, beyond)
}

// unit is what a margin is a share of: the other's squared error, or for an AUC, 1.
func (t *Test) unit(numeric bool) float64 {
	if numeric {
		return t.Champion
	}
	return 1
}

// decisions judges what a client with a fixed cut-off would see on the day of a promotion.
func decisions(p Policy, e Evidence) verdict {
	c := e.Champion
	switch {
	case e.Numeric:
		return verdict{NotApplicable, "A numeric outcome has no cut-offs."}
	case p.Champion == Any:
		return notAsked
	case c == nil:
		return noChampion
	case c.Test == nil || len(c.Test.Cutoffs) == 0: // the champion gate judges a comparison that has no test
		return verdict{NotApplicable, fmt.Sprintf("Its approvals were not measured against those of version %d.", c.Version)}
	}
	largest := slices.MaxFunc(c.Test.Cutoffs, func(a, b Cutoff) int { return cmp.Compare(a.shift(), b.shift()) })
	return passIf(largest.shift() <= p.MaxApprovalShift,
		"At a fixed cut-off, a PD of %s, approvals go from %s under version %d to %s. That is the largest shift, and it must be at most %s points.",
		words.Rate(largest.PD), words.Rate(largest.Champion), c.Version, words.Rate(largest.Challenger), words.Short(100*p.MaxApprovalShift, 3))
}

func (c Cutoff) shift() float64 { return math.Abs(c.Challenger - c.Champion) }

// String gives the result of the test in a sentence.
func (c *Comparison) String() string {
	t := c.Test
	if t == nil {
		return fmt.Sprintf("It cannot be tested against version %d: %s.", c.Version, c.Untested)
	}
	return fmt.Sprintf("On %s that neither was trained on, %s", words.Count(t.Rows, "row"), t.Against(fmt.Sprintf("version %d's", c.Version)))
}

// Against ends a sentence with the result of a test against another score, such as "version 2's".
func (t *Test) Against(theirs string) string {
	result := "significantly " + t.Result
	if t.Gain == (Figure{}) {
		result = "the two do equally well on every row"
	} else if t.Result == Level {
		result = "no significant difference"
	}
	return fmt.Sprintf("its %s is %s and %s is %s: %s (p = %.2g).",
		strings.ToUpper(t.Metric), words.Digits(t.Challenger, 4), theirs, words.Digits(t.Champion, 4), result, t.P)
}
