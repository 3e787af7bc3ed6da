package validation

import (
	"cmp"
	"context"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/solver"
	"github.com/ballast-risk/ballast/internal/engine/spec"
)

// A grid is cut by its spec and data alone, never by the machine, since a fit's
// last digits depend on the fits that it started from. Costs are rough
// CPU-seconds: a wrong one unbalances the tasks, and harms nothing else.
const (
	taskSeconds = 5
	maxTasks    = 250 // roughly
)

// interval is the numbers from one up to, but not including, another.
type interval struct{ from, to int }

func (v interval) has(i int) bool { return v.from <= i && i < v.to }
func (v interval) size() int      { return v.to - v.from }

// piece is some of a fitter's candidates over a chain of splits.
type piece struct {
	fitter             fitter
	candidates, splits interval
	cost               float64
}

// grain is the least that a fitter can be given without wasting work.
type grain struct {
	candidates, splits int
	// independent says that no fit depends on how the work is cut.
	independent bool
}

// whole returns all of a fitter's work as one piece.
func (g *grid) whole(f fitter) piece {
	return g.piece(f, interval{0, len(g.members[f])}, interval{0, len(g.splits)})
}

func (g *grid) piece(f fitter, candidates, splits interval) piece {
	p := piece{fitter: f, candidates: candidates, splits: splits}
	for k := splits.from; k < splits.to; k++ {
		terms := float64(len(g.splits[k].features.Terms))
		for c := candidates.from; c < candidates.to; c++ {
			p.cost += f.cost(c, float64(len(g.splits[k].train)), terms*g.density)
		}
	}
	return p
}

// cut divides the grid into tasks of about so many seconds, the dearest first.
// A small grid is one task.
func (g *grid) cut(seconds float64) (tasks [][]piece) {
	total := 0.0
	for _, f := range g.fitters {
		total += g.whole(f).cost
	}
	target := max(seconds, total/maxTasks)
	var pieces []piece
	for _, f := range g.fitters {
		pieces = append(pieces, g.divide(f, int(g.whole(f).cost/target))...)
	}
	if total < 2*target {
		return [][]piece{pieces}
	}
	slices.SortStableFunc(pieces, func(a, b piece) int { return cmp.Compare(b.cost, a.cost) })
	packed := target
	for _, p := range pieces {
		if packed >= target/2 {
			tasks, packed = append(tasks, nil), 0
		}
		tasks[len(tasks)-1], packed = append(tasks[len(tasks)-1], p), packed+p.cost
	}
	return tasks
}

// divide cuts a fitter's work into about so many pieces, or as many as its grain allows.
func (g *grid) divide(f fitter, wanted int) (pieces []piece) {
	least, candidates, splits := f.grain(), len(g.members[f]), len(g.splits)
	share := func(wanted, available int) int { return max(1, min(wanted, available)) }
	chains := share(wanted, splits/least.splits)
	groups := share(wanted/chains, candidates/least.candidates)
	for i := range groups {
		for j := range chains {
			pieces = append(pieces, g.piece(f,
				interval{i * candidates / groups, (i + 1) * candidates / groups}, interval{j * splits / chains, (j + 1) * splits / chains}))
		}
	}
	return pieces
}

func (l *linear) part(candidates, splits interval) fitter {
	return &linear{
		entry: l.entry, loss: l.loss, solver: solver.New(l.entry, l.loss, l.spec.Validation.Seed),
		settings: l.settings[candidates.from:candidates.to], task: l.task, end: splits.to,
	}
}

func (l *linear) grain() grain {
	switch {
	case l.byColumn(): // each fit starts from the one before it on the path
		return grain{candidates: len(l.settings), splits: 1}
	case l.entry.BatchSize > 0, l.entry.Method == spec.RLS:
		return grain{candidates: 16, splits: 1}
	case l.firstOrder():
		return grain{candidates: 16, splits: 6}
	}
	// Candidates share Hessians, and a cold start costs about two warm folds.
	return grain{candidates: 250, splits: 6}
}

func (l *linear) byColumn() bool { return l.final().ByColumn(l.entry) }

func (l *linear) firstOrder() bool {
	return l.entry.Nonconvex() || l.entry.Solver == spec.GD || l.entry.Solver == spec.FISTA
}

func (l *linear) cost(_ int, rows, terms float64) float64 {
	pass, hessian := 3e-11*rows*terms, 2e-11*rows*terms*terms
	switch {
	case l.byColumn():
		return 1e-8 * rows * terms
	case l.entry.Method == spec.RLS:
		return 30 * hessian
	case l.entry.BatchSize > 0:
		return 60 * pass
	case l.loss == (solver.Squared{}):
		return 1e-8 * terms * terms
	case l.firstOrder():
		return 20 * pass
	}
	return 1.5*pass + hessian/float64(len(l.settings))
}

// someTrees is a fitter of trees that sees only the splits from first on.
type someTrees struct {
	*trees
	first int
}

func (t someTrees) fit(ctx context.Context, k int) ([]Fit, error) { return t.trees.fit(ctx, k-t.first) }

func (t *trees) part(candidates, splits interval) fitter {
	chain := *t.task // so that it works no further ahead than its last split
	chain.splits, chain.problems = t.splits[splits.from:splits.to], t.problems[splits.from:splits.to]
	return someTrees{&trees{task: &chain, entries: t.entries[candidates.from:candidates.to]}, splits.from}
}

func (*trees) grain() grain { return grain{candidates: 1, splits: 1, independent: true} }

func (t *trees) cost(c int, rows, terms float64) float64 {
	return 1.5e-10 * rows * (terms + 20) * float64(t.entries[c].Rounds*t.entries[c].Depth)
}
