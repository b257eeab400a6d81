package devtools

import (
	"context"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"apimemcp/runtime/chrome"
	"apimemcp/runtime/script"
)

const pageTarget, frameTarget, workerTarget = "page", "iframe", "worker"

// attachedTarget is a page, a frame in a process of its own, or a worker.
type attachedTarget struct {
	session
	info   *target.Info
	owner  *browserContext
	parent *attachedTarget
	detach context.CancelCauseFunc

	// These are of a page's main document, and guarded by the owner's lock.
	url            string
	documents      int
	parsed, loaded bool
}

// attachTo has new targets of these types wait until they are set up.
func attachTo(types ...string) target.SetAutoAttachParams {
	params := target.SetAutoAttachParams{AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: new(true), Filter: make(target.Filter, len(types))}
	for i, kind := range types {
		params.Filter[i].Type = kind
	}
	return params
}

func (t *attachedTarget) resume() {
	post(t.session, runtime.RunIfWaitingForDebugger, cdp.Empty{})
}

// top is the page that a frame or a worker belongs to.
func (t *attachedTarget) top() *attachedTarget {
	for t.parent != nil {
		t = t.parent
	}
	return t
}

func (t *attachedTarget) hasDocuments() bool {
	return t.info.Type == pageTarget || t.info.Type == frameTarget
}

// isMainFrame also holds for the requests of a main frame's workers.
func (t *attachedTarget) isMainFrame(frame cdp.FrameID) bool {
	if t.info.Type == workerTarget {
		return t.parent.info.Type == pageTarget
	}
	return t.info.Type == pageTarget && string(frame) == string(t.info.TargetID)
}

// setUp presents the visitor that every engine presents. A worker lacks some of these commands.
func (t *attachedTarget) setUp() []pending {
	ctx, s := context.Background(), t.session
	visitor := emulation.SetUserAgentOverrideParams{
		UserAgent: chrome.UserAgent, AcceptLanguage: chrome.Locale,
		UserAgentMetadata: &emulation.UserAgentMetadata{Platform: "Windows", PlatformVersion: "10.0", Architecture: "x86"},
	}
	commands := []pending{
		send(ctx, s, network.Enable, network.EnableParams{}),
		send(ctx, s, emulation.SetUserAgentOverride, visitor),
		send(ctx, s, target.SetAutoAttach, attachTo(frameTarget, workerTarget)),
	}
	if t.hasDocuments() {
		commands = append(commands,
			send(ctx, s, page.Enable, page.EnableParams{}),
			send(ctx, s, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: script.InstallAgent}))
	}
	if t.info.Type == pageTarget {
		const width, height = chrome.ViewportWidth, chrome.ViewportHeight
		// Otherwise the page would follow this machine's preferences.
		var media emulation.SetEmulatedMediaParams
		for _, feature := range []string{"prefers-color-scheme:light", "prefers-reduced-motion:no-preference", "forced-colors:none"} {
			name, value, _ := strings.Cut(feature, ":")
			media.Features = append(media.Features, &emulation.MediaFeature{Name: name, Value: value})
		}
		commands = append(commands,
			send(ctx, s, emulation.SetEmulatedMedia, media),
			send(ctx, s, emulation.SetLocaleOverride, emulation.SetLocaleOverrideParams{Locale: chrome.Locale}),
			send(ctx, s, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true}),
			send(ctx, s, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{
				Width: width, Height: height, ScreenWidth: width, ScreenHeight: height, DeviceScaleFactor: 1,
			}))
	}
	return commands
}
