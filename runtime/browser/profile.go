package browser

import (
	"context"
	"sync"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/chrome"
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
}

// profileOptions present the same visitor as a fresh context, since a site may tie its session to the user agent.
func profileOptions(executable string, kind mode, access web.Access) playwright.BrowserTypeLaunchPersistentContextOptions {
	launch, fresh := launchOptions(executable, kind), contextOptions(access)
	return playwright.BrowserTypeLaunchPersistentContextOptions{
		ExecutablePath: launch.ExecutablePath, ChromiumSandbox: launch.ChromiumSandbox, Headless: launch.Headless, Args: launch.Args,
		HandleSIGHUP: launch.HandleSIGHUP,
		UserAgent:    fresh.UserAgent, Locale: fresh.Locale, Viewport: fresh.Viewport, AcceptDownloads: fresh.AcceptDownloads,
		Proxy: fresh.Proxy, HttpCredentials: fresh.HttpCredentials,
	}
}

// openProfile starts a Chromium of its own on a profile folder. The caller stops the tab's processes.
func (p *Pool) openProfile(ctx context.Context, work *job.Job, open func() (Profile, error)) (*tab, error) {
	find := chrome.Find
	if work.Watch {
		find = chrome.FindWindowed
	}
	executable, err := find(p.options.Executable)
	if err != nil {
		return nil, err
	}
	folder, err := open()
	if err != nil {
		return nil, err
	}
	own, kind := &processGroup{afterStop: sync.OnceFunc(folder.Release)}, modeOf(work)
	opened, err := pw.Await(ctx, func() (*tab, error) {
		running, err := own.startDriver(p.options)
		if err != nil {
			return nil, err
		}
		held, err := running.Chromium.LaunchPersistentContext(folder.Path, profileOptions(executable, kind, work.Access))
		if pw.IsProfileInUse(err) {
			return nil, folder.InUse
		} else if err != nil {
			return nil, explainLaunch(err)
		}
		blank := held.Pages()
		opened, err := tabIn(newChromium(own, held.Browser(), kind, 0), held)
		for _, page := range blank {
			_ = page.Close()
		}
		return opened, err
	})
	if err != nil {
		own.stop()
	} else if folder.Warning != "" {
		opened.events.warn("%s", folder.Warning)
	}
	return opened, err
}

// LaunchWindow starts a visible Chromium on the profile at dir. It has a driver of its own, which stop
// ends, so it outlasts a pool's idle spells and crashes.
func LaunchWindow(ctx context.Context, options Options, dir string) (_ playwright.BrowserContext, stop func(), err error) {
	executable, err := chrome.FindWindowed(options.Executable)
	if err != nil {
		return nil, nil, err
	}
	own := &processGroup{}
	held, err := pw.Await(ctx, func() (playwright.BrowserContext, error) {
		running, err := own.startDriver(options)
		if err != nil {
			return nil, err
		}
		launch := profileOptions(executable, mode{display: inWindow}, web.Access{})
		launch.Viewport, launch.NoViewport = nil, new(true)
		held, err := running.Chromium.LaunchPersistentContext(dir, launch)
		if err != nil {
			return nil, explainLaunch(err)
		}
		return held, nil
	})
	if err != nil {
		own.stop()
	}
	return held, own.stop, err
}
