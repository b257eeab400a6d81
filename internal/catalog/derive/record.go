package derive

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mxschmitt/playwright-go"
	"golang.org/x/net/publicsuffix"

	"apimemcp/compiler/synth"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/browser/pw"
	"apimemcp/runtime/derived"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/job"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Limits on what a page may ask for.
const (
	maxCalls  = 12
	maxAssets = 100
)

// sample is a page as our HTTP client was served it, with the data that Chromium made of that.
type sample struct {
	work   job.Job
	page   derived.Page
	markup *web.Response
	output json.RawMessage
	// fetched are in the order in which the page asked. calls are those of them with JSON, in the order of the first sample's.
	fetched, calls []*fetched
	asksOtherSites atomic.Bool
}

type fetched struct {
	address, host, kind string
	isData              bool
	header              http.Header
	// response is nil if none came.
	response *web.Response
	once     sync.Once
}

func (f *fetched) isCall() bool { return f.isData && f.response != nil && derived.IsJSON(f.response) }

// isSignal reports whether a request only told the site something, as a tracker's does.
func (f *fetched) isSignal() bool {
	return f.isData && f.response != nil && f.response.Status/100 == 2 && (len(f.response.Body) == 0 || strings.HasPrefix(f.response.MediaType(), "image/"))
}

func (s *sample) source() json.RawMessage {
	var replies [][]byte
	for _, call := range s.calls {
		replies = append(replies, call.response.Body)
	}
	return derived.Source(s.page, replies...)
}

// spells reports whether the page or a script of its has a name, in any case.
func (s *sample) spells(name string) bool {
	has := func(code *web.Response) bool {
		return bytes.Contains(bytes.ToLower(code.Body), []byte(strings.ToLower(name)))
	}
	return has(s.markup) || slices.ContainsFunc(s.fetched, func(f *fetched) bool { return f.kind == "script" && f.response != nil && has(f.response) })
}

func isOwnSite(work job.Job, host string) bool {
	site, _ := publicsuffix.EffectiveTLDPlusOne(work.URL.Hostname())
	return host == work.URL.Hostname() || template.Covers(site, host) || template.Covers(work.Template.Domain, host)
}

// record has our own client fetch what the page asks for, since a derivation will have only that. It asks no other site than those that answer Chromium.
func (d *deriver) record(ctx context.Context, work job.Job) (*sample, error) {
	s, err := d.recordOnce(ctx, work)
	if s == nil || len(d.samples) > 0 || !s.asksOtherSites.Load() {
		return s, err
	}
	var answered sync.Map
	watch := func(_ *browser.Session, page playwright.Page) error {
		page.Context().OnResponse(func(response playwright.Response) { answered.Store(hostOf(response.URL()), true) })
		return nil
	}
	options := engine.SessionOptions{SessionOptions: browser.SessionOptions{Hooks: []browser.Hook{watch}}, Domain: work.Template.Domain}
	session, openErr := d.engine.Open(ctx, engine.Request{URL: s.page["href"], LowBandwidth: new(true)}, options)
	if openErr != nil {
		return nil, openErr
	}
	visit, cancel := context.WithTimeout(ctx, work.Template.Timeout())
	defer cancel()
	if _, err := session.Navigate(visit, ""); err == nil {
		// A page that never settles has shown its hosts all the same.
		_ = session.Settle(visit)
	}
	session.Close()
	for host := range answered.Range {
		if host := host.(string); host != "" && !isOwnSite(work, host) {
			d.otherSites = append(d.otherSites, host)
		}
	}
	if slices.Sort(d.otherSites); d.otherSites == nil {
		return s, err
	}
	return d.recordOnce(ctx, work)
}

func hostOf(address string) string {
	if target, err := web.ParseURL(address); err == nil {
		return target.Hostname()
	}
	return ""
}

func (d *deriver) mayAsk(work job.Job, host string) bool {
	return isOwnSite(work, host) || slices.Contains(d.otherSites, host)
}

