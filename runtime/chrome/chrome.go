// Package chrome holds the facts that the engines and the emitted .mjs must share:
// how we present ourselves to a site, where a browser is found and how it is started.
package chrome

import (
	"fmt"
	"time"
)

// Every engine presents the same visitor, so that a site serves each the same page.
const (
	UserAgent      = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/156.0.0.0 Safari/537.36"
	Locale         = "en-US"
	ViewportWidth  = 1280
	ViewportHeight = 800
)

// NavigationAccept is the Accept header of a navigation.
const NavigationAccept = "text/html,application/xhtml+xml,application/xml;q=0.9,image/jxl,image/avif,image/webp,image/apng,*/*;q=0.8," +
	"application/signed-exchange;v=b3;q=0.7"

// ClientHints are what the headless shell of UserAgent's version sends, unasked, to a secure context.
var ClientHints = map[string]string{
	"Sec-Ch-Ua":          `"Not:A-Brand";v="8", "Chromium";v="156", "HeadlessChrome";v="156"`,
	"Sec-Ch-Ua-Mobile":   "?0",
	"Sec-Ch-Ua-Platform": `"Windows"`,
}

// A watched run pauses after each action, and at its end, so that a person can follow it.
const (
	WatchPauseMs  = 250
	WatchLingerMs = 1500
)

// PathVariable names the environment variable that holds the browser's path.
const PathVariable = "APIMEMCP_BROWSER"

// NoSandboxVariable names the environment variable that, set to 1, turns off Chromium's
// sandbox for machines that cannot provide one. As root it is always off.
const NoSandboxVariable = "APIMEMCP_NO_SANDBOX"

// SandboxAdvice is for a Chromium that could not set up its sandbox.
const SandboxAdvice = "On Ubuntu 23.10 and later, AppArmor lets only a packaged browser do that: install Google Chrome's or Edge's .deb, or give this " +
	"browser an AppArmor profile that allows `userns`. On Debian, install chromium-sandbox. In a container that is already isolated, set " +
	NoSandboxVariable + "=1."

// StartTimeout is how long a browser may take to start before the next is tried.
const StartTimeout = 25 * time.Second

// DirectFlags do for a Chromium that we drive ourselves what Playwright's own do for its.
var DirectFlags = []string{
	// It contacts nobody by itself, asks nothing, and leaves the system's keyring alone.
	"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-field-trial-config", "--disable-breakpad",
	"--disable-client-side-phishing-detection", "--metrics-recording-only", "--disable-extensions", "--disable-default-apps",
	"--disable-component-extensions-with-background-pages", "--no-first-run", "--no-default-browser-check", "--disable-search-engine-choice-screen",
	"--password-store=basic", "--use-mock-keychain", "--mute-audio",
	// A page that nobody looks at runs at full speed.
	"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows", "--disable-renderer-backgrounding",
	"--disable-ipc-flooding-protection", "--disable-hang-monitor",
	// A page that is left is gone, and one that is opened is not blocked.
	"--disable-back-forward-cache", "--disable-popup-blocking",
	// The visitor has a mouse, and pages and windows have the size of the viewport.
	fmt.Sprintf("--window-size=%d,%d", ViewportWidth, ViewportHeight),
	"--blink-settings=" + withMouse, "--hide-scrollbars", "--force-color-profile=srgb", "--enable-unsafe-swiftshader",
	// A container's /dev/shm is small, and an Edge that relaunches itself loses the pipe.
	"--disable-dev-shm-usage", "--edge-skip-compat-layer-relaunch",
}

const withMouse = "primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4"

// Flags are passed to every Chromium without a window, after Playwright's own or DirectFlags.
var Flags = []string{
	// The first ends a script that allocates for ever before the machine suffers. The others optimise only
	// code that is very hot, since optimised code lasts no longer than its page, and ours live for a moment.
	"--js-flags=--max-old-space-size=1024 --no-profile-guided-optimization --invocation-count-for-maglev=5000 --invocation-count-for-turbofan=20000",
	// Emulating a GPU costs more than drawing without one.
	"--disable-gpu",
	// A context has one page, so it needs no spare process, nor a second frame for a
	// navigation. Chromium heeds only the last such flag, so Playwright's list follows.
	"--disable-features=RenderDocument,SpareRendererForSitePerProcess," +
		"AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,DialMediaRouteProvider,GlobalMediaControls," +
		"HttpsUpgrades,LensOverlay,MediaRouter,PaintHolding,ThirdPartyStoragePartitioning,BlockOriginHeaderModificationOnRedirect," +
		"AvoidCorsURLLoaderRestartOnRedirect,Translate,AutoDeElevate,OptimizationHints,NetworkTimeServiceQuerying,AimEnabled," +
		"msForceBrowserSignIn,msEdgeUpdateLaunchServicesPreferredVersion",
}

// CutBodyErrors are how Chromium reports a response that broke off.
var CutBodyErrors = []string{
	"net::ERR_CONTENT_LENGTH_MISMATCH", "net::ERR_INCOMPLETE_CHUNKED_ENCODING", "net::ERR_CONTENT_DECODING_FAILED",
	"net::ERR_CONNECTION_RESET", "net::ERR_CONNECTION_CLOSED", "net::ERR_HTTP2_PROTOCOL_ERROR",
}

// LinkLocalURLs are Fetch-domain patterns for requests that must never be sent.
var LinkLocalURLs = []string{"*://169.254.*", "*://[fe8*", "*://[::ffff:a9fe:*"}

// LeanFlags turn off images and web fonts inside Blink. Aborting the requests instead
// would fire onerror, and pages then swap src for a placeholder.
var LeanFlags = []string{
	// This replaces the earlier settings, so it repeats them.
	"--blink-settings=imagesEnabled=false," + withMouse,
	"--disable-remote-fonts",
}

// ConfinedFlags shut the ways around a proxy, for the Chromium that runs templates with an allowlist.
var ConfinedFlags = []string{
	// The proxy does every look-up. A name that Chromium resolved could itself carry data out.
	"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
	// The headless shell knows the first spelling, and full browsers the second.
	"--force-webrtc-ip-handling-policy=disable_non_proxied_udp", "--webrtc-ip-handling-policy=disable_non_proxied_udp",
}

// ProxyEverything is the bypass list with which Chromium sends loopback requests to its proxy too.
const ProxyEverything = "<-loopback>"

// Shells are the commands of headless-only builds, which cost half as much per context.
var Shells = []string{"chromium-headless-shell", "chrome-headless-shell"}

// Browsers are full browsers in order of preference: commands on PATH, or paths in which
// ${NAME} stands for an environment variable.
var Browsers = []string{
	"chromium", "chromium-browser", "google-chrome-stable", "google-chrome", "microsoft-edge-stable", "microsoft-edge",
	"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
	"/Applications/Chromium.app/Contents/MacOS/Chromium",
	"/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
	"${ProgramFiles}/Google/Chrome/Application/chrome.exe",
	"${LocalAppData}/Google/Chrome/Application/chrome.exe",
	"${ProgramFiles(x86)}/Microsoft/Edge/Application/msedge.exe",
	"${ProgramFiles}/Microsoft/Edge/Application/msedge.exe",
}
