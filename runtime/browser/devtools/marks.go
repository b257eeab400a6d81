package devtools

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/storage"

	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/web"
)

// maxStorageKeys bounds the work of a wipe.
const maxStorageKeys = 50

// marks lists where a run may have left something.
type marks struct {
	// storageKeys has one for each origin that had a document, and unknownKeys counts those that Chromium has yet to name.
	storageKeys map[string]bool
	unknownKeys int
	// origins are those of the main frames.
	origins map[string]bool
	// wantsHints is set if some origin asked for client hints, and wantsTLS if one asked never to be reached without it.
	wantsHints, wantsTLS, usedPlainHTTP bool
	// isIndelible is set for what no command removes.
	isIndelible bool
	// shown has the origin of each frame's document, and unloaded the frames that lost one during the run.
	shown    map[cdp.FrameID]string
	unloaded map[cdp.FrameID]bool
	// aborted has the frames of which a request that may outlive its page was said to be aborted.
	aborted map[cdp.FrameID]bool
}

func newMarks() marks {
	return marks{
		storageKeys: map[string]bool{}, origins: map[string]bool{},
		shown: map[cdp.FrameID]string{}, unloaded: map[cdp.FrameID]bool{}, aborted: map[cdp.FrameID]bool{},
	}
}

func (m *marks) canBeWiped() bool {
	// Chromium says that a beacon ended with its document, while it goes on and its answer may yet set a cookie.
	for frame := range m.aborted {
		if m.unloaded[frame] {
			return false
		}
	}
	// The next run must not go straight to https where a new browser would not.
	return !m.isIndelible && (!m.wantsTLS || !m.usedPlainHTTP) && len(m.storageKeys) <= maxStorageKeys
}

func (m *marks) noteAddress(address string) {
	// Chromium keeps a password that a site has accepted.
	if parsed, err := url.Parse(address); err == nil && parsed.User != nil {
		m.isIndelible = true
	}
	m.usedPlainHTTP = m.usedPlainHTTP || strings.HasPrefix(address, "http:")
}

func (m *marks) noteHeader(header http.Header) {
	m.wantsHints = m.wantsHints || header.Get("Accept-CH") != ""
	m.wantsTLS = m.wantsTLS || header.Get("Strict-Transport-Security") != ""
}

// noteFrames follows the documents that come and go.
func (v *Visit) noteFrames(t *attachedTarget, event *message) {
	m := &v.marks
	when(event, page.FrameNavigated, func(e *page.EventFrameNavigated) {
		if v.noteDocument(t, e.Frame); v.offline {
			return
		}
		if before := m.shown[e.Frame.ID]; strings.HasPrefix(before, "http") {
			// A document of another origin may have another process, and then nothing is heard of what this one sends as it unloads.
			m.unloaded[e.Frame.ID], m.isIndelible = true, m.isIndelible || before != e.Frame.SecurityOrigin
		}
		m.shown[e.Frame.ID] = e.Frame.SecurityOrigin
	})
	when(event, page.FrameDetached, func(e *page.EventFrameDetached) { m.unloaded[e.FrameID] = true })
}

// noteDocument skips a document that has no storage, or that has its creator's.
func (v *Visit) noteDocument(t *attachedTarget, frame *cdp.Frame) {
	m, origin := &v.marks, frame.SecurityOrigin
	switch {
	case !strings.HasPrefix(frame.URL, "http") || !strings.HasPrefix(origin, "http"):
	case t.isMainFrame(frame.ID):
		m.origins[origin], m.storageKeys[origin+"/"] = true, true
	case v.browser.keysByOrigin.Load():
		m.storageKeys[origin+"/"] = true
	default:
		m.unknownKeys++
		go v.learnKey(t, frame, t.top().url)
	}
}

// learnKey asks for a frame's storage key, which may name the sites around it. Our flags turn that off, but a later Chromium may ignore them.
func (v *Visit) learnKey(t *attachedTarget, frame *cdp.Frame, around string) {
	const tries, pause = 20, 5 * time.Millisecond
	own := frame.SecurityOrigin + "/"
	var key string
	var err error
	// The browser hears of a new document a little later than we do.
	for try := 0; try < tries && err == nil && !strings.HasPrefix(key, own); try++ {
		time.Sleep(pause)
		var named storage.GetStorageKeyResult
		named, err = call(v.browser.Alive(), t.session, storage.GetStorageKey, storage.GetStorageKeyParams{FrameID: frame.ID})
		key = string(named.StorageKey)
	}
	v.change(func() {
		if v.marks.unknownKeys--; strings.HasPrefix(key, own) {
			v.marks.storageKeys[key] = true
		} else if !backend.IsOpaqueOrigin(err) {
			v.marks.isIndelible = true
		}
		if key == own && !web.IsSameSite(own, around) {
			v.browser.keysByOrigin.Store(true)
		}
	})
}