func (d *deriver) recordOnce(ctx context.Context, work job.Job) (s *sample, err error) {
	session := d.engine.Web.Session(work.Access)
	s = &sample{work: work, page: derived.PageOf(work)}
	if s.markup, err = session.Get(ctx, s.page["href"]); err != nil {
		return nil, err
	} else if s.markup.Redirected || s.markup.Status != http.StatusOK {
		return nil, fmt.Errorf("%s leads to %s, with HTTP %d; the samples must be the pages themselves", s.page["href"], s.markup.URL, s.markup.Status)
	}
	ctx, cancel := context.WithTimeout(ctx, work.Template.Timeout())
	defer cancel()
	var mu sync.Mutex
	var asked []*fetched
	work.Settle = true
	s.output, err = staging{work: work, answer: func(address string, request playwright.Request) *web.Response {
		target, err := web.ParseURL(request.URL())
		if isPage(address, s.page) || err != nil {
			return s.markup
		} else if !d.mayAsk(work, target.Hostname()) {
			s.asksOtherSites.Store(true)
			return nil
		}
		mu.Lock()
		at := slices.IndexFunc(asked, func(f *fetched) bool { return f.address == address })
		if at < 0 {
			at = len(asked)
			asked = append(asked, &fetched{
				address: address, host: target.Hostname(), kind: request.ResourceType(), isData: pw.IsDataCall(request), header: ownHeader(request),
			})
		}
		f := asked[at]
		mu.Unlock()
		f.once.Do(func() { f.response, _ = session.Do(ctx, derived.RequestFrom(work.URL, target, f.header)) })
		return f.response
	}}.show(ctx, d.engine.Browser)
	cancel()
	mu.Lock()
	defer mu.Unlock()
	for _, f := range asked {
		// This waits for one that is under way.
		f.once.Do(func() {})
	}
	if s.fetched = slices.Clone(asked); err != nil {
		return s, fmt.Errorf("with only the GET requests of its page, and our HTTP client to make them, it fails on %s: %w", s.page["href"], err)
	}
	return s, nil
}

func isPage(address string, page derived.Page) bool {
	own, _, _ := strings.Cut(page["href"], "#")
	return address == own
}

// ownHeader has the fields that a page's script gave a request, apart from secrets, which a manifest may not hold.
func ownHeader(request playwright.Request) http.Header {
	header := http.Header{}
	for name, value := range request.Headers() {
		isBrowsers := slices.Contains([]string{"user-agent", "referer", "origin", "cookie", "accept-language"}, name) || strings.HasPrefix(name, "sec-")
		if pw.IsDataCall(request) && !isBrowsers && value != "*/*" && !template.HoldsSecret(name, value) {
			header.Set(name, value)
		}
	}
	return header
}

// dropOtherSites leaves out the hosts, such as a tracker's, without which the first sample gives the same data.
func (d *deriver) dropOtherSites(ctx context.Context) {
	first := d.samples[0]
	isUnchangedWith := func(hosts []string) bool {
		d.otherSites = hosts
		return bytes.Equal(d.play(ctx, probe{sample: first}), first.output)
	}
	if needed := d.otherSites; needed != nil && !isUnchangedWith(nil) {
		for _, host := range needed {
			if others := slices.DeleteFunc(slices.Clone(needed), among([]string{host})); isUnchangedWith(others) {
				needed = others
			}
		}
		d.otherSites = needed
	}
	for _, s := range d.samples {
		s.fetched = slices.DeleteFunc(s.fetched, func(f *fetched) bool { return !d.mayAsk(s.work, f.host) })
	}
}

// findAssets notes all but the JSON that the pages load. It must stay as it is.
func (d *deriver) findAssets() error {
	for _, s := range d.samples {
		d.InTurn = d.InTurn || derived.SetsCookies(s.markup)
		for _, f := range s.fetched {
			switch {
			case f.kind == "stylesheet" && !s.work.Template.Script.ReadsStyles, f.isSignal():
				continue
			case f.response == nil:
				return fmt.Errorf("the page's request for %s is not answered", template.RedactURL(f.address))
			case template.RedactURL(f.address) != f.address:
				return fmt.Errorf("the page's request for %s holds a secret", template.RedactURL(f.address))
			}
			if d.InTurn = d.InTurn || (f.isData && derived.SetsCookies(f.response)); f.isCall() {
				continue
			}
			asset := derived.AssetOf(f.address, f.response)
			if at := slices.IndexFunc(d.Assets, func(known template.Asset) bool { return known.URL == asset.URL }); at < 0 {
				d.Assets = append(d.Assets, asset)
			} else if d.Assets[at].Digest != asset.Digest {
				return fmt.Errorf("the page's %s, which is not JSON, changes from one load to the next", f.address)
			}
		}
	}
	if slices.SortFunc(d.Assets, func(a, b template.Asset) int { return strings.Compare(a.URL, b.URL) }); len(d.Assets) > maxAssets {
		return fmt.Errorf("the page loads more than %d scripts, which every run would have to check", maxAssets)
	}
	return nil
}

