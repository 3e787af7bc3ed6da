//go:build !amd64 || purego

package kernel

// These kernels have assembly for amd64 alone. Those that have it for arm64 too
// fall back in dispatch_portable.go.

func interleaveHead(*Quartet, []float64, int) int { return 0 }

func fastAddByCode[T Float](_, _ *Matrix[T], _ []uint8, _ bool) bool { return false }

func rangesHead([]uint8, []float64, []float64) int { return 0 }
