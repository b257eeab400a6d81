package screenshot

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"apimemcp/internal/read/messages"
	"apimemcp/internal/traffic"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/job"
	"apimemcp/runtime/script"
	"apimemcp/runtime/template"
)

const (
	// patience bounds each wait for a page that may never finish.
	patience = 10 * time.Second
	// stuckAfter is the time, beyond its own waits, after which a stage is taken to hang.
	stuckAfter = 90 * time.Second
)

var (
	//go:embed reveal.js
	revealScript string
	//go:embed watch.js
	watchScript string
	//go:embed measure.js
	measureScript string
	//go:embed scroller.js
	scrollerScript string
	//go:embed unroll.js
	unrollScript string
)

// mainScroller is the expression for the element that scrolls the page's content.
var mainScroller = "(" + scrollerScript + ")(" + script.Agent + ")"

// camera is one browser at work on a request.
type camera struct {
	*engine.Session
	plan     *plan
	log      *slog.Logger
	done     []job.StepReport
	began    time.Time
	loadTime time.Duration
	// loaded is false for a document whose load event was waited for in vain.
	loaded   bool
	warnings []string

	network     traffic.Monitor
	diagnostics diagnostics
	// recorder is attached only if the actions are to be played back.
	recorder traffic.Recorder
}

func (c *camera) warn(id string, values messages.Values) {
	c.warnings = append(c.warnings, messages.Text(id, values))
}

func (c *camera) visit(ctx context.Context, width int, steps []template.Step) (*Shot, error) {
	if err := c.arrive(ctx, width); err != nil {
		return nil, err
	}
	return c.finish(ctx, width, steps)
}

func (c *camera) finish(ctx context.Context, width int, steps []template.Step) (*Shot, error) {
	if err := stage(ctx, stuckAfter, "shots.stuck", c.rest); err != nil {
		return nil, err
	}
	c.loadTime = time.Since(c.began)
	c.log.Info("loaded", "width", width, "status", c.Page().Status, "took", c.loadTime)
	c.recorder.KeepAssets()
	for _, step := range steps {
		if err := c.act(ctx, step); err != nil {
			return nil, err
		}
	}
	return c.photograph(ctx, width, len(steps) > 0)
}

func (c *camera) resized(ctx context.Context, width int) (*Shot, error) {
	err := stage(ctx, stuckAfter, "shots.stuck", func(ctx context.Context) error {
		return cmp.Or(c.Resize(ctx, width, chrome.ViewportHeight), c.Settle(ctx))
	})
	if err != nil {
		return nil, err
	}
	return c.photograph(ctx, width, true)
}

// stage gives work a time limit, and a message for passing it.
func stage(ctx context.Context, limit time.Duration, id string, work func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := work(limited)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return messages.Fault(fault.Timeout, id, messages.Values{"Limit": limit})
	}
	return err
}

// arrive loads the page, short of the wait for the network.
func (c *camera) arrive(ctx context.Context, width int) error {
	c.began = time.Now()
	defer func() { c.loadTime = time.Since(c.began) }()
	err := stage(ctx, c.plan.Timeout, "shots.timeout", func(ctx context.Context) error {
		// Going to the address that it is at, a page would only scroll to the fragment.
		if c.Page().URL != "about:blank" {
			if err := c.Blank(ctx); err != nil {
				return err
			}
		}
		if err := c.Resize(ctx, width, chrome.ViewportHeight); err != nil {
			return err
		}
		shown, err := c.Navigate(ctx, "")
		return c.tolerate(shown, err)
	})
	if err != nil {
		return err
	}
	return stage(ctx, stuckAfter, "shots.stuck", c.load)
}

// tolerate makes a warning of an error page, a sign-in form or a bot check, which are worth seeing.
func (c *camera) tolerate(shown bool, err error) error {
	code := fault.CodeOf(err)
	if !shown || !slices.Contains([]fault.Code{fault.HTTP, fault.LoginRequired, fault.Blocked}, code) {
		return err
	}
	c.warn("shots."+string(code), messages.Values{"URL": c.Location(), "Status": c.Page().Status})
	return nil
}

// load waits for a new document's load event, if the request says so, and for its lazy content.
func (c *camera) load(ctx context.Context) (err error) {
	if c.loaded = true; c.plan.WaitFor != "domcontentloaded" {
		if c.loaded, err = c.WaitForLoad(ctx, min(patience, c.plan.Timeout)); err != nil {
			return err
		} else if !c.loaded {
			c.warn("shots.unfinished", nil)
		}
	}
	_, err = c.reveal(ctx, false)
	return err
}

// rest waits for the network, and scrolls through the page again if it has changed meanwhile.
func (c *camera) rest(ctx context.Context) error {
	if rested, err := c.waitForNetwork(ctx); !rested {
		return err
	}
	scrolled, err := c.reveal(ctx, false)
	if err == nil && scrolled {
		_, err = c.waitForNetwork(ctx)
	}
	return err
}

// waitForNetwork reports whether it was asked to wait, and the network did rest.
func (c *camera) waitForNetwork(ctx context.Context) (bool, error) {
	open, wanted := map[string]int{"networkidle0": 0, "networkidle2": 2}[c.plan.WaitFor]
	if !wanted || !c.loaded {
		return false, nil
	}
	rested, err := c.network.WaitForNetwork(ctx, open, min(patience, c.plan.Timeout))
	if err == nil && !rested {
		c.warn("shots.restless", nil)
	}
	return rested, err
}

