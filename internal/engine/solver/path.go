package solver

import (
	"context"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// LargestL1 returns the top of a regularisation path: the least L1 strength at
// which every penalised coefficient is zero. That is max_j |g_j| / v_j, where g is
// the gradient at the fit of the forced terms alone and v_j is a term's penalty
// factor. It is 0 where no penalised term can improve on the forced ones.
func (ws *Workspace) LargestL1(ctx context.Context, p *Problem, ivWeighted bool) (float64, error) {
	if !p.varies {
		return 0, nil
	}
	g, err := ws.forcedGradient(ctx, p)
	if err != nil {
		return 0, err
	}
	largest := 0.0
	for j, e := range p.penalty(Candidate{L1: 1, IVWeighted: ivWeighted}) {
		if e.l1 > 0 {
			bounds := elasticNet{lower: e.lower, upper: e.upper}
			largest = max(largest, bounds.violation(0, g[j])/e.l1)
		}
	}
	return largest, nil
}

// forcedGradient returns the gradient at the fit that has no penalised term.
func (ws *Workspace) forcedGradient(ctx context.Context, p *Problem) ([]float64, error) {
	if g, ok := ws.forcedGradients[p.key()]; ok {
		return g, nil
	}
	it := p.newIterate(Candidate{L1: math.Inf(1), Tolerance: 1e-6})
	n := newNewton[float64](newEvaluator(p, ws), nil)
	if err := n.solveFrom(ctx, it, p.nullCoefficients(), 1e-10); err != nil {
		return nil, err
	}
	if ws.forcedGradients == nil {
		ws.forcedGradients = map[problemKey][]float64{}
	}
	ws.forcedGradients[p.key()] = it.g
	return it.g, nil
}

// concurrentPaths is how many paths advance together. Only their iterates are in memory.
const concurrentPaths = 8

// path is a run of candidates with falling strengths.
type path struct {
	remaining []int    // the candidates that are still to be fitted
	last      *iterate // the one before them, if it converged
}

func splitIntoPaths(candidates []Candidate) (paths []*path) {
	for c, candidate := range candidates {
		if c == 0 || candidate.L1 > candidates[c-1].L1 || candidate.L2 > candidates[c-1].L2 {
			paths = append(paths, new(path))
		}
		current := paths[len(paths)-1]
		current.remaining = append(current.remaining, c)
	}
	return paths
}

// fitPaths fits a problem that is read by column. Each candidate is warm-started from the one before it on its path.
func fitPaths(ctx context.Context, ev *evaluator, candidates []Candidate, inner subproblemSolver, maxSteps int) ([]Fit, error) {
	fits := make([]Fit, len(candidates))
	paths := splitIntoPaths(candidates)
	for len(paths) > 0 {
		active := paths[:min(len(paths), concurrentPaths)]
		next := make([]int, len(active))
		its := make([]*iterate, len(active))
		for k, path := range active {
			next[k] = path.remaining[0]
			path.remaining = path.remaining[1:]
			its[k] = ev.newIterate(candidates[next[k]])
			its[k].maxSteps = maxSteps
			its[k].cancelled = ctx.Err
			its[k].startAfter(ev.Problem, path.last)
			path.last = nil
		}
		if err := newNewton[float64](ev, inner).run(ctx, its, maxIterations); err != nil {
			return nil, err
		}
		found, err := ev.finish(ctx, table.Gather(candidates, next), its)
		if err != nil {
			return nil, err
		}
		for k, path := range active {
			fits[next[k]] = found[k]
			if found[k].Status == Converged {
				path.last = its[k]
			}
		}
		paths = slices.DeleteFunc(paths, func(p *path) bool { return len(p.remaining) == 0 })
	}
	return fits, ctx.Err()
}

// startAfter starts from the last iterate of a path, if there is one, and with its gradient where that holds.
func (it *iterate) startAfter(p *Problem, last *iterate) {
	if last == nil {
		it.startAt(p, p.nullCoefficients())
		return
	}
	it.startAt(p, slices.Clone(last.b))
	if slices.Equal(it.b, last.b) {
		it.setExact(p, last.sums)
	}
}
