package train

import (
	"cmp"
	"context"
	"math"

	"github.com/ballast-risk/ballast/internal/engine/solver"
	"github.com/ballast-risk/ballast/internal/engine/spec"
)

// strength is one point of an entry's penalties. Alpha and lambda are NaN where they do not apply.
type strength struct {
	alpha, lambda float64
	candidate     solver.Candidate
}

// strengths lists an entry's points. Paths are set by the final problem, so that all folds share them.
func (g *Grid) strengths(ctx context.Context, e spec.Entry, loss solver.Loss) ([]strength, error) {
	if len(e.Alpha) == 0 {
		return []strength{byVariable(e)}, nil
	}
	final := g.final.solver.WithLoss(loss)
	var points []strength
	for _, alpha := range e.Alpha {
		lambdas := e.Lambda.Values
		if lambdas == nil && g.Spec.HasStepsPath(e) && alpha > 0 {
			lambdas = stepsPath(e.Lambda, g.Spec.StepsLambdas(), alpha, g.Encoder.GradientNoise(g.Final.Train))
		}
		if lambdas == nil {
			largestL1, err := g.workspace.LargestL1(ctx, final, e.IVWeighted)
			if err != nil {
				return nil, err
			}
			lambdas = path(e.Lambda, alpha, largestL1, final.Curvature())
		}
		for _, lambda := range lambdas {
			points = append(points, strength{alpha, lambda, solver.Candidate{L1: lambda * alpha, L2: lambda * (1 - alpha)}})
		}
	}
	return points, nil
}

// byVariable is the one point of an entry that gives its L1 and L2 strengths directly, or has none.
func byVariable(e spec.Entry) strength {
	s := strength{alpha: math.NaN(), lambda: math.NaN()}
	l1, sameL1 := e.L1.Uniform()
	l2, sameL2 := e.L2.Uniform()
	if sameL1 && sameL2 && l1+l2 > 0 {
		s.lambda = l1 + l2
		s.alpha = l1 / s.lambda
	}
	if e.L1 != nil {
		s.candidate.L1 = 1
		s.candidate.L1By = e.L1.Of
	}
	if e.L2 != nil {
		s.candidate.L2 = 1
		s.candidate.L2By = e.L2.Of
	}
	return s
}

// path returns the lambdas to try at one alpha, falling log-evenly. With no
// count it gives the top alone, from which a target is searched for.
func path(l spec.Lambda, alpha, largestL1, curvature float64) []float64 {
	top := largestL1 / alpha
	ratio := 1e-3
	if alpha == 0 {
		// No L2 zeroes a coefficient, so span from a hundredth of each to nearly all of it.
		top = 100 * curvature
		ratio = 1e-5
	}
	if !(top > 0) {
		top = 1 // there is nothing to penalise, so any path will do
	}
	l2 := top * (1 - alpha)
	if l.MinRatio > 0 {
		ratio = l.MinRatio
	} else if l2*ratio > 1e-3 {
		// L2 does not scale with the outcome: one in dollars would never be fitted.
		ratio = 1e-3 / l2
	}
	return logEven(top, ratio, l.Count)
}

// stepsPath is for steps that classing has chosen already. Its L1 strengths
// fall from twice the noise in a term's gradient, and halve each time at the default count.
func stepsPath(l spec.Lambda, defaultCount int, alpha, noise float64) []float64 {
	ratio := math.Pow(0.5, float64(defaultCount-1))
	return logEven(2*noise/alpha, cmp.Or(l.MinRatio, ratio), l.Count)
}

// logEven falls from top to ratio times that.
func logEven(top, ratio float64, count int) []float64 {
	lambdas := make([]float64, max(1, count))
	for i := range lambdas {
		lambdas[i] = top * math.Pow(ratio, float64(i)/float64(max(1, count-1)))
	}
	return lambdas
}
