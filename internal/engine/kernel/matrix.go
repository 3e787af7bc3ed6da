// Package kernel holds the hot loops of fitting: matrix products and the
// logistic residual, in AVX-512, AVX2, NEON and portable Go. The fastest that the
// processor supports is chosen at start-up.
package kernel

import "unsafe"

//go:generate go run -C gen . -out ../kernel_amd64.s -stubs ../stubs_amd64.go -pkg kernel

// Float is a precision that the kernels work in.
type Float interface{ float32 | float64 }

const (
	// Block is how many rows of data to take at once, so that they stay in cache.
	Block = 192

	line      = 64 // bytes in a cache line
	tileRows  = 6
	tileLines = 4
)

// Matrix is a row-major matrix. Rows are padded to whole cache lines and spare
// rows follow the last, so no kernel needs a loop for leftovers. A kernel may
// write to the padding of its result.
type Matrix[T Float] struct {
	Rows, Cols int
	stride     int
	data       []T
}

// NewMatrix returns a matrix of zeros.
func NewMatrix[T Float](rows, cols int) Matrix[T] {
	var m Matrix[T]
	m.Reset(rows, cols)
	return m
}

// NewVector returns n zeros, followed by the padding that Axpy and Dot need.
func NewVector[T Float](n int) []T { return aligned[T](padded[T](n)) }

// Reset makes m a matrix of zeros, in its own memory if that is large enough.
func (m *Matrix[T]) Reset(rows, cols int) {
	had := cap(m.data)
	m.Reshape(rows, cols)
	if cap(m.data) == had {
		clear(m.data)
	}
}

// Reshape is Reset for a matrix that will be overwritten: it may hold anything.
func (m *Matrix[T]) Reshape(rows, cols int) {
	m.Rows, m.Cols = rows, cols
	m.stride = padded[T](cols)
	n := (rows + tileRows - 1) * m.stride
	if n > cap(m.data) {
		// What grew once will grow again, and memory costs nothing until it is touched.
		m.data = aligned[T](max(n, cap(m.data)*3/2))
	}
	m.data = m.data[:n]
}

// Row returns row i with its padding.
func (m *Matrix[T]) Row(i int) []T { return m.data[i*m.stride : (i+1)*m.stride] }

// Flat returns the rows end to end, and the distance from one to the next.
func (m *Matrix[T]) Flat() (data []T, stride int) { return m.data, m.stride }

// Slice returns a view of the rows from lo up to hi.
func (m *Matrix[T]) Slice(lo, hi int) Matrix[T] {
	return Matrix[T]{Rows: hi - lo, Cols: m.Cols, stride: m.stride, data: m.data[lo*m.stride : (hi+tileRows-1)*m.stride]}
}

// Panel is the number of columns that one sweep of a product serves best.
func Panel[T Float]() int { return tileLines * lanes[T]() }

func address[T Float](s []T, i int) *byte { return (*byte)(unsafe.Pointer(&s[i])) }

func size[T Float]() int { return int(unsafe.Sizeof(T(0))) }

func lanes[T Float]() int { return line / size[T]() }

func padded[T Float](n int) int { return (n + lanes[T]() - 1) / lanes[T]() * lanes[T]() }

// aligned returns n zeros that start on a cache line; a load across two costs double.
func aligned[T Float](n int) []T {
	s := make([]T, n+lanes[T]())
	skip := int(-uintptr(unsafe.Pointer(&s[0]))%line) / size[T]()
	return s[skip : skip+n]
}
