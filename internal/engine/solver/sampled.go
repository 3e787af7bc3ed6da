package solver

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
)

// coordinateDescent always steps by column. Where rows far outnumber terms, a
// sample of them gives each step its curvature, which only steers. Gradients
// still come from all rows, in one pass for all candidates.
type coordinateDescent struct {
	convex
	history
}

// sampledPerTerm rows for each term give the curvature to within about a fifth.
const sampledPerTerm = 100

// tall reports whether a sample would be much smaller than the training rows.
func (p *Problem) tall() bool {
	return p.route == byRow && !p.small() && len(p.rows) >= 2*sampledPerTerm*len(p.parts)
}

func (s *coordinateDescent) Fit(ctx context.Context, p *Problem, candidates []Candidate) ([]Fit, error) {
	if !p.tall() {
		return new(Batch).followPaths(ctx, p.via(byColumn), candidates)
	}
	its, steer := s.resume(p, candidates), steerBySample[float64]
	if p.singleServes(candidates) {
		steer = steerBySample[float32]
	}
	if err := steer(ctx, p, its); err != nil {
		return nil, err
	}
	// What the sample or float32 could not finish gets neither.
	whole, stragglers := p.via(byColumn), slices.DeleteFunc(slices.Clone(its), (*iterate).converged)
	for _, it := range stragglers {
		if !(it.objective() <= p.nullLoss) {
			it.b = p.null()
		}
		it.startAt(whole, it.b)
	}
	if err := newton(ctx, &anchors[float64]{p: whole}, nil, stragglers, doubleRounds); err != nil {
		return nil, err
	}
	fits, err := p.conclude(ctx, candidates, its)
	s.history = history{p, slices.Clone(fits)}
	return fits, err
}

func steerBySample[T kernel.Float](ctx context.Context, p *Problem, its []*iterate) error {
	prepare[T](p)
	sample := p.sample(sampledPerTerm * len(p.parts))
	columns := sample.columns()
	for round := 0; round < singleRounds && ctx.Err() == nil; round++ {
		parallel.For(len(its), func(c int) {
			if it := its[c]; it.trial == nil && !it.finished() {
				_, it.sums.curvatures = sample.differentiate(combine(columns, it.b, len(sample.rows)), sample.rows)
				sample.stepByColumn(columns, nil, it)
				it.sums.curvatures = nil
			}
		})
		// Each has its trial point, so this only judges them.
		if err := newton(ctx, &anchors[T]{p: p}, nil, its, 1); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// sample returns the problem on about so many rows, weighted to stand for all.
// A row's chance goes by its squared length, so rare flags and outliers are kept.
func (p *Problem) sample(size int) *Problem {
	chances := make([]float64, len(p.rows))
	p.eachTermRow(func(i int, terms []float32) { chances[i] = p.w[p.rows[i]] * float64(kernel.Dot(terms, terms)) })
	scale, due := float64(size)/floats.Sum(chances), 0.5
	var rows []int32
	w := make([]float64, len(p.w))
	for i, row := range p.rows {
		chance := min(1, chances[i]*scale)
		if due += chance; due >= 1 {
			rows, w[row], due = append(rows, row), p.w[row]/chance, due-1
		}
	}
	sample := NewData(p.loss, p.y, w).problem(p.design, p.terms, p.parts, rows)
	sample.fold, sample.flags, sample.route = p.fold, p.flags, byColumn
	return sample
}
