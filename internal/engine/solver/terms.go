package solver

import (
	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
)

// These functions go between a problem's standardised terms and its base columns. With A the matrix
// of the terms' parts, theta = A b, the gradient over terms is A' times that over base columns, and the Hessian is A'H A.

// theta returns the base coefficients that give the same scores as b.
func (p *Problem) theta(b []float64) []float64 {
	if p.layout == byColumn {
		return b
	}
	theta := kernel.NewVector[float64](p.design.Width())
	offset := 0.0
	for j, part := range p.flatParts.first {
		offset += b[j] * part.offset
		theta[part.column] += b[j] * part.weight
	}
	for _, part := range p.flatParts.further {
		theta[part.column] += b[part.term] * part.weight
	}
	theta[0] = offset
	return theta
}

// termGradient turns sums over base columns into means over terms.
func (p *Problem) termGradient(sums []float64) []float64 {
	if p.layout == byColumn {
		return sums
	}
	g := make([]float64, p.dimension())
	toTermMeans(p, g, sums)
	return g
}

func toTermMeans(p *Problem, means, sums []float64) {
	p.flatParts.apply(means, sums)
	floats.Scale(1/p.weight, means)
}

// termHessian turns second derivatives summed over base columns into means over terms.
func termHessian[T kernel.Float](p *Problem, sums *kernel.Matrix[float64]) *kernel.Matrix[T] {
	h := kernel.NewMatrix[T](p.dimension(), p.dimension())
	row := kernel.NewVector[float64](sums.Cols) // of A'H
	means := make([]float64, p.dimension())
	for j, parts := range p.parts {
		clear(row)
		for _, part := range parts {
			kernel.Axpy(row, part.Weight, sums.Row(part.Column))
		}
		toTermMeans(p, means, row)
		out := h.Row(j)[:len(means)]
		for k, v := range means {
			out[k] = T(v)
		}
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

func newStandardiser[T kernel.Float](p *trainingSet) standardiser[T] {
	s := standardiser[T]{first: make([]termPart[T], p.dimension())}
	for j, parts := range p.parts {
		first := &s.first[j]
		for _, part := range parts {
			switch {
			case part.Column == 0:
				first.offset += T(part.Weight)
			case first.column == 0:
				first.column = int32(part.Column)
				first.weight = T(part.Weight)
			default:
				s.further = append(s.further, termPart[T]{term: int32(j), column: int32(part.Column), weight: T(part.Weight)})
			}
		}
	}
	return s
}

// eachRow calls visit with the position and the padded terms of each of some ascending rows.
func (s standardiser[T]) eachRow(ev *evaluator, rows []int32, visit func(i int, terms []T)) {
	memory := getScratch[T]()
	defer memory.release()
	terms := kernel.NewVector[T](ev.dimension())
	done := 0
	memory.eachBlock(ev, rows, func(x *kernel.Matrix[T], _, _ []T) {
		for i := range x.Rows {
			s.apply(terms, x.Row(i))
			visit(done+i, terms)
		}
		done += x.Rows
	})
}

// apply is linear, so it serves for sums of rows too.
func (s *standardiser[T]) apply(terms, base []T) {
	terms = terms[:len(s.first)]
	constant := base[0]
	for j, part := range s.first {
		terms[j] = part.offset*constant + part.weight*base[part.column]
	}
	for _, part := range s.further {
		terms[part.term] += part.weight * base[part.column]
	}
}

// eachTermRow visits the training rows concurrently, with their terms in float32.
func (ev *evaluator) eachTermRow(visit func(i int, terms []float32)) {
	// A quadratic loss keeps no float32 copy of the design.
	fromFloat32 := !ev.properties.Quadratic && ev.prepareFloat32()
	tasks := splitRows(ev.rows, 16)
	parallel.For(len(tasks), func(task int) {
		first := task * len(tasks[0])
		if fromFloat32 {
			newStandardiser[float32](ev.trainingSet).eachRow(ev, tasks[task], func(i int, terms []float32) { visit(first+i, terms) })
			return
		}
		rounded := kernel.NewVector[float32](ev.dimension())
		ev.flatParts.eachRow(ev, tasks[task], func(i int, terms []float64) {
			for j, v := range terms {
				rounded[j] = float32(v)
			}
			visit(first+i, rounded)
		})
	})
}
