//go:build !linux

package formats

func newFloats(n int) []float64 { return make([]float64, n) }
