package evidence

import (
	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
)

// threshold approves the scores under eta, and a part of each row that ties with it. Every
// model then approves the same share, so a coarse one cannot look fairer by approving more.
type threshold struct{ eta, tied float64 }

func (t threshold) approves(eta float64) float64 {
	switch {
	case eta < t.eta:
		return 1
	case eta == t.eta:
		return t.tied
	}
	return 0
}

// approved returns how much of each row's weight is approved.
func (t threshold) approved(scores, w []float64) []float64 {
	weights := make([]float64, len(w))
	for i, eta := range scores {
		weights[i] = w[i] * t.approves(eta)
	}
	return weights
}

// thresholds returns one for each of shares, which ascend.
func thresholds(scores, w, shares []float64) (found []threshold) {
	order := metrics.Order(scores)
	total := floats.Sum(w)
	var below, tied float64
	for i, row := range order {
		tied += w[row]
		last := i == len(order)-1
		if !last && scores[order[i+1]] == scores[row] {
			continue
		}
		for len(found) < len(shares) && (last || below+tied >= shares[len(found)]*total) {
			found = append(found, threshold{scores[row], min((shares[len(found)]*total-below)/tied, 1)})
		}
		below += tied
		tied = 0
	}
	return found
}
