package api

import (
	"bufio"
	"context"
	"io"
	"runtime/debug"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"golang.org/x/sync/semaphore"

	"github.com/ballast-risk/ballast/internal/refusal"
)

const (
	maxScoreBody = 32 << 20
	// A body under batchBytes is a few records, and never waits.
	batchBytes    = 64 << 10
	batchPatience = 10 * time.Second
)

// batches bounds the bytes of the large scoring requests that are under way.
type batches struct{ room *semaphore.Weighted }

// newBatches gives them a quarter of the memory, as JSON can grow 25 times when it is decoded.
func newBatches() batches {
	return batches{semaphore.NewWeighted(max(debug.SetMemoryLimit(-1)/100, maxScoreBody))}
}

// admit holds a batch back, with its body unread, until there is room for it.
func (b batches) admit(ctx huma.Context, next func(huma.Context)) {
	c := humagin.Unwrap(ctx)
	size := min(c.Request.ContentLength, maxScoreBody)
	if size < 0 { // it comes in chunks, and may be of any size unless it ends soon
		body := bufio.NewReaderSize(c.Request.Body, batchBytes)
		if _, err := body.Peek(batchBytes); err == nil {
			size = maxScoreBody
		}
		c.Request.Body = io.NopCloser(body)
	}
	if size >= batchBytes {
		waiting, cancel := context.WithTimeout(ctx.Context(), batchPatience)
		defer cancel()
		if b.room.Acquire(waiting, size) != nil {
			c.Header("Retry-After", "1")
			writeProblem(c, refusal.Throttled.Errorf("other batches fill this server's memory: try again shortly, or send fewer at once"))
			return
		}
		defer b.room.Release(size)
	}
	next(ctx)
}
