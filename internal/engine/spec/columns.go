package spec

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// role ties a column to the key that gives it a job other than predicting.
type role struct{ key, column string }

const (
	regionKey   = "columns.region"
	exposureKey = "columns.exposure"
)

// mayPredict is true of the roles whose column is a predictor too, if features.include names it.
func (r role) mayPredict() bool { return r.key == regionKey || r.key == exposureKey }

func (s *Spec) roles() []role {
	c := s.Columns
	roles := []role{
		{"outcome.column", s.Outcome.Column}, {"columns.time", c.Time}, {"columns.id", c.ID},
		{"columns.entity", c.Entity}, {regionKey, c.Region}, {"columns.weight", c.Weight}, {"columns.sample", c.Sample},
		{exposureKey, c.Exposure}, {"incumbent.column", s.Incumbent.Column},
	}
	for i, column := range c.Audit {
		roles = append(roles, role{fmt.Sprintf("columns.audit[%d]", i), column})
	}
	return slices.DeleteFunc(roles, func(r role) bool { return r.column == "" })
}

// maxGlobs bounds the work of trying every glob on every column.
const maxGlobs = 1000

func (c *checker) columns() {
	patterns := slices.Concat(c.Features.Include, c.Features.Exclude, sortedKeys(c.Features.Rules))
	globs := len(slices.DeleteFunc(patterns, func(p string) bool { return !isGlob(p) }))
	c.require(globs <= maxGlobs, "features", "has %d globs, and the limit is %d; use broader ones", globs, maxGlobs)

	included := setOf(c.Features.Include)
	for _, r := range c.roles() {
		c.require(r.key == "outcome.column" || r.column != c.Outcome.Column, r.key, "%q is the outcome; name another column",
			r.column)
		c.require(r.mayPredict() || !included[r.column], "features.include",
			"%q is named in %s, so it cannot be a predictor; take it out of one of them", r.column, r.key)
	}
	for _, name := range c.Features.Exclude {
		c.require(!included[name], "features.exclude", "%q is in features.include too; keep one", name)
	}
}

// Predictors checks every column that the spec names against t, and returns
// those that may enter a model, in t's order. The table has its derived columns.
func (s *Spec) Predictors(t *table.Table) ([]string, error) {
	c := columnChecker{checker: checker{Spec: s}, names: t.Names()}
	c.exists = setOf(c.names)
	reserved := map[string]bool{}
	for _, r := range s.roles() {
		c.column(r.key, r.column)
		if !r.mayPredict() || !s.Features.Names(r.column) {
			reserved[r.column] = true
		}
	}
	for _, column := range sortedKeys(s.Rows.Where) {
		c.column("rows.where."+column, column)
	}
	c.filter(t)
	c.panelConditions(t)
	for _, h := range s.Derived().History() {
		reserved[h.Name()] = true
	}
	for column := range s.Withheld() {
		reserved[column] = true
	}
	included := c.matchAll("features.include", s.Features.Include)
	excluded := c.matchAll("features.exclude", s.Features.Exclude)
	named := setOf(s.Features.Include)
	predictors := slices.DeleteFunc(slices.Clone(c.names), func(name string) bool {
		return reserved[name] || !included[name] || excluded[name] && !named[name]
	})
	c.require(len(predictors) > 0, "features.include",
		"leaves no predictor once excluded columns and those with a role are taken out")
	c.measures(t)
	c.segmentColumn(t)
	c.rules(t, predictors)
	for _, e := range s.Grid {
		for _, pattern := range sortedKeys(e.L1) {
			c.match(e.key+".l1."+pattern, pattern)
		}
		for _, pattern := range sortedKeys(e.L2) {
			c.match(e.key+".l2."+pattern, pattern)
		}
	}
	if c.err != nil {
		return nil, c.err
	}
	return predictors, nil
}

// Names reports whether include lists the column by its exact name.
func (f Features) Names(column string) bool { return slices.Contains(f.Include, column) }

