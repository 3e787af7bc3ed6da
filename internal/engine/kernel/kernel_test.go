package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// Expected values are the textbook definitions, summed naively in float64.

func random[T Float](r *rand.Rand, rows, cols int) Matrix[T] {
	m := NewMatrix[T](rows, cols)
	for i := range rows {
		for j := range cols {
			m.Row(i)[j] = T(r.NormFloat64())
		}
	}
	return m
}

func near[T Float](t *testing.T, what string, got T, want, scale float64) {
	t.Helper()
	epsilon := map[int]float64{4: 5e-7, 8: 2e-15}[size[T]()]
	if !(math.Abs(float64(got)-want) <= epsilon*scale) {
		t.Fatalf("%s on %s in %T: got %v, want %v", what, Instructions(), got, got, want)
	}
}

func TestProducts(t *testing.T) {
	eachPath(func() {
		r := rand.New(rand.NewPCG(1, 1))
		for range 30 {
			checkProducts[float32](t, r)
			checkProducts[float64](t, r)
		}
	})
}

func checkProducts[T Float](t *testing.T, r *rand.Rand) {
	n, p, k := 1+r.IntN(Block), 1+r.IntN(80), 1+r.IntN(140)
	x, b, eta := random[T](r, n, p), random[T](r, p, k), random[T](r, n, k)
	inner := []int32{0}
	for j := 1; j < p; j += 1 + r.IntN(3) {
		inner = append(inner, int32(j))
	}
	Mul(&eta, &x, &b, inner)
	for i := range n {
		for c := range k {
			want := 0.0
			for _, j := range inner {
				want += float64(x.Row(i)[j]) * float64(b.Row(int(j))[c])
			}
			near(t, "Mul", eta.Row(i)[c], want, float64(p+10))
		}
	}

	cross, gram := NewMatrix[T](p, k), NewMatrix[T](p, p)
	for range 2 {
		AddCross(&cross, &x, &eta)
		AddLowerCross(&gram, &x, &x)
	}
	twice := func(m *Matrix[T], j, c int) (sum, scale float64) {
		for i := range n {
			term := 2 * float64(x.Row(i)[j]) * float64(m.Row(i)[c])
			sum, scale = sum+term, scale+4*math.Abs(term)
		}
		return sum, scale
	}
	for j := range p {
		for c := range k {
			want, scale := twice(&eta, j, c)
			near(t, "AddCross", cross.Row(j)[c], want, scale)
		}
		for c := range j + 1 {
			want, scale := twice(&x, j, c)
			near(t, "AddLowerCross", gram.Row(j)[c], want, scale)
		}
	}

	u, v, sum, want := x.Row(0), random[T](r, 1, p), NewVector[T](p), 0.0
	copy(sum, u)
	Axpy(sum, 3, v.Row(0))
	for j := range p {
		near(t, "Axpy", sum[j], float64(u[j])+3*float64(v.Row(0)[j]), 10)
		want += float64(u[j]) * float64(v.Row(0)[j])
	}
	near(t, "Dot", Dot(u, v.Row(0)), want, float64(p+10))
}

func TestInterleave(t *testing.T) {
	eachPath(func() {
		r := rand.New(rand.NewPCG(3, 3))
		for rows := range 14 {
			x, q, got := random[float64](r, 4, rows+1), Quartet{}, make([]float64, 5*rows)
			for j := range q.Columns {
				q.Columns[j], q.Centre[j], q.Scale[j] = x.Row(j)[:rows], r.Float64(), r.Float64()
			}
			q.Interleave(got, 5)
			for at, v := range got {
				want := 0.0
				if i, j := at/5, at%5; j < 4 {
					want = (q.Columns[j][i] - q.Centre[j]) * q.Scale[j]
				}
				near(t, "Interleave", v, want, 0)
			}
		}
	})
}

func TestTranspose(t *testing.T) {
	eachPath(func() {
		r := rand.New(rand.NewPCG(4, 4))
		for range 20 {
			m := random[float64](r, 1+r.IntN(20), 1+r.IntN(20))
			stride := m.Rows + 3
			got := make([]float64, m.Cols*stride)
			Transpose(got, stride, &m)
			for at := range m.Rows * m.Cols {
				i, j := at/m.Cols, at%m.Cols
				near(t, "Transpose", got[j*stride+i], m.Row(i)[j], 0)
			}
		}
	})
}

