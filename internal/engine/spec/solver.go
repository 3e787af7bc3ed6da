package spec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/solver/optimisers"
)

// The solvers, but for the stochastic ones, which package optimisers lists.
const (
	Auto       = "auto"
	ClosedForm = "closed_form"
	CD         = "cd"
	ADMM       = "admm"
	GD         = "gd"
	FISTA      = "fista"
	PG         = "pg"
	PDCAE      = "pdcae"
	NPG        = "npg"
)

// The schedules of a learning rate.
const (
	Constant = "constant"
	Decay    = "decay"
	Cyclic   = "cyclic"
)

const defaultTolerance = 1e-5

var (
	stochasticSolvers = namesOf(optimisers.All, func(o optimisers.Optimiser) string { return o.Name })

	presets = map[string]struct{ solver, schedule string }{
		"cold_start": {"adagrad", Decay},
		"iterating":  {"adam", Decay},
		"mature":     {"momentum", Cyclic},
	}
)

func namesOf[T any](all []T, name func(T) string) (names []string) {
	for _, one := range all {
		names = append(names, name(one))
	}
	return names
}

// solverKeys are the settings that a solver adds to its method's.
func solverKeys(solver string) (keys []string) {
	switch solver {
	case ADMM:
		return []string{"max_iterations", "anneal"}
	case GD, FISTA:
		return []string{"max_iterations"}
	}
	o, stochastic := optimisers.Named(solver)
	if stochastic {
		keys = []string{"preset", "batch_size", "learning_rate", "epochs", "rate_schedule", "early_stopping"}
	}
	if o.Momentum > 0 {
		keys = append(keys, "momentum")
	}
	return keys
}

func (c *checker) solver(e *Entry, m method) {
	if e.Preset != "" {
		c.oneOf(e.key+".preset", &e.Preset, sortedKeys(presets)...)
		preset := presets[e.Preset]
		e.Solver = cmp.Or(e.Solver, preset.solver)
		e.RateSchedule = cmp.Or(e.RateSchedule, preset.schedule)
		c.require(e.Solver == preset.solver, e.key+".solver", "is %s under the preset %s; leave one of them out",
			preset.solver, e.Preset)
	}
	for _, other := range methods {
		c.require(!slices.Contains(other.solvers, e.Solver) || slices.Contains(m.solvers, e.Solver), e.key+".solver",
			"%s cannot fit %s. The choices are: %s", e.Solver, e.Method, strings.Join(m.solvers, ", "))
	}
	c.oneOf(e.key+".solver", &e.Solver, m.solvers...)
	if !c.given(e.key + ".tolerance") {
		e.Tolerance = defaultTolerance
	}
	c.between(e.key+".tolerance", e.Tolerance, 1e-12, 0.1)
	c.between(e.key+".max_iterations", float64(e.MaxIterations), 1, 1e6)
	if e.Stochastic() {
		c.stochastic(e)
	}
}

func (c *checker) stochastic(e *Entry) {
	c.atLeast(e.key+".batch_size", float64(e.BatchSize), 1)
	c.positiveBelow(e.key+".learning_rate", e.LearningRate, 1e6)
	c.between(e.key+".epochs", float64(e.Epochs), 1, 1e5)
	c.oneOf(e.key+".rate_schedule", &e.RateSchedule, Decay, Constant, Cyclic)
	c.positiveBelow(e.key+".momentum", e.Momentum, 1)
	c.atLeast(e.key+".early_stopping", float64(e.EarlyStopping), 1)
	e.BatchSize = cmp.Or(e.BatchSize, 192)
	o, _ := optimisers.Named(e.Solver)
	e.Momentum = cmp.Or(e.Momentum, o.Momentum)
}
