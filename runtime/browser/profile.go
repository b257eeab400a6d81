package browser

import (
	"context"
	"strings"
	"sync"

	"github.com/mxschmitt/playwright-go"

	"apimemcp/runtime/browser/userdata"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/job"
	"apimemcp/runtime/web"
)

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

// openProfile starts a Chromium of its own on a profile folder, or on a copy of it. The caller stops the tab's fleet.
func (p *Pool) openProfile(ctx context.Context, work *job.Job, dir string) (*tab, error) {
	find := chrome.Find
	if work.Watch {
		find = chrome.FindWindowed
	}
	executable, err := find(p.options.Executable)
	if err != nil {
		return nil, err
	}
	folder, err := userdata.Open(dir)
	if err != nil {
		return nil, err
	}
	own, kind := &fleet{afterStop: sync.OnceFunc(folder.Release)}, modeOf(work)
	opened, err := await(ctx, func() (*tab, error) {
		running, err := own.startDriver(p.options)
		if err != nil {
			return nil, err
		}
		held, err := running.Chromium.LaunchPersistentContext(folder.Path, profileOptions(executable, kind, work.Access))
		if err != nil && (strings.Contains(err.Error(), "ProcessSingleton") || strings.Contains(err.Error(), "already in use")) {
			return nil, userdata.InUse(dir)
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
	} else if folder.IsCopy {
		opened.events.warn("The profile %s is another browser's, so a copy was used and nothing is saved. "+
			"Cookies that the system's keyring encrypted cannot be read; to stay signed in, use a connection or a session.", dir)
	}
	return opened, err
}
