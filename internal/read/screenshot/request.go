// Package screenshot photographs a whole page, or one element, at several widths.
package screenshot

import (
	"cmp"
	"math"
	"net/url"
	"slices"
	"strings"
	"time"

	"apimemcp/internal/read/messages"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Defaults and limits of a request.
const (
	DefaultMaxWidth = 1280
	DefaultQuality  = 80
	DefaultTimeout  = 30 * time.Second

	MaxBreakpoints = 10
	MaxWidth       = 4096
	MaxActions     = 100
	// MaxTile is the longest side of an image that models accept.
	MaxTile = 8000
	// A model scales down an image with a side over readableSide or an area over readablePixels.
	readableSide, readablePixels = 1568, 1_150_000
	// lowestTop is the least height that is worth showing.
	lowestTop = 200
	// MaxHeight is how much of a page is photographed.
	MaxHeight = 8 * MaxTile
)

// Request says what to photograph. Only the URL is needed.
type Request struct {
	// ReplyBytes is the room for images in a reply to a model. If set, tiles are small enough to be read without scaling.
	ReplyBytes int
	// Request has the URL, the login and the proxy. Watch shows a window, and Timeout limits each page load.
	engine.Request
	Widths []int
	// WaitFor is load, domcontentloaded, networkidle0 or networkidle2.
	WaitFor string
	// MaxWidth crops the images.
	MaxWidth int
	// Format is jpeg or png.
	Format  string
	Quality *int
	Actions []Action
	// Selector narrows the images to one element.
	Selector string
	// Probe, if set, is an expression that is evaluated when the page is laid out for its picture. It may change what that shows.
	Probe string
	// SetCookies are set before the page loads.
	SetCookies []Cookie
	// Profile is a Chromium profile folder.
	Profile string
	// State is what the browser starts with. KeepState, if not nil, is given what it ends with, even after a failure.
	State     web.State
	KeepState func(web.State) error
}

// Cookie is one to set. Its domain defaults to the URL's host, and its path to /.
type Cookie struct {
	Name     string  `json:"name"`
	Value    string  `json:"value"`
	Domain   string  `json:"domain,omitempty"`
	Path     string  `json:"path,omitempty"`
	Expires  float64 `json:"expires,omitempty"`
	HTTPOnly bool    `json:"httpOnly,omitempty"`
	Secure   bool    `json:"secure,omitempty"`
	SameSite string  `json:"sameSite,omitempty" jsonschema:"Strict, Lax or None."`
}

// plan is a checked request, with its defaults.
type plan struct {
	Request
	steps []template.Step
	// quality is zero for PNG.
	quality int
}

func (p *plan) tileHeight(width int) int {
	if p.ReplyBytes == 0 {
		return MaxTile
	}
	return min(readableSide, max(chrome.ViewportHeight, readablePixels/max(width, 1)))
}

// topBytes is a width's share of a reply.
func (p *plan) topBytes(width int) int {
	all := 0
	for _, each := range p.Widths {
		all += each
	}
	return cmp.Or(int(int64(p.ReplyBytes)*int64(width)/int64(all)), math.MaxInt)
}

func newPlan(request Request) (*plan, error) {
	site, err := web.ParseURL(request.URL)
	if err != nil {
		return nil, err
	}
	p := &plan{Request: request, quality: *cmp.Or(request.Quality, new(DefaultQuality))}
	p.MaxWidth, p.Timeout = min(cmp.Or(p.MaxWidth, DefaultMaxWidth), MaxTile), cmp.Or(p.Timeout, DefaultTimeout)
	p.WaitFor, p.Format = cmp.Or(strings.ToLower(p.WaitFor), "networkidle0"), cmp.Or(strings.ToLower(p.Format), "jpeg")
	if p.Format == "jpg" {
		p.Format = "jpeg"
	}
	if err := cmp.Or(
		messages.Within("breakpoints.length", len(p.Widths), 0, MaxBreakpoints),
		messages.Within("maxWidth", p.MaxWidth, 1, MaxTile),
		messages.Within("quality", p.quality, 1, 100),
		messages.Within("timeout", int(p.Timeout.Milliseconds()), 1, maxMs),
		oneOf("waitFor", p.WaitFor, "load", "domcontentloaded", "networkidle0", "networkidle2"),
		oneOf("imageFormat", p.Format, "jpeg", "png"),
		p.chooseWidths(), p.addCookies(site),
	); err != nil {
		return nil, err
	}
	if p.Format == "png" {
		p.quality = 0
	}
	p.steps, err = stepsOf(p.Actions, site)
	return p, err
}

func (p *plan) chooseWidths() error {
	asked := p.Widths
	if p.Widths = nil; len(asked) == 0 {
		asked = []int{375, 768, 1280}
	}
	for _, width := range asked[:min(len(asked), MaxBreakpoints)] {
		if err := messages.Within("width", width, 1, MaxWidth); err != nil {
			return err
		}
		if !slices.Contains(p.Widths, width) {
			p.Widths = append(p.Widths, width)
		}
	}
	return nil
}

func (p *plan) addCookies(site *url.URL) error {
	p.State.Cookies = slices.Clone(p.State.Cookies)
	for i, given := range p.SetCookies {
		sameSite, known := map[string]string{"": "", "strict": "Strict", "lax": "Lax", "none": "None"}[strings.ToLower(given.SameSite)]
		if !known {
			return oneOf("sameSite", given.SameSite, "Strict", "Lax", "None")
		}
		cookie := web.Cookie{
			Name: given.Name, Value: given.Value, Domain: cmp.Or(given.Domain, web.Hostname(site)), Path: cmp.Or(given.Path, "/"),
			Expires: max(given.Expires, 0), HTTPOnly: given.HTTPOnly, Secure: given.Secure, SameSite: sameSite,
		}
		if err := cookie.Check(); err != nil {
			return messages.Fault(fault.InvalidInput, "shots.cookie", messages.Values{"Number": i + 1, "Reason": err})
		}
		p.State.Cookies = append(p.State.Cookies, cookie)
	}
	return nil
}

// keepsState reports whether what the site stores outlives the call, so that two browsers at once could undo each other's login.
func (p *plan) keepsState() bool {
	return p.KeepState != nil || p.Profile != "" || p.Connection != ""
}

const maxMs = int(template.MaxTimeout / time.Millisecond)

func oneOf(field, value string, choices ...string) error {
	if !slices.Contains(choices, value) {
		return messages.Fault(fault.InvalidInput, "shots.choice", messages.Values{"Field": field, "Value": value, "Choices": strings.Join(choices, ", ")})
	}
	return nil
}
