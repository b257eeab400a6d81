package batch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// site stands in for the engine. These tests run on synctest's clock, so their times are exact.
type site struct {
	respond func(request engine.Request, attempt int) *engine.Result

	mutex         sync.Mutex
	began         time.Time
	starts        map[string][]time.Duration
	running, peak int
}

func newSite(respond func(engine.Request, int) *engine.Result) *site {
	return &site{respond: respond, began: time.Now(), starts: map[string][]time.Duration{}}
}

func (s *site) run(_ context.Context, request engine.Request) *engine.Result {
	s.mutex.Lock()
	s.starts[request.URL] = append(s.starts[request.URL], time.Since(s.began))
	attempt := len(s.starts[request.URL])
	s.running++
	s.peak = max(s.peak, s.running)
	s.mutex.Unlock()
	result := s.respond(request, attempt)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.running--
	return result
}

func (s *site) batch(t *testing.T, urls []string, options Options) (results []*engine.Result) {
	t.Helper()
	var order []string
	err := Run(t.Context(), URLs(urls), options, s.run, func(item Item, result *engine.Result) error {
		order, results = append(order, item.URL), append(results, result)
		return nil
	})
	if err != nil || !slices.Equal(order, urls) {
		t.Errorf("emitted %d of %d items, in order: %v; error: %v", len(order), len(urls), slices.Equal(order, urls), err)
	}
	return results
}

func taking(duration time.Duration) func(engine.Request, int) *engine.Result {
	return func(engine.Request, int) *engine.Result {
		time.Sleep(duration)
		return &engine.Result{Success: true}
	}
}

func refusal(status int, retryAfter time.Duration) *engine.Result {
	return &engine.Result{ErrorCode: fault.HTTP, MayRetry: true, Meta: engine.Meta{Status: status, RetryAfter: retryAfter}}
}

func pages(host string, count int) (urls []string) {
	for i := range count {
		urls = append(urls, fmt.Sprintf("http://%s/%d", host, i))
	}
	return urls
}

func lifted() Options { return Options{Hosts: NewHosts(0, 0)} }

func TestResultsComeInInputOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		urls := pages("a.test", 3000)
		random, delays := rand.New(rand.NewPCG(1, 2)), map[string]time.Duration{}
		for _, url := range urls {
			delays[url] = time.Duration(1+random.IntN(500)) * time.Millisecond
		}
		s := newSite(func(request engine.Request, _ int) *engine.Result {
			time.Sleep(delays[request.URL])
			return &engine.Result{Success: true, Data: json.RawMessage(request.URL)}
		})
		for i, result := range s.batch(t, urls, lifted()) {
			if string(result.Data) != urls[i] {
				t.Fatalf("item %d has the data of %s", i, result.Data)
			}
		}
		if s.peak != DefaultConcurrency {
			t.Errorf("%d ran at once", s.peak)
		}
	})
}

func TestASlowItemBoundsTheLookAhead(t *testing.T) {
	for size, most := range map[int]int{1: lookAhead, 1 << 20: maxHeldBytes>>20 + DefaultConcurrency + 1} {
		synctest.Test(t, func(t *testing.T) {
			data := make([]byte, size)
			var ahead atomic.Int64
			s := newSite(func(request engine.Request, _ int) *engine.Result {
				if ahead.Add(1); request.URL == "http://a.test/0" {
					time.Sleep(time.Hour)
					if got := int(ahead.Load()); got > most || got < most/2 {
						t.Errorf("%d items of %d bytes ran while the first hung, want up to %d", got, size, most)
					}
				}
				return &engine.Result{Success: true, Data: data}
			})
			s.batch(t, pages("a.test", 2*lookAhead), lifted())
		})
	}
}

func TestEachResultComesBeforeTheNextLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		answered := make(chan bool)
		broken := errors.New("broken file")
		items := func(yield func(Item, error) bool) {
			for _, url := range pages("a.test", 3) {
				yield(Item{URL: url}, nil)
				<-answered
			}
			yield(Item{}, broken)
		}
		err := Run(t.Context(), items, Options{}, newSite(taking(time.Second)).run, func(Item, *engine.Result) error {
			answered <- true
			return nil
		})
		if !errors.Is(err, broken) {
			t.Errorf("got %v", err)
		}
	})
}

func TestBatchesShareAHostsLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(taking(3 * time.Second))
		options := Options{Hosts: NewHosts(DefaultHostConcurrency, DefaultHostRate)}
		var batches sync.WaitGroup
		for range 3 {
			batches.Go(func() { s.batch(t, pages("a.test", 10), options) })
		}
		batches.Wait()
		var starts []time.Duration
		for _, some := range s.starts {
			starts = append(starts, some...)
		}
		slices.Sort(starts)
		for i, start := range starts[1:] {
			if gap := start - starts[i]; gap < time.Second/DefaultHostRate {
				t.Fatalf("two runs started %v apart", gap)
			}
		}
		if s.peak != DefaultHostConcurrency {
			t.Errorf("%d ran at once", s.peak)
		}
	})
}

func TestASlowHostDoesNotHoldUpAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(func(request engine.Request, attempt int) *engine.Result {
			if strings.Contains(request.URL, "slow") {
				time.Sleep(time.Minute)
			}
			return taking(0)(request, attempt)
		})
		s.batch(t, slices.Concat(pages("slow.test", 50), pages("quick.test", 6)), Options{})
		if start := s.starts["http://quick.test/5"][0]; start != time.Second {
			t.Errorf("the sixth quick page started after %v", start)
		}
	})
}

func TestItemsWithNoURLCountAgainstTheFixedTarget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var inputs []string
		s := newSite(func(request engine.Request, _ int) *engine.Result {
			inputs = append(inputs, string(request.Input))
			return &engine.Result{Success: true}
		})
		items := func(yield func(Item, error) bool) {
			_ = yield(Item{Input: []byte(`{"q":"a"}`)}, nil) && yield(Item{Input: []byte(`{"q":"b","n":2}`)}, nil)
		}
		options := Options{
			Template: &template.Template{Settings: template.Settings{FixedTargetURL: "http://a.test/{q}"}},
			Request:  engine.Request{Input: []byte(`{"n":1}`)}, Concurrency: 1,
		}
		if err := Run(t.Context(), items, options, s.run, func(Item, *engine.Result) error { return nil }); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(inputs, s.starts[""]); got != `[{"n":1,"q":"a"} {"n":2,"q":"b"}] [0s 200ms]` {
			t.Error(got)
		}
	})
}

func TestOnlyPassingFailuresOfReadsAreRetried(t *testing.T) {
	for name, c := range map[string]struct {
		result   engine.Result
		attempts int
	}{
		"429":       {*refusal(429, 0), 4},
		"502":       {*refusal(502, 0), 4},
		"503":       {*refusal(503, 0), 4},
		"504":       {*refusal(504, 0), 4},
		"network":   {engine.Result{ErrorCode: fault.Network, MayRetry: true}, 4},
		"404":       {*refusal(404, time.Second), 1},
		"500":       {*refusal(500, 0), 1},
		"write":     {engine.Result{ErrorCode: fault.HTTP, Meta: engine.Meta{Status: 503}}, 1},
		"challenge": {engine.Result{ErrorCode: fault.Blocked, MayRetry: true, Meta: engine.Meta{Status: 503}}, 1},
		"allowed":   {engine.Result{Success: true, MayRetry: true, Meta: engine.Meta{Status: 503}}, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := newSite(func(engine.Request, int) *engine.Result { return new(c.result) })
			s.batch(t, pages("a.test", 1), lifted())
			starts := s.starts["http://a.test/0"]
			if len(starts) != c.attempts {
				t.Errorf("%s was tried %d times", name, len(starts))
			}
			for i, start := range starts[1:] {
				if gap := start - starts[i]; gap < firstBackoff<<i/2 || gap > firstBackoff<<i {
					t.Errorf("%s: retry %d came after %v", name, i+1, gap)
				}
			}
		})
	}
}

