package spec

import "github.com/ballast-risk/ballast/internal/engine/table"

// The types of outcome.
const (
	Binary   = "binary"
	Numeric  = "numeric"
	Fraction = "fraction" // a number from 0 to 1, such as a loss given default
)

// maxMonths bounds every length of time, so that sums of months cannot overflow.
const maxMonths = 1200

// Outcome says what is predicted and when it becomes known.
type Outcome struct {
	Column string `json:"column,omitempty"`
	// In a panel, a row is bad if Event holds for its entity within so many months, and good if Ended does instead.
	Event        string `json:"event,omitempty"`
	WithinMonths int    `json:"within_months,omitempty"`
	Ended        string `json:"ended,omitempty"`

	Type string `json:"type"`
	// Bad and Good hold values as the spec writes them. Good may be empty.
	Bad              []string    `json:"bad,omitempty"`
	Good             []string    `json:"good,omitempty"`
	KnownAfterMonths int         `json:"known_after_months"`
	AsOf             table.Month `json:"as_of,omitempty"`
	// PopulationBadRate corrects an undersampled book; 0 leaves it as it is.
	PopulationBadRate float64 `json:"population_bad_rate,omitempty"`
}

// Binary reports whether the outcome is good or bad, rather than a number.
func (o Outcome) Binary() bool { return o.Type != Numeric && o.Type != Fraction }

// LogOdds reports whether a model's score is the log odds of its prediction, as for a binary outcome or a fraction.
func (o Outcome) LogOdds() bool { return o.Type != Numeric }

func (c *checker) outcome() {
	o := &c.Outcome
	c.oneOf("outcome.type", &o.Type, Binary, Numeric, Fraction)
	if c.given("outcome.event") {
		c.panelOutcome()
	} else {
		c.forbid("needs outcome.event, as in `event: days_late >= 90`", "outcome.within_months", "outcome.ended")
		c.require(o.Column != "", "outcome.column", "is required; name the column to predict")
	}

	const waitKey = "outcome.known_after_months"
	if c.Columns.Time == "" {
		c.require(o.KnownAfterMonths == 0, waitKey, "needs a time column; name one in columns.time")
	} else {
		c.require(c.given(waitKey) || o.Panel(), waitKey,
			"is required with a time column; give the months until an outcome is known, or 0 if it is known at once")
	}
	c.between(waitKey, float64(o.KnownAfterMonths), 0, maxMonths)
	c.needTime("outcome.as_of")

	if !o.Binary() {
		c.forbid("applies only to a binary outcome", "outcome.bad", "outcome.good", "outcome.population_bad_rate")
		return
	}
	c.positiveBelow("outcome.population_bad_rate", o.PopulationBadRate, 1)
	if o.Panel() {
		return
	}
	if !c.given("outcome.bad") {
		o.Bad = []string{"1"}
	}
	c.require(len(o.Bad) > 0, "outcome.bad", "lists no value; say which values are bad")
	bad := setOf(o.Bad)
	for _, value := range o.Good {
		c.require(!bad[value], "outcome.good", "%q is listed as bad too (outcome.bad is [1] unless given)", value)
	}
}