// Excludes reports whether exclude leaves the column out, by its name or by a glob.
func (f Features) Excludes(column string) bool {
	excludes := func(pattern string) bool { return pattern == column || Matches(pattern, column) }
	return !f.Names(column) && slices.ContainsFunc(f.Exclude, excludes)
}

// Rule returns the rule under the column's exact name, or else under the
// longest glob that matches it, or else the default rule.
func (f Features) Rule(column string) Rule {
	if key, ok := bestKey(f.Rules, column); ok {
		return f.Rules[key]
	}
	var r Rule
	r.setDefaults()
	return r
}

// bestKey finds the column's exact name, or else the longest glob that matches it.
func bestKey[V any](byName map[string]V, column string) (key string, ok bool) {
	if _, ok := byName[column]; ok {
		return column, true
	}
	for glob := range byName {
		better := len(glob) > len(key) || len(glob) == len(key) && glob < key
		if better && Matches(glob, column) {
			key = glob
			ok = true
		}
	}
	return key, ok
}

// columnChecker checks a spec against the columns of a table.
type columnChecker struct {
	checker
	names  []string
	exists map[string]bool
}

func (c *columnChecker) column(key, name string) {
	if !c.exists[name] && c.err == nil {
		c.noError(key, table.NoColumn(name, c.names))
	}
}

// match returns the column of that exact name, or else those that the glob
// matches. Matching none is refused: a misspelt exclusion would let a leak in.
func (c *columnChecker) match(key, pattern string) []string {
	if c.err != nil {
		return nil
	}
	if c.exists[pattern] && pattern != "*" {
		return []string{pattern}
	}
	found := slices.DeleteFunc(slices.Clone(c.names), func(name string) bool { return !Matches(pattern, name) })
	if len(found) == 0 {
		c.column(key, pattern)
	}
	return found
}

func (c *columnChecker) matchAll(key string, patterns []string) map[string]bool {
	set := map[string]bool{}
	for i, pattern := range patterns {
		for _, name := range c.match(fmt.Sprintf("%s[%d]", key, i), pattern) {
			set[name] = true
		}
	}
	return set
}

func (c *columnChecker) rules(t *table.Table, predictors []string) {
	f := c.Features
	isPredictor := setOf(predictors)
	for _, pattern := range sortedKeys(f.Rules) {
		key := "features.rules." + pattern
		c.match(key, pattern)
		c.require(!f.Rules[pattern].Force || !c.exists[pattern] || isPredictor[pattern], key+".force",
			"%q is not a predictor; include it, or drop force", pattern)
		c.require(!f.Rules[pattern].KnownAtDecision || c.exists[pattern] && pattern != "*", key+".known_at_decision",
			"is the modeller's word on one column, so give it under that column's exact name")
	}
	for _, column := range t.Columns {
		pattern, ok := bestKey(f.Rules, column.Name)
		if !ok || !isPredictor[column.Name] {
			continue
		}
		key := "features.rules." + pattern
		r := f.Rules[pattern]
		if pattern != column.Name {
			c.require(!c.exists[pattern] || pattern == "*", key,
				"is a column's name, but as a glob it matches %q too; give that column a rule of its own, such as {}",
				column.Name)
		} else {
			c.classingSuits(key, r, column.Type)
		}
	}
}

// hidePathSyntax hides from path.Match the characters that are special only in paths.
var hidePathSyntax = strings.NewReplacer("/", "\x00", `\`, "\x01")

func isGlob(pattern string) bool { return strings.ContainsAny(pattern, "*?[") }

// Matches reports whether a glob matches a name. It knows *, ? and [a-z]. A malformed glob matches nothing.
func Matches(glob, name string) bool {
	if !isGlob(glob) {
		return false
	}
	ok, _ := path.Match(hidePathSyntax.Replace(glob), hidePathSyntax.Replace(name))
	return ok
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
