package solver

import "math"

// elasticNet is the penalty on one coefficient: l1 |b| + l2 b^2 / 2, with b
// kept from lower to upper.
type elasticNet struct{ l1, l2, lower, upper float64 }

// penalty has one entry per coefficient, the intercept's first.
type penalty []elasticNet

// penalty applies each term's rules to a candidate's strengths.
func (p *Problem) penalty(c Candidate) penalty {
	free := elasticNet{lower: math.Inf(-1), upper: math.Inf(1)}
	all := make(penalty, 1, len(p.parts))
	all[0] = free
	for _, term := range p.terms {
		e := free
		if term.Penalty > 0 {
			e.l1, e.l2 = c.L1*term.Penalty, c.L2*term.Penalty
		}
		switch {
		// Without L2, nothing says how identical terms should share a coefficient.
		case c.InterceptOnly, math.IsInf(e.l1, 1), term.Twin >= 0 && e.l2 == 0:
			e = elasticNet{}
		case term.Sign > 0:
			e.lower = 0
		case term.Sign < 0:
			e.upper = 0
		}
		all = append(all, e)
	}
	return all
}

// free reports whether nothing but the data holds the coefficient back.
func (e *elasticNet) free() bool { return e.l1 == 0 && e.l2 == 0 && e.lower < e.upper }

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
		return 0
	}
	return e.clamp((u - math.Copysign(e.l1, u)) / (h + e.l2))
}

// slope is the penalty's derivative at a b that is not zero.
func (e *elasticNet) slope(b float64) float64 { return e.l2*b + math.Copysign(e.l1, b) }

// violation is the size of the smallest subgradient at b, where the loss has gradient g.
func (e *elasticNet) violation(b, g float64) float64 {
	if b != 0 {
		g += e.slope(b)
	} else if math.Abs(g) <= e.l1 {
		return 0
	} else {
		g -= math.Copysign(e.l1, g)
	}
	if b <= e.lower && g > 0 || b >= e.upper && g < 0 {
		return 0
	}
	return math.Abs(g)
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
