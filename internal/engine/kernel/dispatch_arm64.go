//go:build !purego

package kernel

import (
	"math"
)

// Every arm64 processor has NEON. Tests turn it off, to check the portable kernels.
var useNEON = true

// Instructions names the instruction set in use. Results can differ in their
// last digits from one to another.
func Instructions() string {
	if useNEON {
		return "neon"
	}
	return "portable"
}

//go:noescape
func tileF32NEON(c *byte, cRow int, a *byte, aRow, aInner int, b *byte, bRow int, inner *int32, count int, add bool)

//go:noescape
func tileF64NEON(c *byte, cRow int, a *byte, aRow, aInner int, b *byte, bRow int, inner *int32, count int, add bool)

//go:noescape
func logisticF32NEON(eta *byte, row int, y, w, loss, square *byte, rows int, constants *byte, pairs int)

//go:noescape
func logisticF64NEON(eta *byte, row int, y, w, loss, square *byte, rows int, constants *byte, pairs int)

//go:noescape
func axpyF32NEON(y, a, x *byte, lines int)

//go:noescape
func axpyF64NEON(y, a, x *byte, lines int)

//go:noescape
func dotF32NEON(sums, x, y *byte, lines int)

//go:noescape
func dotF64NEON(sums, x, y *byte, lines int)

func (p *product[T]) tile(i, j, lines int) {
	if !useNEON {
		p.portableTile(i, j, lines)
		return
	}
	n := size[T]()
	f := tileF64NEON
	if n == 4 {
		f = tileF32NEON
	}
	for range lines {
		f(address(p.c, i*p.cRow+j), p.cRow*n, address(p.a, i*p.aRow), p.aRow*n, p.aInner*n,
			address(p.b, j), p.bRow*n, &p.inner[0], len(p.inner), p.add)
		j += lanes[T]()
	}
}

// A series has one term and this many pairs more, to be good to the last digit or two.
const pairsF32, pairsF64 = 3, 7

var (
	constantsF32 = logisticConstants[float32](40, 0x1.8p23+127, pairsF32)
	constantsF64 = logisticConstants[float64](300, 0x1.8p52+1023, pairsF64)
)

// logisticConstants lays out lines in the order in which the assembly reads them.
// exp(-limit) squared is still a normal number. Adding shifter rounds to a whole
// number and leaves the biased exponent in the low bits.
func logisticConstants[T Float](limit, shifter float64, pairs int) *byte {
	table := aligned[T]((4*pairs + 4) * lanes[T]())[:0]
	addLine := func(values ...float64) {
		for i := range lanes[T]() {
			table = append(table, T(values[i*len(values)/lanes[T]()]))
		}
	}
	addLine(limit, shifter, math.Log2E, math.Ln2)
	for k := float64(2 * pairs); k >= 0; k-- {
		addLine(math.Pow(-1, k) / math.Gamma(k+1)) // exp(-x)
	}
	addLine(1)
	for k := float64(2 * pairs); k >= 0; k-- {
		addLine(2 / (2*k + 1)) // 2 atanh(s) / s, in powers of s^2
	}
	return address(table, 0)
}

func logistic[T Float](eta *Matrix[T], y, w, loss, square []T) {
	if !useNEON {
		portableLogistic(eta, y, w, loss, square)
		return
	}
	f, constants, pairs := logisticF64NEON, constantsF64, pairsF64
	if size[T]() == 4 {
		f, constants, pairs = logisticF32NEON, constantsF32, pairsF32
	}
	for j := 0; j < eta.Cols; j += lanes[T]() {
		f(address(eta.data, j), eta.stride*size[T](), address(y, 0), address(w, 0), address(loss, j), address(square, j),
			eta.Rows, constants, pairs)
	}
}

func axpy[T Float](y []T, a T, x []T) {
	factor := address([]T{a}, 0)
	lines := len(y) * size[T]() / line
	switch {
	case !useNEON || lines == 0:
		portableAxpy(y, a, x)
	case size[T]() == 4:
		axpyF32NEON(address(y, 0), factor, address(x, 0), lines)
	default:
		axpyF64NEON(address(y, 0), factor, address(x, 0), lines)
	}
}

func dot[T Float](x, y []T) T {
	var partial [4]T
	sums := address(partial[:], 0)
	lines := len(x) * size[T]() / line
	switch {
	case !useNEON || lines == 0:
		return portableDot(x, y)
	case size[T]() == 4:
		dotF32NEON(sums, address(x, 0), address(y, 0), lines)
	default:
		dotF64NEON(sums, address(x, 0), address(y, 0), lines)
	}
	return (partial[0] + partial[1]) + (partial[2] + partial[3])
}