func TestLogistic(t *testing.T) {
	eachPath(func() {
		checkLogistic[float32](t)
		checkLogistic[float64](t)
	})
}

func checkLogistic[T Float](t *testing.T) {
	scores := []T{0, -1000, 1000, 1e-20, -1e30}
	for s := T(-45); s < 45; s += 0.173 {
		scores = append(scores, s)
	}
	eta := NewMatrix[T](2, len(scores))
	copy(eta.Row(0), scores)
	copy(eta.Row(1), scores)
	loss, square := NewVector[T](len(scores)), NewVector[T](len(scores))
	Logistic(&eta, []T{0, 1}, []T{2, 1}, loss, square)
	softplus := func(x float64) float64 {
		if x > 100 {
			return x
		}
		return math.Log1p(math.Exp(x))
	}
	for j, s := range scores {
		p := 1 / (1 + math.Exp(-float64(s)))
		near(t, "residual of a good", eta.Row(0)[j], 2*p, 2)
		near(t, "residual of a bad", eta.Row(1)[j], p-1, 1)
		near(t, "square", square[j], 2*p*p+(1-p)*(1-p), 4)
		want := 2*softplus(float64(s)) + softplus(-float64(s))
		near(t, "loss", loss[j], want, want)
	}
}

// A block's rows differ in outcome and weight, and add to sums that have a value already.
func TestLogisticMatchesItsTwinOnABlock(t *testing.T) {
	eachPath(func() {
		checkBlock[float32](t)
		checkBlock[float64](t)
	})
}

func checkBlock[T Float](t *testing.T) {
	const cols = 21
	r := rand.New(rand.NewPCG(3, 3))
	eta, sums := random[T](r, Block, cols), random[T](r, 2, cols)
	y, w := make([]T, Block), make([]T, Block)
	for i := range y {
		y[i], w[i] = T(r.IntN(2)), T(r.Float64())
	}
	wantEta, wantSums := eta, sums
	wantEta.data, wantSums.data = slices.Clone(eta.data), slices.Clone(sums.data)
	portableLogistic(&wantEta, y, w, wantSums.Row(0), wantSums.Row(1))
	Logistic(&eta, y, w, sums.Row(0), sums.Row(1))
	for j := range cols {
		for i := range Block {
			near(t, "residual", eta.Row(i)[j], float64(wantEta.Row(i)[j]), 1)
		}
		near(t, "loss", sums.Row(0)[j], float64(wantSums.Row(0)[j]), Block)
		near(t, "square", sums.Row(1)[j], float64(wantSums.Row(1)[j]), Block)
	}
}

// Ties must stay ties, and a candidate's fit must not depend on its place in a batch.
func TestEqualRowsAndColumnsGetEqualBits(t *testing.T) {
	eachPath(func() {
		checkEqualBits[float32](t)
		checkEqualBits[float64](t)
	})
}

func checkEqualBits[T Float](t *testing.T) {
	const n, p, k = 13, 37, 83
	r := rand.New(rand.NewPCG(4, 4))
	x, b, eta := random[T](r, n, p), random[T](r, p, k), NewMatrix[T](n, k)
	for i := range n {
		copy(x.Row(i), x.Row(0))
	}
	for j := range p {
		copy(b.Row(j), slices.Repeat(b.Row(j)[:1], k))
	}
	equal := func(what string, m *Matrix[T], rows int) {
		for i := range rows {
			if row := m.Row(i)[:k]; !slices.Equal(row, slices.Repeat(m.Row(0)[:1], k)) {
				t.Fatalf("%s on %s: row %d is %v, want all %v", what, Instructions(), i, row, m.Row(0)[0])
			}
		}
	}
	Mul(&eta, &x, &b, sequence(p))
	equal("scores", &eta, n)
	loss := NewMatrix[T](1, k)
	Logistic(&eta, make([]T, n), slices.Repeat([]T{0.3}, n), loss.Row(0), NewVector[T](k))
	equal("residuals", &eta, n)
	equal("losses", &loss, 1)
}

