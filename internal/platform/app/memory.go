package app

import (
	"context"
	"math"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// mostMemoryPercent leaves room for what Go does not count.
const mostMemoryPercent = 90

// limitMemory sets Go's soft limit, which uploads and runs are also measured against, to
// a share of the machine's memory or to most of its cgroup's limit, whichever is less.
func limitMemory(percent uint8) {
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	debug.SetMemoryLimit(min(share(memlimit.FromSystem, percent), share(memlimit.FromCgroup, mostMemoryPercent)))
}

func share(source memlimit.Provider, percent uint8) int64 {
	whole, err := source()
	if err != nil {
		whole = math.MaxInt64
	}
	return int64(min(whole, math.MaxInt64)) / 100 * int64(percent)
}

// CollectSooner keeps garbage to a fifth of a large heap. By default Go would let a table's
// memory double, though a heap of columns holds few pointers and is cheap to collect.
func CollectSooner(liveBytes int64) {
	const leastGarbage = 64 << 20
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(int(min(100, max(20, 100*leastGarbage/(liveBytes+1)))))
	}
}

// paceCollector calls CollectSooner as the heap changes, until ctx ends.
func paceCollector(ctx context.Context) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	var last uint64
	every(ctx, 200*time.Millisecond, "pace the collector", func(context.Context, time.Time) error {
		metrics.Read(live)
		if now := live[0].Value.Uint64(); now != last {
			last = now
			CollectSooner(int64(now))
		}
		return nil
	})
}
