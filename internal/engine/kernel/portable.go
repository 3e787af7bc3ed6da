package kernel

import "math"

// The portable kernels define what the assembly must compute.

func (p *product[T]) portableTile(i0, j0, lines int) {
	for i := i0; i < i0+tileRows; i++ {
		for j := j0; j < j0+lines*lanes[T](); j += 8 {
			var s0, s1, s2, s3, s4, s5, s6, s7 T
			for _, k := range p.inner {
				a, b := p.a[i*p.aRow+int(k)*p.aInner], (*[8]T)(p.b[int(k)*p.bRow+j:])
				s0, s1, s2, s3 = s0+a*b[0], s1+a*b[1], s2+a*b[2], s3+a*b[3]
				s4, s5, s6, s7 = s4+a*b[4], s5+a*b[5], s6+a*b[6], s7+a*b[7]
			}
			c := (*[8]T)(p.c[i*p.cRow+j:])
			if !p.add {
				*c = [8]T{}
			}
			*c = [8]T{c[0] + s0, c[1] + s1, c[2] + s2, c[3] + s3, c[4] + s4, c[5] + s5, c[6] + s6, c[7] + s7}
		}
	}
}

func portableLogistic[T Float](eta *Matrix[T], y, w, loss, square []T) {
	for j := range eta.Cols {
		var losses, squares T
		for i := range eta.Rows {
			at := &eta.Row(i)[j]
			term, residual, _ := LogisticAt(float64(*at), float64(y[i]))
			*at = w[i] * T(residual)
			losses += w[i] * T(term)
			squares += *at * T(residual)
		}
		loss[j] += losses
		square[j] += squares
	}
}

// LogisticAt returns the logistic loss of one linear score, and its first and
// second derivatives. With p = 1/(1 + exp(-eta)), they are
//
//	ln(1 + exp(eta)) - y eta,  p - y  and  p (1 - p).
//
// They are computed from exp(-|eta|), which overflows for no score.
func LogisticAt(eta, y float64) (loss, slope, curvature float64) {
	e := math.Exp(-math.Abs(eta))
	tail := e / (1 + e)
	slope = tail - y
	if eta > 0 {
		slope = 1 - y - tail
	}
	return max(eta, 0) - y*eta + math.Log1p(e), slope, tail * (1 - tail)
}

func portableAxpy[T Float](y []T, a T, x []T) {
	for i, v := range x[:len(y)] {
		y[i] += a * v
	}
}

func portableDot[T Float](x, y []T) (sum T) {
	for i, v := range y[:len(x)] {
		sum += x[i] * v
	}
	return sum
}