// BenchmarkPass is one block of a pass: 100 columns and a panel of candidates.
func BenchmarkPass(b *testing.B) {
	eachPath(func() {
		r := rand.New(rand.NewPCG(1, 1))
		k, inner := Panel[float32](), sequence(102)
		x, beta, eta := random[float32](r, Block, 102), random[float32](r, 102, k), NewMatrix[float32](Block, k)
		gradient, y, sums := NewMatrix[float32](102, k), make([]float32, Block), NewVector[float32](k)
		product := func(name string, f func()) {
			b.Run(Instructions()+"/"+name, func(b *testing.B) {
				for b.Loop() {
					f()
				}
				b.ReportMetric(float64(2*Block*102*k*b.N)/float64(b.Elapsed()), "GFLOPS")
			})
		}
		product("mul", func() { Mul(&eta, &x, &beta, inner) })
		product("cross", func() { AddCross(&gradient, &x, &eta) })
		b.Run(Instructions()+"/logistic", func(b *testing.B) {
			for b.Loop() {
				Logistic(&eta, y, y, sums, sums)
			}
		})
	})
}

func TestCholeskyInverts(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for _, n := range []int{1, 7, 8, 9, 40} {
		x, a := random[float64](r, 100, n), NewMatrix[float64](n, n)
		AddCross(&a, &x, &x)
		var factor Cholesky
		if !factor.Factor(&a, slices.Repeat([]float64{2}, n)) {
			t.Fatal("a Gram matrix plus 2 I is positive definite")
		}
		inverse := factor.Inverse()
		for i := range n {
			for j := range n {
				want := map[bool]float64{true: 1}[i == j]
				near(t, "product with the inverse", Dot(a.Row(i), inverse.Row(j))+2*inverse.Row(j)[i], want, 100)
			}
		}
		if factor.Factor(&a, slices.Repeat([]float64{-1000}, n)) {
			t.Error("factored an indefinite matrix")
		}
	}
}

func TestCodeTables(t *testing.T) {
	eachPath(func() {
		r := rand.New(rand.NewPCG(1, 1))
		for range 20 {
			checkCodeTable[float32](t, r)
			checkCodeTable[float64](t, r)
		}
	})
}

func checkCodeTable[T Float](t *testing.T, r *rand.Rand) {
	n, lanes := r.IntN(Block), 1+r.IntN(CodeLanes[T]())
	codes := make([]uint8, n)
	for i := range codes {
		codes[i] = uint8(255 - 51*r.IntN(6))
	}
	block, looked, table := random[T](r, n, lanes), NewMatrix[T](n, lanes), NewCodeTable[T](lanes)
	table.AddFrom(&block, codes)
	table.AddTo(&looked, codes)
	table.AddTo(&looked, codes)
	for i, code := range codes {
		for c := range lanes {
			want := 0.0
			for k, other := range codes {
				if other == code {
					want += 2 * float64(block.Row(k)[c])
				}
			}
			near(t, "twice the sum of a code's rows", looked.Row(i)[c], want, float64(n+10))
		}
	}
}

func TestRangesCountTheCutsAtOrBelow(t *testing.T) {
	eachPath(func() {
		r := rand.New(rand.NewPCG(1, 1))
		for _, count := range []int{0, 1, 7, 64, MaxCuts} {
			cuts := make([]float64, count)
			for k := range cuts {
				cuts[k] = float64(k - 3)
			}
			x := []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1)}
			for range 100 + r.IntN(16) {
				x = append(x, float64(r.IntN(2*count+8)-10)/2)
			}
			got := make([]uint8, len(x))
			Ranges(got, x, cuts)
			for i, v := range x {
				want := int(min(max(math.Floor(v)+4, 0), float64(count)))
				if math.IsNaN(v) {
					want = count + 1
				}
				if int(got[i]) != want {
					t.Fatalf("%v among %d cuts is in range %d, want %d", v, count, got[i], want)
				}
			}
		}
	})
}
