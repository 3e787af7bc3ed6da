package solver

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// With 9 bads in 10 flagged rows and 10 in the other 4,990, a free Newton step
// from the null model would move the flag's log odds by over 200.
func TestAFlagsStepIsBounded(t *testing.T) {
	for _, values := range [][2]float64{{0, 1}, {5, 305}, {1, math.NaN()}} {
		x, y := make([]float64, 5000), make([]float64, 5000)
		for i := range x {
			x[i] = values[0]
			if i < 10 {
				x[i] = values[1]
			}
			if 0 < i && i < 20 {
				y[i] = 1
			}
		}
		for _, l := range []layout{byRow, byColumn} {
			p := newFixture(t, logistic, y, nil, numbers("x", x...)).whole().withLayout(l)
			it := p.newIterate(net(0, 0))
			it.b = p.nullCoefficients()
			ev := newEvaluator(p, new(Workspace))
			ev.evaluateIterates([]*iterate{it})
			newNewton[float64](ev, nil).proposeTrials([]*iterate{it})
			// A standardised flag's two values are 1 / sqrt(share (1 - share)) apart.
			expect(t, []float64{it.trial[1] / math.Sqrt(0.002*0.998)}, []float64{1.5}, 1e-9, 0)
		}
	}
}

// Nearly all of its variance is one row's, but the other rows may need a huge coefficient.
func TestANumberWithOneWildValueIsNoFlag(t *testing.T) {
	p := newFixture(t, logistic, []float64{0, 1, 0, 1, 1}, nil, numbers("x", 1, 2, 3, 4, 999_999_999)).whole()
	if len(p.flags) > 0 {
		t.Errorf("got %v", p.flags)
	}
}

// Over three columns a remainder T(u, s) has nine unknowns in each term, which twenty samples fix.
func TestRegressionRecoversABilinearRemainder(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	draw := func() *remainderSample {
		u, s := kernel.NewVector[float64](3), kernel.NewVector[float64](3)
		for j := range 3 {
			u[j], s[j] = r.NormFloat64(), r.NormFloat64()
		}
		return &remainderSample{u, s, []float64{u[0]*s[1] - 2*u[2]*s[2], u[1] * s[0]}}
	}
	hessian := kernel.NewMatrix[float64](3, 3)
	for j := range 3 {
		copy(hessian.Row(j), []float64{0.5, 0.5, 0.5})
		hessian.Row(j)[j] = 2
	}
	var regression remainderRegression
	for range 2 {
		wild := draw()
		wild.remainder[0] = math.NaN()
		samples := []*remainderSample{wild}
		for range 10 {
			samples = append(samples, draw())
		}
		regression.add(samples, &hessian)
	}
	for range 5 {
		step := draw()
		expect(t, regression.predict(step), step.remainder, 0.02, 0)
	}
}

// Pilots change no answer, so only the count of steps shows whether they work.
func TestPilotsSaveSteps(t *testing.T) {
	const n = 12_000
	r := rand.New(rand.NewPCG(3, 4))
	y := make([]float64, n)
	columns := make([]*table.Column, 20)
	for j := range columns {
		x := make([]float64, n)
		for i := range x {
			x[i] = r.ExpFloat64()
		}
		floats.AddScaled(y, r.NormFloat64()/5, x)
		columns[j] = numbers(fmt.Sprint("x", j), x...)
	}
	for i, risk := range y {
		y[i] = math.Floor(r.Float64() + 1/(1+math.Exp(2-risk)))
	}
	var candidates []Candidate
	for c := range 250 {
		candidates = append(candidates, net(0.1+0.2*float64(c/50), 0.05*math.Pow(0.87, float64(c%50))))
	}
	m := new(proximalNewton)
	ws := new(Workspace)
	for _, p := range newFixture(t, logistic, y, nil, columns...).problems(table.Sequence(n*9/10), table.Sequence(n)) {
		must(m.fit(t.Context(), newEvaluator(p, ws), candidates))
	}
	steps := 0
	for _, it := range m.lastIterates {
		steps += it.steps
	}
	// Without pilots, nearly every candidate takes two.
	if steps > len(candidates)*3/2 {
		t.Errorf("%d candidates took %d steps in the second fold", len(candidates), steps)
	}
}
