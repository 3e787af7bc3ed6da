// Package losses holds the losses of one row. One that is listed in Numeric can
// be named as the loss of a grid entry or an online update.
package losses

import (
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
)

// Loss is a smooth, convex function of a row's linear score. It must be comparable.
type Loss interface {
	// At returns the loss, and its first and second derivatives in eta.
	At(eta, y float64) (loss, slope, curvature float64)
	// Link returns the score that predicts this mean outcome.
	Link(mean float64) float64
}

// Kind is a loss as a spec names it.
type Kind struct {
	Name string
	// Robust losses take a delta: the miss beyond which a row loses its pull.
	Robust bool
	New    func(delta float64) Loss
}

// Numeric lists the losses of a numeric outcome. The first is the default.
var Numeric = []Kind{
	{"squared", false, func(float64) Loss { return Squared{} }},
	{"huber", true, func(delta float64) Loss { return Huber{delta} }},
}

// Named finds a loss of a numeric outcome. Any other name gives the logistic.
func Named(name string) Kind {
	if i := slices.IndexFunc(Numeric, func(k Kind) bool { return k.Name == name }); i >= 0 {
		return Numeric[i]
	}
	return Kind{"logistic", false, func(float64) Loss { return Logistic{} }}
}

// Logistic is the negative log-likelihood of an outcome of 0 or 1.
type Logistic struct{}

// At implements Loss.
func (Logistic) At(eta, y float64) (loss, slope, curvature float64) { return kernel.LogisticAt(eta, y) }

// Link implements Loss.
func (Logistic) Link(mean float64) float64 { return math.Log(mean / (1 - mean)) }

// Squared is half the squared error.
type Squared struct{}

// At implements Loss.
func (Squared) At(eta, y float64) (loss, slope, curvature float64) {
	return (eta - y) * (eta - y) / 2, eta - y, 1
}

// Link implements Loss.
func (Squared) Link(mean float64) float64 { return mean }

// Huber is half the squared error up to Delta, and grows linearly beyond.
type Huber struct{ Delta float64 }

// HuberDeviations is the delta, in standard deviations of the errors, that keeps
// 95% of the efficiency of least squares where they are normal.
const HuberDeviations = 1.345

// At implements Loss. Beyond Delta it gives a little curvature where there is
// none, so that Newton steps exist for a term whose rows are all out there.
func (h Huber) At(eta, y float64) (loss, slope, curvature float64) {
	if miss := math.Abs(eta - y); miss > h.Delta {
		return h.Delta * (miss - h.Delta/2), math.Copysign(h.Delta, eta-y), 0.05 * h.Delta / miss
	}
	return Squared{}.At(eta, y)
}

// Link implements Loss.
func (Huber) Link(mean float64) float64 { return mean }
