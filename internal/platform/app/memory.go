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

// limitMemory sets Go's soft limit, which uploads and runs are also measured
// against, from the machine's memory or its cgroup's limit, whichever is less.
func limitMemory() {
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	least := uint64(math.MaxInt64)
	for _, source := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup} {
		if limit, err := source(); err == nil {
			least = min(least, limit)
		}
	}
	debug.SetMemoryLimit(int64(least) / 10 * 9)
}

// paceCollector keeps garbage to a fifth of a large heap, until ctx ends. By
// default Go would let a table's memory double, though a heap of columns holds
// few pointers and is cheap to collect.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	const large = 1 << 30
	live, percent := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, 100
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
