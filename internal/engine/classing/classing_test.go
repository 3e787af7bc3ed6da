package classing

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/testkit"
)

// The optimality conditions of the fused lasso: the running sum of w (b - x) is the multiplier of each
// step. Less the ridge's part, it equals the cost of a step that is taken, and lies between the two costs of one that is not.
func TestTheFusedLassoMeetsItsOptimalityConditions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	cost := func() float64 { return []float64{0, random.Float64(), 3 * random.Float64()}[random.IntN(3)] }
	for range 2000 {
		n := 1 + random.IntN(12)
		x, w, costs := make([]float64, n), make([]float64, n), make([]stepCost, n-1)
		for k := range x {
			x[k], w[k] = math.Round(4*random.NormFloat64())/2, 0.1+random.ExpFloat64()
		}
		for k := range costs {
			costs[k] = stepCost{cost(), cost()}.heldTo(random.IntN(3) - 1)
		}
		ridge := cost()
		b := fusedLasso(x, w, costs, ridge)
		multiplier := 0.0
		for k, c := range costs {
			multiplier += w[k] * (b[k] - x[k])
			low, high := -c.down, c.up
			if step := b[k+1] - b[k]; step > 1e-9 {
				low = high
			} else if step < -1e-9 {
				high = low
			}
			if rest := multiplier - ridge*(b[k+1]-b[k]); !(low-1e-8 <= rest && rest <= high+1e-8) {
				t.Fatalf("step %d of %v has the multiplier %v, for x %v, w %v and costs %v", k, b, multiplier, x, w, costs)
			}
		}
		testkit.Near(t, "the sum of all residuals", multiplier+w[n-1]*(b[n-1]-x[n-1]), 0, 1e-9)
	}
}

func TestAShapeTurnsOnlyOnClearEvidence(t *testing.T) {
	valley := []float64{1, 0, 1, 2}
	precision := func(w float64) []float64 { return slices.Repeat([]float64{w}, 4) }
	// Rising points pool the first two at 0.5, for a chi-square of w / 2. A valley has none.
	for _, c := range []struct {
		shape Shape
		w     float64
		want  []int
	}{
		{Auto, 22, []int{1, 1, 1}}, {Auto, 26, []int{-1, 1, 1}}, {Monotone, 1000, []int{1, 1, 1}},
		{Valley, 1, []int{-1, 1, 1}}, {Peak, 1000, []int{1, 1, 1}}, {Free, 1, []int{0, 0, 0}},
	} {
		got := c.shape.signs(valley, precision(c.w))
		if !slices.Equal(got, c.want) {
			t.Errorf("shape %d at precision %v has signs %v, want %v", c.shape, c.w, got, c.want)
		}
	}
	if got := Guessed.signs([]float64{1, 0, 1, 0, 1}, slices.Repeat([]float64{1000}, 5)); slices.ContainsFunc(got, func(s int) bool { return s != 0 }) {
		t.Errorf("a guessed order that the data denies has signs %v", got)
	}
}

// generated has variables of 16 ordered classes, and outcomes with the given log odds.
func generated(variables int, logOdds func(classes []uint8) float64) Problem {
	const rows = 20_000
	random := rand.New(rand.NewPCG(2, 1))
	p := Problem{W: slices.Repeat([]float64{1}, rows), LogOdds: true, DesignEffect: 1, MaxVariables: 15, MaxBins: 8}
	for range variables {
		p.Variables = append(p.Variables, Variable{Classes: 16, Ordered: 16, Penalty: 1})
	}
	classes := make([]uint8, variables)
	for range rows {
		for j := range classes {
			classes[j] = uint8(random.IntN(16))
			p.Variables[j].Codes = append(p.Variables[j].Codes, classes[j])
		}
		p.Y = append(p.Y, math.Floor(random.Float64()+metrics.Logistic(logOdds(classes))))
	}
	return p
}

func flag(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func TestTheTrueVariablesAndCutsAreFoundAmongNoise(t *testing.T) {
	p := generated(80, func(c []uint8) float64 {
		return -2 + flag(c[70] >= 5) - 0.6*flag(c[40] >= 12) + 0.5*flag(c[79] < 3 || c[79] > 12)
	})
	classings, _ := Fit(p)
	chosen := 0
	for _, c := range classings {
		chosen += int(flag(c.Fate == Chosen))
	}
	if chosen > 5 {
		t.Errorf("%d variables were chosen, of which 3 matter", chosen)
	}
	for j, steps := range map[int]map[int]float64{70: {5: 1}, 40: {12: -0.6}, 79: {3: -0.5, 13: 0.5}} {
		c := classings[j]
		for class, want := range steps {
			if !slices.ContainsFunc(c.Ranges, func(r []int) bool { return r[0] == class }) {
				t.Fatalf("variable %d has no cut before class %d: %v", j, class, c.Ranges)
			}
			testkit.Near(t, "a step, with its smoothing", c.Points[class+2]-c.Points[class-3], want, 0.2)
		}
	}
	p.MaxVariables = 1
	p.Variables[0].Force = true
	classings, _ = Fit(p)
	testkit.Equal(t, "a forced variable's fate", classings[0].Fate, Chosen)
	testkit.Equal(t, "the strongest variable's fate in a full card", classings[70].Fate, Crowded)
}

func TestAnInteractionIsFoundAsAndOrAsOr(t *testing.T) {
	for _, either := range []bool{false, true} {
		p := generated(4, func(c []uint8) float64 {
			a, b := c[0] >= 10, c[1] < 6
			return -2 + 0.3*flag(a) + 0.3*flag(b) + 0.4*flag(c[2] >= 8) + 1.2*flag(a && b || either && (a || b))
		})
		p.MaxInteractions = 3
		_, found := Fit(p)
		if len(found) != 1 {
			t.Fatalf("found %v, want one interaction", found)
		}
		testkit.Equal(t, "either", found[0].Either, either)
		testkit.Equal(t, "the first side's lowest class", slices.Min(found[0].Sides[0].Classes), 10)
		testkit.Equal(t, "the second side's highest class", slices.Max(found[0].Sides[1].Classes), 5)
	}
}
