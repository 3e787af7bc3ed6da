package spec

import (
	"fmt"

	"github.com/ballast-risk/ballast/internal/engine/expression"
	"github.com/ballast-risk/ballast/internal/engine/panel"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// Panel reports whether the outcome is found by following each row's entity, rather than read from a column.
func (o Outcome) Panel() bool { return o.Event != "" }

// Name is the outcome's column, or a name for a panel's outcome.
func (o Outcome) Name() string {
	if o.Panel() {
		return fmt.Sprintf("event_within_%d_months", o.WithinMonths)
	}
	return o.Column
}

// Definition is the outcome's column, or a panel's event with its window.
func (o Outcome) Definition() string {
	if o.Panel() {
		return o.Event + " within " + words.Count(o.WithinMonths, "month")
	}
	return o.Column
}

func (o Outcome) conditionTexts() map[string]string {
	return map[string]string{"outcome.event": o.Event, "outcome.ended": o.Ended}
}

// Conditions returns a panel's event and its ending, if it has one, by their keys.
func (o Outcome) Conditions() map[string]*expression.Expression {
	conditions := map[string]*expression.Expression{}
	for key, text := range o.conditionTexts() {
		if e, err := expression.Parse(text); err == nil { // Parse has refused any fault but an empty text
			conditions[key] = e
		}
	}
	return conditions
}

func (c *checker) panelOutcome() {
	o := &c.Outcome
	c.forbid("does not apply where outcome.event gives the outcome", "outcome.column", "outcome.bad", "outcome.good")
	c.require(o.Binary(), "outcome.type", "must be binary where outcome.event gives the outcome")
	c.require(c.Columns.Entity != "" && c.Columns.Time != "", "outcome.event",
		"needs a panel: name the account in columns.entity, and each row's month in columns.time")
	texts := o.conditionTexts()
	for _, key := range sortedKeys(texts) {
		if c.given(key) {
			c.condition(key, texts[key])
		}
	}

	const windowKey, waitKey = "outcome.within_months", "outcome.known_after_months"
	c.require(c.given(windowKey), windowKey, "is required with outcome.event; give 12 for an event within a year, say")
	c.between(windowKey, float64(o.WithinMonths), 1, maxMonths)
	if !c.given(waitKey) {
		o.KnownAfterMonths = o.WithinMonths
	}
	c.require(o.KnownAfterMonths >= o.WithinMonths, waitKey,
		"cannot be under outcome.within_months, since no good is known sooner; leave it out, and it follows from the window")
}

// condition checks the syntax of an expression that stands outside derive.
func (c *checker) condition(key, text string) {
	e, err := expression.Parse(text)
	c.noError(key, err)
	if err == nil && len(e.History()) > 0 {
		c.require(false, key, "%s can stand only under derive; give it a name there, and use that name here", e.History()[0])
	}
}

// Keys names the columns by which an entity's other rows are found.
func (c Columns) Keys() panel.Keys { return panel.Keys{Entity: c.Entity, Time: c.Time} }

// history checks the calls on an entity's past. It leaves any other fault of a derived column to derive.
func (c *checker) history() {
	for _, name := range sortedKeys(c.Derive) {
		e, err := expression.Parse(c.Derive[name])
		if err != nil {
			continue
		}
		for _, h := range e.History() {
			c.require(c.Columns.Entity != "" && c.Columns.Time != "", "derive."+name,
				"%s needs a panel: name the account in columns.entity, and each row's month in columns.time", h)
			c.require(name != c.Columns.Entity && name != c.Columns.Time, "derive."+name, "tells whose row this is and when, so it cannot use %s", h)
			_, taken := c.Derive[h.Name()]
			c.require(!taken, "derive."+h.Name(), "is the name under which a client sends %s; give the derived column another", h)
			c.require(!c.Features.Names(h.Name()), "features.include", "%q is only an input; name %s under derive, and include that", h.Name(), h)
		}
	}
}

// panelConditions checks the columns and types of a panel's event and ending.
func (c *columnChecker) panelConditions(t *table.Table) {
	conditions := c.Outcome.Conditions()
	for _, key := range sortedKeys(conditions) {
		_, err := conditions[key].CompileCondition(expression.TypesOf(t))
		c.noError(key, err)
	}
}
