package screenshot

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"apimemcp/internal/traffic"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/script"
)

// headStart is how long the first load has to show that it will do for all widths.
var headStart = 2 * time.Second

// fromFewestLoads takes a still page from one load, and any other from a load at each width.
func (s *shoot) fromFewestLoads(ctx context.Context) error {
	shots, widest := s.result.Screenshots, slices.Max(s.Widths)
	group, ctx := errgroup.WithContext(ctx)
	var others sync.Once
	loadOthers := func() {
		others.Do(func() { group.Go(func() error { return s.sideBySide(ctx, widest, s.alone) }) })
	}
	group.Go(func() error {
		c, err := s.open(ctx, s.Request.Request, setup{})
		if err != nil {
			return err
		}
		defer c.Close()
		loading, arrived := context.WithCancel(ctx)
		group.Go(func() error {
			if c.looksLively(loading) {
				loadOthers()
			}
			return nil
		})
		err = c.arrive(ctx, widest)
		if arrived(); err != nil {
			return err
		}
		var mark stillness
		if s.Selector == "" {
			mark = c.stillness(ctx)
		}
		othersCalledOff := false
		if mark.page != "" {
			others.Do(func() { othersCalledOff = true })
		}
		if !othersCalledOff {
			loadOthers()
			shots[slices.Index(s.Widths, widest)], err = c.finish(ctx, widest, nil)
			return err
		}
		taken, err := c.whileStill(ctx, mark)
		if copy(shots, taken); err != nil || taken != nil {
			return err
		}
		s.log.Info("the page changed, so each width is loaded")
		c.Close()
		return s.sideBySide(ctx, 0, s.alone)
	})
	return group.Wait()
}

// looksLively watches a page as it loads, and returns true as soon as it is unlikely to be still or
// has used its head start, so that the other widths need not wait for the verdict.
func (c *camera) looksLively(loading context.Context) bool {
	for deadline := time.Now().Add(headStart); time.Now().Before(deadline); {
		select {
		case <-loading.Done():
			return false
		case <-time.After(10 * time.Millisecond):
		}
		if requests := c.network.Requests(); requests.Scripted || requests.Framed {
			break
		}
	}
	return true
}

// stillness stays the same for as long as a page neither changes, asks for anything nor reads its layout.
type stillness struct {
	// page is empty for one that is not still to begin with.
	page     string
	requests traffic.Requests
}

func (c *camera) stillness(ctx context.Context) (mark stillness) {
	// A page that does not answer is not still, and fails in a later stage.
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	answer, _ := c.Evaluate(ctx, script.Agent+".stillness()")
	if mark.requests = c.network.Requests(); mark.requests.Open == 0 && !mark.requests.Framed && c.loaded {
		_ = json.Unmarshal(answer, &mark.page)
	}
	return mark
}

// whileStill photographs every width during the wait for the network, which the pictures then
// only have to outlast. It returns none if the page did not stay still.
func (c *camera) whileStill(ctx context.Context, mark stillness) (shots []*Shot, err error) {
	shots = make([]*Shot, len(c.plan.Widths))
	err = stage(ctx, stuckAfter*time.Duration(len(shots)), "shots.stuck", func(ctx context.Context) error {
		for i, width := range slices.Backward(slices.Sorted(slices.Values(c.plan.Widths))) {
			if i < len(shots)-1 {
				if err := c.Resize(ctx, width, chrome.ViewportHeight); err != nil {
					return err
				}
				if _, err := c.reveal(ctx, true); err != nil || c.stillness(ctx) != mark {
					shots = nil
					return err
				}
			}
			shot, err := c.photograph(ctx, width, false)
			if shots[slices.Index(c.plan.Widths, width)] = shot; err != nil {
				return err
			}
		}
		_, err := c.waitForNetwork(ctx)
		if c.stillness(ctx) != mark {
			shots = nil
		} else {
			shots[0].diagnostics = append(shots[0].diagnostics, c.diagnostics.take()...)
			shots[0].warnings = append(shots[0].warnings, c.Warnings()...)
		}
		return err
	})
	return shots, err
}
