//go:build !purego

package kernel

import (
	"golang.org/x/sys/cpu"
)

var (
	useAVX2   = cpu.X86.HasAVX2 && cpu.X86.HasFMA
	useAVX512 = useAVX2 && cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ
)

// Instructions names the instruction set in use. Results can differ in their
// last digits from one to another.
func Instructions() string {
	switch {
	case useAVX512:
		return "avx512"
	case useAVX2:
		return "avx2"
	}
	return "portable"
}

type tileFunc func(c *byte, cRow int, a *byte, aRow, aInner int, b *byte, bRow int, inner *int32, count, add, ahead int)

// These are indexed by precision, and then by width in cache lines.
var (
	tilesAVX2   = [2]tileFunc{tile1F32AVX2, tile1F64AVX2}
	tilesAVX512 = [2][tileLines]tileFunc{
		{tile1F32AVX512, tile2F32AVX512, tile3F32AVX512, tile4F32AVX512},
		{tile1F64AVX512, tile2F64AVX512, tile3F64AVX512, tile4F64AVX512},
	}
	logisticsAVX2   = [2]func(*byte, int, *byte, *byte, *byte, *byte, int){logisticF32AVX2, logisticF64AVX2}
	logisticsAVX512 = [2]func(*byte, int, *byte, *byte, *byte, *byte, int){logisticF32AVX512, logisticF64AVX512}
)

func (p *product[T]) tile(i, j, lines int) {
	n := size[T]()
	add, ahead := 0, 0
	if p.add {
		// The next block of rows usually follows this one, and can load meanwhile.
		ahead = Block * p.aInner * n
		add = 1
	}
	call := func(f tileFunc, j int) {
		f(address(p.c, i*p.cRow+j), p.cRow*n, address(p.a, i*p.aRow), p.aRow*n, p.aInner*n,
			address(p.b, j), p.bRow*n, &p.inner[0], len(p.inner), add, ahead)
	}
	switch {
	case useAVX512:
		call(tilesAVX512[n/8][lines-1], j)
	case useAVX2:
		for l := range lines {
			call(tilesAVX2[n/8], j+l*lanes[T]())
			ahead = 0 // the other lines read the same part of A
		}
	default:
		p.portableTile(i, j, lines)
	}
}

func logistic[T Float](eta *Matrix[T], y, w, loss, square []T) {
	if !useAVX2 {
		portableLogistic(eta, y, w, loss, square)
		return
	}
	n := size[T]()
	f, step := logisticsAVX2[n/8], lanes[T]()/2
	if useAVX512 {
		f, step = logisticsAVX512[n/8], lanes[T]()
	}
	for j := 0; j < eta.Cols; j += step {
		f(address(eta.data, j), eta.stride*n, address(y, 0), address(w, 0), address(loss, j), address(square, j), eta.Rows)
	}
}

func axpy[T Float](y []T, a T, x []T) {
	to, from := address(y, 0), address(x, 0)
	lines := len(y) * size[T]() / line
	single := size[T]() == 4
	switch {
	case !useAVX2 || lines == 0:
		portableAxpy(y, a, x)
	case useAVX512 && single:
		axpyF32AVX512(to, float32(a), from, lines)
	case useAVX512:
		axpyF64AVX512(to, float64(a), from, lines)
	case single:
		axpyF32AVX2(to, float32(a), from, lines)
	default:
		axpyF64AVX2(to, float64(a), from, lines)
	}
}

func dot[T Float](x, y []T) (sum T) {
	var partial [16]T
	sums, left, right := address(partial[:], 0), address(x, 0), address(y, 0)
	lines := len(x) * size[T]() / line
	single := size[T]() == 4
	switch {
	case !useAVX2 || lines == 0:
		return portableDot(x, y)
	case useAVX512 && single:
		dotF32AVX512(sums, left, right, lines)
	case useAVX512:
		dotF64AVX512(sums, left, right, lines)
	case single:
		dotF32AVX2(sums, left, right, lines)
	default:
		dotF64AVX2(sums, left, right, lines)
	}
	for i := 0; i < lanes[T](); i += 4 {
		sum += (partial[i] + partial[i+1]) + (partial[i+2] + partial[i+3])
	}
	return sum
}

// interleaveHead takes rows four at a time, and returns how many it took.
func interleaveHead(q *Quartet, dst []float64, stride int) int {
	c := &q.Columns
	rows := len(c[0]) &^ 3
	if !useAVX2 || rows == 0 {
		return 0
	}
	_ = dst[(rows-1)*stride+3] // the assembly checks no bounds
	interleaveF64AVX2(&dst[0], 8*stride, &c[0][0], &c[1][0], &c[2][0], &c[3][0], &q.Centre, &q.Scale, rows/4, len(c[0]))
	return rows
}

// These are indexed by precision.
var (
	lookupsAVX2    = [2]func(*byte, *byte, *uint8, int){lookupF32AVX2, lookupF64AVX2}
	histogramsAVX2 = [2]func(*byte, *byte, *uint8, int){binF32AVX2, binF64AVX2}
)

// fastAddByCode reports whether it did the work.
func fastAddByCode[T Float](block, table *Matrix[T], codes []uint8, toTable bool) bool {
	if !useAVX2 {
		return false
	}
	f := lookupsAVX2[size[T]()/8]
	if toTable {
		f = histogramsAVX2[size[T]()/8]
	}
	for j := 0; j < block.Cols; j += lanes[T]() / 2 {
		f(address(block.data, j), address(table.data, j), &codes[0], len(codes))
	}
	return true
}

// rangesHead takes numbers sixteen at a time, and returns how many it took.
func rangesHead(ranges []uint8, x, cuts []float64) int {
	const mostCuts = 100 // past which a binary search is faster
	n := len(x) &^ 15
	if !useAVX2 || n == 0 || len(cuts) == 0 || len(cuts) > mostCuts {
		return 0
	}
	rangesF64AVX2(&ranges[0], &x[0], &cuts[0], len(cuts), len(cuts)+1, n/16)
	return n
}
