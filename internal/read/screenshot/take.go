package screenshot

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/mxschmitt/playwright-go"
	"golang.org/x/sync/errgroup"

	"apimemcp/internal/read/messages"
	"apimemcp/internal/traffic"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/script"
	"apimemcp/runtime/template"
)

// atOnce is how many widths are loaded side by side.
const atOnce = 3

// shoot is the course of one request.
type shoot struct {
	*plan
	engine *engine.Engine
	log    *slog.Logger
	result *Result
}

// Take shows the page as it would be if it were loaded at each width, since it may choose its layout as it loads.
func Take(ctx context.Context, runs *engine.Engine, request Request, log *slog.Logger) (*Result, error) {
	began := time.Now()
	p, err := newPlan(request)
	if err != nil {
		return nil, err
	}
	result := &Result{
		Success: true, URL: template.RedactURL(p.URL), Format: p.Format, Timestamp: template.Timestamp(began), Screenshots: make([]*Shot, len(p.Widths)),
	}
	s := &shoot{plan: p, engine: runs, log: log.With("tool", "screenshot", "url", result.URL), result: result}
	switch {
	case len(p.steps) > 0:
		err = s.inOneBrowser(ctx, len(p.Widths) > 1, s.afterActions)
	case p.keepsState() || p.Watch:
		err = s.inOneBrowser(ctx, false, s.inTurn)
	default:
		err = s.fromFewestLoads(ctx)
	}
	if err != nil {
		s.log.Info("failed", "code", fault.CodeOf(err), "error", err)
		return nil, err
	}
	if !slices.ContainsFunc(result.Screenshots, func(shot *Shot) bool { return len(shot.Tiles) > 0 }) {
		return nil, messages.Fault(fault.StepFailed, "shots.noElement", messages.Values{"Selector": p.Selector})
	}
	result.gather()
	result.DurationMs = time.Since(began).Milliseconds()
	return result, nil
}

// setup is what only some of a request's browsers have.
type setup struct {
	profile  string
	record   bool
	playback *traffic.Playback
}

func (s *shoot) open(ctx context.Context, request engine.Request, with setup) (_ *camera, err error) {
	c := &camera{plan: s.plan, log: s.log}
	options := browser.SessionOptions{Profile: profileAt(with.profile), Hooks: []browser.Hook{c.network.Attach, c.diagnostics.attach, installWatch}}
	if with.record {
		options.Hooks = append(options.Hooks, c.recorder.Attach)
	}
	if with.playback != nil {
		options.Hooks = append(options.Hooks, with.playback.Attach)
	}
	c.Session, err = s.engine.Open(ctx, request, engine.SessionOptions{SessionOptions: options, State: s.State})
	return c, err
}

func installWatch(_ *browser.Session, page playwright.Page) error {
	return page.Context().AddInitScript(playwright.Script{Content: new(fmt.Sprintf("(%s)(%s, %q)", watchScript, script.Agent, script.FileName))})
}

// sideBySide takes the shots at all widths but one.
func (s *shoot) sideBySide(ctx context.Context, except int, take func(ctx context.Context, width int) (*Shot, error)) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i, width := range s.Widths {
		if width != except {
			group.Go(func() (err error) {
				s.result.Screenshots[i], err = take(ctx, width)
				return err
			})
		}
	}
	return group.Wait()
}

func (s *shoot) alone(ctx context.Context, width int) (*Shot, error) {
	c, err := s.open(ctx, s.Request.Request, setup{})
	if err != nil {
		return nil, err
	}
	defer c.Close()
	return c.visit(ctx, width, nil)
}

// inOneBrowser gives use the browser whose state is the one to keep.
func (s *shoot) inOneBrowser(ctx context.Context, record bool, use func(context.Context, *camera) error) error {
	c, err := s.open(ctx, s.Request.Request, setup{profile: s.Profile, record: record})
	if err != nil {
		return err
	}
	defer c.Close()
	err = use(ctx, c)
	if s.KeepState == nil {
		return err
	}
	// A sign-in counts even if a later action failed or the caller has gone.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	state, unread := c.State(ctx)
	if unread != nil {
		return cmp.Or(err, unread)
	}
	return cmp.Or(err, s.KeepState(state))
}

func (s *shoot) inTurn(ctx context.Context, c *camera) (err error) {
	for i, width := range s.Widths {
		if s.result.Screenshots[i], err = c.visit(ctx, width, nil); err != nil {
			return err
		}
	}
	return nil
}

// afterActions does the actions to the site once, at the widest width, where the least is hidden.
// The other widths act them out against a recording of that, or failing that are the same page resized.
func (s *shoot) afterActions(ctx context.Context, c *camera) (err error) {
	shots, widest := s.result.Screenshots, slices.Max(s.Widths)
	if shots[slices.Index(s.Widths, widest)], err = c.visit(ctx, widest, s.steps); err != nil {
		return err
	}
	s.result.Steps = c.done
	if len(s.Widths) == 1 {
		return nil
	}
	recorded, err := c.recorder.Exchanges(ctx)
	if err != nil {
		return err
	}
	// A profile cannot be put back as it was before the actions.
	if s.Profile == "" {
		_ = s.sideBySide(ctx, widest, func(ctx context.Context, width int) (*Shot, error) { return s.actOut(ctx, width, recorded), nil })
	}
	for i, width := range s.Widths {
		if shots[i] != nil {
			continue
		}
		c.warn("shots.resized", messages.Values{"Width": width, "Widest": widest})
		if shots[i], err = c.resized(ctx, width); err != nil {
			return err
		}
	}
	return nil
}

// actOut returns nil if the page does not go the recorded way at this width.
func (s *shoot) actOut(ctx context.Context, width int, recorded []traffic.Exchange) *Shot {
	request := s.Request.Request
	request.Watch = false
	playback := traffic.NewPlayback(request.URL, recorded)
	c, err := s.open(ctx, request, setup{playback: playback})
	if err != nil {
		return nil
	}
	defer c.Close()
	shot, err := c.visit(ctx, width, s.steps)
	if err != nil || playback.Departed() {
		s.log.Info("the actions could not be acted out", "width", width, "error", err, "departed", playback.Departed())
		return nil
	}
	// What playback withholds from trackers is no fault of the page's.
	shot.diagnostics = slices.DeleteFunc(shot.diagnostics, func(d Diagnostic) bool { return d.Message == backend.BlockedByClient })
	return shot
}
