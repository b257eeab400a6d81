package recording

import (
	"cmp"
	"fmt"
	"net/netip"

	"golang.org/x/net/publicsuffix"

	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// place is a tab, or a frame of the first tab that has a process of its own.
type place struct {
	tab   int
	frame []string
}

// places tells what the targets of a DevTools recording are. Each but the first tab is named
// only by its URL of the moment, whether it is a tab or a frame from another site.
type places struct {
	byURL   map[string]place
	tabs    int
	mainURL string
	// lastInMain is the last event in the first tab.
	lastInMain int
	// surelyTabs are the targets to which something happens that cannot happen to a frame.
	surelyTabs map[string]bool
}

func isMain(e event) bool { return e.Target == "" || e.Target == "main" }

func newPlaces(events []event) places {
	p := places{byURL: map[string]place{}, tabs: 1, surelyTabs: map[string]bool{}}
	for i, e := range events {
		if isMain(e) && e.Type != "keyUp" {
			p.lastInMain = i
		} else if e.Type == "close" || e.Type == "setViewport" {
			p.surelyTabs[e.Target] = true
		}
	}
	return p
}

// locate returns a step in the event's tab and frame. It always names the tab, since the
// default is the newest, which may be a pop-up that the person ignored.
func (s *session) locate(e event) template.Step {
	at, known := s.byURL[e.Target]
	if !known && !isMain(e) {
		at = s.discover(e.Target)
		s.byURL[e.Target] = at
	}
	step := template.Step{Tab: new(at.tab), Frame: append([]string(nil), at.frame...)}
	for _, index := range e.Frame {
		step.Frame = append(step.Frame, fmt.Sprintf("iframe, frame >> nth=%d", max(index, 0)))
	}
	return step
}

func (s *session) discover(url string) place {
	target, err := web.ParseURL(url)
	if err == nil && !s.surelyTabs[url] && siteOf(url) != siteOf(s.mainURL) {
		if !s.hasActed() || s.lastInMain > s.event {
			s.warn(`The recording does not say whether ` + target.Host +
				` is a frame or a tab. It is taken for a frame; if it is a tab, remove "frame" from its steps and set "tab".`)
			return place{frame: []string{"iframe[src*=" + cssString("//"+target.Host) + "]"}}
		}
		s.warn(`The recording does not say whether ` + target.Host +
			` is a frame or a tab. It is taken for a tab; if it is a frame, set "tab": 0 and "frame" on its steps.`)
	}
	s.tabs++
	return place{tab: s.tabs - 1}
}

// arrive notes that the tab or frame of a step goes on under another URL.
func (s *session) arrive(step template.Step, url string) {
	if *step.Tab == 0 && step.Frame == nil {
		s.mainURL = cmp.Or(url, s.mainURL)
	} else if url != "" {
		s.byURL[url] = place{*step.Tab, step.Frame}
	}
}

func siteOf(url string) string {
	target, err := web.ParseURL(url)
	if err != nil {
		return ""
	}
	site, err := publicsuffix.EffectiveTLDPlusOne(target.Hostname())
	if _, notAddress := netip.ParseAddr(target.Hostname()); err != nil || notAddress == nil {
		return target.Hostname()
	}
	return site
}

func isWebURL(url string) bool {
	_, err := web.ParseURL(url)
	return err == nil
}
