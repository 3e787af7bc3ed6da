//go:build !purego

package kernel

// eachPath calls f with NEON and without.
func eachPath(f func()) {
	defer func() { useNEON = true }()
	f()
	useNEON = false
	f()
}
