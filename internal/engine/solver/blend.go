package solver

import (
	"math"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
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

// mix is a weighted mean of one or two vertices that lies near a point.
type mix struct {
	vertices [2]int
	weights  [2]float64
	error    float64 // the likely relative error of the Hessian blended so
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

// mix starts from the nearest vertex and may lean towards another. Its error is
// of first order in how far the mean is from the point, and of second order in
// how far the vertices are.
func (s *space) mix(point int) mix {
	// inner is the product of two vertices, both taken relative to the point.
	inner := func(k, l int) float64 {
		return s.products[k][s.vertices[l]] - s.products[k][point] - s.products[l][point] + s.norms[point]
	}
	errorOf := func(miss, spread float64) float64 { return math.Sqrt(max(0, miss)) + spread/2 }
	nearest := 0
	for k := range s.vertices {
		if inner(k, k) < inner(nearest, nearest) {
			nearest = k
		}
	}
	near := inner(nearest, nearest)
	best := mix{[2]int{nearest}, [2]float64{1}, errorOf(near, near)}
	least := 0.9 * best.error // a second Hessian must be worth reading
	for k := range s.vertices {
		far, across := inner(k, k), inner(k, nearest)
		t := (near - across) / (near - 2*across + far)
		if e := errorOf(near-t*(near-across), (1-t)*near+t*far); t > 0 && t < 1 && e < least {
			best, least = mix{[2]int{nearest, k}, [2]float64{1 - t, t}, e}, e
		}
	}
	return best
}

// offset returns the space's Hessian times the way from a mix to a point, scaled
// as if the Hessian's first entry were corner.
func (s *space) offset(point int, m mix, corner float64) []float64 {
	image := kernel.NewVector[float64](s.images.Cols)
	kernel.Axpy(image, corner*s.scale, s.images.Row(point))
	for i, k := range m.vertices {
		kernel.Axpy(image, -m.weights[i]*corner*s.scale, s.images.Row(s.vertices[k]))
	}
	return image
}