func TestRetryAfterPausesTheWholeHost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(func(request engine.Request, attempt int) *engine.Result {
			if request.URL == "http://a.test/0" && attempt == 1 {
				return refusal(429, 30*time.Second)
			}
			return &engine.Result{Success: true}
		})
		results := s.batch(t, append(pages("a.test", 2), "http://b.test/"), Options{})
		want := "map[http://a.test/0:[0s 30s] http://a.test/1:[30.2s] http://b.test/:[0s]]"
		if got := fmt.Sprint(s.starts); got != want || !results[0].Success {
			t.Errorf("got %s, %+v", got, results[0])
		}
	})
}

func TestALongRetryAfterFailsTheHostsItemsUnsent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(func(engine.Request, int) *engine.Result { return refusal(503, 24*time.Hour) })
		options := Options{Hosts: NewHosts(1, 0)}
		results := s.batch(t, pages("a.test", 3), options)
		if len(s.starts) != 1 || results[0].Meta.Status != 503 || !strings.Contains(results[2].Error, "not sent") || time.Since(s.began) > firstBackoff {
			t.Errorf("after %v: %v, %+v", time.Since(s.began), s.starts, results[2])
		}
		time.Sleep(MaxPause)
		if s.batch(t, []string{"http://a.test/later"}, options); len(s.starts) != 2 {
			t.Error("the host stayed closed")
		}
	})
}

func TestCancellingReportsWhatRan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		run := func(ctx context.Context, request engine.Request) *engine.Result {
			if request.URL == "http://b.test/" {
				return &engine.Result{Success: true}
			}
			<-ctx.Done()
			return &engine.Result{ErrorCode: fault.OutcomeUnknown}
		}
		var codes []fault.Code
		urls := []string{"http://a.test/0", "http://a.test/1", "http://b.test/", "http://a.test/2"}
		err := Run(ctx, URLs(urls), Options{Hosts: NewHosts(1, 0)}, run, func(_ Item, result *engine.Result) error {
			codes = append(codes, result.ErrorCode)
			return nil
		})
		if fault.CodeOf(err) != fault.Cancelled || !slices.Equal(codes, []fault.Code{fault.OutcomeUnknown, fault.Cancelled, ""}) {
			t.Errorf("got %q, %v", codes, err)
		}
	})
}

func TestAFailedEmitEndsTheBatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, full := newSite(taking(time.Second)), errors.New("disk full")
		err := Run(t.Context(), URLs(pages("a.test", 100)), Options{}, s.run, func(Item, *engine.Result) error { return full })
		if !errors.Is(err, full) || s.running != 0 || len(s.starts) > 2*DefaultHostConcurrency {
			t.Errorf("got %v with %d started and %d running", err, len(s.starts), s.running)
		}
	})
}

func TestCookiesStayWithTheirSite(t *testing.T) {
	urls := []string{"http://b.test/", "http://www.a.test/", "http://a.test/"}
	for compiled, want := range map[*template.Template]string{
		{Settings: template.Settings{Domain: "a.test"}}: "[:1 s=1:0 s=1:0]",
		nil: "[s=1:0 :1 :1]",
	} {
		s := newSite(func(request engine.Request, _ int) *engine.Result {
			return &engine.Result{Success: true, Data: []byte(request.Cookies)}
		})
		var got []string
		for _, result := range s.batch(t, urls, Options{Template: compiled, Request: engine.Request{Cookies: "s=1"}}) {
			got = append(got, fmt.Sprintf("%s:%d", result.Data, len(result.Meta.Warnings)))
		}
		if fmt.Sprint(got) != want {
			t.Errorf("cookies and warnings were %s, want %s", got, want)
		}
	}
}

func TestIdleHostsAreForgotten(t *testing.T) {
	hosts, now := NewHosts(1, 1), time.Now()
	for i := range 10000 {
		host := fmt.Sprint(i, ".test")
		if _, ok, _ := hosts.enter(host, now.Add(time.Duration(i)*time.Second)); ok {
			hosts.leave(host, now, &engine.Result{Success: true}, 0)
		}
	}
	if len(hosts.states) > 100 {
		t.Errorf("%d hosts are remembered", len(hosts.states))
	}
}
