package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// interleave transposes four rows of four columns at a time. Each column's next
// block is fetched meanwhile, since a hundred columns outrun the processor's own prefetcher.
func interleave() {
	t := target{"AVX2", 32, 8}
	t.begin("interleave", "dst *float64, row int, a, b, c, d *float64, centre, scale *[4]float64, squares, ahead int")
	dst, row, ahead := pointer("dst"), argument("row"), argument("ahead")
	columns := []operand.Mem{pointer("a"), pointer("b"), pointer("c"), pointer("d")}
	centre, scale := t.load(pointer("centre")), t.load(pointer("scale"))
	repeat(argument("squares"), func() {
		var in, pairs [4]reg.VecVirtual
		for j, column := range columns {
			in[j] = t.load(column)
			build.PREFETCHT1(column.Idx(ahead, 8))
			build.ADDQ(operand.Imm(32), column.Base)
		}
		for j := 0; j < 4; j += 2 {
			pairs[j], pairs[j+1] = t.apply(nil, build.VUNPCKLPD, in[j+1], in[j]), t.apply(nil, build.VUNPCKHPD, in[j+1], in[j])
		}
		for i := range 4 {
			out := t.register()
			build.VPERM2F128(operand.Imm([]uint64{0x20, 0x31}[i/2]), pairs[2+i%2], pairs[i%2], out)
			build.VMOVUPS(t.mul(t.sub(out, centre), scale), dst)
			build.ADDQ(row, dst.Base)
		}
	})
	t.end()
}
