package datasets

import (
	"context"
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/ballast-risk/ballast/internal/platform/datasets/db"
)

// cache keeps the chunks that were read last, by hash. They never change, so
// it cannot be stale. The zero value keeps nothing.
type cache struct {
	mu     sync.Mutex
	chunks *simplelru.LRU[string, []byte]
	size   int64
	room   int64
}

// Cache has Load and Open keep so many bytes of compressed columns in memory. Later
// runs, and later versions that share those columns, need not fetch them again.
func (s *Service) Cache(bytes int64) {
	c := &s.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	c.size, c.room = bytes, bytes
	c.chunks, _ = simplelru.NewLRU(math.MaxInt, func(_ string, data []byte) { c.room += int64(len(data)) }) // fails only on a size under 1
}

// mayHold reports whether so many cells are likely to fit, once compressed.
func (c *cache) mayHold(cells int64) bool {
	const bytesPerCell = 3
	c.mu.Lock()
	defer c.mu.Unlock()
	return cells*bytesPerCell <= c.size
}

func (c *cache) get(hash []byte) ([]byte, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.chunks == nil {
		return nil, false
	}
	return c.chunks.Get(string(hash))
}

func (c *cache) add(hash, data []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.chunks == nil || c.chunks.Contains(string(hash)) {
		return
	}
	c.chunks.Add(string(hash), data)
	for c.room -= int64(len(data)); c.room < 0; {
		c.chunks.RemoveOldest()
	}
}

// chunks returns stored chunks by their hashes.
func (s store) chunks(ctx context.Context, hashes [][]byte) (map[string][]byte, error) {
	found := make(map[string][]byte, len(hashes))
	var missing [][]byte
	for _, hash := range hashes {
		if data, ok := s.cache.get(hash); ok {
			found[string(hash)] = data
		} else {
			missing = append(missing, hash)
		}
	}
	if missing == nil {
		return found, nil
	}
	rows, err := s.q.Chunks(ctx, db.ChunksParams{Dataset: s.dataset, Hashes: missing})
	for _, row := range rows {
		found[string(row.Hash)] = row.Data
		s.cache.add(row.Hash, row.Data)
	}
	return found, err
}
