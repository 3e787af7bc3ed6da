package spec

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/expression"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// maxDerived bounds the memory that a short spec can ask for.
const maxDerived = 200

func (c *checker) derive() {
	c.require(len(c.Derive) <= maxDerived, "derive", "has %d columns, and the limit is %d", len(c.Derive), maxDerived)
	if c.err != nil {
		return
	}
	for _, name := range sortedKeys(c.Derive) {
		c.require(name != "" && name == strings.TrimSpace(name), "derive", "%q cannot name a column, as it is empty or has spaces around it", name)
		_, typed := c.Read.Types[name]
		c.require(!typed, "read.types."+name, "%q is derived, so its expression decides its type", name)
	}
	c.history()
	if _, err := c.parseDerived(); err != nil && c.err == nil {
		c.err = c.blameDerived(err)
	}
	if c.given("rows.filter") {
		c.condition("rows.filter", c.Rows.Filter)
	}
	withheld := c.Withheld()
	for _, name := range c.Features.Include {
		c.require(withheld[name] == "", "features.include", "%q cannot be a predictor, because %s", name, withheld[name])
	}
}

func (s *Spec) parseDerived() (expression.Set, error) {
	var definitions []expression.Definition
	for _, name := range sortedKeys(s.Derive) {
		definitions = append(definitions, expression.Definition{Name: name, Expression: s.Derive[name]})
	}
	return expression.NewSet(definitions)
}

func (s *Spec) blameDerived(err error) error {
	if fault, ok := errors.AsType[*expression.DefinitionError](err); ok {
		return s.Errorf("derive."+fault.Name, "%v", fault.Err)
	}
	return err
}

// Derived returns the derived columns.
func (s *Spec) Derived() expression.Set {
	set, _ := s.parseDerived() // Parse has refused any fault
	return set
}

// Condition returns the filter, or nil if there is none.
func (r Rows) Condition() *expression.Expression {
	e, _ := expression.Parse(r.Filter) // Parse has refused any other fault
	return e
}

// WithDerived returns t with the derived columns that it does not have yet. With only, it adds
// just what the named columns need, so t may lack the columns that the others are made from.
func (s *Spec) WithDerived(t *table.Table, only ...string) (*table.Table, error) {
	set := s.Derived()
	if len(only) == 0 {
		only = set.Names()
	}
	t, err := s.Columns.Keys().Derive(set, t, only...)
	return t, s.blameDerived(err)
}

// OutcomeSources lists what a derived outcome is made from, except the columns that are meant to predict it.
func (s *Spec) OutcomeSources() []string {
	return slices.DeleteFunc(s.Derived().Origins(s.Outcome.Column), func(name string) bool { return s.Features.Names(name) || name == s.Columns.Time })
}

// Restatable lists the outcome, the weight and what they are made from. A later extract may
// change these, so they must play no part in telling one row from another.
func (s *Spec) Restatable() []string {
	names := []string{s.Outcome.Column, s.Columns.Weight}
	return append(names, s.Derived().Origins(names...)...)
}

// Withheld gives the reason for each column that is no predictor because derive ties it to a column with a role.
// What is made from such a column shares its role. What such a column is made from may give it away,
// as a status does the outcome, and so predicts only if features.include names it.
func (s *Spec) Withheld() map[string]string {
	if len(s.Derive) == 0 {
		return nil
	}
	const unlessNamed = ", and features.include does not name it"
	derived := s.Derived()
	origins := map[string][]string{}
	for _, name := range derived.Names() {
		origins[name] = derived.Origins(name)
	}
	reasons := map[string]string{}
	withhold := func(name, format string, args ...any) {
		if reasons[name] == "" {
			reasons[name] = fmt.Sprintf(format, args...)
		}
	}
	for _, r := range s.roles() {
		if r.key == exposureKey || r.key == regionKey && s.Features.Names(r.column) {
			continue // an amount at risk is known at the decision
		}
		unnamed := slices.DeleteFunc(slices.Clone(origins[r.column]), s.Features.Names)
		for _, name := range unnamed {
			withhold(name, "%s, %q, is made from it"+unlessNamed, r.key, r.column)
		}
		// A duration is made from the time and another column, and is a fair predictor.
		apartFromRole := func(origin string) bool {
			return !derived.Has(origin) && origin != r.column && !slices.Contains(origins[r.column], origin)
		}
		for _, name := range derived.Names() {
			shared := slices.IndexFunc(origins[name], func(origin string) bool { return slices.Contains(unnamed, origin) })
			switch {
			case r.key == "columns.time" && slices.ContainsFunc(origins[name], apartFromRole):
			case slices.Contains(origins[name], r.column) && r.key != regionKey:
				withhold(name, "it is made from %q, which is %s", r.column, r.key)
			case s.Features.Names(name):
			case slices.Contains(origins[name], r.column):
				withhold(name, "it is made from %q, which is %s"+unlessNamed, r.column, r.key)
			case shared >= 0:
				withhold(name, "it is made from %q, as %s is"+unlessNamed, origins[name][shared], r.key)
			}
		}
	}
	for _, r := range s.roles() {
		if !r.mayPredict() {
			delete(reasons, r.column) // its own role says enough
		}
	}
	return reasons
}

// filter checks the types in rows.filter.
func (c *columnChecker) filter(t *table.Table) {
	if condition := c.Rows.Condition(); condition != nil {
		_, err := condition.CompileCondition(expression.TypesOf(t))
		c.noError("rows.filter", err)
	}
}
