package validation

import (
	"context"

	"github.com/ballast-risk/ballast/internal/features"
	"github.com/ballast-risk/ballast/internal/parallel"
	"github.com/ballast-risk/ballast/internal/solver"
	"github.com/ballast-risk/ballast/internal/spec"
)

// Fit is one candidate on one fold.
type Fit struct {
	solver.Fit
	Variables int // source columns with a coefficient
	Test      Scores
}

// split is a fold's rows and its fitted preprocessing.
type split struct {
	train, test []int32
	features    *features.Fold
}

// grid is every candidate fitted on every split.
type grid struct {
	candidates []Candidate
	fits       [][]Fit // by split, then candidate

	final      *solver.Problem
	finalTerms []features.Term
}

// fitGrid fits and tests the spec's candidates. The last split is the final
// fit, and y and w cover the development rows.
func fitGrid(ctx context.Context, s *spec.Spec, e *features.Encoder, y, w []float64, splits []split, progress func(done, total int)) (*grid, error) {
	var loss solver.Loss = solver.Squared{}
	if s.Outcome.Binary() {
		loss = solver.Logistic{}
	}
	folds := make([]*features.Fold, len(splits))
	for k, split := range splits {
		folds[k] = split.features
	}
	data, designs, problems := solver.NewData(loss, y, w), e.Designs(folds), make([]*solver.Problem, len(splits))
	parallel.For(len(splits), func(k int) { problems[k] = data.Problem(designs[k], folds[k], splits[k].train) })

	last := len(splits) - 1
	candidates, err := expand(ctx, s.Grid, problems[last])
	if err != nil {
		return nil, err
	}
	settings := make([]solver.Candidate, len(candidates))
	for c, candidate := range candidates {
		settings[c] = candidate.setting
	}
	g, batch := &grid{candidates: candidates, final: problems[last], finalTerms: folds[last].Terms}, solver.NewBatch(settings)
	for k, p := range problems {
		solved, err := batch.Fit(ctx, p)
		if err != nil {
			return nil, err
		}
		fits := make([]Fit, len(solved))
		for c := range fits {
			fits[c] = newFit(solved[c], folds[k].Terms)
		}
		test := splits[k].test
		judge := newJudge(s.Outcome.Binary(), gather(y, test), gather(w, test))
		p.Predict(solved, test, func(c int, prediction solver.Prediction) { fits[c].Test = judge.scores(prediction) })
		g.fits = append(g.fits, fits)
		if progress != nil {
			progress((k+1)*len(fits), len(splits)*len(fits))
		}
	}
	return g, nil
}

func newFit(solved solver.Fit, terms []features.Term) Fit {
	f, counted := Fit{Fit: solved, Test: noScores()}, ""
	// A variable's terms are adjacent.
	for j, term := range terms {
		if solved.Coefficients[j] != 0 && term.Variable != counted {
			f.Variables, counted = f.Variables+1, term.Variable
		}
	}
	return f
}

// polish refines a candidate's final fit, which is about to become the model.
func (g *grid) polish(ctx context.Context, c int) error {
	fit := &g.fits[len(g.fits)-1][c]
	polished, err := g.final.Polish(ctx, g.candidates[c].setting, fit.Fit)
	if err != nil {
		return err
	}
	*fit = newFit(polished, g.finalTerms)
	return nil
}

func gather(values []float64, rows []int32) []float64 {
	picked := make([]float64, len(rows))
	for i, row := range rows {
		picked[i] = values[row]
	}
	return picked
}
