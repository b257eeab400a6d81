package browser

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/browser/devtools"
	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/driver"
	"apimemcp/runtime/fault"
)

// probeTimeout is how long a live Chromium may take to answer on a busy machine.
const probeTimeout = 5 * time.Second

// errLost marks a failure caused by the death of Chromium or its driver.
var errLost = errors.New("Chromium stopped unexpectedly")

// errGroupStopped ends a launch in a group that was given up meanwhile.
var errGroupStopped = fault.New(fault.Cancelled, "Chromium was stopped while it started.")

// processGroup is a Chromium for each mode of one driver, started when first asked for. They are given up together.
type processGroup struct {
	options Options
	// discard is told when the group turns out to be broken.
	discard func(*processGroup)
	// playwright starts its driver once.
	playwright func() (*driver.Running, error)

	mu       sync.Mutex
	launch   map[mode]func() (*chromium, error)
	launched []*chromium
	// stops end the processes, last first.
	stops   []func()
	stopped bool
}

func newProcessGroup(options Options, discard func(*processGroup)) *processGroup {
	g := &processGroup{options: options, discard: discard, launch: map[mode]func() (*chromium, error){}}
	g.playwright = untilItSucceeds(g.startPlaywright)
	return g
}

// untilItSucceeds is sync.OnceValues, but a failure is not remembered.
func untilItSucceeds[T any](start func() (*T, error)) func() (*T, error) {
	var mu sync.Mutex
	var started *T
	return func() (_ *T, err error) {
		mu.Lock()
		defer mu.Unlock()
		if started == nil {
			started, err = start()
		}
		return started, err
	}
}

// chromium may outlast the run that asked for it, since the next one can use its work.
func (g *processGroup) chromium(kind mode) (*chromium, error) {
	g.mu.Lock()
	if g.launch[kind] == nil {
		g.launch[kind] = untilItSucceeds(func() (*chromium, error) { return g.start(kind) })
	}
	launch := g.launch[kind]
	g.mu.Unlock()
	return launch()
}

func (g *processGroup) start(kind mode) (*chromium, error) {
	var started *chromium
	launched, err := startFirst(g.options.Executable, kind, func(path string) (err error) {
		if kind.driver == directDriver {
			started, err = g.startDirect(path, kind)
		} else {
			started, err = g.startThroughPlaywright(path, kind)
		}
		return err
	})
	if err != nil {
		// If Playwright's driver is what died, no launch under it will ever succeed.
		if !g.answers() {
			g.discard(g)
		}
		return nil, err
	}
	launched.Version = started.browser.Version()
	started.launched = launched
	g.mu.Lock()
	defer g.mu.Unlock()
	g.launched = append(g.launched, started)
	return started, nil
}

func (g *processGroup) startDirect(path string, kind mode) (*chromium, error) {
	browser, err := devtools.Launch(path, directFlags(kind))
	if err == nil {
		err = g.own(browser.Stop)
	}
	if err != nil {
		return nil, err
	}
	started := newChromium(g, browser, kind)
	context.AfterFunc(browser.Alive(), started.lose)
	return started, nil
}

func (g *processGroup) startThroughPlaywright(path string, kind mode) (*chromium, error) {
	running, err := g.playwright()
	if err != nil {
		return nil, err
	}
	browser, err := running.Chromium.Launch(launchOptions(path, kind))
	if err != nil {
		return nil, pw.LaunchFailure(err)
	}
	return g.adopt(browser, kind), nil
}

func (g *processGroup) adopt(browser playwright.Browser, kind mode) *chromium {
	started := newChromium(g, pw.Browser{Browser: browser}, kind)
	browser.OnDisconnected(func(playwright.Browser) { started.lose() })
	return started
}

func (g *processGroup) startPlaywright() (*driver.Running, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	installation, err := driver.Locate(ctx)
	if err != nil {
		return nil, err
	}
	if err := installation.Install(ctx, g.options.DriverArchive); err != nil {
		return nil, err
	}
	running, err := installation.Start()
	if err == nil {
		// The driver closes its browsers first.
		err = g.own(func() { _ = running.Stop() })
	}
	if err != nil {
		return nil, err
	}
	return running, nil
}

// own has stop called with the group's, or at once if that is past.
func (g *processGroup) own(stop func()) error {
	g.mu.Lock()
	stopped := g.stopped
	g.stops = append(g.stops, sync.OnceFunc(stop))
	g.mu.Unlock()
	if stopped {
		g.stop()
		return errGroupStopped
	}
	return nil
}

func (g *processGroup) stop() {
	g.mu.Lock()
	stops := slices.Clone(g.stops)
	g.stopped = true
	g.mu.Unlock()
	for _, stop := range slices.Backward(stops) {
		stop()
	}
}

// answers asks each Chromium, since the death of Playwright's driver raises no event.
func (g *processGroup) answers() bool {
	g.mu.Lock()
	launched := slices.Clone(g.launched)
	g.mu.Unlock()
	return len(launched) > 0 && !slices.ContainsFunc(launched, func(c *chromium) bool { return !c.answers() })
}

// diagnose explains an error of the driver's that the run's own logic did not expect.
func (p *Pool) diagnose(chromium *chromium, err error) error {
	if chromium.answers() {
		return fault.New(fault.BrowserUnavailable, "Chromium failed: %s.", pw.Summarize(err))
	}
	p.discard(chromium.processes)
	return fault.New(fault.BrowserUnavailable, "%w. The next run starts a new one.", errLost)
}

func isLost(err error) bool {
	return errors.Is(err, errLost)
}
