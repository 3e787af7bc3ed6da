package validation

import (
	"math"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/solver"
)

// Scores is how well one model predicts some rows. The first four are for a
// binary outcome and the rest for a numeric one; an undefined score is NaN.
type Scores struct {
	AUC, KS, LogLoss, Brier float64
	MSE, MAE, R2            float64
}

func noScores() Scores {
	nan := math.NaN()
	return Scores{nan, nan, nan, nan, nan, nan, nan}
}

// judge scores any number of models on the same rows.
type judge struct {
	y, w     []float64
	ranker   *metrics.Ranker // nil for a numeric outcome
	variance float64
}

func newJudge(binary bool, y, w []float64) judge {
	if binary {
		return judge{ranker: metrics.NewRanker(y, w)}
	}
	return judge{y: y, w: w, variance: metrics.Variance(y, w)}
}

func (j judge) scores(p solver.Prediction) Scores {
	s := noScores()
	if j.ranker != nil {
		s.AUC, s.KS = j.ranker.Rank(p.Eta)
		s.LogLoss, s.Brier = p.Loss, p.SquaredError
		return s
	}
	s.MSE, s.MAE = metrics.Errors(j.y, j.w, p.Eta)
	if j.variance > 0 {
		s.R2 = 1 - s.MSE/j.variance
	}
	return s
}

// scoresOf scores one model, given its linear scores.
func scoresOf(binary bool, eta, y, w []float64) Scores {
	p := solver.Prediction{Eta: eta}
	if binary {
		p.Loss, p.SquaredError = metrics.LogLoss(y, w, eta), metrics.Brier(y, w, eta)
	}
	return newJudge(binary, y, w).scores(p)
}
