package validation

import (
	"context"
	"math"

	"github.com/ballast-risk/ballast/internal/engine/solver"
	"github.com/ballast-risk/ballast/internal/engine/spec"
)

// linear is the fitter of the methods whose model is a coefficient for each term.
type linear struct {
	entry    spec.Entry
	loss     solver.Loss
	solver   solver.Solver
	settings []solver.Candidate
	*task

	end   int            // of the splits that it is to fit
	ahead [][]solver.Fit // of the next splits
}

func (l *linear) fit(ctx context.Context, k int) ([]Fit, error) {
	if len(l.ahead) == 0 {
		var err error
		if l.ahead, err = solver.FitAhead(ctx, l.solver, l.problems[k:l.end], l.settings); err != nil {
			return nil, err
		}
	}
	solved := l.ahead[0]
	l.ahead = l.ahead[1:]
	fits := make([]Fit, len(solved))
	for c := range fits {
		if fits[c] = (Fit{Fit: solved[c], Test: noScores()}); k < len(l.splits)-1 {
			fits[c].Trace = nil // only the final fit's is shown
		}
	}
	judge := l.judge(k)
	l.problems[k].Predict(solved, l.splits[k].test, func(c int, p solver.Prediction) { fits[c].Test = judge.scores(p) })
	return fits, nil
}

func (l *linear) polish(ctx context.Context, c int, fit *Fit) (err error) {
	fit.Fit, err = l.solver.Polish(ctx, l.final(), l.settings[c], fit.Fit)
	return err
}

// addLinear adds an entry's candidates, to an earlier entry's solver if it can share that.
func (g *grid) addLinear(ctx context.Context, index int, e spec.Entry) error {
	loss, err := solver.LossOf(ctx, e, g.final())
	if err != nil {
		return err
	}
	candidates, err := g.expand(ctx, e, g.final().Under(loss))
	if err != nil {
		return err
	}
	l := &linear{entry: e, loss: loss, solver: solver.New(e, loss, g.spec.Validation.Seed), task: g.task}
	for _, f := range g.fitters {
		if other, ok := f.(*linear); ok && solver.Shares(other.entry, e) {
			l = other
		}
	}
	for _, c := range candidates {
		s := &c.setting
		s.Tolerance, s.MaxAbs, s.IVWeighted, s.InterceptOnly = e.Tolerance, e.MaxAbs, e.IVWeighted, e.Method == InterceptOnly
		s.Inference = e.Method == spec.Unpenalized
		l.settings = append(l.settings, *s)
		g.add(l, index, e, c)
	}
	return nil
}

// expand lists an entry's strengths. Paths are set by the final problem, so
// that all folds share them.
func (g *grid) expand(ctx context.Context, e spec.Entry, final *solver.Problem) ([]Candidate, error) {
	if len(e.Alpha) == 0 {
		c := Candidate{Alpha: math.NaN(), Lambda: math.NaN()}
		l1, sameL1 := e.L1.Uniform()
		l2, sameL2 := e.L2.Uniform()
		if sameL1 && sameL2 && l1+l2 > 0 {
			c.Alpha, c.Lambda = l1/(l1+l2), l1+l2
		}
		if e.L1 != nil {
			c.setting.L1, c.setting.L1By = 1, e.L1
		}
		if e.L2 != nil {
			c.setting.L2, c.setting.L2By = 1, e.L2
		}
		return []Candidate{c}, nil
	}
	var candidates []Candidate
	for _, alpha := range e.Alpha {
		lambdas := e.Lambda.Values
		if lambdas == nil {
			largestL1, err := final.LargestL1(ctx, e.IVWeighted)
			if err != nil {
				return nil, err
			}
			lambdas = path(e.Lambda, alpha, largestL1, final.Curvature())
		}
		for _, lambda := range lambdas {
			candidates = append(candidates, Candidate{Alpha: alpha, Lambda: lambda, setting: solver.Candidate{L1: lambda * alpha, L2: lambda * (1 - alpha)}})
		}
	}
	return candidates, nil
}

// path returns the lambdas to try at one alpha, falling log-evenly. With no
// count it gives the top alone, from which a target is searched for.
func path(l spec.Lambda, alpha, largestL1, curvature float64) []float64 {
	top, ratio := largestL1/alpha, 1e-3
	if alpha == 0 {
		// No L2 zeroes a coefficient, so span from a hundredth of each to nearly all of it.
		top, ratio = 100*curvature, 1e-5
	}
	if !(top > 0) {
		top = 1 // there is nothing to penalise, so any path will do
	}
	if l.MinRatio > 0 {
		ratio = l.MinRatio
	} else if l2 := top * (1 - alpha); l2*ratio > 1e-3 {
		// L2 does not scale with the outcome: one in dollars would never be fitted.
		ratio = 1e-3 / l2
	}
	lambdas := make([]float64, max(1, l.Count))
	for i := range lambdas {
		lambdas[i] = top * math.Pow(ratio, float64(i)/float64(max(1, l.Count-1)))
	}
	return lambdas
}
