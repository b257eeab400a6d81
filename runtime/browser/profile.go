package browser

import (
	"context"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/job"
	"apimemcp/runtime/web"
)

// Profile is a folder in which Chromium may keep what it likes.
type Profile struct {
	Path string
	// Warning, if any, is the session's first.
	Warning string
	// InUse is the error if another Chromium has the folder.
	InUse error
	// Release is called once Chromium has stopped.
	Release func()
	// fitsWindow has the page take the size of its window.
	fitsWindow bool
}

// profileOptions present the same visitor as a fresh context, since a site may tie its session to the user agent.
func profileOptions(executable string, kind mode, access web.Access) playwright.BrowserTypeLaunchPersistentContextOptions {
	launch, fresh := launchOptions(executable, kind), pw.ContextOptions(access)
	return playwright.BrowserTypeLaunchPersistentContextOptions{
		ExecutablePath: launch.ExecutablePath, ChromiumSandbox: launch.ChromiumSandbox, Headless: launch.Headless, Args: launch.Args,
		HandleSIGHUP: launch.HandleSIGHUP, Timeout: launch.Timeout,
		UserAgent: fresh.UserAgent, Locale: fresh.Locale, Viewport: fresh.Viewport, AcceptDownloads: fresh.AcceptDownloads,
		Proxy: fresh.Proxy, HttpCredentials: fresh.HttpCredentials,
	}
}

// launchOn starts a Chromium on a profile folder.
func (g *processGroup) launchOn(folder Profile, kind mode, access web.Access) (held playwright.BrowserContext, err error) {
	_, err = startFirst(g.options.Executable, kind, func(path string) error {
		running, err := g.playwright()
		if err != nil {
			return err
		}
		options := profileOptions(path, kind, access)
		if folder.fitsWindow {
			options.Viewport, options.NoViewport = nil, new(true)
		}
		if held, err = running.Chromium.LaunchPersistentContext(folder.Path, options); pw.IsProfileInUse(err) && folder.InUse != nil {
			return folder.InUse
		}
		return pw.LaunchFailure(err)
	})
	return held, err
}

// openProfile starts a Chromium of its own on a profile folder. The caller stops the tab's processes.
func (p *Pool) openProfile(ctx context.Context, work *job.Job, kind mode, open func() (Profile, error)) (*tab, error) {
	folder, err := open()
	if err != nil {
		return nil, err
	}
	own := newProcessGroup(p.options, nil)
	_ = own.own(folder.Release)
	opened, err := pw.Await(ctx, func() (*tab, error) {
		held, err := own.launchOn(folder, kind, work.Access)
		if err != nil {
			return nil, err
		}
		blank := held.Pages()
		opened, err := newTab(own.adopt(held.Browser(), kind), func(observer backend.Observer) (backend.Context, error) { return pw.Adopt(held, observer) })
		for _, page := range blank {
			_ = page.Close()
		}
		return opened, err
	})
	if err != nil {
		own.stop()
	} else if folder.Warning != "" {
		opened.warn("%s", folder.Warning)
	}
	return opened, err
}

// LaunchWindow starts a visible Chromium on the profile at dir. It has a driver of its own, which stop
// ends, so it outlasts a pool's idle spells and crashes.
func LaunchWindow(ctx context.Context, options Options, dir string) (_ playwright.BrowserContext, stop func(), err error) {
	own := newProcessGroup(options, nil)
	held, err := pw.Await(ctx, func() (playwright.BrowserContext, error) {
		return own.launchOn(Profile{Path: dir, fitsWindow: true}, mode{driver: playwrightDriver, display: inWindow}, web.Access{})
	})
	if err != nil {
		own.stop()
	}
	return held, own.stop, err
}
