package spec

import (
	"cmp"
	"slices"
)

const defaultHalfLife = 12

// Update says how an online update learns. Its zero values stand for the
// defaults, so that a spec which never updates does not carry them.
type Update struct {
	Solver string `json:"solver,omitempty"` // rls, or a stochastic one
	// HalfLifeMonths is how many later months halve the weight of a row, and of the parent.
	HalfLifeMonths float64 `json:"half_life_months,omitempty"`
	Loss           string  `json:"loss,omitempty"`
	BatchSize      int     `json:"batch_size,omitempty"`
	LearningRate   float64 `json:"learning_rate,omitempty"`
	Epochs         int     `json:"epochs,omitempty"`
}

func (c *checker) update() {
	if !c.given("update") {
		return
	}
	c.needTime("update")
	c.oneOf("update.solver", &c.Update.Solver, slices.Concat([]string{RLS}, stochasticSolvers)...)
	c.between("update.half_life_months", c.Update.HalfLifeMonths, 1, maxMonths)
	if c.Outcome.LogOdds() {
		c.forbid("applies only to a numeric outcome", "update.loss")
	}
	if c.Update.Solver == RLS {
		c.forbid("does not apply to rls", "update.batch_size", "update.learning_rate", "update.epochs")
	}
	c.updateEntry()
}

// updateEntry writes the update as a grid entry, and checks it as one.
func (c *checker) updateEntry() Entry {
	u := c.Update
	e := Entry{key: "update", Loss: u.Loss, Tolerance: defaultTolerance}
	if slices.Contains(stochasticSolvers, u.Solver) {
		e.Method = Unpenalized
		e.Solver = u.Solver
		e.BatchSize = u.BatchSize
		e.LearningRate = u.LearningRate
		e.Epochs = u.Epochs
		c.stochastic(&e)
	} else {
		e.Method = RLS
		e.Solver = Auto
		e.Alpha = []float64{0}
		e.Lambda = Lambda{Values: []float64{0}}
		e.Forgetting = 1
	}
	c.loss(&e)
	return e
}

// Updating returns the experiment that an online update carries out: one
// candidate, and so no folds and nothing to select.
func (s *Spec) Updating() *Spec {
	u := *s
	c := checker{Spec: s}
	u.Grid = Grid{c.updateEntry()}
	u.Validation.Folds = 0
	u.Select = Select{Metric: s.Select.Metric, Rule: s.Select.Rule}
	u.Update.HalfLifeMonths = cmp.Or(s.Update.HalfLifeMonths, defaultHalfLife)
	return &u
}

// RecalibratedUnder returns the experiment of a recalibration: the parent's own, with the
// months, the holdout and the long-run rate of the present spec.
func (s *Spec) RecalibratedUnder(present *Spec) *Spec {
	r := *s
	r.Rows.From, r.Rows.To = present.Rows.From, present.Rows.To
	r.Outcome.AsOf = present.Outcome.AsOf
	r.Validation.HoldoutMonths = present.Validation.HoldoutMonths
	r.Calibrate.Rate = present.Calibrate.Rate
	return &r
}
