package metrics

import (
	"encoding/csv"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/testkit"
)

func TestDeLongOnTenRows(t *testing.T) {
	// Scaling the weights must add no certainty.
	for _, w := range [][]float64{ones(10), slices.Repeat([]float64{7}, 10)} {
		near(t, "variance of a", DeLong(tenY, w, tenA).Variance, 0.03032407407, 1e-11)
		near(t, "variance of b", DeLong(tenY, w, tenB).Variance, 0.01261574074, 1e-11)
		z, _ := Clusters(nil).PairedAUC(tenY, w, tenA, tenB).Test()
		near(t, "paired z", z, -0.7438270555, 1e-10)
	}
	_, p := Clusters(nil).PairedAUC(tenY, ones(10), tenA, tenA).Test()
	near(t, "p of a score against itself", p, 1, 0)
	near(t, "variance with one bad", DeLong(tenY[:7], ones(7), tenA[:7]).Variance, math.NaN(), 0)
}

// The expected values are those of pROC's tests, on the data of Turck et al. 2010.
func TestDeLongMatchesPROC(t *testing.T) {
	file, err := os.Open(testkit.Data(t, "papers/aSAH.csv"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var y, wfns, s100b []float64
	for _, record := range records[1:] {
		a, _ := strconv.ParseFloat(record[4], 64)
		b, _ := strconv.ParseFloat(record[5], 64)
		y, wfns, s100b = append(y, float64(count(record[1] == "Poor"))), append(wfns, a), append(s100b, b)
	}
	w := ones(len(y))
	a, b := DeLong(y, w, wfns), DeLong(y, w, s100b)
	near(t, "AUC of wfns", a.Value, 0.823678861788618, 1e-14)
	near(t, "AUC of s100b", b.Value, 0.731368563685637, 1e-14)
	near(t, "variance of wfns", a.Variance, 0.00146991470882363, 1e-15)
	near(t, "variance of s100b", b.Variance, 0.00266868245717244, 1e-15)
	z, p := Clusters(nil).PairedAUC(y, w, wfns, s100b).Test()
	near(t, "z", z, 2.20898359144091, 1e-12)
	near(t, "p", p, 0.0271757822291882, 1e-12)
}

func TestEstimate(t *testing.T) {
	difference := Estimate{0.8, 0.0009}.Minus(Estimate{0.7, 0.0016}) // standard errors 3, 4 and so 5 hundredths
	z, _ := difference.Test()
	lo, hi := difference.Interval()
	near(t, "z", z, 2, 1e-12)
	near(t, "low end", lo, 0.1-1.959964*0.05, 1e-7)
	near(t, "high end", hi, 0.1+1.959964*0.05, 1e-7)
}

func TestLosses(t *testing.T) {
	y, w := []float64{1, 0}, []float64{3, 1}
	eta := []float64{math.Log(3), 0} // probabilities 3/4 and 1/2
	near(t, "log loss", LogLoss(y, w, eta), (3*math.Log(4.0/3)+math.Log(2))/4, 1e-15)
	near(t, "Brier", Brier(y, w, eta), (3.0/16+1.0/4)/4, 1e-15)
	near(t, "loss of a hopeless score", RowLogLoss(1, -1000), 1000, 0)

	y, prediction := []float64{2, 6}, []float64{3, 4} // weighted mean 3, variance 3
	near(t, "MSE", MSE(y, w, prediction), 7.0/4, 0)
	_, mae := Errors(y, w, prediction)
	near(t, "MAE", mae, 5.0/4, 0)
	near(t, "variance", Variance(y, w), 3, 1e-15)
	near(t, "variance of a constant", Variance(slices.Repeat([]float64{0.1}, 10), ones(10)), 0, 0)
	near(t, "MSE of no rows", MSE(nil, nil, nil), math.NaN(), 0)
}

func TestCalibration(t *testing.T) {
	// One bad in four at 0 and three in four at 1: the line joins the two logits.
	y, w, eta := []float64{0, 1, 0, 1}, []float64{3, 1, 1, 3}, []float64{0, 0, 1, 1}
	slope, intercept := Calibration(y, w, eta)
	near(t, "slope", slope, 2*math.Log(3), 1e-10)
	near(t, "intercept", intercept, -math.Log(3), 1e-10)

	// A rare outcome, where a plain Newton step overshoots.
	slope, intercept = Calibration(y, []float64{1e6, 1, 1, 1}, eta)
	near(t, "slope", slope, math.Log(1e6), 1e-8)
	near(t, "intercept", intercept, -math.Log(1e6), 1e-8)

	for name, eta := range map[string][]float64{"constant": ones(4), "separating": {0, 1, 0, 1}} {
		slope, _ := Calibration(y, w, eta)
		near(t, name, slope, math.NaN(), 0)
	}
}

func TestJeffreys(t *testing.T) {
	near(t, "p", Jeffreys(1000, 30, 0.02), 0.01623847108, 1e-10) // R: pbeta(0.02, 30.5, 970.5)
	near(t, "p of no rows", Jeffreys(0, 0, 0.02), math.NaN(), 0)
}

func TestStability(t *testing.T) {
	choose := func(variables ...int) []bool {
		chosen := make([]bool, 10)
		for _, v := range variables {
			chosen[v] = true
		}
		return chosen
	}
	folds := [][]bool{choose(1, 2, 3), choose(1, 2, 4), choose(1, 2, 3)}
	near(t, "Jaccard", Jaccard(folds), (0.5+1+0.5)/3, 1e-15)
	near(t, "Nogueira", Nogueira(folds), 1-(2.0/3)/2.1, 1e-15)
	near(t, "Jaccard of one fold", Jaccard(folds[:1]), math.NaN(), 0)
	near(t, "Jaccard of nothing", Jaccard([][]bool{choose(), choose()}), 1, 0)
	near(t, "Nogueira of nothing", Nogueira([][]bool{choose(), choose()}), math.NaN(), 0)
	near(t, "Nogueira of everything", Nogueira([][]bool{{true, true}, {true, true}}), math.NaN(), 0)
}

func TestPSINeedsThresholdAndSignificance(t *testing.T) {
	for _, c := range []struct {
		rows, share, psi float64
		level            Level
	}{
		{1000, 0.8, 0.3 * math.Log(4), Red},
		{10, 0.8, 0.3 * math.Log(4), Green}, // under 3.84 * 2/10
		{1000, 0.7, 0.2 * math.Log(7.0/3), Amber},
		{1e6, 0.6, 0.1 * math.Log(1.5), Green},
	} {
		psi, level := PSI(Histogram{[]float64{1, 1, 0}, c.rows}, Histogram{[]float64{c.share, 1 - c.share, 0}, c.rows})
		near(t, "PSI", psi, c.psi, 1e-12)
		if level != c.level {
			t.Errorf("%+v is %s", c, level)
		}
	}
}

func TestPSISeesAConstantMove(t *testing.T) {
	w, zeros := ones(100), make([]float64, 100)
	cuts := Deciles(zeros, w, table.Sequence(len(w)))
	for _, value := range []float64{1, -1, math.NaN()} {
		psi, level := PSI(cuts.Count(zeros, w), cuts.Count(slices.Repeat([]float64{value}, 100), w))
		near(t, "PSI", psi, 2*0.995*math.Log(200), 1e-12) // each side's empty bin holds half a row
		if level != Red {
			t.Errorf("a move to %v is %s", value, level)
		}
	}
}

func TestPSIRarelyAlarmsWithoutDrift(t *testing.T) {
	r, w := rand.New(rand.NewPCG(1, 2)), ones(200)
	draw := func() []float64 {
		x := make([]float64, len(w))
		for i := range x {
			x[i] = r.NormFloat64()
		}
		return x
	}
	alarms := 0
	for range 1000 {
		reference := draw()
		cuts := Deciles(reference, w, table.Sequence(len(w)))
		_, level := PSI(cuts.Count(reference, w), cuts.Count(draw(), w))
		alarms += count(level != Green)
	}
	if alarms > 90 { // a test at 5%, whose chi-square approximation is rough at 20 rows a bin
		t.Errorf("%d false alarms in 1000", alarms)
	}
}

func TestBinsAreClosedBelowAndKeepStrangersApart(t *testing.T) {
	numbers := Cuts{1, 2}.Count([]float64{math.Nextafter(1, 0), 1, 1.5, 2, math.NaN()}, ones(5))
	levels := Levels{"a", "b"}.Count([]int32{2, 0, 0, 1, -1}, []string{"b", "new", "a"}, ones(5))
	for _, h := range []Histogram{numbers, levels} {
		if !slices.Equal(h.Weights, []float64{1, 2, 1, 1}) || h.Rows != 5 {
			t.Errorf("histogram %+v", h)
		}
	}
}

func TestDecilesTreatWeightsAsCopies(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var x, w, copies []float64
		for _, v := range rapid.SliceOfN(rapid.IntRange(0, 400), 1, 300).Draw(t, "rows") {
			value, weight := float64(v/4), 1+v%4
			x, w = append(x, value), append(w, float64(weight))
			copies = append(copies, slices.Repeat([]float64{value}, weight)...)
		}
		slices.Sort(copies)
		var want []float64
		for i := 1; i < 10; i++ {
			want = append(want, copies[len(copies)*i/10])
		}
		got := slices.DeleteFunc(Deciles(x, w, table.Sequence(len(w))), func(cut float64) bool { return cut != math.Floor(cut) })
		if !slices.Equal(got, slices.Compact(want)) {
			t.Fatalf("deciles %v, want %v", got, want)
		}
	})
}

// R: p.adjust(c(0.01, NA, 0.04, 0.03, 0.005, 0.9), "holm").
func TestHolm(t *testing.T) {
	got := Holm([]float64{0.01, math.NaN(), 0.04, 0.03, 0.005, 0.9})
	for i, want := range []float64{0.04, math.NaN(), 0.09, 0.09, 0.025, 0.9} {
		if math.IsNaN(want) != math.IsNaN(got[i]) || math.Abs(got[i]-want) > 1e-15 {
			t.Errorf("got %v at %d, want %v", got[i], i, want)
		}
	}
}
