// Package recent is a cache that is bounded by the weight of its values and by their age.
package recent

import (
	"container/list"
	"sync"
	"time"
)

// Cache drops the values that were used longest ago. It is safe for concurrent use, and
// ready once its limits are set.
type Cache[K comparable, V any] struct {
	// MaxWeight may be passed only by a value that is alone in the cache.
	MaxWeight int
	// Lifetime is how long an unused value stays.
	Lifetime time.Duration

	mu     sync.Mutex
	byKey  map[K]*list.Element
	order  list.List
	weight int
}

type entry[K comparable, V any] struct {
	key    K
	value  V
	weight int
	expiry *time.Timer
}

// Get counts as a use.
func (c *Cache[K, V]) Get(key K) (value V, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	element := c.byKey[key]
	if element == nil {
		return value, false
	}
	c.order.MoveToFront(element)
	held := element.Value.(*entry[K, V])
	held.expiry.Reset(c.Lifetime)
	return held.value, true
}

// Update replaces a key's value, which is the zero V if there is none, in one step.
func (c *Cache[K, V]) Update(key K, change func(old V) (value V, weight int)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	next := &entry[K, V]{key: key}
	next.value, next.weight = change(c.remove(key))
	for c.order.Len() > 0 && c.weight+next.weight > c.MaxWeight {
		c.remove(c.order.Back().Value.(*entry[K, V]).key)
	}
	if c.byKey == nil {
		c.byKey = map[K]*list.Element{}
	}
	element := c.order.PushFront(next)
	c.byKey[key], c.weight = element, c.weight+next.weight
	next.expiry = time.AfterFunc(c.Lifetime, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.byKey[key] == element {
			c.remove(key)
		}
	})
}

// Delete forgets a key.
func (c *Cache[K, V]) Delete(key K) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(key)
}

func (c *Cache[K, V]) remove(key K) (value V) {
	element := c.byKey[key]
	if element == nil {
		return value
	}
	held := c.order.Remove(element).(*entry[K, V])
	held.expiry.Stop()
	delete(c.byKey, key)
	c.weight -= held.weight
	return held.value
}
