package evidence

import (
	"fmt"
	"slices"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/testkit"
)

func sampleOf(pd, y []float64) sample {
	s := sample{binary: true, prediction: pd, y: y, w: slices.Repeat([]float64{1}, len(y))}
	for _, p := range pd {
		s.eta = append(s.eta, metrics.Logit(p))
	}
	return s
}

func TestCurvesKeepTiesTogether(t *testing.T) {
	s := sampleOf([]float64{0.1, 0.3, 0.3, 0.7}, []float64{0, 1, 0, 1})
	testkit.Equal(t, "ROC", fmt.Sprint(s.roc()), "[{0 0} {0 0.5} {0.5 1} {1 1}]")
	whole, _ := s.summarise("")
	testkit.Equal(t, "AUC and KS", [2]float64{whole.AUC, whole.KS}, [2]float64{0.875, 0.5})
	c := s.cutoffs(&model.Scorecard{Points: 600, Odds: 50, PDO: 20})[1]
	testkit.Equal(t, "approving up to 0.3", [3]float64{c.Approved, c.BadRate, c.BadsCaught}, [3]float64{0.75, 1. / 3, 0.5})
}

func TestGradeHasJeffreysTestAndWilsonInterval(t *testing.T) {
	s := sampleOf(slices.Repeat([]float64{0.02}, 1000), append(make([]float64, 970), slices.Repeat([]float64{1}, 30)...))
	grades := s.grades(&model.Scorecard{Grades: []spec.Grade{{Name: "A", Below: 0.02}, {Name: "B", Below: 0.04}, {Name: "C"}}})
	testkit.Equal(t, "grades", [3]any{len(grades), grades[0].Name, grades[0].Bads}, [3]any{1, "B", 30})
	testkit.Near(t, "p", grades[0].P, 0.01623847108, 1e-9)  // R: pbeta(0.02, 30.5, 970.5)
	testkit.Near(t, "low", grades[0].Low, 0.02109374, 1e-7) // R: prop.test(30, 1000, correct = FALSE)
	testkit.Near(t, "high", grades[0].High, 0.04250341, 1e-7)
}
