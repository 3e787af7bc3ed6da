package solver

import (
	"cmp"
	"math"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/spec"
)

// elasticNet is the penalty on one coefficient: l1 |b| + l2 b^2 / 2, with b
// kept from lower to upper.
type elasticNet struct{ l1, l2, lower, upper float64 }

// regulariser is any penalty that gradient descent can work with.
type regulariser interface {
	value(b []float64) float64
	// kkt is the distance from optimality at b, where the loss has gradient g.
	kkt(b, g []float64) float64
	// descend takes a proximal gradient step of length 1/curvature.
	descend(b, g []float64, curvature float64) []float64
}

// penalty has one entry per coefficient, the intercept's first.
type penalty []elasticNet

// penalty applies each term's rules to a candidate's strengths.
func (p *Problem) penalty(c Candidate) penalty {
	all := make(penalty, len(p.parts))
	all[0] = elasticNet{lower: math.Inf(-1), upper: math.Inf(1)}
	for j := range p.terms {
		term, e := &p.terms[j], &all[j+1]
		if c.InterceptOnly || c.Only != nil && !c.Only[j] {
			continue
		}
		e.upper = min(cmp.Or(c.MaxAbs, math.Inf(1)), cmp.Or(term.MaxAbs, math.Inf(1)))
		if e.lower = -e.upper; term.Sign > 0 {
			e.lower = 0
		} else if term.Sign < 0 {
			e.upper = 0
		}
		if weight := p.penaltyWeight(c, term); weight > 0 {
			e.l1, e.l2 = weight*strength(c.L1, c.L1By, term), weight*strength(c.L2, c.L2By, term)
		}
		// Without L2, nothing says how identical terms should share a coefficient.
		if twin := term.Twin + 1; math.IsInf(e.l1, 1) || twin > 0 && e.l2 == 0 && all[twin] == *e && e.unbounded() {
			*e = elasticNet{}
		}
	}
	return all
}

func strength(all float64, by spec.Strength, term *features.Term) float64 {
	if by == nil {
		return all
	}
	return all * by.Of(term.Variable)
}

// penaltyWeight under IVWeighted doubles the penalty of a variable with no
// information value, and keeps that of an average one.
func (p *Problem) penaltyWeight(c Candidate, term *features.Term) float64 {
	if c.IVWeighted && p.meanIV > 0 {
		return term.Penalty * 2 / (1 + term.IV/p.meanIV)
	}
	return term.Penalty
}

func (e *elasticNet) pinned() bool { return e.lower == e.upper }

func (e *elasticNet) unbounded() bool { return math.IsInf(e.upper-e.lower, 1) }

// free reports whether nothing but the data keeps the coefficient finite.
func (e *elasticNet) free() bool { return e.l1 == 0 && e.l2 == 0 && e.unbounded() }

// inside reports whether b is clear of zero and of the bounds.
func (e *elasticNet) inside(b float64) bool { return b != 0 && b > e.lower && b < e.upper }

func (e *elasticNet) clamp(b float64) float64 {
	if b < e.lower {
		return e.lower
	}
	if b > e.upper {
		return e.upper
	}
	return b
}

// prox minimises the penalty plus h b^2 / 2 - u b.
func (e *elasticNet) prox(u, h float64) float64 {
	if math.Abs(u) <= e.l1 {
		return e.clamp(0)
	}
	return e.clamp((u - math.Copysign(e.l1, u)) / (h + e.l2))
}

// slope is the penalty's derivative at a b that is not zero.
func (e *elasticNet) slope(b float64) float64 { return e.l2*b + math.Copysign(e.l1, b) }

// optimal returns the range of the loss's gradient in which b is the best value.
func (e *elasticNet) optimal(b float64) (lo, hi float64) {
	if lo, hi = -e.l1, e.l1; b != 0 {
		lo = -e.slope(b)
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
	lo, hi := e.optimal(b)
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

func (p penalty) descend(b, g []float64, curvature float64) []float64 {
	z := make([]float64, len(b))
	for j := range p {
		z[j] = p[j].prox(curvature*b[j]-g[j], curvature)
	}
	return z
}
