package validation

import (
	"math"
	"slices"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/testkit"
)

func reclassed(t *testing.T, r *Result, data *table.Table, variable string, c spec.Classing) *Reclassed {
	t.Helper()
	tried, err := Reclass(t.Context(), r.Result, data, Options{}, variable, spec.Rule{Penalty: 1, Classing: c})
	if err != nil {
		t.Fatal(err)
	}
	return tried
}

func TestTheRunsOwnBinsGiveItsOwnPoints(t *testing.T) {
	data := cardLoans(18, nil)
	for _, encoding := range []string{card("steps", "interactions: 1"), card("woe", "")} {
		r := run(t, data, cardSpec, encoding, "calibrate: {rate: 0.1}")
		for _, k := range r.Model.Card(record.Others) {
			if k.Name != "x1" && k.Name != "tenure" {
				continue
			}
			tried := reclassed(t, r, data, k.Name, k.Classing(spec.Rule{}))
			testkit.Near(t, encoding+": the log loss", tried.After.LogLoss, tried.Before.LogLoss, 2e-5)
			was, is := predictorOf(t, r.Model, k.Name), predictorOf(t, tried.Model, k.Name)
			for bin := range was.Bins {
				testkit.Near(t, encoding+": "+was.Bins[bin].Label, tried.Model.Adds(is, bin), r.Model.Adds(was, bin), 0.2)
			}
		}
	}
}

func TestTriedBinsAreCountedAndFittedWithoutTheHoldout(t *testing.T) {
	for _, encoding := range []string{"steps", "woe"} {
		data, cut := cardLoans(18, nil), spec.Classing{Cuts: []float64{1}}
		r := run(t, data, cardSpec, card(encoding, ""))
		tried := reclassed(t, r, data, "x1", cut)
		var rows, bads float64
		for _, row := range r.Plan.Final.Train {
			if columnOf(r.Table, "x1").Floats()[row] >= 1 {
				rows++
				bads += r.Plan.Y[row]
			}
		}
		upper := predictorOf(t, tried.Model, "x1").Bins[1]
		if upper.Rows != rows || upper.Bads != bads || tried.After.AUC > tried.Before.AUC-0.01 {
			t.Errorf("%s: one cut gives %+v and %+v; want %v bads of %v, and a worse fit than %+v", encoding, upper, tried.After, bads, rows, tried.Before)
		}

		bad := slices.Clone(columnOf(data, "bad").Floats())
		for _, row := range r.Plan.Holdout {
			bad[r.Plan.Source[row]] = 1 - r.Plan.Y[row]
		}
		set(data, "bad", func(row int) float64 { return bad[row] })
		flipped := reclassed(t, r, data, "x1", cut)
		testkit.Equal(t, "the model under another holdout", string(flipped.Model.JSON()), string(tried.Model.JSON()))
		testkit.Equal(t, "its AUC", flipped.After.AUC, tried.After.AUC)
	}
}

func TestBinsAreTriedOnAPooledModelAndOnANumber(t *testing.T) {
	data, cut := cardLoans(18, nil), spec.Classing{Cuts: []float64{0}}
	set(data, "half", func(row int) float64 { return float64(row % 2) })
	pooled := run(t, data, cardSpec, card("steps", ""), "segments: {by: half}").Segments.Pooled().Result
	if tried := reclassed(t, &Result{Result: pooled}, data, "x1", cut); len(tried.Model.Predictors) != len(pooled.Model.Predictors) || tried.After.AUC >= tried.Before.AUC {
		t.Errorf("the pooled model goes from %+v to %+v", tried.Before, tried.After)
	}

	// The loss has x1 with a slope of 1. One cut at 0 explains 2/π of a standard normal's variance, and leaves the rest.
	data = loans(1, 18, perMonth, -1.5, 1)
	r := run(t, data, datedSpec, numeric, "grid: [{method: unpenalized}]", `features: {include: [x1, x2], encoding: steps}`)
	tried := reclassed(t, r, data, "x1", cut)
	testkit.Near(t, "the MSE lost", tried.After.MSE-tried.Before.MSE, 1-2/math.Pi, 0.08)
}
