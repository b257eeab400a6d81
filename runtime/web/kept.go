package web

import (
	"cmp"
	"math"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"
)

// Change is what became of a state in one browser or session. An origin that After lacks was not looked at.
type Change struct {
	Before, After State
	// Overrule applies the change even to values that someone else has changed since Before.
	Overrule bool
}

// Apply merges the change into a state that others may have changed too, and reports whether that did anything.
func (c Change) Apply(state State) (merged State, changed bool) {
	merged.Cookies, changed = merge(state.Cookies, c.Before.Cookies, c.After.Cookies, c.Overrule)
	merged.Origins = slices.Clone(state.Origins)
	for _, after := range c.After.Origins {
		is, was, differs := storageOf(merged, after.Origin), storageOf(c.Before, after.Origin), [3]bool{}
		is.Items, differs[0] = merge(is.Items, was.Items, after.Items, c.Overrule)
		is.TabItems, differs[1] = merge(is.TabItems, was.TabItems, after.TabItems, c.Overrule)
		is.Databases, differs[2] = merge(is.Databases, was.Databases, after.Databases, c.Overrule)
		if differs != [3]bool{} {
			merged.Origins = slices.DeleteFunc(merged.Origins, func(storage Storage) bool { return storage.Origin == after.Origin })
			merged.Origins, changed = append(merged.Origins, is), true
		}
	}
	return merged, changed
}

func storageOf(state State, origin string) Storage {
	if at := slices.IndexFunc(state.Origins, func(storage Storage) bool { return storage.Origin == origin }); at >= 0 {
		return state.Origins[at]
	}
	return Storage{Origin: origin}
}

// entry is a cookie or an item. The zero value stands for one that is absent.
type entry[T any] interface {
	comparable
	key() string
	// like reports whether storing other in its place would be a waste.
	like(other T) bool
}

func (i Item) key() string          { return i.Name }
func (i Item) like(other Item) bool { return i == other }

func (c Cookie) key() string {
	return c.Name + "\x00" + c.Domain + "\x00" + c.Path + "\x00" + c.PartitionKey
}

// Many sites push the expiry back with every response, and a write takes longer than a static run.
func (c Cookie) like(other Cookie) bool {
	lifetime := c.Expires - float64(time.Now().Unix())
	return c.Name == other.Name && c.Value == other.Value && math.Abs(c.Expires-other.Expires) <= max(lifetime/20, 0)
}

func merge[T entry[T]](current, before, after []T, overrule bool) (merged []T, changed bool) {
	byKey := func(entries []T) map[string]T {
		keyed := make(map[string]T, len(entries))
		for _, entry := range entries {
			keyed[entry.key()] = entry
		}
		return keyed
	}
	is, was, became := byKey(current), byKey(before), byKey(after)
	var absent T
	done := map[string]bool{}
	for _, entry := range slices.Concat(current, after) {
		key := entry.key()
		if done[key] {
			continue
		}
		done[key] = true
		kept := is[key]
		if !was[key].like(became[key]) && (overrule || kept.like(was[key])) {
			kept, changed = became[key], changed || kept != became[key]
		}
		if kept != absent {
			merged = append(merged, kept)
		}
	}
	return merged, changed
}

// Kept is a login that outlives a run: what the site changes in it is saved at once, and is
// there for the run's next attempt in another engine. It is safe for concurrent use.
type Kept struct {
	domain string
	save   func(Change) error

	mu      sync.Mutex
	state   State
	failure error
}

// Keep gives runs the part of state that belongs to domain, and passes their changes to save.
func Keep(state State, domain string, save func(Change) error) *Kept {
	return &Kept{domain: domain, save: save, state: state.Within(domain)}
}

// State is the login as it is now. The caller must not change it.
func (k *Kept) State() State {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.state
}

// Err is the first failure to save.
func (k *Kept) Err() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.failure
}

// Refresh takes in what a browser that began with before holds now.
func (k *Kept) Refresh(before, after State) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.refresh(before, after)
}

func (k *Kept) refresh(before, after State) {
	within := after.Within(k.domain)
	// An origin whose storage was emptied is a change too.
	for _, storage := range after.Origins {
		if storage.isEmpty() {
			within.Origins = append(within.Origins, storage)
		}
	}
	change := Change{Before: before, After: within}
	if merged, changed := change.Apply(k.state); changed {
		k.state, k.failure = merged, cmp.Or(k.failure, k.save(change))
	}
}

// received takes in what a reply does to the cookies.
func (k *Kept) received(source *url.URL, reply http.Header) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.refresh(k.state, State{Cookies: jar(k.state.Cookies).after(source, reply)})
}
