// Package losses holds the losses of one row. One that is listed in Numeric can
// be named as the loss of a grid entry or an online update.
package losses

import (
	"math"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
)

// Loss is a smooth, convex function of a row's linear score. It must be comparable.
type Loss interface {
	// At returns the loss, and its first and second derivatives in eta.
	At(eta, y float64) (loss, slope, curvature float64)
	// Link returns the score that predicts this mean outcome.
	Link(mean float64) float64
	Properties() Properties
}

// Properties are what a solver may assume of a loss. The zero value suits any
// loss of the residual eta - y whose best constant is the mean outcome.
type Properties struct {
	// LogOdds says that the outcome is from 0 to 1, and that the score is the log odds of its mean.
	// Scores then have no unit. Any other loss depends on the residual alone.
	LogOdds bool
	// Separable says that the loss can fall for ever as scores grow, so that a fit may have no optimum.
	Separable bool
	// Quadratic says that the loss is (eta - y)^2 / 2, so that one Gram matrix gives its sum and derivatives at any point.
	Quadratic bool
	// Robust says that a residual's influence stops growing at Threshold. The best constant is then not the mean.
	Robust    bool
	Threshold float64
}

// Kind is a loss as a spec names it.
type Kind struct {
	Name string
	// Robust losses take a delta: the residual beyond which a row gains no more influence.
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
	for _, kind := range Numeric {
		if kind.Name == name {
			return kind
		}
	}
	return Kind{"logistic", false, func(float64) Loss { return Logistic{} }}
}

// Logistic is the negative log-likelihood of an outcome of 0 or 1. For an outcome between them it is the
// quasi-likelihood of the fractional logit (Papke and Wooldridge 1996), which assumes only that the mean is logistic.
type Logistic struct{}

// At implements Loss.
func (Logistic) At(eta, y float64) (loss, slope, curvature float64) { return kernel.LogisticAt(eta, y) }

// Link implements Loss.
func (Logistic) Link(mean float64) float64 { return math.Log(mean / (1 - mean)) }

// Properties implements Loss.
func (Logistic) Properties() Properties { return Properties{LogOdds: true, Separable: true} }

// Squared is half the squared error.
type Squared struct{}

// At implements Loss.
func (Squared) At(eta, y float64) (loss, slope, curvature float64) {
	return (eta - y) * (eta - y) / 2, eta - y, 1
}

// Link implements Loss.
func (Squared) Link(mean float64) float64 { return mean }

// Properties implements Loss.
func (Squared) Properties() Properties { return Properties{Quadratic: true} }

// Huber is half the squared error up to Delta, and grows linearly beyond (Huber, 1964).
type Huber struct{ Delta float64 }

// HuberDeviations is the delta, in standard deviations of the errors, that keeps
// 95% of the efficiency of least squares where they are normal.
const HuberDeviations = 1.345

// At implements Loss. Beyond Delta it gives a little curvature where there is
// none, so that Newton steps exist for a term whose rows are all out there.
func (h Huber) At(eta, y float64) (loss, slope, curvature float64) {
	size := math.Abs(eta - y)
	if size > h.Delta {
		return h.Delta * (size - h.Delta/2), math.Copysign(h.Delta, eta-y), 0.05 * h.Delta / size
	}
	return Squared{}.At(eta, y)
}

// Link implements Loss.
func (Huber) Link(mean float64) float64 { return mean }

// Properties implements Loss.
func (h Huber) Properties() Properties { return Properties{Robust: true, Threshold: h.Delta} }
