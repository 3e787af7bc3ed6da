// Command gen writes the kernels' assembly. Each kernel is described once and
// emitted for AVX2 and AVX-512, in single and double precision.
package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// target is one instruction set at one precision.
type target struct {
	isa    string
	vector int // bytes in a register
	size   int // bytes in a number
}

func main() {
	build.ConstraintExpr("!purego")
	for _, size := range []int{4, 8} {
		avx2, avx512 := target{"AVX2", 32, size}, target{"AVX512", 64, size}
		avx2.tile(2)
		avx2.addByCode("lookup", false)
		avx2.addByCode("bin", true)
		for vectors := 1; vectors <= 4; vectors++ {
			avx512.tile(vectors)
		}
		for _, t := range []target{avx2, avx512} {
			t.logistic()
			t.axpy()
			t.dot()
		}
	}
	interleave()
	ranges()
	build.Generate()
}

func (t target) begin(name, parameters string) {
	build.TEXT(fmt.Sprintf("%sF%d%s", name, 8*t.size, t.isa), build.NOSPLIT, "func("+parameters+")")
	build.Pragma("noescape")
}

func (t target) end() {
	build.VZEROUPPER()
	build.RET()
}

func (t target) register() reg.VecVirtual {
	if t.vector == 64 {
		return build.ZMM()
	}
	return build.YMM()
}

func (t target) zero() reg.VecVirtual {
	v := t.register()
	build.VXORPS(v, v, v)
	return v
}

func (t target) load(from operand.Op) reg.VecVirtual {
	v := t.register()
	build.VMOVUPS(from, v)
	return v
}

// pick returns the instruction for the target's precision.
func (t target) pick(single, double func(...operand.Op)) func(...operand.Op) {
	if t.size == 4 {
		return single
	}
	return double
}

// apply emits "op a, b" into a new register. Go's operand order is Intel's
// reversed, so a subtraction gives b - a.
func (t target) apply(single, double func(...operand.Op), a, b operand.Op) reg.VecVirtual {
	v := t.register()
	t.pick(single, double)(a, b, v)
	return v
}

func (t target) add(a, b operand.Op) reg.VecVirtual { return t.apply(build.VADDPS, build.VADDPD, b, a) }
func (t target) sub(a, b operand.Op) reg.VecVirtual { return t.apply(build.VSUBPS, build.VSUBPD, b, a) }
func (t target) mul(a, b operand.Op) reg.VecVirtual { return t.apply(build.VMULPS, build.VMULPD, b, a) }
func (t target) div(a, b operand.Op) reg.VecVirtual { return t.apply(build.VDIVPS, build.VDIVPD, b, a) }
func (t target) max(a, b operand.Op) reg.VecVirtual { return t.apply(build.VMAXPS, build.VMAXPD, b, a) }

// addProduct emits sum += a * b.
func (t target) addProduct(sum, a, b operand.Op) {
	t.pick(build.VFMADD231PS, build.VFMADD231PD)(b, a, sum)
}

// subProduct emits sum -= a * b.
func (t target) subProduct(sum, a, b operand.Op) {
	t.pick(build.VFNMADD231PS, build.VFNMADD231PD)(b, a, sum)
}

func (t target) broadcast(from operand.Op) reg.VecVirtual {
	v := t.register()
	t.pick(build.VBROADCASTSS, build.VBROADCASTSD)(from, v)
	return v
}

// accumulate emits *to += v.
func (t target) accumulate(to operand.Mem, v reg.VecVirtual) { build.VMOVUPS(t.add(v, to), to) }

func argument(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

func pointer(name string) operand.Mem { return operand.Mem{Base: argument(name)} }

// repeat emits a loop that runs count times, at least once.
func repeat(count reg.Register, body func()) {
	build.Label("loop")
	body()
	build.DECQ(count)
	build.JNZ(operand.LabelRef("loop"))
}
