package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// precision holds what the approximations need to be good to the last digit or two.
type precision struct {
	mantissa, bias     int
	expTerms, logTerms int
	floor              float64 // exp(floor) squared is still a normal number
}

var precisions = map[int]precision{
	4: {mantissa: 23, bias: 127, expTerms: 7, logTerms: 7, floor: -40},
	8: {mantissa: 52, bias: 1023, expTerms: 14, logTerms: 16, floor: -300},
}

var constants = map[string]operand.Mem{}

// constant returns a cache line filled with value.
func (t target) constant(value float64) operand.Mem {
	var word uint64
	if t.size == 4 {
		word = uint64(math.Float32bits(float32(value))) * (1<<32 + 1)
	} else {
		word = math.Float64bits(value)
	}
	name := fmt.Sprintf("c%016x", word)
	if _, ok := constants[name]; !ok {
		constants[name] = build.GLOBL(name, build.RODATA|build.NOPTR)
		for offset := 0; offset < line; offset += 8 {
			build.DATA(offset, operand.U64(word))
		}
	}
	return constants[name]
}

// polynomial evaluates the sum of coefficient(k) x^k by Horner's rule. Even and odd
// powers go apart, which halves the chain of dependent instructions.
func (t target) polynomial(x reg.VecVirtual, terms int, coefficient func(k int) float64) reg.VecVirtual {
	square := t.mul(x, x)
	var halves [2]reg.VecVirtual
	for k := terms - 1; k >= 0; k-- {
		c := t.constant(coefficient(k))
		if halves[k%2] == nil {
			halves[k%2] = t.load(c)
		} else {
			t.pick(build.VFMADD213PS, build.VFMADD213PD)(c, square, halves[k%2])
		}
	}
	t.addProduct(halves[0], halves[1], x)
	return halves[0]
}

// exp evaluates 2^k exp(r), where x = k ln 2 + r, for x <= 0.
func (t target) exp(x reg.VecVirtual) reg.VecVirtual {
	p := precisions[t.size]
	r := t.max(x, t.constant(p.floor))
	// Adding this rounds to a whole number and leaves the biased exponent in the low bits.
	shifter := t.constant(math.Ldexp(1.5, p.mantissa) + float64(p.bias))
	shifted := t.load(shifter)
	t.addProduct(shifted, r, t.constant(math.Log2E))
	t.subProduct(r, t.sub(shifted, shifter), t.constant(math.Ln2))
	power := t.apply(build.VPSLLD, build.VPSLLQ, operand.Imm(uint64(p.mantissa)), shifted)
	return t.mul(power, t.polynomial(r, p.expTerms, func(k int) float64 { return 1 / math.Gamma(float64(k+1)) }))
}

// bySign takes each lane from negative or positive, by the sign of x.
func (t target) bySign(x, negative, positive reg.VecVirtual) reg.VecVirtual {
	v := t.register()
	switch {
	case t.vector == 64:
		mask := build.K()
		if t.size == 4 {
			build.VPMOVD2M(x, mask)
		} else {
			build.VPMOVQ2M(x, mask)
		}
		t.pick(build.VBLENDMPS, build.VBLENDMPD)(negative, positive, mask, v)
	case t.size == 4:
		build.VBLENDVPS(x, negative, positive, v)
	default:
		build.VBLENDVPD(x, negative, positive, v)
	}
	return v
}

// logistic works down one vector of columns. With e = exp(-|eta|), the loss is
// max(eta, 0) - y eta + log(1 + e), and log(1 + e) = 2 atanh(e / (2 + e)).
func (t target) logistic() {
	t.begin("logistic", "eta *byte, row int, y, w, loss, square *byte, rows int")
	at, row, ys, ws := pointer("eta"), argument("row"), pointer("y"), pointer("w")
	loss, square := t.zero(), t.zero()
	repeat(argument("rows"), func() {
		eta := t.load(at)
		e := t.exp(t.apply(build.VORPS, build.VORPD, t.constant(math.Copysign(0, -1)), eta))
		onePlus, twoPlus := t.add(e, t.constant(1)), t.add(e, t.constant(2))
		// One division serves both quotients.
		shared := t.div(e, t.mul(onePlus, twoPlus))
		tail, s := t.mul(shared, twoPlus), t.mul(shared, onePlus)

		y, w := t.broadcast(ys), t.broadcast(ws)
		miss := t.sub(t.bySign(eta, tail, t.sub(t.load(t.constant(1)), tail)), y)
		residual := t.mul(miss, w)
		build.VMOVUPS(residual, at)
		t.addProduct(square, residual, miss)

		term := t.max(eta, t.constant(0))
		t.subProduct(term, y, eta)
		atanh := t.polynomial(t.mul(s, s), precisions[t.size].logTerms, func(k int) float64 { return 2 / float64(2*k+1) })
		t.addProduct(term, s, atanh)
		t.addProduct(loss, term, w)

		build.ADDQ(row, at.Base)
		build.ADDQ(operand.Imm(uint64(t.size)), ys.Base)
		build.ADDQ(operand.Imm(uint64(t.size)), ws.Base)
	})
	t.accumulate(pointer("loss"), loss)
	t.accumulate(pointer("square"), square)
	t.end()
}
