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
		InTurn(n, f)
		return
	}
	var (
		next    atomic.Int64
		failure atomic.Pointer[any]
		group   sync.WaitGroup
	)
	work := func() {
		defer func() {
			switch r := recover(); r.(type) {
			case nil:
			case aborted:
				failure.CompareAndSwap(nil, &r)
			default:
				failure.CompareAndSwap(nil, new(any(fmt.Sprintf("%v\n%s", r, debug.Stack()))))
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

type aborted struct{ error }

// Abort ends the work in hand, on every core, from a place that can return no error. Catch turns that back into one.
func Abort(err error) { panic(aborted{err}) }

// Catch, when deferred, sets err to the error of an Abort. Any other panic goes on.
func Catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case aborted:
		*err = r.error
	default:
		panic(r)
	}
}

// Do runs independent jobs as For does.
func Do(jobs ...func()) { For(len(jobs), func(i int) { jobs[i]() }) }
