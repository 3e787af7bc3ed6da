package solver

import (
	"slices"
	"sync"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
)

// scratch is one goroutine's temporary memory. It comes from a pool, with any contents.
type scratch[T kernel.Float] struct {
	block, matrix kernel.Matrix[T]
	sums          []kernel.Matrix[T]
	float64Block  kernel.Matrix[float64]
	values        []float64
	y, w          [kernel.Block]T
}

var float32Scratch, float64Scratch sync.Pool

func scratchPool[T kernel.Float]() *sync.Pool {
	if isFloat32[T]() {
		return &float32Scratch
	}
	return &float64Scratch
}

func getScratch[T kernel.Float]() *scratch[T] {
	if s, ok := scratchPool[T]().Get().(*scratch[T]); ok {
		return s
	}
	return new(scratch[T])
}

func (s *scratch[T]) release() { scratchPool[T]().Put(s) }

// resized returns a slice of length n with any contents, in the memory of s if that is enough.
func resized[E any](s []E, n int) []E { return slices.Grow(s[:0], n)[:n] }

func isFloat32[T kernel.Float]() bool {
	_, is := any(T(0)).(float32)
	return is
}

// epsilon is the machine epsilon of T.
func epsilon[T kernel.Float]() float64 {
	if isFloat32[T]() {
		return 0x1p-23
	}
	return 0x1p-52
}
