package solver

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
)

// coordinateDescent is glmnet's method. It follows each path with warm starts, and solves each
// Newton subproblem over a working set by cycling through the soft-thresholding updates
//
//	z_j <- S(H_jj z_j - g_j, l1_j) / (H_jj + l2_j),   S(u, t) = sign(u) max(|u| - t, 0)
//
// where g is the model's gradient at z. It reads one column's non-zeros at a time and never forms H,
// so it suits wide or sparse data. On dense data with few terms, proximalNewton is faster.
//
// Where rows far outnumber terms, H comes from a sample of the rows, as in subsampled Newton
// methods. Gradients still come from all rows, in one pass for all candidates.
//
// Reference: Friedman, Hastie and Tibshirani (2010), Regularization paths for
// generalized linear models via coordinate descent, Journal of Statistical Software 33(1).
type coordinateDescent struct {
	newtonPolish
	last lastFold
}

// sampledRowsPerTerm give the curvature to within about a fifth.
const sampledRowsPerTerm = 100

// isTall reports whether a sample would be much smaller than the training rows.
func (p *Problem) isTall() bool {
	return p.layout == byRow && !p.isSmall() && len(p.rows) >= 2*sampledRowsPerTerm*p.dimension()
}

func (m *coordinateDescent) fit(ctx context.Context, ev *evaluator, candidates []Candidate) ([]Fit, error) {
	columnwise := ev.inLayout(byColumn)
	if !ev.isTall() {
		return fitPaths(ctx, columnwise, candidates, nil, 0)
	}
	its := m.last.iterates(ev.Problem, candidates)
	solve := solveWithSampledHessian[float64]
	if ev.float32Suffices(candidates) {
		solve = solveWithSampledHessian[float32]
	}
	if err := solve(ctx, ev, its); err != nil {
		return nil, err
	}

	// What the sample or float32 could not finish is redone with neither.
	unfinished := slices.DeleteFunc(slices.Clone(its), (*iterate).converged)
	for _, it := range unfinished {
		it.restart(columnwise.Problem)
	}
	if err := newNewton[float64](columnwise, nil).run(ctx, unfinished, maxIterations); err != nil {
		return nil, err
	}
	fits, err := ev.finish(ctx, candidates, its)
	m.last = lastFold{ev.Problem, slices.Clone(fits)}
	return fits, err
}

func solveWithSampledHessian[T kernel.Float](ctx context.Context, ev *evaluator, its []*iterate) error {
	prepare[T](ev)
	n := newNewton[T](ev, nil)
	sample := newEvaluator(ev.importanceSample(sampledRowsPerTerm*ev.dimension()), new(Workspace))
	columns := sample.columns()
	for iteration := 0; iteration < maxFastIterations && ctx.Err() == nil; iteration++ {
		parallel.For(len(its), func(c int) {
			it := its[c]
			if it.trial == nil && !it.finished() {
				_, curvatures := sample.differentiate(columnScores(columns, it.b, len(sample.rows)), sample.rows)
				sample.stepOnWorkingSet(columns, curvatures, nil, it)
			}
		})
		// Each has its trial point, so this is only the pass and the line search.
		if err := n.run(ctx, its, 1); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// importanceSample returns the problem on a systematic sample of about so many rows, weighted to stand
// for all. A row's chance goes by its squared length, so rare flags and outliers are kept.
func (ev *evaluator) importanceSample(size int) *Problem {
	importance := make([]float64, len(ev.rows))
	ev.eachTermRow(func(i int, terms []float32) { importance[i] = ev.w[ev.rows[i]] * float64(kernel.Dot(terms, terms)) })
	scale := float64(size) / floats.Sum(importance)
	var rows []int32
	w := make([]float64, len(ev.w))
	cumulative := 0.5
	for i, row := range ev.rows {
		chance := min(1, importance[i]*scale)
		cumulative += chance
		if cumulative >= 1 {
			cumulative--
			rows = append(rows, row)
			w[row] = ev.w[row] / chance
		}
	}
	return ev.reweighted(rows, w, byColumn)
}
