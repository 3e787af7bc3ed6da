package model

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ballast-risk/ballast/internal/engine/features"
)

// maxVIFPredictors bounds the work on inflation factors, which grows as the cube.
const maxVIFPredictors = 1000

// varianceInflation returns each predictor's variance inflation factor (Marquardt, 1970):
//
//	VIF[j] = 1 / (1 - R²[j]) = inverse(C)[j][j]
//
// R²[j] is of its contribution on the others', and C holds their correlations.
// Large problems use an even sample of rows.
func (m *Model) varianceInflation(e *features.Encoder, rows []int32) []float64 {
	n := len(m.Predictors)
	if n == 0 || n > maxVIFPredictors {
		return make([]float64, n)
	}
	columns := make([]func(int32) float64, n)
	for j := range columns {
		p := &m.Predictors[j]
		reader := e.Reader(&p.Variable)
		columns[j] = func(row int32) float64 { return p.Contribution(reader.At(row)) }
	}
	r := e.Correlations(columns, features.Spread(rows, max(10*n, 400_000/n)))
	// A slight ridge gives exact copies a huge factor instead of none.
	const ridge = 1e-9
	for j := range n {
		r.SetSym(j, j, 1+ridge)
	}
	vif := slices.Repeat([]float64{1 / ridge}, n)
	var factors mat.Cholesky
	var inverse mat.SymDense
	if factors.Factorize(r) && factors.InverseTo(&inverse) == nil {
		for j := range vif {
			vif[j] = max(1, inverse.At(j, j))
		}
	}
	return vif
}
