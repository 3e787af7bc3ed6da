package spec

import (
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/solver/losses"
	"github.com/ballast-risk/ballast/internal/engine/solver/penalties"
)

// method says what one method accepts.
type method struct {
	solvers []string  // the first is the default
	alpha   []float64 // the default; nil for a method without a lambda
	keys    []string  // beyond those of its solver
}

var (
	convexSolvers = slices.Concat([]string{Auto, CD, ADMM, GD, FISTA}, stochasticSolvers)
	lossKeys      = []string{"loss", "huber_delta"}
	pathKeys      = slices.Concat(lossKeys, []string{"alpha", "lambda", "max_abs", "iv_weighted"})
	sparseKeys    = []string{"l1", "target_variables", "refit"}

	methods = withNonconvexMethods(map[string]method{
		Lasso: {
			solvers: convexSolvers,
			alpha:   []float64{1},
			keys:    slices.Concat(pathKeys, sparseKeys),
		},
		ElasticNet: {
			solvers: convexSolvers,
			alpha:   []float64{0.1, 0.3, 0.5, 0.7, 0.9},
			keys:    slices.Concat(pathKeys, sparseKeys, []string{"l2"}),
		},
		Ridge: {
			solvers: slices.Concat(convexSolvers, []string{ClosedForm}),
			alpha:   []float64{0},
			keys:    slices.Concat(pathKeys, []string{"l2"}),
		},
		Unpenalized: {
			solvers: slices.Concat(convexSolvers, []string{ClosedForm}),
			keys:    slices.Concat(lossKeys, []string{"max_abs"}),
		},
		BestSubset: {
			solvers: []string{Auto},
			keys:    slices.Concat(lossKeys, []string{"size", "l2", "max_abs", "refit"}),
		},
		RLS: {
			solvers: []string{Auto},
			alpha:   []float64{0},
			keys:    slices.Concat(lossKeys, []string{"alpha", "lambda", "max_abs", "forgetting"}),
		},
		Trees: {},
	})
)

// withNonconvexMethods adds a method for each penalty that is not convex.
func withNonconvexMethods(all map[string]method) map[string]method {
	for name := range penalties.ByName {
		all[name] = method{
			solvers: []string{Auto, PG, PDCAE, NPG},
			alpha:   []float64{1},
			keys:    slices.Concat(lossKeys, []string{"alpha", "lambda", "refit", "max_iterations"}),
		}
	}
	return all
}

func (c *checker) entry(e *Entry) {
	c.require(e.Method != "", e.key+".method", "is required, as in `method: lasso`")
	c.oneOf(e.key+".method", &e.Method, sortedKeys(methods)...)
	if c.err != nil {
		return
	}
	if e.Method == Trees {
		c.trees(e)
		return
	}
	m := methods[e.Method]
	c.solver(e, m)
	c.onlyKeys(e, slices.Concat([]string{"method", "solver", "tolerance"}, m.keys, solverKeys(e.Solver)))
	c.loss(e)
	c.penalty(e, m)
	c.positiveBelow(e.key+".max_abs", e.MaxAbs, 1e100)
	c.require(!e.IVWeighted || c.Outcome.Binary(), e.key+".iv_weighted", "needs a binary outcome")
	c.require(e.Method != BestSubset || e.Size > 0, e.key+".size", "is required: the number of variables, as in `size: [5, 10]`")
	if e.Method == RLS && !c.given(e.key+".forgetting") {
		e.Forgetting = 1
	}
	c.between(e.key+".forgetting", e.Forgetting, 0.5, 1)
	if e.Nonconvex() {
		c.needEqualPenalties(e)
	}
}

// onlyKeys refuses the settings that would have no effect.
func (c *checker) onlyKeys(e *Entry, valid []string) {
	for _, key := range entryKeys {
		if !slices.Contains(valid, key) {
			c.forbid("does not apply to "+e.Method+" with solver "+e.Solver, e.key+"."+key)
		}
	}
}

func (c *checker) loss(e *Entry) {
	key := e.key + ".loss"
	if c.Outcome.LogOdds() {
		c.oneOf(key, &e.Loss, Logistic, Squared)
		c.require(e.Loss == Logistic || e.Refit, key,
			"squared gives no probabilities; add `refit: "+
				"true` to a sparse method, to select by least squares and then fit a logistic model")
	} else {
		c.oneOf(key, &e.Loss, namesOf(losses.Numeric, func(k losses.Kind) string { return k.Name })...)
	}
	if !losses.Named(e.Loss).Robust {
		c.forbid("needs `loss: huber`", e.key+".huber_delta")
	}
	c.positiveBelow(e.key+".huber_delta", e.HuberDelta, 1e100)
	if e.Solver == ClosedForm {
		c.require(e.Loss == Squared, e.key+".solver", "closed_form needs a numeric outcome and squared loss; use auto")
		c.require(c.coefficientBound(e) == "", e.key+".solver", "closed_form cannot honour %s; use auto", c.coefficientBound(e))
	}
}

