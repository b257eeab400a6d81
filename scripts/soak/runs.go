//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"
)

// kind is one of the templates that are run.
type kind struct {
	id string
	// percent is its share of the runs.
	percent int
	// page comes before the token in a run's URL. Without one, the token is an input.
	page                   string
	writes, mayUseChromium bool
}

var kinds = []kind{
	{id: "static", percent: 44, page: "/served/"},
	{id: "auto", percent: 20, page: "/served/", mayUseChromium: true},
	{id: "request", percent: 19},
	{id: "request-write", percent: 10, writes: true},
	{id: "browser", percent: 4, page: "/rendered/", mayUseChromium: true},
	{id: "steps", percent: 1, mayUseChromium: true},
	{id: "steps-write", percent: 2, writes: true, mayUseChromium: true},
}

func (s *soak) registerKinds(ctx context.Context) error {
	at, schema := s.site.URL, object{"properties": object{"token": object{"type": "string"}}, "required": []string{"token"}}
	form := func(button string, readOnly bool) object {
		return object{"fixedTargetUrl": at + "/form", "inputSchema": schema, "executableScript": listScript, "readOnly": readOnly, "steps": []object{
			{"type": "fill", "selectors": []string{"#token"}, "value": "{token}"},
			{"type": "click", "selectors": []string{button}},
			{"type": "waitForElement", "selectors": []string{"li"}},
		}}
	}
	for id, definition := range map[string]object{
		"static":        {"executableScript": listScript, "engine": "static"},
		"auto":          {"executableScript": listScript, "engine": "auto", "sampleUrls": []string{at + "/served/a", at + "/served/b"}},
		"request":       {"inputSchema": schema, "requests": []object{{"url": at + "/api/{token}"}}},
		"request-write": {"inputSchema": schema, "requests": []object{{"url": at + "/order/{token}", "method": "POST"}}},
		"browser":       {"executableScript": listScript, "readySelector": "li"},
		"steps":         form("#search", true),
		"steps-write":   form("#order", false),
	} {
		// A timeout must mean a hang, not several restarts of Chromium on a busy machine.
		definition["templateId"], definition["domainPattern"], definition["timeoutMs"] = id, "127.0.0.1", 90_000
		if _, err := s.steady.do(ctx, "register_extraction_template", definition); err != nil {
			return err
		}
	}
	return nil
}

// order is one run and the way in which it is asked for.
type order struct {
	kind
	token                            string
	async, overHTTP, onSecond, keyed bool
}

func (s *soak) plan(n int) order {
	dice := rand.New(rand.NewPCG(s.seed, uint64(n)))
	o := order{token: "t" + strconv.Itoa(n), async: dice.IntN(6) == 0, overHTTP: dice.IntN(2) == 0, onSecond: dice.IntN(3) == 0}
	// Stepping by a number coprime to 100 gives each kind its exact share.
	place := n * 37 % 100
	for _, o.kind = range kinds {
		if place -= o.percent; place < 0 {
			break
		}
	}
	o.keyed = o.writes && dice.IntN(2) == 0
	return o
}

// storm makes the runs numbered from up to end, with their share of the kills and edits, beside one dataset after another.
func (s *soak) storm(ctx context.Context, from, end int) {
	const runsPerEdit, maxUnfinished = 100, 400
	var unfinished errgroup.Group
	var troubles sync.WaitGroup
	unfinished.SetLimit(maxUnfinished)
	callers, due := make(chan struct{}, s.callers), s.killPlan()
	kills, edits := make(chan int, s.kills), make(chan int, s.runs/runsPerEdit+1)
	troubles.Go(func() {
		for n := range kills {
			s.kill(ctx, due[n])
		}
	})
	troubles.Go(func() {
		for n := range edits {
			s.edit(ctx, n)
		}
	})
	var calm atomic.Bool
	troubles.Go(func() {
		for n := 0; !calm.Load() && ctx.Err() == nil; n++ {
			s.writeDataset(ctx, fmt.Sprintf("d%d-%d", from, n))
		}
	})
	for n := from; n < end && ctx.Err() == nil; n++ {
		callers <- struct{}{}
		unfinished.Go(func() error {
			s.make(ctx, s.plan(n), func() { <-callers })
			return nil
		})
		if _, found := due[n]; found {
			kills <- n
		}
		if n%runsPerEdit == 0 {
			edits <- n / runsPerEdit
		}
		if (n+1)%2000 == 0 {
			log.Printf("%s %d runs", time.Now().Format(time.TimeOnly), n+1)
		}
	}
	calm.Store(true)
	close(kills)
	close(edits)
	_ = unfinished.Wait()
	troubles.Wait()
}

