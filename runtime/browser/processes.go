package browser

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/driver"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/job"
	"apimemcp/runtime/web"
)

// probeTimeout is how long a live Chromium may take to answer on a busy machine.
const probeTimeout = 5 * time.Second

// errLost marks a failure caused by the death of Chromium or its driver.
var errLost = errors.New("Chromium stopped unexpectedly")

// mode is what can only be chosen for a whole Chromium process.
type mode struct {
	display display
	// confined is for templates with an allowlist: only a context's proxy leads anywhere.
	confined bool
}

type display int

const (
	withoutImages display = iota
	withImages
	inWindow
)

var modes = []mode{{withoutImages, false}, {withImages, false}, {inWindow, false}, {withoutImages, true}, {withImages, true}, {inWindow, true}}

func modeOf(work *job.Job) mode {
	kind := mode{withImages, work.Template.Allowlist != nil}
	if work.Watch {
		kind.display = inWindow
	} else if isLean(work) {
		kind.display = withoutImages
	}
	return kind
}

// processGroup is one driver and a Chromium for each mode, started when first asked for.
type processGroup struct {
	launch map[mode]func() (*chromium, error)
	// afterStop may be nil.
	afterStop func()

	mu       sync.Mutex
	driver   *driver.Running
	launched []*chromium
	stopped  bool
}

func newProcessGroup(options Options, discard func(*processGroup)) *processGroup {
	g := &processGroup{launch: map[mode]func() (*chromium, error){}}
	startDriver := untilItSucceeds(func() (*driver.Running, error) { return g.startDriver(options) })
	for _, kind := range modes {
		find, spares := chrome.Find, options.Spares
		if kind.display == inWindow {
			find, spares = chrome.FindWindowed, 0
		} else if kind.confined {
			spares = 0
		}
		g.launch[kind] = untilItSucceeds(func() (*chromium, error) {
			executable, err := find(options.Executable)
			if err != nil {
				return nil, err
			}
			running, err := startDriver()
			if err != nil {
				return nil, err
			}
			browser, err := running.Chromium.Launch(launchOptions(executable, kind))
			if err != nil {
				// If the driver is what died, no launch under it will ever succeed.
				if !g.answers() {
					discard(g)
				}
				return nil, explainLaunch(err)
			}
			started := newChromium(g, browser, kind, spares)
			g.mu.Lock()
			defer g.mu.Unlock()
			g.launched = append(g.launched, started)
			return started, nil
		})
	}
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

// startDriver outlives the run that asked for it, since the next one can use its work.
func (g *processGroup) startDriver(options Options) (*driver.Running, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	installation, err := driver.Locate(ctx)
	if err != nil {
		return nil, err
	}
	if err := installation.Install(ctx, options.DriverArchive); err != nil {
		return nil, err
	}
	running, err := installation.Start()
	if err != nil {
		return nil, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.stopped {
		return nil, errors.Join(context.Canceled, running.Stop())
	}
	g.driver = running
	return running, nil
}

func launchOptions(executable string, kind mode) playwright.BrowserTypeLaunchOptions {
	options := playwright.BrowserTypeLaunchOptions{
		Args:            chrome.Flags,
		ChromiumSandbox: new(os.Geteuid() != 0 && os.Getenv(chrome.NoSandboxVariable) != "1"),
		// Whether a hang-up ends the runs is our process's choice, which under nohup is to go on.
		HandleSIGHUP: new(false),
	}
	switch kind.display {
	case withoutImages:
		options.Args = slices.Concat(chrome.Flags, chrome.LeanFlags)
	case inWindow:
		options.Args, options.Headless, options.SlowMo = nil, new(false), new(float64(chrome.WatchPauseMs))
	}
	if kind.confined {
		options.Args = slices.Concat(options.Args, chrome.ConfinedFlags)
	}
	options.Args = slices.Concat(options.Args, web.EnvironmentProxy().ChromiumFlags())
	if executable != "" {
		options.ExecutablePath = &executable
	}
	return options
}

func explainLaunch(err error) error {
	switch {
	case pw.IsBrowserMissing(err):
		return fault.New(fault.BrowserUnavailable, "No Chrome, Chromium or Edge was found. Install one, run `apimemcp setup`, or set %s to its path.",
			chrome.PathVariable)
	case pw.IsSandboxFailure(err):
		return fault.New(fault.BrowserUnavailable, "Chromium could not set up its sandbox. Install Debian's chromium-sandbox or allow user namespaces; "+
			"inside a container that is already isolated, set %s=1.", chrome.NoSandboxVariable)
	default:
		return fault.New(fault.BrowserUnavailable, "Chromium did not start: %s. Run `apimemcp doctor`.", pw.Summarize(err))
	}
}

// stop ends the driver, which closes its browsers first.
func (g *processGroup) stop() {
	g.mu.Lock()
	running := g.driver
	g.stopped = true
	g.mu.Unlock()
	if running != nil {
		_ = running.Stop()
	}
	if g.afterStop != nil {
		g.afterStop()
	}
}

// answers asks each Chromium, since the death of the driver raises no event.
func (g *processGroup) answers() bool {
	g.mu.Lock()
	launched := slices.Clone(g.launched)
	g.mu.Unlock()
	return len(launched) > 0 && !slices.ContainsFunc(launched, func(c *chromium) bool { return !c.answers() })
}

// diagnose explains an error of Playwright's that the run's own logic did not expect.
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
