package solver

import (
	"fmt"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/solver/losses"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// route is how a solver reads the data.
type route int

const (
	fastest  route = iota
	byRow          // in dense blocks, with a matrix of terms by terms
	byColumn       // one term's non-zeros at a time, with no such matrix
)

const (
	// mostPaired is the most terms for which a matrix of terms by terms is formed.
	mostPaired = 2000
	// From so many terms, going by column wins on sparse data and on few rows: see BenchmarkRoutes.
	manyTerms, sparseDensity, fewRowsPerTerm = 200, 0.1, 2
)

func fastestRoute(design *features.Design, terms, rows int) route {
	if terms > mostPaired || terms >= manyTerms && (design.Density() <= sparseDensity || rows < fewRowsPerTerm*terms) {
		return byColumn
	}
	return byRow
}

// routeOf returns the route that an entry's solver must take, if it has no choice.
func routeOf(e spec.Entry) route {
	if e.Method == spec.BestSubset || e.Method == spec.RLS || e.Solver == spec.ClosedForm || e.Stochastic() {
		return byRow
	}
	return fastest
}

// via returns the same problem on a route.
func (p *Problem) via(r route) *Problem {
	if r == fastest || r == p.route {
		return p
	}
	if p.detour == nil {
		other := *p
		other.route, other.forced, other.overlapping, other.separating = r, nil, nil, nil
		p.detour = &other
	}
	return p.detour
}

// Admit refuses an entry that cannot fit the problem in reasonable time and memory.
func (p *Problem) Admit(e spec.Entry) error {
	if losses.Named(e.Loss).Robust && e.HuberDelta == 0 && len(p.terms) > mostPaired {
		return fmt.Errorf("with %s terms a fit's own errors are too small to set Huber's delta by; give huber_delta, in the outcome's units", words.Whole(len(p.terms)))
	}
	if routeOf(e) != byRow && e.Method != spec.Unpenalized {
		return nil
	}
	const wayOut = "use lasso, ridge or elastic_net with solver auto, or narrow features.include"
	switch terms, cells := len(p.terms), len(p.terms)*len(p.y); {
	case terms > mostPaired:
		return fmt.Errorf("%s with solver %s takes up to %s terms, and there are %s; %s", e.Method, e.Solver, words.Whole(mostPaired), words.Whole(terms), wayOut)
	case p.route == byColumn && cells > features.MaxCells:
		return fmt.Errorf("%s with solver %s would write sparse columns out to %s cells, and the limit is %s; %s", e.Method, e.Solver, words.Whole(cells), words.Whole(features.MaxCells), wayOut)
	}
	return nil
}

// ByColumn reports whether an entry's solver reads the problem a term at a time.
// It then forms no matrix of terms by terms, and carries nothing between folds.
func (p *Problem) ByColumn(e spec.Entry) bool {
	return routeOf(e) == fastest && p.route == byColumn || e.Solver == spec.CD && !p.tall()
}
