package fresh

import (
	"context"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	cacheSize = 1024
	// maxAge bounds the life of a value, in case the database is edited by hand,
	// and of a request's stamp, in case its body is slow to arrive.
	maxAge = time.Second
)

// Cache holds values that were read from one database.
type Cache[K comparable, V any] struct {
	watch   *watch
	entries *lru.Cache[K, entry[V]]
}

type entry[V any] struct {
	value   V
	changes int64
	until   time.Time
}

// NewCache returns an empty cache.
func NewCache[K comparable, V any](pool *pgxpool.Pool) *Cache[K, V] {
	entries, _ := lru.New[K, entry[V]](cacheSize) // fails only for a size under 1
	return &Cache[K, V]{newWatch(pool), entries}
}

// Get returns what load would. load also says when its value lapses by the
// database's clock, or nil for never. Errors are not kept.
func (c *Cache[K, V]) Get(ctx context.Context, key K, load func() (V, *time.Time, error)) (value V, err error) {
	s, err := c.stamp(ctx)
	if err != nil {
		return value, err
	}
	if e, ok := c.entries.Get(key); ok && e.changes == s.changes && s.now.Before(e.until) {
		return e.value, nil
	}
	// Loaded after the stamp was taken, so it is at least that new.
	value, lapses, err := load()
	if err != nil {
		return value, err
	}
	e := entry[V]{value, s.changes, s.now.Add(maxAge)}
	if lapses != nil && lapses.Before(e.until) {
		e.until = *lapses
	}
	c.entries.Add(key, e)
	return value, nil
}

type sharedKey struct{}

type sharedStamp struct {
	stamp
	taken time.Time
}

// Share returns the context of a request that has just arrived. Its lookups, in
// any caches, need only one query between them.
func Share(ctx context.Context) context.Context {
	return context.WithValue(ctx, sharedKey{}, new(atomic.Pointer[sharedStamp]))
}

func (c *Cache[K, V]) stamp(ctx context.Context) (stamp, error) {
	shared, ok := ctx.Value(sharedKey{}).(*atomic.Pointer[sharedStamp])
	if !ok {
		return c.watch.read(ctx)
	}
	if s := shared.Load(); s != nil && time.Since(s.taken) < maxAge {
		return s.stamp, nil
	}
	s, err := c.watch.read(ctx)
	if err == nil {
		shared.Store(&sharedStamp{s, time.Now()})
	}
	return s, err
}
