package expression

import (
	"math"
	"slices"
	"strings"
)

// kernel computes an operation for a block of rows, from as many of x, y and z as it takes.
// NaN is a blank, and text is its code in a dictionary.
type kernel func(out, x, y, z []float64)

// maxExponent is where exp stops, short of where databases raise an error.
const maxExponent = 700

// kernels has the operations that need nothing but their arguments. The
// commonest have loops of their own, which saves a call for each row.
var kernels = [upperOp + 1]kernel{
	addOp: func(out, x, y, _ []float64) {
		for i := range out {
			out[i] = finite(x[i] + y[i])
		}
	},
	subtractOp: func(out, x, y, _ []float64) {
		for i := range out {
			out[i] = finite(x[i] - y[i])
		}
	},
	multiplyOp: func(out, x, y, _ []float64) {
		for i := range out {
			out[i] = finite(x[i] * y[i])
		}
	},
	divideOp: func(out, x, y, _ []float64) {
		for i := range out {
			out[i] = finite(x[i] / y[i])
		}
	},
	floorOp: func(out, x, _, _ []float64) {
		for i := range out {
			out[i] = math.Floor(x[i])
		}
	},
	powerOp: binary(func(x, y float64) float64 { return finite(math.Pow(x, y)) }),
	absOp:   unary(math.Abs),
	logOp:   unary(func(x float64) float64 { return finite(math.Log(x)) }),
	log10Op: unary(log10),
	expOp:   unary(exp),
	sqrtOp:  unary(math.Sqrt),
	minOp:   binary(func(x, y float64) float64 { return min(x, y) }),
	maxOp:   binary(func(x, y float64) float64 { return max(x, y) }),
	monthOp: unary(func(days float64) float64 { return float64(monthOfDays(int(days))) }),

	equalOp:   binary(func(x, y float64) float64 { return truth(x == y) }),
	unequalOp: binary(func(x, y float64) float64 { return truth(x != y) }),
	lessOp:    binary(func(x, y float64) float64 { return truth(x < y) }),
	atMostOp:  binary(func(x, y float64) float64 { return truth(x <= y) }),
	greaterOp: binary(func(x, y float64) float64 { return truth(x > y) }),
	atLeastOp: binary(func(x, y float64) float64 { return truth(x >= y) }),

	andOp: func(out, x, y, _ []float64) {
		for i := range out {
			out[i] = x[i] * y[i]
			if math.IsNaN(out[i]) && (x[i] == 0 || y[i] == 0) {
				out[i] = 0
			}
		}
	},
	orOp: func(out, x, y, _ []float64) {
		for i := range out {
			out[i] = x[i] + y[i] - x[i]*y[i]
			if math.IsNaN(out[i]) && (x[i] == 1 || y[i] == 1) {
				out[i] = 1
			}
		}
	},
	notOp: unary(func(x float64) float64 { return 1 - x }),
	isBlankOp: func(out, x, _, _ []float64) {
		for i := range out {
			out[i] = truth(math.IsNaN(x[i]))
		}
	},
	coalesceOp: func(out, x, y, _ []float64) {
		for i := range out {
			out[i] = x[i]
			if math.IsNaN(x[i]) {
				out[i] = y[i]
			}
		}
	},
	ifOp: func(out, condition, y, z []float64) {
		for i := range out {
			switch condition[i] {
			case 1:
				out[i] = y[i]
			case 0:
				out[i] = z[i]
			default:
				out[i] = blank
			}
		}
	},
}

// unary makes a kernel of a function, which is not called on blanks.
func unary(f func(x float64) float64) kernel {
	return func(out, x, _, _ []float64) {
		for i := range out {
			if math.IsNaN(x[i]) {
				out[i] = blank
			} else {
				out[i] = f(x[i])
			}
		}
	}
}

// binary is unary for two arguments.
func binary(f func(x, y float64) float64) kernel {
	return func(out, x, y, _ []float64) {
		for i := range out {
			if math.IsNaN(x[i]) || math.IsNaN(y[i]) {
				out[i] = blank
			} else {
				out[i] = f(x[i], y[i])
			}
		}
	}
}

// finite turns an infinity into NaN and -0 into 0, without a branch.
func finite(x float64) float64 { return x + (x - x) } //nolint:staticcheck // x - x is NaN for an infinity

func exp(x float64) float64 {
	switch {
	case x > maxExponent:
		return blank
	case x < -maxExponent:
		return 0
	}
	return math.Exp(x)
}

// log10 is exact at the powers of ten, as C's is. Go's gives 2.9999999999999996 for 1000.
func log10(x float64) float64 {
	y := finite(math.Log10(x))
	if whole := math.Round(y); math.Abs(y-whole) < 1e-12 && math.Pow10(int(whole)) == x {
		return whole
	}
	return y
}

// ofText computes an operation on text.
func (n *node) ofText(text string) Value {
	switch n.op {
	case inOp:
		return Value{Number: truth(slices.Contains(n.texts, text))}
	case containsOp:
		return Value{Number: truth(strings.Contains(text, n.text))}
	case startsWithOp:
		return Value{Number: truth(strings.HasPrefix(text, n.text))}
	case endsWithOp:
		return Value{Number: truth(strings.HasSuffix(text, n.text))}
	case lowerOp:
		return Value{Text: strings.ToLower(text)}
	case upperOp:
		return Value{Text: strings.ToUpper(text)}
	}
	characters := []rune(text)
	return Value{Text: string(characters[:min(len(characters), int(n.number))])}
}
