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
	// Each row of A has a register, which leaves the loop few instructions but its loads and products.
	var rows [tileRows]reg.Register
	rows[0] = argument("a")
	aRow := argument("aRow")
	for i := 1; i < tileRows; i++ {
		rows[i] = build.GP64()
		build.LEAQ(operand.Mem{Base: rows[i-1], Index: aRow, Scale: 1}, rows[i])
	}
	ahead := argument("ahead")
	build.ADDQ(rows[0], ahead)
	aInner, b, bRow, inner := argument("aInner"), argument("b"), argument("bRow"), pointer("inner")

	var sums [tileRows][]reg.VecVirtual
	for i := range sums {
		for range vectors {
			sums[i] = append(sums[i], t.zero())
		}
	}
	repeat(argument("count"), func() {
		inA, inB := build.GP64(), build.GP64()
		build.MOVLQSX(inner, inA)
		build.MOVQ(inA, inB)
		build.IMULQ(aInner, inA)
		build.IMULQ(bRow, inB)
		build.PREFETCHT1(operand.Mem{Base: ahead, Index: inA, Scale: 1})
		right := make([]reg.VecVirtual, vectors)
		for v := range right {
			right[v] = t.load(operand.Mem{Base: b, Index: inB, Scale: 1, Disp: v * t.vector})
		}
		for i := range sums {
			left := t.broadcast(operand.Mem{Base: rows[i], Index: inA, Scale: 1})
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