func (c *camera) reveal(ctx context.Context, actedOn bool) (scrolled bool, err error) {
	answer, err := c.Evaluate(ctx,
		fmt.Sprintf("(%s)(%s, %s, %d, %t, %t)", revealScript, script.Agent, mainScroller, MaxHeight, actedOn, c.network.Requests().Framed))
	if err != nil {
		return false, err
	}
	var report struct{ Scrolled, Unfinished bool }
	if err = json.Unmarshal(answer, &report); report.Unfinished {
		c.warn("shots.unfinished", nil)
	}
	return report.Scrolled && !report.Unfinished, err
}

// act does a step, and completes the document that it leads to before the next can open a menu in it.
func (c *camera) act(ctx context.Context, step template.Step) error {
	limit := c.plan.Timeout + time.Duration(step.TimeoutMs+step.DurationMs)*time.Millisecond + patience
	err := stage(ctx, limit, "shots.actionTimeout", func(ctx context.Context) error {
		done, err := c.Do(ctx, step)
		c.done = append(c.done, done...)
		return c.tolerate((len(done) > 0 || step.Type == template.Navigate) && strings.HasPrefix(c.Page().URL, "http"), err)
	})
	if err != nil {
		return err
	}
	c.log.Info("acted", "type", step.Type, "selector", step.Selectors)
	return stage(ctx, stuckAfter, "shots.stuck", func(ctx context.Context) error {
		if isNew, err := c.Evaluate(ctx, script.Agent+".revealed === undefined"); string(isNew) != "true" {
			return err
		}
		if err := c.load(ctx); err != nil {
			return err
		}
		return c.rest(ctx)
	})
}

func (c *camera) photograph(ctx context.Context, width int, changed bool) (*Shot, error) {
	shot := &Shot{Viewport: Size{width, chrome.ViewportHeight}, LoadTime: c.loadTime.Milliseconds(), Tiles: []*Tile{}}
	err := stage(ctx, stuckAfter, "shots.stuck", func(ctx context.Context) error {
		if changed {
			if _, err := c.reveal(ctx, true); err != nil {
				return err
			}
		}
		area, err := c.frame(ctx, shot)
		if err == nil && c.plan.Probe != "" {
			shot.Probed, err = c.Evaluate(ctx, c.plan.Probe)
		}
		if err != nil {
			return err
		}
		tallest, share := c.plan.tileHeight(area.Width), c.plan.topBytes(width)
		for top, height := 0, tallest; top < area.Height && area.Width > 0; {
			part := browser.Area{X: area.X, Y: area.Y + top, Width: area.Width, Height: min(height, area.Height-top)}
			image, err := c.Screenshot(ctx, browser.Shot{Area: &part, Quality: c.plan.quality})
			if err != nil {
				return err
			}
			// A dense page gets a lower first tile, so that the reply can show the top of every width.
			if top == 0 && len(image) > share && part.Height > lowestTop {
				height = max(lowestTop, int(0.9*float64(part.Height)*float64(share)/float64(len(image))))
				continue
			}
			shot.Tiles = append(shot.Tiles, &Tile{Top: top, Size: Size{part.Width, part.Height}, Bytes: len(image), Image: image})
			top, height = top+part.Height, tallest
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(shot.Tiles) == 0 {
		c.warn("shots.noElementAt", messages.Values{"Selector": c.plan.Selector, "Width": width})
	}
	shot.FinalURL, shot.Status, shot.diagnostics = c.Location(), c.Page().Status, c.diagnostics.take()
	shot.warnings, c.warnings = slices.Concat(c.warnings, c.Warnings()), nil
	c.log.Info("photographed", "width", width, "height", shot.ActualDimensions.Height, "tiles", len(shot.Tiles))
	return shot, nil
}

// frame measures the page or the element, and returns the part to photograph; none if the element does not show.
func (c *camera) frame(ctx context.Context, shot *Shot) (browser.Area, error) {
	var measured struct {
		Title string
		Area  browser.Area
	}
	answer, err := c.measure(ctx)
	if fault.CodeOf(err) == fault.StepFailed {
		return browser.Area{}, nil
	}
	if err = cmp.Or(err, json.Unmarshal(answer, &measured)); err != nil {
		return browser.Area{}, err
	}
	area := measured.Area
	shot.Title, shot.ActualDimensions = fmt.Sprintf("%.300s", measured.Title), Size{area.Width, area.Height}
	if area.Width > c.plan.MaxWidth {
		c.warn("shots.cropped", messages.Values{"Width": shot.Viewport.Width, "Actual": area.Width, "Limit": c.plan.MaxWidth})
	}
	if area.Height > MaxHeight {
		c.warn("shots.cut", messages.Values{"Width": shot.Viewport.Width, "Actual": area.Height, "Limit": MaxHeight})
	}
	area.Width, area.Height = min(area.Width, c.plan.MaxWidth), min(area.Height, MaxHeight)
	return area, nil
}

func (c *camera) measure(ctx context.Context) (json.RawMessage, error) {
	if _, err := c.Evaluate(ctx, fmt.Sprintf("(%s)(%s, %s)", unrollScript, script.Agent, mainScroller)); err != nil {
		return nil, err
	}
	selector := c.plan.Selector
	if selector == "" {
		return c.Evaluate(ctx, "("+measureScript+")(document.documentElement)")
	}
	// The wait would report a selector that is not valid as one that matches nothing.
	if _, err := c.EvaluateOn(ctx, selector, "() => true"); fault.CodeOf(err) == fault.InvalidInput {
		return nil, err
	}
	if _, err := c.Do(ctx, template.Step{Type: template.WaitForElement, Selectors: []string{selector}, TimeoutMs: elementWaitMs}); err != nil {
		return nil, err
	}
	return c.EvaluateOn(ctx, selector, measureScript)
}
