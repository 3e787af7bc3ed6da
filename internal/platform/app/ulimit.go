package app

import (
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"syscall"
)

// KeepWithinUlimit lowers Go's soft limit, which files and runs are measured against, to what `ulimit -v`
// leaves. Go crashes when it is refused address space, so work that would not fit must be refused first.
func KeepWithinUlimit() {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &limit) != nil || limit.Cur >= math.MaxInt64 {
		return
	}
	var pages int64
	sizes, _ := os.ReadFile("/proc/self/statm") // only Linux has it, and only Linux enforces the limit
	if _, err := fmt.Sscan(string(sizes), &pages); err != nil {
		return
	}
	// The heap takes addresses in arenas of 64 MiB, and keeps those of the memory that it gives back.
	const leastUseful = 1 << 20
	left := int64(limit.Cur) - pages*int64(os.Getpagesize())
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), max(left/2, leastUseful)))
}