// varyingParts names the parts of the address that are not the same in all samples.
func (d *deriver) varyingParts() (names []string) {
	for _, s := range d.samples {
		for name, value := range s.page {
			differs := func(other *sample) bool { theirs, has := other.page[name]; return !has || theirs != value }
			if name != "href" && !slices.Contains(names, name) && slices.ContainsFunc(d.samples, differs) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return names
}

// findMarkup wants the samples to be one page, which may repeat the parts of its address.
func (d *deriver) findMarkup(ctx context.Context) error {
	d.ReadsDescription = !bytes.Equal(d.play(ctx, probe{sample: d.samples[0], isRedescribed: true}), d.samples[0].output)
	for _, d.Embeds = range [][]string{nil, d.varyingParts()} {
		digest := func(s *sample) string { return derived.MarkupDigest(&d.Derivation, s.markup.Body, s.page) }
		d.Markup = digest(d.samples[0])
		if !slices.ContainsFunc(d.samples, func(s *sample) bool { return digest(s) != d.Markup }) {
			return nil
		}
	}
	return errors.New("the samples are served with different markup, so the JSON is not all that their data may depend on")
}

// findCalls pairs the samples' calls, and finds how each address follows from the page's.
func (d *deriver) findCalls() error {
	first := d.samples[0]
	for _, s := range d.samples {
		own := slices.DeleteFunc(slices.Clone(s.fetched), func(f *fetched) bool { return !f.isCall() })
		switch {
		case s == first && len(own) == 0:
			return ErrNoCalls
		case len(own) > maxCalls:
			return fmt.Errorf("the page makes more than %d calls for JSON", maxCalls)
		case s == first:
			s.calls = own
			continue
		case len(own) != len(first.calls):
			return fmt.Errorf("the page makes %d calls for JSON on one sample and %d on another", len(first.calls), len(own))
		}
		for _, call := range first.calls {
			nearest := slices.MaxFunc(own, func(a, b *fetched) int { return likeness(a.address, call.address) - likeness(b.address, call.address) })
			s.calls, own = append(s.calls, nearest), slices.DeleteFunc(own, func(f *fetched) bool { return f == nearest })
		}
	}
	for i, call := range first.calls {
		var pairs []synth.Pair
		header := map[string]string{}
		for name := range call.header {
			header[name] = call.header.Get(name)
		}
		var paging []string
		for _, s := range d.samples {
			for name, field := range derived.PagingFields(s.calls[i].response) {
				paging = append(paging, map[bool]string{true: field, false: name}[s.spells(name)])
			}
			address, _ := template.JSON(s.calls[i].address, "")
			pairs = append(pairs, synth.Pair{Source: derived.Source(s.page), Output: address})
			if !maps.EqualFunc(s.calls[i].header, call.header, slices.Equal) {
				return fmt.Errorf("the page's call to %s has other headers on each sample", call.address)
			}
		}
		script, ok := synth.Address(pairs, d.varyingParts())
		if !ok {
			return fmt.Errorf("the address of the page's call to %s does not follow from the page's own", call.address)
		}
		d.Calls = append(d.Calls, template.DerivedCall{Address: script, Header: header, Paging: slices.Compact(slices.Sorted(slices.Values(paging)))})
	}
	return nil
}

// likeness counts the characters with which two texts both start, and both end.
func likeness(a, b string) int {
	start, end, shorter := 0, 0, min(len(a), len(b))
	for start < shorter && a[start] == b[start] {
		start++
	}
	for end < shorter && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	return start + end
}
