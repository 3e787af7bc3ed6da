package validation

import (
	"context"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/solver"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// InterceptOnly is the method of the candidate that every grid ends with.
const InterceptOnly = "intercept_only"

// Candidate is one model of the grid. Alpha and Lambda are NaN where they do not
// apply. Under a target, Lambda times a fit's Scale is the lambda that was found.
type Candidate struct {
	ID             int // from 1
	Entry          int // its place in the spec's grid; the intercept-only model's is past the end
	Method, Solver string
	// Settings are those that tell its entry from others, such as "batch_size 32".
	Settings      []string
	Alpha, Lambda float64

	setting solver.Candidate
}

// Fit is one candidate on one fold.
type Fit struct {
	solver.Fit
	Test  Scores
	Trees *Ensemble // nil but for trees, whose coefficients are all 0
}

// split is a fold's rows and its fitted preprocessing.
type split struct {
	train, test []int32
	features    *features.Fold
}

// task is what every fitter works on. The last split is the final fit, and y
// and w cover the development rows.
type task struct {
	spec     *spec.Spec
	encoder  *features.Encoder
	y, w     []float64
	splits   []split
	problems []*solver.Problem // by split
	density  float64           // the share of the table's cells that are stored
}

func (t *task) final() *solver.Problem { return t.problems[len(t.problems)-1] }

func (t *task) judge(k int) judge {
	return newJudge(t.spec.Outcome.Binary(), table.Gather(t.y, t.splits[k].test), table.Gather(t.w, t.splits[k].test))
}

// fitter fits and tests some of the grid's candidates.
type fitter interface {
	// fit is called for each split in turn, and returns a fit for each of its candidates.
	fit(ctx context.Context, split int) ([]Fit, error)
	// polish refines the final fit of its candidate c, which is about to become the model.
	polish(ctx context.Context, c int, fit *Fit) error
	// part returns a fresh fitter of some of its candidates, for a chain of splits.
	part(candidates, splits interval) fitter
	grain() grain
	// cost is roughly the CPU-seconds of one fit of its candidate c.
	cost(c int, rows, terms float64) float64
}

// grid is every candidate fitted on every split.
type grid struct {
	*task
	candidates []Candidate
	fits       [][]Fit // by split, then candidate
	fitters    []fitter
	members    map[fitter][]int // each fitter's candidates
}

// add appends a candidate of the spec's entry at index, as f's next.
func (g *grid) add(f fitter, index int, e spec.Entry, c Candidate) {
	if g.members[f] == nil {
		g.fitters = append(g.fitters, f)
	}
	g.members[f] = append(g.members[f], len(g.candidates))
	c.ID, c.Entry, c.Method, c.Solver = len(g.candidates)+1, index, e.Method, e.Solver
	if last := len(g.candidates) - 1; last >= 0 && g.candidates[last].Entry == index {
		c.Settings = g.candidates[last].Settings
	} else {
		c.Settings = g.spec.Grid.Distinguish(index)
	}
	g.candidates = append(g.candidates, c)
}

// newGrid lists the spec's candidates.
func newGrid(ctx context.Context, t *task) (*grid, error) {
	g, s := &grid{task: t, members: map[fitter][]int{}}, t.spec
	null := spec.Entry{Method: InterceptOnly, Solver: spec.Auto, Loss: spec.Squared, Tolerance: 1e-5}
	var loss solver.Loss = solver.Squared{}
	if s.Outcome.Binary() {
		loss, null.Loss = solver.Logistic{}, spec.Logistic
	}
	g.pose(loss)
	if err := g.admit(); err != nil {
		return nil, err
	}
	for index, entry := range append(slices.Clone(s.Grid), null) {
		if entry.Method == spec.Trees {
			g.addTrees(index, entry)
		} else if err := g.addLinear(ctx, index, entry); err != nil {
			return nil, err
		}
	}
	for range g.splits {
		g.fits = append(g.fits, make([]Fit, len(g.candidates)))
	}
	return g, nil
}

// pose makes each split's problem.
func (t *task) pose(loss solver.Loss) {
	folds := make([]*features.Fold, len(t.splits))
	for k, split := range t.splits {
		folds[k] = split.features
	}
	data, designs := solver.NewData(loss, t.y, t.w), t.encoder.Designs(folds)
	t.problems = make([]*solver.Problem, len(folds))
	parallel.For(len(folds), func(k int) {
		t.problems[k] = data.Problem(designs[k], folds[k], t.splits[k].train, k == len(folds)-1)
	})
}

func (g *grid) polish(ctx context.Context, c int) error {
	for f, members := range g.members {
		if i := slices.Index(members, c); i >= 0 {
			g.final().Forget()
			return f.polish(ctx, i, &g.fits[len(g.fits)-1][c])
		}
	}
	return nil
}
