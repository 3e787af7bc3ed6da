package solver

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// The separation test. A logistic fit has a finite optimum only if its free terms, those with no penalty
// and no bounds, leave the bads and the goods overlapping (Albert and Anderson, 1984, On the existence of
// maximum likelihood estimates in logistic regression models, Biometrika 71(1)). A separated fit
// passes the KKT check, since the gradient fades as the coefficients grow, so it needs a test of its own.
//
// By Stiemke's lemma the rows overlap if sum_i r_i x_i = 0 for some r that is positive on every good
// and negative on every bad. A Newton step d on the free terms solves g + H d = 0, which is that sum with
//
//	r_i = w_i (p_i - y_i + p_i (1 - p_i) x_i'd)
//
// Each r_i has the sign of p_i - y_i if |x_i'd| < 1. So a step that moves every score by less than 1 proves
// overlap. Under separation the gradient fades with no such step. This costs a few passes, where the
// usual test is a linear program over all rows. A fraction between 0 and 1 is both a good and a bad, so its r may have either sign.

// overlapScoreChange is that bound of 1, with a margin for rounding.
const overlapScoreChange = 0.5

// separationVerdicts are the sets of free coefficients that have been tested. Each is in ascending order.
type separationVerdicts struct{ overlapping, separating [][]int32 }

// overlaps reports whether free lies within a set that overlaps.
func (v *separationVerdicts) overlaps(free []int32) bool {
	return slices.ContainsFunc(v.overlapping, func(set []int32) bool { return isSubset(free, set) })
}

// separatingWithin returns a set within free that separates.
func (v *separationVerdicts) separatingWithin(free []int32) (set []int32, found bool) {
	for _, set := range v.separating {
		if isSubset(set, free) {
			return set, true
		}
	}
	return nil, false
}

func isSubset(a, b []int32) bool { return len(table.Without(a, b)) == 0 }

// markSeparated sets the status of the fits whose free terms separate.
func (ev *evaluator) markSeparated(ctx context.Context, its []*iterate, fits []Fit) error {
	if !ev.properties.Separable {
		return nil
	}
	free := make([][]int32, len(its))
	var toTest []int
	for c, it := range its {
		free[c] = it.penalty.freeCoefficients()
		if len(free[c]) > 1 && fits[c].Status != Diverged {
			toTest = append(toTest, c)
		}
	}
	// The largest go first, since a set that overlaps clears all its subsets.
	slices.SortStableFunc(toTest, func(a, b int) int { return cmp.Compare(len(free[b]), len(free[a])) })
	for _, c := range toTest {
		if err := ev.testSeparation(ctx, its[c], free[c]); err != nil {
			return err
		}
		if set, ok := ev.separation.separatingWithin(free[c]); ok {
			fits[c].Status = Separated
			for _, j := range table.Without(set, []int32{0}) {
				fits[c].Separating = append(fits[c].Separating, int(j-1))
			}
		}
	}
	return nil
}

func (p penalty) freeCoefficients() (free []int32) {
	for j := range p {
		if p[j].free() {
			free = append(free, int32(j))
		}
	}
	return free
}

// testSeparation records a verdict that covers free, unless there is one. The cheapest tests come first.
func (ev *evaluator) testSeparation(ctx context.Context, fitted *iterate, free []int32) error {
	verdicts := &ev.separation
	_, separates := verdicts.separatingWithin(free)
	if separates || verdicts.overlaps(free) {
		return nil
	}
	flags := ev.oneSidedFlags(free)
	if len(flags) > 0 {
		verdicts.separating = append(verdicts.separating, flags)
		return nil
	}
	if ev.overlapsOnSample(fitted, free) {
		verdicts.overlapping = append(verdicts.overlapping, free)
		return nil
	}
	return ev.testByNewtonSteps(ctx, fitted, free)
}

// oneSidedFlags lists the free flags whose rows are all 0 or all 1, which is how most fits separate.
func (p *Problem) oneSidedFlags(free []int32) (flags []int32) {
	y := p.y
	p.fold.EachTerm(func(j int, v *features.Variable) {
		_, isFree := slices.BinarySearch(free, int32(j+1))
		if !isFree || p.terms[j].Bin == features.ValueTerm {
			return
		}
		var seen [2]bool
		for row := range p.design.Flagged(v, p.terms[j].Bin, p.rows) {
			seen[0] = seen[0] || y[row] < 1
			seen[1] = seen[1] || y[row] > 0
			if seen[0] && seen[1] {
				return
			}
		}
		flags = append(flags, int32(j+1))
	})
	return flags
}

