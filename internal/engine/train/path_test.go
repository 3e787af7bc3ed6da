package train

import (
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/testkit"
)

func TestTheStepsPathHalvesFromTwiceTheNoise(t *testing.T) {
	const alpha, noise = 0.05, 0.002
	multiples := []float64{2, 1, 0.5, 0.25}
	for _, count := range []int{3, 4} {
		for k, lambda := range stepsPath(spec.Lambda{Count: count}, count, alpha, noise) {
			testkit.Near(t, "an L1 strength", lambda*alpha, multiples[k]*noise, 1e-15)
		}
	}
}
