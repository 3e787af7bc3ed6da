//go:build !amd64 || purego

package kernel

func eachPath(f func()) { f() }
