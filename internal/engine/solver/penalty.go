package solver

import (
	"cmp"
	"math"

	"github.com/ballast-risk/ballast/internal/engine/features"
)

// regulariser is any penalty P that a proximal gradient method can work with.
type regulariser interface {
	value(b []float64) float64
	// kkt is the KKT violation at b, where the loss has gradient g.
	kkt(b, g []float64) float64
	// proximalStep returns prox_{P/L}(b - g/L), where L is the curvature.
	proximalStep(b, g []float64, curvature float64) []float64
}

// elasticNet is the penalty on one coefficient (Zou and Hastie, 2005), with bounds:
//
//	l1 |b| + l2 b^2 / 2,   lower <= b <= upper
//
// The zero value fixes the coefficient at 0.
type elasticNet struct{ l1, l2, lower, upper float64 }

// penalty has one entry per coefficient, the intercept's first.
type penalty []elasticNet

// penalty applies each term's rules to a candidate's strengths.
func (p *Problem) penalty(c Candidate) penalty {
	all := make(penalty, p.dimension())
	all[0] = elasticNet{lower: math.Inf(-1), upper: math.Inf(1)}
	for j := range p.terms {
		if c.InterceptOnly || c.Only != nil && !c.Only[j] {
			continue
		}
		term := &p.terms[j]
		e := p.termPenalty(c, term)
		// Without L2, nothing says how identical terms should share a coefficient, so the first takes it all.
		redundant := term.Twin >= 0 && e.l2 == 0 && all[term.Twin+1] == e && e.unbounded()
		if !redundant && !math.IsInf(e.l1, 1) {
			all[j+1] = e
		}
	}
	return all
}

func (p *Problem) termPenalty(c Candidate, term *features.Term) elasticNet {
	bound := min(cmp.Or(c.MaxAbs, math.Inf(1)), cmp.Or(term.MaxAbs, math.Inf(1)))
	e := elasticNet{lower: -bound, upper: bound}
	if term.Sign > 0 {
		e.lower = 0
	} else if term.Sign < 0 {
		e.upper = 0
	}
	factor := p.penaltyFactor(c, term)
	if factor > 0 {
		e.l1 = factor * strengthOf(term, c.L1, c.L1By)
		e.l2 = factor * strengthOf(term, c.L2, c.L2By)
	}
	return e
}

func strengthOf(term *features.Term, strength float64, byVariable func(string) float64) float64 {
	if byVariable == nil {
		return strength
	}
	return strength * byVariable(term.Variable)
}

// penaltyFactor under IVWeighted doubles the penalty of a variable with no
// information value, and keeps that of an average one.
func (p *Problem) penaltyFactor(c Candidate, term *features.Term) float64 {
	if c.IVWeighted && p.meanIV > 0 {
		return term.Penalty * 2 / (1 + term.IV/p.meanIV)
	}
	return term.Penalty
}

func (e *elasticNet) fixed() bool { return e.lower == e.upper }

func (e *elasticNet) unbounded() bool { return math.IsInf(e.upper-e.lower, 1) }

// free reports whether nothing but the data keeps the coefficient finite.
func (e *elasticNet) free() bool { return e.l1 == 0 && e.l2 == 0 && e.unbounded() }

// smoothAt reports whether b is clear of zero and of the bounds.
func (e *elasticNet) smoothAt(b float64) bool { return b != 0 && b > e.lower && b < e.upper }

func (e *elasticNet) clamp(b float64) float64 {
	if b < e.lower {
		return e.lower
	}
	if b > e.upper {
		return e.upper
	}
	return b
}

// prox minimises the penalty plus h b^2 / 2 - u b, by soft thresholding.
func (e *elasticNet) prox(u, h float64) float64 {
	if math.Abs(u) <= e.l1 {
		return e.clamp(0)
	}
	return e.clamp((u - math.Copysign(e.l1, u)) / (h + e.l2))
}

// derivative is the penalty's, at a b that is not zero.
func (e *elasticNet) derivative(b float64) float64 { return e.l2*b + math.Copysign(e.l1, b) }

// optimalGradients returns the range of the loss's gradient in which b is optimal: minus the subdifferential at b.
func (e *elasticNet) optimalGradients(b float64) (lo, hi float64) {
	lo, hi = -e.l1, e.l1
	if b != 0 {
		lo = -e.derivative(b)
		hi = lo
	}
	if b <= e.lower {
		hi = math.Inf(1)
	}
	if b >= e.upper {
		lo = math.Inf(-1)
	}
	return lo, hi
}

// violation is the size of the smallest subgradient at b, where the loss has gradient g.
func (e *elasticNet) violation(b, g float64) float64 {
	lo, hi := e.optimalGradients(b)
	if g >= lo && g <= hi {
		return 0
	}
	if g < lo {
		return lo - g
	}
	return g - hi
}

func (p penalty) value(b []float64) (sum float64) {
	for j, v := range b {
		sum += p[j].l1*math.Abs(v) + p[j].l2*v*v/2
	}
	return sum
}

func (p penalty) kkt(b, g []float64) (worst float64) {
	for j := range p {
		worst = max(worst, p[j].violation(b[j], g[j]))
	}
	return worst
}

func (p penalty) proximalStep(b, g []float64, curvature float64) []float64 {
	z := make([]float64, len(b))
	for j := range p {
		z[j] = p[j].prox(curvature*b[j]-g[j], curvature)
	}
	return z
}