// make asks for a run and judges its end. It calls answered once the caller is free for another.
func (s *soak) make(ctx context.Context, o order, answered func()) {
	began, asked := time.Now(), s.steady
	if o.onSecond {
		asked = s.second.Load()
	}
	reply, err := s.ask(ctx, asked, o)
	answered()
	if err != nil && o.onSecond && asked.died(ctx) {
		s.count("calls cut off by a kill")
		// A careful caller repeats a write only under its key.
		if o.writes && !o.keyed {
			return
		}
		reply, err = s.ask(ctx, s.steady, o)
	}
	if err == nil && o.async && reply.Get("runId").Exists() {
		reply, err = s.await(ctx, reply.Get("runId").Str)
	}
	if ctx.Err() == nil && err != nil {
		s.fail("%+v: %v", o, err)
	} else if ctx.Err() == nil {
		s.judge(o, began, reply)
	}
}

func (s *soak) ask(ctx context.Context, asked *server, o order) (gjson.Result, error) {
	arguments := object{"input": object{"token": o.token}}
	if o.page != "" {
		arguments = object{"targetUrl": s.site.URL + o.page + o.token}
	}
	if o.async {
		arguments["async"], arguments["hostRate"] = true, 0
	}
	if o.keyed {
		arguments["idempotencyKey"] = o.token
	}
	if o.overHTTP {
		return asked.post(ctx, "/api/run/"+o.id, arguments)
	}
	arguments["templateId"] = o.id
	return asked.call(ctx, "execute_native_extraction", arguments)
}

func (s *soak) await(ctx context.Context, runID string) (reply gjson.Result, err error) {
	if !within(ctx, 5*time.Minute, func() bool {
		reply, err = s.steady.call(ctx, "inspect_run", object{"runId": runID})
		return err != nil || !slices.Contains([]string{"queued", "running"}, reply.Get("state").Str)
	}) {
		err = fmt.Errorf("the queued run never ended: %s", reply.Raw)
	}
	return reply, err
}

func (s *soak) judge(o order, began time.Time, reply gjson.Result) {
	s.count("runs of %s", o.id)
	if o.async {
		s.count("queued runs")
	}
	if !reply.Get("success").Bool() {
		code := reply.Get("errorCode").Str
		if s.count("failed with %s", code); !s.excuses(o, began, code) {
			s.fail("no kill explains %+v: %s", o, reply.Raw)
		}
		return
	}
	s.count("answered by %s", reply.Get("meta.engine").Str)
	var data []string
	if json.Unmarshal([]byte(reply.Get("data").Raw), &data) != nil || !slices.Equal(data, items(o.token)) {
		s.fail("wrong data for %+v: %s", o, reply.Raw)
	}
	if o.writes && len(s.site.ordered(o.token)) == 0 {
		s.fail("%+v succeeded without its write", o)
	}
}

// excuses reports whether a kill accounts for a failure, and the code tells the caller the truth.
func (s *soak) excuses(o order, began time.Time, code string) bool {
	lostBrowser := o.mayUseChromium && s.killedSince(began, chromium, renderer, driver)
	switch code {
	case "outcome_unknown":
		return o.writes && (lostBrowser || s.killedSince(began, secondServer))
	case "browser_unavailable":
		return lostBrowser && len(s.site.ordered(o.token)) == 0
	case "too_large":
		// A page that is killed looks like one that ran out of memory.
		return o.mayUseChromium && s.killedSince(began, renderer) && len(s.site.ordered(o.token)) == 0
	}
	return false
}

func (s *soak) checkWrites() {
	for n := range s.runs {
		if o := s.plan(n); len(s.site.ordered(o.token)) > 1 {
			s.fail("%+v wrote at %v", o, s.site.ordered(o.token))
		}
	}
}