// penalty checks the three ways to set strengths: l1 and l2, a target, or alpha and lambda.
func (c *checker) penalty(e *Entry, m method) {
	c.require(!e.L1.negative(), e.key+".l1", "must not be negative")
	c.require(!e.L2.negative(), e.key+".l2", "must not be negative")
	switch {
	case e.L1 != nil || e.L2 != nil:
		c.forbid("does not apply beside l1 and l2", e.key+".alpha", e.key+".lambda", e.key+".target_variables")
	case c.given(e.key + ".target_variables"):
		c.atLeast(e.key+".target_variables", float64(e.TargetVariables), 1)
		c.forbid("is found by target_variables; leave one of them out", e.key+".lambda")
		c.require(!e.Stochastic(), e.key+".target_variables", "needs a solver that converges, such as admm or auto")
		c.alpha(e, m)
		c.require(!slices.Contains(e.Alpha, 0), e.key+".alpha", "must be above 0 to reach target_variables")
	case m.alpha != nil:
		c.alpha(e, m)
		if e.Method == RLS && !c.given(e.key+".lambda") {
			e.Lambda.Values = []float64{1e-3}
		}
		c.lambda(e.key+".lambda", &e.Lambda, c.defaultLambdas(e))
	}
}

func (c *checker) alpha(e *Entry, m method) {
	key := e.key + ".alpha"
	if !c.given(key) && e.Alpha == nil {
		e.Alpha = m.alpha
	}
	c.require(e.Method == ElasticNet || slices.Equal(e.Alpha, m.alpha), key,
		"is fixed at %v for %s; use elastic_net to choose it", m.alpha, e.Method)
	c.require(len(e.Alpha) > 0, key, "lists no value")
	e.Alpha = sortedSet(e.Alpha)
	for _, alpha := range e.Alpha {
		c.between(key, alpha, 0, 1)
	}
}

// HasStepsPath reports whether an entry's path is the short one that suits steps, whose bins are chosen already.
// An L2 penalty does not scale with an outcome in dollars, so there only the lasso has it.
func (s *Spec) HasStepsPath(e Entry) bool {
	scales := e.Method == Lasso || e.Method == ElasticNet && s.Outcome.LogOdds()
	return s.Features.Encoding == Steps && scales && e.TargetVariables == 0
}

// StepsLambdas is the default length of that path, whose penalties halve. A model that is calibrated does without the
// weakest. It ranks no better, and the choice would swing between it and the next from one retrain to another.
func (s *Spec) StepsLambdas() int {
	if s.Outcome.LogOdds() && s.Calibrate.Method != NoCalibration {
		return 3
	}
	return 4
}

func (c *checker) defaultLambdas(e *Entry) int {
	if c.HasStepsPath(*e) {
		return c.StepsLambdas()
	}
	return 50
}

func (c *checker) lambda(key string, l *Lambda, defaultCount int) {
	if l.Values == nil {
		if !c.given(key + ".count") {
			l.Count = defaultCount
		}
		c.between(key+".count", float64(l.Count), 2, MaxCandidates)
		c.positiveBelow(key+".min_ratio", l.MinRatio, 1)
		return
	}
	c.forbid("does not apply to a list of values", key+".count", key+".min_ratio")
	c.require(len(l.Values) > 0, key, "lists no value")
	l.Values = sortedSet(l.Values)
	slices.Reverse(l.Values)
	for _, lambda := range l.Values {
		c.atLeast(key, lambda, 0)
	}
}

// coefficientBound names something that bounds a coefficient, if anything does.
func (c *checker) coefficientBound(e *Entry) string {
	if e.MaxAbs > 0 {
		return "max_abs"
	}
	if c.Features.Encoding == WoE {
		return "the woe encoding, whose coefficients are at most 0"
	}
	if c.Features.Encoding == Steps {
		return "the steps encoding, whose shapes bound its coefficients"
	}
	for _, name := range sortedKeys(c.Features.Rules) {
		r := c.Features.Rules[name]
		if r.Sign != 0 || r.MaxAbs > 0 || r.NeedsBins() {
			return "the bound in features.rules." + name
		}
	}
	return ""
}

// needEqualPenalties refuses what would make the proximal step of a non-convex penalty wrong.
func (c *checker) needEqualPenalties(e *Entry) {
	c.require(c.coefficientBound(e) == "", e.key+".method", "%s cannot honour %s; use lasso", e.Method, c.coefficientBound(e))
	for _, name := range sortedKeys(c.Features.Rules) {
		c.require(c.Features.Rules[name].Penalty == 1, e.key+".method",
			"%s needs equal penalties, but features.rules.%s sets one; use lasso", e.Method, name)
	}
}
