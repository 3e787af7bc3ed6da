package solver

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Prediction is one fit's performance on some rows.
type Prediction struct {
	// Eta is each row's linear score. Equal rows get equal scores.
	Eta []float64
	// Loss and SquaredError are the log loss and the Brier score, given only where the scores are log odds.
	Loss, SquaredError float64
}

// Predict scores development rows with every fit of p that has coefficients, in
// float64. It calls visit concurrently, and reuses Eta afterwards.
func (ws *Workspace) Predict(p *Problem, fits []Fit, rows []int32, visit func(fit int, prediction Prediction)) {
	if len(rows) == 0 {
		return
	}
	if p.layout == byColumn {
		p.predictByColumn(fits, rows, visit)
		return
	}
	var scored []int
	var thetas [][]float64
	for c, f := range fits {
		if metrics.Finite(f.Intercept) {
			scored = append(scored, c)
			thetas = append(thetas, p.theta(p.standardised(f)))
		}
	}
	if len(scored) == 0 {
		return
	}
	n := len(rows)
	y, w := table.Gather(p.y, rows), table.Gather(p.w, rows)
	weight := floats.Sum(w)
	panels := packPanels[float64](thetas, p.design.Width())
	// Several panels share the base columns of all the rows. One needs only a few at a time.
	held := n
	if len(panels) == 1 {
		held = min(n, 64*kernel.Block)
	}
	materialise(&ws.scoredX, p.design, rows[:held])

	parallel.For(len(panels), func(k int) {
		s := getScratch[float64]()
		defer s.release()
		points := panels[k].points
		stride := n + 3
		s.values = resized(s.values, stride*len(points))
		logLoss := kernel.NewVector[float64](len(points))
		squaredError := kernel.NewVector[float64](len(points))
		for lo := 0; lo < n; lo += kernel.Block {
			if lo > 0 && lo%held == 0 {
				materialise(&ws.scoredX, p.design, rows[lo:min(n, lo+held)])
			}
			x := ws.scoredX.Slice(lo%held, min(ws.scoredX.Rows, lo%held+kernel.Block))
			eta := s.scores(&x, &panels[k])
			kernel.Transpose(s.values[lo:], stride, eta)
			if p.properties.LogOdds {
				kernel.Logistic(eta, y[lo:], w[lo:], logLoss, squaredError)
			}
		}
		for lane, c := range points {
			visit(scored[c], Prediction{s.values[lane*stride:][:n], logLoss[lane] / weight, squaredError[lane] / weight})
		}
	})
}

func (p *Problem) predictByColumn(fits []Fit, rows []int32, visit func(fit int, prediction Prediction)) {
	columns := p.design.StandardColumns(p.fold, rows)
	parallel.For(len(fits), func(c int) {
		if !metrics.Finite(fits[c].Intercept) {
			return
		}
		eta := columnScores(columns, p.standardised(fits[c]), len(rows))[:len(rows)]
		if !p.properties.LogOdds {
			visit(c, Prediction{Eta: eta})
			return
		}
		slopes := slices.Clone(eta)
		logLoss, _ := p.differentiate(slopes, rows)
		var squaredError, weight float64
		for i, row := range rows {
			squaredError += slopes[i] * slopes[i] / p.w[row] // a slope is w (probability - y)
			weight += p.w[row]
		}
		visit(c, Prediction{eta, logLoss / weight, squaredError / weight})
	})
}
