package recent

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestWeightAndAgeAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache := Cache[string, int]{MaxWeight: 10, Lifetime: time.Minute}
		add := func(key string, n int) { cache.Update(key, func(old int) (int, int) { return old + n, old + n }) }
		want := func(key string, value int) {
			t.Helper()
			if got, found := cache.Get(key); got != value || found != (value != 0) {
				t.Errorf("%s is %d, want %d", key, got, value)
			}
		}
		add("a", 2)
		add("b", 4)
		add("a", 2)
		add("c", 4)
		want("b", 0)
		time.Sleep(40 * time.Second)
		want("a", 4)
		time.Sleep(40 * time.Second)
		want("c", 0)
		want("a", 4)
	})
}
