package solver

import (
	"math"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
)

// modelHessian is the H of a subproblem: an exact Hessian, or a weighted mean of some that were formed at other points.
type modelHessian[T kernel.Float] struct {
	parts []weightedHessian[T]
	// displacement leads from the weighted mean of those points to the iterate, over base columns.
	displacement []float64
	// timesDisplacement returns H / H00 times the displacement, over terms.
	timesDisplacement func() []float64
}

type weightedHessian[T kernel.Float] struct {
	weight T
	matrix *kernel.Matrix[T]
}

func exactHessian[T kernel.Float](h *kernel.Matrix[T]) modelHessian[T] {
	return modelHessian[T]{parts: []weightedHessian[T]{{1, h}}}
}

func (m modelHessian[T]) isExact() bool { return m.displacement == nil }

// scoreSpace measures the distance between two points as the root mean square
// difference of their scores, by the inner product a'H b / H00. For logistic loss
// that distance is about the relative difference of their Hessians.
type scoreSpace struct {
	points       [][]float64
	hPoints      *kernel.Matrix[float64] // H times each point
	perH00       float64
	outcomeScale float64
	squaredNorms []float64
	references   []int       // the points that have a Hessian
	products     [][]float64 // of each reference with every point
}

// interpolation is a weighted mean of one or two references that lies near a point.
type interpolation struct {
	references [2]int
	weights    [2]float64
	error      float64 // the likely relative error of the interpolated Hessian
}

func newScoreSpace(points [][]float64, hessian *kernel.Matrix[float64], outcomeScale float64) *scoreSpace {
	s := &scoreSpace{
		points:       points,
		hPoints:      multiplyEach(points, hessian),
		perH00:       1 / hessian.Row(0)[0],
		outcomeScale: outcomeScale,
	}
	for i := range points {
		s.squaredNorms = append(s.squaredNorms, s.innerProduct(i, i))
	}
	return s
}

func (s *scoreSpace) innerProduct(i, j int) float64 {
	return s.perH00 / (s.outcomeScale * s.outcomeScale) * kernel.Dot(s.points[i], s.hPoints.Row(j))
}

func (s *scoreSpace) addReference(point int) {
	products := make([]float64, len(s.points))
	for j := range products {
		products[j] = s.innerProduct(point, j)
	}
	s.references = append(s.references, point)
	s.products = append(s.products, products)
}

// interpolate takes the nearest reference, or the point's projection onto the segment from that to another.
func (s *scoreSpace) interpolate(point int) interpolation {
	// inner is the product of two references, both taken relative to the point.
	inner := func(k, l int) float64 {
		return s.products[k][s.references[l]] - s.products[k][point] - s.products[l][point] + s.squaredNorms[point]
	}
	nearest := 0
	for k := range s.references {
		if inner(k, k) < inner(nearest, nearest) {
			nearest = k
		}
	}
	near := inner(nearest, nearest)
	best := interpolation{references: [2]int{nearest}, weights: [2]float64{1}, error: interpolationError(near, near)}
	errorToBeat := 0.9 * best.error // a second Hessian must be worth reading
	for k := range s.references {
		far := inner(k, k)
		cross := inner(k, nearest)
		t := (near - cross) / (near - 2*cross + far)
		e := interpolationError(near-t*(near-cross), (1-t)*near+t*far)
		if t > 0 && t < 1 && e < errorToBeat {
			best = interpolation{references: [2]int{nearest, k}, weights: [2]float64{1 - t, t}, error: e}
			errorToBeat = e
		}
	}
	return best
}

// interpolationError is of first order in the distance from the point to the
// references' mean, and of second order in its distances to the references. Both are given squared.
func interpolationError(toMean, toReferences float64) float64 {
	return math.Sqrt(max(0, toMean)) + toReferences/2
}

// timesDisplacement returns scale H / H00 times the displacement of a point from its interpolation.
func (s *scoreSpace) timesDisplacement(point int, in interpolation, scale float64) []float64 {
	product := kernel.NewVector[float64](s.hPoints.Cols)
	kernel.Axpy(product, scale*s.perH00, s.hPoints.Row(point))
	for i, k := range in.references {
		kernel.Axpy(product, -in.weights[i]*scale*s.perH00, s.hPoints.Row(s.references[k]))
	}
	return product
}
