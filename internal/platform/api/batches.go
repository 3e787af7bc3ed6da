package api

import (
	"bufio"
	"context"
	"io"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"golang.org/x/sync/semaphore"

	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

const (
	maxScoreBody = 32 << 20
	// A body under batchBytes is a few records, and never waits.
	batchBytes   = 64 << 10
	batchTimeout = 10 * time.Second
)

// batches bounds the bytes of the large scoring requests that are under way.
// A request takes the scarcer room only while it does not depend on its sender.
type batches struct{ held, decoded *semaphore.Weighted }

// newBatches gives an eighth of the memory to their bodies, and a quarter to
// decoding them, as JSON can grow 25 times.
func newBatches(memory int64) batches {
	return batches{semaphore.NewWeighted(max(memory/8, 4*maxScoreBody)), semaphore.NewWeighted(max(memory/100, maxScoreBody))}
}

// turn waits for room to decode a body that has arrived.
func (b batches) turn(ctx context.Context, in Batch) (done func(), err error) {
	size := min(int64(len(in.RawBody)), maxScoreBody)
	if size < batchBytes {
		return func() {}, nil
	}
	return func() { b.decoded.Release(size) }, b.decoded.Acquire(ctx, size)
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
		waiting, cancel := context.WithTimeout(ctx.Context(), batchTimeout)
		defer cancel()
		if b.held.Acquire(waiting, size) != nil {
			c.Header("Retry-After", "1")
			writeProblem(c, refusal.Throttled.Errorf("other batches fill this server's memory: try again shortly, or send fewer at once"))
			return
		}
		defer b.held.Release(size)
	}
	next(ctx)
}
