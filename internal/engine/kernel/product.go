package kernel

import "slices"

// product is a block of C = A B. Element (i, k) of A is a[i*aRow+k*aInner], so
// the same tile serves A and its transpose.
type product[T Float] struct {
	c, a, b                  []T
	cRow, aRow, aInner, bRow int
	inner                    []int32 // the values of k to sum over
	add                      bool
}

var blockRows = sequence(Block)

// sequence returns 0 to n-1.
func sequence(n int) []int32 {
	s := make([]int32, n)
	for i := range s {
		s[i] = int32(i)
	}
	return s
}

// Mul sets c to a b, summing only over the rising inner indices given: a
// caller leaves out the rows of b that are zero. There must be at least one.
func Mul[T Float](c, a, b *Matrix[T], inner []int32) {
	if c.Rows != a.Rows || c.Cols != b.Cols || a.Cols != b.Rows || int(inner[len(inner)-1]) >= b.Rows {
		panic("kernel: shapes do not match")
	}
	p := product[T]{c: c.data, a: a.data, b: b.data, cRow: c.stride, aRow: a.stride, aInner: 1, bRow: b.stride, inner: inner}
	p.run(c.Rows, c.Cols, false)
}

// AddCross adds a' b to c. a and b have from 1 to Block rows.
func AddCross[T Float](c, a, b *Matrix[T]) { addCross(c, a, b, false) }

// AddLowerCross is AddCross for a result known to be symmetric. Only the lower
// triangle of c means anything afterwards.
func AddLowerCross[T Float](c, a, b *Matrix[T]) { addCross(c, a, b, true) }

func addCross[T Float](c, a, b *Matrix[T], lower bool) {
	if c.Rows != a.Cols || c.Cols != b.Cols || a.Rows != b.Rows {
		panic("kernel: shapes do not match")
	}
	p := product[T]{c: c.data, a: a.data, b: b.data, cRow: c.stride, aRow: 1, aInner: a.stride, bRow: b.stride, add: true}
	for p.inner = range slices.Chunk(blockRows[:a.Rows], crossRows()) {
		p.run(c.Rows, c.Cols, lower)
	}
}

// crossRows is how many rows a cross product sums at once. An AVX2 tile is narrower than a panel, which
// is therefore read in strides. A third of a block of it then stays in a first-level cache of 32 KB.
func crossRows() int {
	if Instructions() == "avx2" {
		return Block / 3
	}
	return Block
}

// run covers C with tiles small enough to be summed in registers, a panel of
// columns at a time, so that the panel of B stays in cache.
func (p *product[T]) run(rows, cols int, lower bool) {
	for j := 0; j < cols; j += Panel[T]() {
		for i := 0; i < rows; i += tileRows {
			width := min(cols-j, Panel[T]())
			if lower {
				width = min(width, i+tileRows-j)
			}
			if width > 0 {
				p.tile(i, j, padded[T](width)/lanes[T]())
			}
		}
	}
}
