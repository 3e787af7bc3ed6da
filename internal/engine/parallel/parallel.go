// Package parallel spreads independent pieces of work over every core.
package parallel

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// For calls f(0) to f(n-1) in no fixed order and waits for them. A panic in f
// is raised again in the caller, so that a runner can fail one run and live on.
func For(n int, f func(i int)) {
	workers := min(n, runtime.GOMAXPROCS(0))
	if workers <= 1 {
		for i := range n {
			f(i)
		}
		return
	}
	var (
		next    atomic.Int64
		failure atomic.Pointer[string]
		group   sync.WaitGroup
	)
	work := func() {
		defer func() {
			if r := recover(); r != nil {
				failure.CompareAndSwap(nil, new(fmt.Sprintf("%v\n%s", r, debug.Stack())))
			}
		}()
		for i := int(next.Add(1)) - 1; i < n && failure.Load() == nil; i = int(next.Add(1)) - 1 {
			f(i)
		}
	}
	for range workers - 1 {
		group.Go(work)
	}
	work()
	group.Wait()
	if message := failure.Load(); message != nil {
		panic(*message)
	}
}

// Do runs independent jobs as For does.
func Do(jobs ...func()) { For(len(jobs), func(i int) { jobs[i]() }) }
