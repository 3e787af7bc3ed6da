package solver

import (
	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
)

// These functions go between a problem's standardised terms and its base columns.

// theta returns the base coefficients that give the same scores as b.
func (p *Problem) theta(b []float64) []float64 {
	if p.route == byColumn {
		return b
	}
	theta := kernel.NewVector[float64](p.design.Width())
	for j, parts := range p.parts {
		if b[j] != 0 {
			for _, part := range parts {
				theta[part.Column] += b[j] * part.Weight
			}
		}
	}
	return theta
}

// gradient turns sums over base columns into means over terms.
func (p *Problem) gradient(sums []float64) []float64 {
	if p.route == byColumn {
		return sums
	}
	g := make([]float64, len(p.parts))
	toTerms(p, g, sums, 1/p.weight)
	return g
}

func toTerms[T kernel.Float](p *Problem, g []T, sums []float64, scale float64) {
	for j, parts := range p.parts {
		sum := 0.0
		for _, part := range parts {
			sum += part.Weight * sums[part.Column]
		}
		g[j] = T(sum * scale)
	}
}

// termHessian turns second derivatives summed over base columns into means over terms.
func termHessian[T kernel.Float](p *Problem, sums *kernel.Matrix[float64]) *kernel.Matrix[T] {
	h, half := kernel.NewMatrix[T](len(p.parts), len(p.parts)), kernel.NewVector[float64](sums.Cols)
	for j, parts := range p.parts {
		clear(half)
		for _, part := range parts {
			kernel.Axpy(half, part.Weight, sums.Row(part.Column))
		}
		toTerms(p, h.Row(j), half, 1/p.weight)
	}
	return &h
}

// standardiser turns a row of base columns into a 1 and the standardised terms.
// Most terms are an offset plus a multiple of one column.
type standardiser[T kernel.Float] struct {
	first   []termPart[T]
	further []termPart[T] // their offsets are unused
}

type termPart[T kernel.Float] struct {
	term, column   int32
	offset, weight T
}

func newStandardiser[T kernel.Float](p *Problem) standardiser[T] {
	s := standardiser[T]{first: make([]termPart[T], len(p.parts))}
	for j, parts := range p.parts {
		for _, part := range parts {
			switch first := &s.first[j]; {
			case part.Column == 0:
				first.offset += T(part.Weight)
			case first.column == 0:
				first.column, first.weight = int32(part.Column), T(part.Weight)
			default:
				s.further = append(s.further, termPart[T]{term: int32(j), column: int32(part.Column), weight: T(part.Weight)})
			}
		}
	}
	return s
}

// visit calls f with the place and the padded terms of each of some ascending rows.
func (s standardiser[T]) visit(p *Problem, rows []int32, f func(i int, terms []T)) {
	space, terms, at := borrow[T](), kernel.NewVector[T](len(p.parts)), 0
	defer space.release()
	space.eachBlock(p, rows, func(x *kernel.Matrix[T], _, _ []T) {
		for i := range x.Rows {
			s.apply(terms, x.Row(i))
			f(at+i, terms)
		}
		at += x.Rows
	})
}

func (s *standardiser[T]) apply(terms, base []T) {
	terms = terms[:len(s.first)]
	for j, part := range s.first {
		terms[j] = part.offset + part.weight*base[part.column]
	}
	for _, part := range s.further {
		terms[part.term] += part.weight * base[part.column]
	}
}

// eachTermRow visits the training rows concurrently, with their terms in float32.
func (p *Problem) eachTermRow(f func(i int, terms []float32)) {
	tasks, fromSingle := divide(p.rows, 16), p.loss == (Logistic{}) && p.prepareSingle()
	parallel.For(len(tasks), func(task int) {
		first := task * len(tasks[0])
		if fromSingle {
			newStandardiser[float32](p).visit(p, tasks[task], func(i int, terms []float32) { f(first+i, terms) })
			return
		}
		rounded := kernel.NewVector[float32](len(p.parts))
		newStandardiser[float64](p).visit(p, tasks[task], func(i int, terms []float64) {
			for j, v := range terms {
				rounded[j] = float32(v)
			}
			f(first+i, rounded)
		})
	})
}
