package fresh

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// database stands in for Postgres. A query sees the state at its start, and takes a millisecond.
type database struct {
	mu      sync.Mutex
	changes int64
	queries int
	err     error
}

func (d *database) cache() *Cache[string, int64] {
	c := NewCache[string, int64](nil)
	c.watch.query = func(context.Context) (stamp, error) {
		defer time.Sleep(time.Millisecond)
		d.mu.Lock()
		defer d.mu.Unlock()
		d.queries++
		return stamp{d.changes, time.Now()}, d.err
	}
	return c
}

func (d *database) load() (int64, *time.Time, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.changes, nil, nil
}

func TestARequestNeverJoinsAQueryThatBeganBeforeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var d database
		var requests sync.WaitGroup
		c := d.cache()
		_, _ = c.Get(t.Context(), "k", d.load)
		requests.Go(func() { _, _ = c.Get(t.Context(), "k", d.load) })
		synctest.Wait() // its query has read the old state, and not yet answered
		d.mu.Lock()
		d.changes++
		d.mu.Unlock()
		for range 100 {
			requests.Go(func() {
				if got, err := c.Get(t.Context(), "k", d.load); got != 1 || err != nil {
					t.Errorf("after the change: got %d, %v", got, err)
				}
			})
		}
		if requests.Wait(); d.queries != 3 {
			t.Errorf("%d queries, want one for each early request and one for the hundred", d.queries)
		}
	})
}

func TestAValueIsKeptUntilItLapses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var d database
		c, loads, lapses := d.cache(), 0, new(time.Now().Add(maxAge/2))
		for _, step := range []struct {
			wait  time.Duration
			loads int
		}{{0, 1}, {maxAge / 4, 1}, {maxAge / 4, 2}, {maxAge / 2, 2}, {maxAge / 2, 3}} {
			time.Sleep(step.wait)
			_, _ = c.Get(t.Context(), "k", func() (int64, *time.Time, error) {
				if loads++; loads > 1 {
					lapses = nil
				}
				return 0, lapses, nil
			})
			if loads != step.loads {
				t.Fatalf("%+v: %d loads", step, loads)
			}
		}
	})
}

func TestARequestsLookupsShareAQueryUnlessItIsSlow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var d database
		ctx := Share(t.Context())
		for i, wait := range []time.Duration{0, 0, maxAge} {
			time.Sleep(wait)
			if _, _ = d.cache().Get(ctx, "k", d.load); d.queries != max(i, 1) {
				t.Errorf("%d queries after lookup %d", d.queries, i)
			}
		}
	})
}

func TestNothingIsServedWhileTheDatabaseIsDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := database{changes: 7}
		c := d.cache()
		_, _ = c.Get(t.Context(), "k", d.load)
		d.err = errors.New("down")
		if got, err := c.Get(t.Context(), "k", d.load); got != 0 || !errors.Is(err, ErrUnknown) {
			t.Errorf("got %d, %v", got, err)
		}
	})
}
