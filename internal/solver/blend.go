package solver

import (
	"math"

	"github.com/ballast-risk/ballast/internal/kernel"
)

// space measures the distance between two points as the root mean square
// difference of their scores. For logistic loss that is about the relative
// difference of their Hessians.
type space struct {
	points      [][]float64
	images      *kernel.Matrix[float64]
	scale, unit float64
	norms       []float64
	vertices    []int       // the points that have a Hessian
	products    [][]float64 // of each vertex with every point
}

// mix is a weighted mean of the vertices that lies near a point.
type mix struct {
	weights []float64
	error   float64 // the likely relative error of the Hessian blended so
}

func newSpace(points [][]float64, hessian *kernel.Matrix[float64], unit float64) *space {
	s := &space{points: points, images: times(points, hessian), scale: 1 / hessian.Row(0)[0], unit: unit}
	for i := range points {
		s.norms = append(s.norms, s.product(i, i))
	}
	return s
}

func (s *space) product(i, j int) float64 {
	return s.scale / (s.unit * s.unit) * kernel.Dot(s.points[i], s.images.Row(j))
}

func (s *space) addVertex(i int) {
	products := make([]float64, len(s.points))
	for j := range products {
		products[j] = s.product(i, j)
	}
	s.vertices, s.products = append(s.vertices, i), append(s.products, products)
}

// mix starts from the nearest vertex and leans towards up to three more. Its
// error is of first order in how far the mean is from the point, and of second
// order in how far the vertices are.
func (s *space) mix(point int) mix {
	n := len(s.vertices)
	// inner is the product of two vertices, both taken relative to the point.
	inner := func(k, l int) float64 {
		return s.products[k][s.vertices[l]] - s.products[k][point] - s.products[l][point] + s.norms[point]
	}
	errorOf := func(miss, spread float64) float64 { return math.Sqrt(max(0, miss)) + spread/2 }
	buffer := make([]float64, 3*n)
	weights, far, toMean := buffer[:n], buffer[n:2*n], buffer[2*n:]
	next := 0
	for k := range n {
		if far[k] = inner(k, k); far[k] < far[next] {
			next = k
		}
	}
	lean, miss, spread := 1.0, far[next], far[next]
	for step := 0; next >= 0; step++ {
		for k := range n {
			weights[k] *= 1 - lean
			toMean[k] = (1-lean)*toMean[k] + lean*inner(k, next)
		}
		weights[next] += lean
		if step == 3 {
			break
		}
		from, fromSpread, least := miss, spread, 0.9*errorOf(miss, spread)
		next = -1
		for k := range n {
			t := (from - toMean[k]) / (from - 2*toMean[k] + far[k])
			m, sp := from-t*(from-toMean[k]), (1-t)*fromSpread+t*far[k]
			if e := errorOf(m, sp); t > 0 && t < 1 && e < least {
				next, lean, miss, spread, least = k, t, m, sp, e
			}
		}
	}
	return mix{weights, errorOf(miss, spread)}
}

// offset returns the space's Hessian times the way from a mix to a point, scaled
// as if the Hessian's first entry were corner.
func (s *space) offset(point int, m mix, corner float64) []float64 {
	image := kernel.NewVector[float64](s.images.Cols)
	kernel.Axpy(image, corner*s.scale, s.images.Row(point))
	for k, weight := range m.weights {
		if weight > 0 {
			kernel.Axpy(image, -weight*corner*s.scale, s.images.Row(s.vertices[k]))
		}
	}
	return image
}
