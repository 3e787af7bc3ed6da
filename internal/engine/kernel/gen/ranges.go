package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// ranges holds sixteen numbers against every cut. A comparison that is true gives -1, so subtracting it counts.
func ranges() {
	const unordered, atLeast = 0x03, 0x1d
	t := target{"AVX2", 32, 8}
	t.begin("ranges", "ranges *uint8, x, cuts *float64, count, ofNaN, sixteens int")
	out, x, cuts, count := pointer("ranges"), pointer("x"), pointer("cuts"), argument("count")
	ofNaN := t.register()
	build.VMOVQ(argument("ofNaN"), ofNaN.AsX())
	build.VPBROADCASTQ(ofNaN.AsX(), ofNaN)
	repeat(argument("sixteens"), func() {
		var values, counts [4]reg.VecVirtual
		for v := range values {
			values[v], counts[v] = t.load(x.Offset(v*t.vector)), t.register()
			build.VCMPPD(operand.Imm(unordered), values[v], values[v], counts[v])
			build.VPAND(ofNaN, counts[v], counts[v])
		}
		k := build.GP64()
		build.MOVQ(count, k)
		build.Label("cut")
		cut := t.broadcast(cuts.Idx(k, 8).Offset(-8))
		for v := range values {
			reached := t.register()
			build.VCMPPD(operand.Imm(atLeast), cut, values[v], reached)
			build.VPSUBQ(reached, counts[v], counts[v])
		}
		build.DECQ(k)
		build.JNZ(operand.LabelRef("cut"))

		build.VMOVDQU(toBytes(counts), out)
		build.ADDQ(operand.Imm(16), out.Base)
		build.SUBQ(operand.I8(-128), x.Base)
	})
	t.end()
}

// toBytes narrows sixteen counts. Packing works within each half of a register, so the halves are then interleaved.
func toBytes(counts [4]reg.VecVirtual) reg.Register {
	first, second, upper := counts[0], counts[2], build.XMM()
	build.VPACKUSDW(counts[1], first, first)
	build.VPACKUSDW(counts[3], second, second)
	build.VPACKUSDW(second, first, first)
	build.VPACKUSWB(first, first, first)
	build.VEXTRACTI128(operand.Imm(1), first, upper)
	build.VPUNPCKLWD(upper, first.AsX(), upper)
	return upper
}
