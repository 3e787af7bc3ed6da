// Package together lets the requests that arrive during one call to the database share the next.
// For writes this is a group commit. A lone request waits for no timer.
package together

import (
	"context"
	"sync"
)

// Calls makes one call at a time.
type Calls[Item, Answer any] struct {
	// Call gets the items of all who joined. It must bound its own time, since no one of them may cancel it.
	Call func([]Item) (Answer, error)

	mu      sync.Mutex
	next    *group[Item, Answer] // has not begun, so a request may still join it
	running bool
}

type group[Item, Answer any] struct {
	items  []Item
	done   chan struct{}
	answer Answer
	err    error
}

// Join returns the answer to a call that began after Join did, and that had these items.
func (c *Calls[Item, Answer]) Join(ctx context.Context, items ...Item) (answer Answer, err error) {
	c.mu.Lock()
	if c.next == nil {
		c.next = &group[Item, Answer]{done: make(chan struct{})}
	}
	g := c.next
	g.items = append(g.items, items...)
	if !c.running {
		c.running = true
		go c.run()
	}
	c.mu.Unlock()
	select {
	case <-g.done:
		return g.answer, g.err
	case <-ctx.Done():
		return answer, ctx.Err()
	}
}

func (c *Calls[Item, Answer]) run() {
	for g := c.take(); g != nil; g = c.take() {
		g.answer, g.err = c.Call(g.items)
		close(g.done)
	}
}

// take closes the next group to newcomers, and returns nil if no one waits.
func (c *Calls[Item, Answer]) take() *group[Item, Answer] {
	c.mu.Lock()
	defer c.mu.Unlock()
	g := c.next
	c.next = nil
	c.running = g != nil
	return g
}
