package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	tileRows = 6
	line     = 64 // bytes in a cache line, the unit of a padded row
)

// tile adds a product to six rows of C, or overwrites them. The sums stay in
// registers, which is what brings the product near the processor's peak. What
// lies ahead bytes past each element of A is fetched into cache meanwhile.
func (t target) tile(vectors int) {
	t.begin(fmt.Sprintf("tile%d", vectors*t.vector/line),
		"c *byte, cRow int, a *byte, aRow, aInner int, b *byte, bRow int, inner *int32, count, add, ahead int")
	a, aRow, aInner := argument("a"), argument("aRow"), argument("aInner")
	b, bRow, inner := argument("b"), argument("bRow"), pointer("inner")
	ahead, threeRows := argument("ahead"), build.GP64()
	build.LEAQ(operand.Mem{Base: aRow, Index: aRow, Scale: 2}, threeRows)

	var sums [tileRows][]reg.VecVirtual
	for i := range sums {
		for range vectors {
			sums[i] = append(sums[i], t.zero())
		}
	}
	repeat(argument("count"), func() {
		upper, lower, row := build.GP64(), build.GP64(), build.GP64()
		build.MOVLQSX(inner, upper)
		build.MOVQ(upper, row)
		build.IMULQ(aInner, upper)
		build.IMULQ(bRow, row)
		build.ADDQ(a, upper)
		build.ADDQ(b, row)
		build.LEAQ(operand.Mem{Base: upper, Index: threeRows, Scale: 1}, lower)
		build.PREFETCHT1(operand.Mem{Base: upper, Index: ahead, Scale: 1})
		right := make([]reg.VecVirtual, vectors)
		for v := range right {
			right[v] = t.load(operand.Mem{Base: row, Disp: v * t.vector})
		}
		for i := range sums {
			at := operand.Mem{Base: []reg.Register{upper, lower}[i/3]}
			if i%3 > 0 {
				at = at.Idx(aRow, uint8(i%3))
			}
			left := t.broadcast(at)
			for v := range right {
				t.addProduct(sums[i][v], left, right[v])
			}
		}
		build.ADDQ(operand.Imm(4), inner.Base)
	})

	c, cRow, add := pointer("c"), argument("cRow"), argument("add")
	finish := func(put func(operand.Mem, reg.VecVirtual)) {
		for i := range sums {
			for v, sum := range sums[i] {
				put(c.Offset(v*t.vector), sum)
			}
			build.ADDQ(cRow, c.Base)
		}
		t.end()
	}
	build.TESTQ(add, add)
	build.JZ(operand.LabelRef("overwrite"))
	finish(t.accumulate)
	build.Label("overwrite")
	finish(func(to operand.Mem, v reg.VecVirtual) { build.VMOVUPS(v, to) })
}

// eachVector walks x and y together, a cache line at a time.
func (t target) eachVector(body func(x, y operand.Mem)) {
	x, y := pointer("x"), pointer("y")
	repeat(argument("lines"), func() {
		for offset := 0; offset < line; offset += t.vector {
			body(x.Offset(offset), y.Offset(offset))
		}
		build.ADDQ(operand.Imm(line), x.Base)
		build.ADDQ(operand.Imm(line), y.Base)
	})
}

func (t target) axpy() {
	t.begin("axpy", fmt.Sprintf("y *byte, a float%d, x *byte, lines int", 8*t.size))
	a := t.broadcast(build.Load(build.Param("a"), build.XMM()))
	t.eachVector(func(x, y operand.Mem) {
		sum := t.load(y)
		t.addProduct(sum, a, x)
		build.VMOVUPS(sum, y)
	})
	t.end()
}

// dot leaves one partial sum per lane for the caller to add.
func (t target) dot() {
	t.begin("dot", "sums, x, y *byte, lines int")
	sum := t.zero()
	t.eachVector(func(x, y operand.Mem) { t.addProduct(sum, t.load(x), y) })
	build.VMOVUPS(sum, pointer("sums"))
	t.end()
}
