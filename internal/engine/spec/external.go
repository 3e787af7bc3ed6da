package spec

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/expression"
)

// How a vendor's score becomes a prediction.
const (
	FittedScale      = "fitted"      // by a line in the log odds, fitted to the development rows
	PointsScale      = "points"      // by the spec's scorecard scaling
	ProbabilityScale = "probability" // it is one already
)

// External is a model that was built elsewhere, which a run tests and does not fit: a points table, or a column of scores.
type External struct {
	Table  string `json:"table,omitempty"` // as CSV
	Column string `json:"column,omitempty"`
	Scale  string `json:"scale,omitempty"`
}

// Given reports whether the spec has such a model.
func (e External) Given() bool { return e != External{} }

// Variable names the column whose line gives the log odds. That of a probability is derived.
func (e External) Variable() string {
	if e.Scale == ProbabilityScale {
		return e.Column + "_log_odds"
	}
	return e.Column
}

// external comes before the checks of what a fit would use. Those keys are refused
// by their values, since a resolved spec gives them with their defaults.
func (c *checker) external() {
	if !c.given("external") {
		return
	}
	e := &c.External
	c.require(c.Outcome.Binary(), "external", "applies only to a binary outcome")
	c.require((e.Table == "") != (e.Column == ""), "external", "needs either `table`, a points table as CSV, or `column`, the name of a score")
	if e.Table != "" {
		c.forbid("applies only to external.column; a table's scaling is under scorecard", "external.scale")
		c.require(strings.Contains(e.Table, "\n"), "external.table",
			"must hold the table itself, and not a file's name; `ballast import FILE --spec` prints it")
	} else {
		c.oneOf("external.scale", &e.Scale, FittedScale, PointsScale, ProbabilityScale)
	}
	c.refuseFitting()
	c.Calibrate.Method = NoCalibration
	if e.Scale == ProbabilityScale {
		c.deriveLogOdds()
	}
}

func (c *checker) refuseFitting() {
	const why = "does not apply to an external model, which is not fitted here"
	c.forbid(why, "grid", "segments", "update", "calibrate.rate", "scorecard.round", "select.max_variables", "select.min_stability")
	c.require(c.Validation.Folds == 0, "validation.folds", why)
	c.require(c.Calibrate.Method != CrossFit, "calibrate.method", why)

	const onlyWords = why + "; under features it takes only rules with reason, family and known_at_decision"
	asked, plain := c.Features, defaultFeatures()
	plain.Rules = asked.Rules
	if asked.Encoding == Linear {
		plain.Encoding = Linear
	}
	c.require(reflect.DeepEqual(asked, plain), "features", onlyWords)
	for _, name := range sortedKeys(asked.Rules) {
		rule := asked.Rules[name]
		described := Rule{Reason: rule.Reason, Family: rule.Family, KnownAtDecision: rule.KnownAtDecision}
		described.setDefaults()
		c.require(reflect.DeepEqual(rule, described), "features.rules."+name, onlyWords)
	}
}

// deriveLogOdds keeps a probability of 0 or 1 finite, at odds of a million to one.
func (c *checker) deriveLogOdds() {
	name := c.External.Variable()
	formula := fmt.Sprintf("log(max(%[1]s, 0.000001) / max(1 - %[1]s, 0.000001))", expression.QuoteName(c.External.Column))
	if c.Derive == nil {
		c.Derive = map[string]string{}
	}
	c.require(c.Derive[name] == "" || c.Derive[name] == formula, "derive."+name, "is the name that external.scale gives the log odds; choose another")
	c.Derive[name] = formula
}
