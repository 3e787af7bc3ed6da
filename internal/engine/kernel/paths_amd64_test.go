//go:build !purego

package kernel

// eachPath calls f under every instruction set that this processor has.
func eachPath(f func()) {
	avx2, avx512 := useAVX2, useAVX512
	defer func() { useAVX2, useAVX512 = avx2, avx512 }()
	f()
	if useAVX512 {
		useAVX512 = false
		f()
	}
	if useAVX2 {
		useAVX2 = false
		f()
	}
}
