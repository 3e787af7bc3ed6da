//go:build !(amd64 || arm64) || purego

package kernel

func eachPath(f func()) { f() }
