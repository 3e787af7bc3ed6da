package train

import (
	"context"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/solver"
	"github.com/ballast-risk/ballast/internal/engine/solver/losses"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// Grid is a spec's candidates, ready to be fitted: all at once, or task by task
// on several machines, with the same result.
type Grid struct {
	Trials
	chain    []problem // the order of fitting: the folds, and then the final fit
	final    problem
	fitters  []fitter
	members  map[fitter][]*Trial
	tasks    [][]piece
	outcomes *solver.Data
	density  float64 // the share of the table's cells that are stored

	workspace solver.Workspace // shared by every solver of the grid, one at a time
}

// problem is a fold as a solver sees it.
type problem struct {
	*Fold
	design *features.Design
	solver *solver.Problem
	fit    func(*Trial) *Fit // where a trial keeps its fit to this fold
}

// fitter fits and tests some of the grid's candidates.
type fitter interface {
	// start returns a fresh run of some of its candidates over a chain of problems.
	start(candidates interval, chain []problem) run
	grain() grain
	// cost is roughly the CPU-seconds of one fit of its candidate c.
	cost(c int, rows, terms float64) float64
}

// run works along a chain of problems, and may start each fit from the one before.
type run interface {
	// next returns a fit for each candidate on the next problem of the chain.
	next(ctx context.Context) ([]Fit, error)
}

// NewGrid lists the spec's candidates, and cuts their fitting into tasks.
func NewGrid(ctx context.Context, d *Data) (*Grid, error) {
	g := &Grid{Trials: Trials{Data: d}, members: map[fitter][]*Trial{}, density: d.table.Density()}
	baseline := spec.Entry{Method: record.InterceptOnly, Solver: spec.Auto, Loss: spec.Squared, Tolerance: 1e-5}
	var loss solver.Loss = losses.Squared{}
	if d.Spec.Outcome.LogOdds() {
		loss = losses.Logistic{}
		baseline.Loss = spec.Logistic
	}
	g.setUp(loss)
	if err := g.checkLimits(); err != nil {
		return nil, err
	}
	for index, entry := range append(slices.Clone(d.Spec.Grid), baseline) {
		if entry.Method == spec.Trees {
			g.addTrees(index, entry)
		} else if err := g.addLinear(ctx, index, entry); err != nil {
			return nil, err
		}
	}
	g.tasks = g.cut(g.leastSeconds())
	return g, nil
}

// setUp makes the problem of each tuning fold and of the final fit.
func (g *Grid) setUp(loss solver.Loss) {
	g.outcomes = solver.NewData(loss, g.Y, g.W)
	g.chain = g.problems(append(slices.Clone(g.Folds), g.Final))
	for k := range g.chain {
		p := &g.chain[k]
		p.fit = func(t *Trial) *Fit { return &t.Folds[k] }
		if p.Fold == g.Final {
			p.fit = func(t *Trial) *Fit { return &t.Final }
			g.final = *p
		}
	}
}

// problems makes those of folds that are to be fitted one after another.
func (g *Grid) problems(folds []*Fold) []problem {
	designs := g.designs(folds)
	problems := make([]problem, len(folds))
	parallel.For(len(folds), func(k int) {
		fold := folds[k]
		problems[k] = problem{Fold: fold, design: designs[k], solver: g.outcomes.Problem(designs[k], fold.Features, fold.Train, fold == g.Final)}
	})
	return problems
}

// designs gives folds that share the final fit's preprocessing its design too, which a solver has read already.
func (g *Grid) designs(folds []*Fold) []*features.Design {
	fitted := make([]*features.Fold, len(folds))
	areFinal := g.final.design != nil
	for k, fold := range folds {
		fitted[k] = fold.Features
		areFinal = areFinal && fold.Features == g.Final.Features
	}
	if areFinal {
		return slices.Repeat([]*features.Design{g.final.design}, len(folds))
	}
	return g.Encoder.Designs(fitted)
}

// add numbers the trials of the spec's entry at index, and gives them to a fitter.
func (g *Grid) add(f fitter, index int, e spec.Entry, trials ...*Trial) {
	if g.members[f] == nil {
		g.fitters = append(g.fitters, f)
	}
	g.members[f] = append(g.members[f], trials...)
	settings := g.Spec.Grid.Distinguish(index)
	for _, t := range trials {
		t.ID = len(g.Candidates) + 1
		t.Entry = index
		t.Method = e.Method
		t.Solver = e.Solver
		t.Settings = settings
		t.Folds = make([]Fit, len(g.Folds))
		if e.Method == record.InterceptOnly {
			g.Baseline = t
		} else {
			g.Candidates = append(g.Candidates, t)
		}
	}
}

// Every fit keeps a number for each term. One with no L1 penalty also writes each to a file.
const (
	keptBytes, writtenBytes = 8, 80
	maxFitBytes             = 8 << 30
)

// checkLimits refuses a grid that is too large for the data, before anything is fitted.
func (g *Grid) checkLimits() error {
	terms := len(g.Final.Features.Terms)
	bytes := 0
	for _, e := range g.Spec.Grid {
		if err := g.checkSize(e); err != nil {
			return g.Spec.Errorf("grid", "%v", err)
		}
		each := keptBytes
		if e.Method == spec.Ridge || slices.Contains(e.Alpha, 0) {
			each += writtenBytes
		}
		bytes += each * spec.Grid{e}.Candidates() * len(g.chain) * terms
	}
	if bytes > maxFitBytes {
		return g.Spec.Errorf("grid", "its coefficients for %s would take %d GB, and the limit is %d; leave out ridge, or try fewer lambdas or folds",
			words.Count(terms, "term"), bytes>>30+1, maxFitBytes>>30)
	}
	return nil
}
