package browser

import (
	"context"
	"slices"
	"sync"
)

// capacity limits the runs or sessions in flight. Past the limit, and up to twice it, a host that has
// less than a quarter of the limit is still let in, so that a host that hangs holds up only itself.
type capacity struct {
	limit int

	mu      sync.Mutex
	total   int
	byHost  map[string]int
	waiting []*waiter
}

type waiter struct {
	host     string
	admitted chan struct{}
}

func newCapacity(limit int) *capacity {
	return &capacity{limit: limit, byHost: map[string]int{}}
}

// enter waits for room. Unless it fails, leave must follow.
func (c *capacity) enter(ctx context.Context, host string) error {
	w := &waiter{host, make(chan struct{})}
	c.change(func() { c.waiting = append(c.waiting, w) })
	select {
	case <-w.admitted:
		return nil
	case <-ctx.Done():
	}
	c.change(func() {
		if at := slices.Index(c.waiting, w); at >= 0 {
			c.waiting = slices.Delete(c.waiting, at, at+1)
		} else {
			c.count(host, -1)
		}
	})
	return context.Cause(ctx)
}

func (c *capacity) leave(host string) {
	c.change(func() { c.count(host, -1) })
}

func (c *capacity) isIdle() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.total == 0
}

// change then admits those who have room, in the order in which they came.
func (c *capacity) change(apply func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	apply()
	c.waiting = slices.DeleteFunc(c.waiting, func(w *waiter) bool {
		hasRoom := c.total < c.limit || (c.total < 2*c.limit && 4*c.byHost[w.host] < c.limit)
		if hasRoom {
			c.count(w.host, 1)
			close(w.admitted)
		}
		return hasRoom
	})
}

func (c *capacity) count(host string, change int) {
	c.total += change
	if c.byHost[host] += change; c.byHost[host] == 0 {
		delete(c.byHost, host)
	}
}
