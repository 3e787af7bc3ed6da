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

// paceCollector keeps garbage to a fifth of a large heap, until ctx ends. By
// default Go would let a table's memory double, though a heap of columns holds
// few pointers and is cheap to collect.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	const large = 1 << 30
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	percent := 100
	every(ctx, 200*time.Millisecond, "pace the collector", func(context.Context, time.Time) error {
		metrics.Read(live)
		wanted := 100
		if live[0].Value.Uint64() > large {
			wanted = 20
		}
		if wanted != percent {
			percent = wanted
			debug.SetGCPercent(percent)
		}
		return nil
	})
}