// overlapsOnSample tries the proof with H from a sample of the rows. A converged fit's gradient is so
// small that changing r on those rows alone can cancel it. That holds against rounding only if
// the sample's Hessian is well clear of singular.
func (ev *evaluator) overlapsOnSample(fitted *iterate, free []int32) bool {
	const (
		largestStride   = 16
		rowsPerTerm     = 100
		leastEigenvalue = 1e-3 // as a share of the loss's curvature
	)
	if ev.layout == byColumn || ev.isSmall() || !fitted.converged() {
		return false
	}
	stride := max(1, min(largestStride, len(ev.rows)/(rowsPerTerm*len(free))))
	var rows []int32 // one block in every stride
	for blocks := range slices.Chunk(ev.rows, kernel.Block*stride) {
		rows = append(rows, blocks[:min(len(blocks), kernel.Block)]...)
	}
	sums := kernel.NewMatrix[float64](ev.design.Width(), ev.design.Width())
	addHessian[float64](ev, &sums, 1, rows, ev.theta(fitted.b))
	overTerms := termHessian[float64](ev.Problem, &sums)
	h := kernel.NewMatrix[float64](len(free), len(free))
	freeStep := kernel.NewVector[float64](len(free))
	for k, j := range free {
		copy(h.Row(k), table.Gather(overTerms.Row(int(j)), free))
		freeStep[k] = fitted.g[j]
	}
	// H - floor I has a Cholesky factor only if every eigenvalue of H is above the floor.
	var factor kernel.Cholesky
	floor := leastEigenvalue * ev.Curvature() * float64(len(rows)) / float64(len(ev.rows))
	if !factor.Factor(&h, slices.Repeat([]float64{-floor}, len(free))) || !factor.Factor(&h, make([]float64, len(free))) {
		return false
	}
	factor.Solve(freeStep)
	step := make([]float64, len(fitted.b))
	for k, j := range free {
		step[j] = freeStep[k]
	}
	return ev.largestScore(step, rows) < overlapScoreChange
}

// testByNewtonSteps fits the free terms alone, until a step proves overlap or the gradient has faded.
func (ev *evaluator) testByNewtonSteps(ctx context.Context, fitted *iterate, free []int32) error {
	verdicts := &ev.separation
	it := ev.startSeparationTest(fitted, free)
	n := newNewton[float64](ev, nil)
	for iteration := 0; ; iteration++ {
		it.poorSteps = ownHessianAfter // the proof needs the exact Hessian
		if it.trial == nil {
			n.proposeTrials([]*iterate{it})
			step := difference(it.trial, it.b)
			if ev.largestScore(step, ev.rows) < overlapScoreChange {
				verdicts.overlapping = append(verdicts.overlapping, free)
				return nil
			}
			if it.kkt < 1e-10 || iteration > maxIterations {
				// By now only the coefficients that run off to infinity still move.
				least := 1e-4 * floats.Norm(step, math.Inf(1))
				moving := slices.DeleteFunc(slices.Clone(free), func(j int32) bool { return math.Abs(step[j]) < least })
				verdicts.separating = append(verdicts.separating, moving)
				return nil
			}
		}
		if err := n.run(ctx, []*iterate{it}, 1); err != nil {
			return err
		}
		if it.finished() {
			it.trial = nil
		}
	}
}

// startSeparationTest returns an iterate on the free terms alone, with a goal of 0. Far out, a separated row has no
// gradient or curvature left to show it. So the start is scaled down, to where Newton steps do not overshoot either.
func (ev *evaluator) startSeparationTest(fitted *iterate, free []int32) *iterate {
	const largestStartScore = 10
	pen := make(penalty, len(fitted.penalty))
	for _, j := range free {
		pen[j] = fitted.penalty[j]
	}
	start := make([]float64, len(pen))
	if fitted.converged() {
		for _, j := range free {
			start[j] = fitted.b[j]
		}
		floats.Scale(largestStartScore/max(largestStartScore, ev.largestScore(start, ev.rows)), start)
	}
	it := &iterate{penalty: pen, regulariser: pen}
	it.startAt(ev.Problem, start)
	return it
}

// separatingFlags lists the separating terms that flag a level or a blank, and are
// not forced. A rare level with no bads has no finite coefficient, so a method
// that chooses its own terms does without it.
func (p *Problem) separatingFlags(f Fit) []int {
	return slices.DeleteFunc(slices.Clone(f.Separating), func(j int) bool {
		return p.terms[j].Bin == features.ValueTerm || p.terms[j].Penalty == 0 || f.Coefficients[j] == 0
	})
}

// largestScore is the largest absolute score that b gives to the rows. By column, it reads all training rows.
func (ev *evaluator) largestScore(b []float64, rows []int32) float64 {
	if ev.layout == byColumn {
		return floats.Norm(columnScores(ev.columns(), b, len(ev.rows)), math.Inf(1))
	}
	theta := ev.theta(b)
	tasks := splitRows(rows, 64)
	largest := make([]float64, len(tasks))
	parallel.For(len(tasks), func(task int) {
		s := getScratch[float64]()
		defer s.release()
		s.eachBlock(ev, tasks[task], func(x *kernel.Matrix[float64], _, _ []float64) {
			for i := range x.Rows {
				largest[task] = max(largest[task], math.Abs(kernel.Dot(x.Row(i), theta)))
			}
		})
	})
	return slices.Max(largest)
}
