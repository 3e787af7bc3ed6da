package solver

import (
	"fmt"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// layout is how a solver reads the data.
type layout int

const (
	anyLayout layout = iota // whichever the problem has
	byRow                   // in dense blocks, with a matrix of terms by terms
	byColumn                // one term's non-zeros at a time, with no such matrix
)

// maxHessianTerms is the most terms for which a matrix of terms by terms is formed.
const maxHessianTerms = 2000

// fastestLayout goes by column on many terms that are sparse or have few rows. BenchmarkLayouts shows why.
func fastestLayout(design *features.Design, terms, rows int) layout {
	const (
		manyTerms      = 200
		sparseDensity  = 0.1
		fewRowsPerTerm = 2
	)
	if terms > maxHessianTerms {
		return byColumn
	}
	if terms >= manyTerms && (design.Density() <= sparseDensity || rows < fewRowsPerTerm*terms) {
		return byColumn
	}
	return byRow
}

// requiredLayout is anyLayout for an algorithm that can work in both.
func (s Settings) requiredLayout() layout {
	switch s.Algorithm {
	case BestSubset, RLS, NormalEquations, Stochastic:
		return byRow
	}
	return anyLayout
}

// readsByColumn reports whether the solver reads p a term at a time. It then
// forms no matrix of terms by terms, and carries nothing between folds.
func (s Settings) readsByColumn(p *Problem) bool {
	if s.Algorithm == CoordinateDescent {
		return !p.isTall()
	}
	return s.requiredLayout() == anyLayout && p.layout == byColumn
}

// CheckSize refuses a problem that the solver cannot fit in reasonable time and
// memory. The error is a predicate, for the caller to put the solver's name before.
func (s Settings) CheckSize(p *Problem, standardErrors bool) error {
	if s.requiredLayout() != byRow && !standardErrors {
		return nil
	}
	terms := len(p.terms)
	if terms > maxHessianTerms {
		return fmt.Errorf("takes up to %s terms, and there are %s", words.Whole(maxHessianTerms), words.Whole(terms))
	}
	cells := terms * len(p.y)
	if p.layout == byColumn && cells > features.MaxCells {
		return fmt.Errorf("would write sparse columns out to %s cells, and the limit is %s",
			words.Whole(cells), words.Whole(features.MaxCells))
	}
	return nil
}
