package devtools

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/network"

	"apimemcp/runtime/browser/backend"
	"apimemcp/runtime/web"
)

// reuse says what it takes for a response that an earlier run left in the cache to be used again.
type reuse int

const (
	// unstored is for what Chromium fetches anew by itself. Should it not, checkUse notices.
	unstored reuse = iota
	// refetch is for pages and data, and for what has no validator that can be trusted. It is never used again.
	refetch
	// revalidate has Chromium ask the site first, which costs the page a round trip.
	revalidate
	// confirm lets the page go ahead while we ask the site.
	confirm
)

// cache is what we know of Chromium's cache for one context.
type cache struct {
	// held has what earlier runs fetched, by URL.
	held map[string]reuse
	// digests are of the scripts that are confirmed by their content, and not by the site's word.
	digests map[string]digest
	// doubted has the assets that a check did not confirm.
	doubted map[string]bool
	// expected are the checks that the last run needed, on the page lastPage.
	expected []check
	lastPage string
	// bytes counts what has come over the network.
	bytes int
	*checker
}

func newCache(access web.Access) *cache {
	return &cache{held: map[string]reuse{}, digests: map[string]digest{}, doubted: map[string]bool{}, checker: newChecker(access)}
}

func (c *cache) isUsed() bool { return len(c.held) > 0 }

// cacheUses is what one run did with the cache.
type cacheUses struct {
	// fetched has what came from the site in this run, which is as fresh as a new browser's cache would be.
	fetched                 map[string]*fetched
	setsCookie, notModified map[network.RequestID]bool
	// assets has the URLs of all that Chromium may keep in a renderer's memory.
	assets map[string]bool
	page   string
	checks
}

type fetched struct {
	id    network.RequestID
	reuse reuse
	// latest is the last request that got it, since Chromium forgets the bodies of a page that was left.
	latest *exchange
}

func newCacheUses() cacheUses {
	return cacheUses{
		fetched: map[string]*fetched{}, setsCookie: map[network.RequestID]bool{}, notModified: map[network.RequestID]bool{},
		assets: map[string]bool{}, checks: newChecks(),
	}
}

func isAsset(request *backend.Request) bool {
	return slices.Contains([]network.ResourceType{
		network.ResourceTypeScript, network.ResourceTypeStylesheet, network.ResourceTypeImage, network.ResourceTypeFont,
	}, request.Kind)
}

// cacheControl is the header, if any, that keeps a request from getting what an earlier run left.
func (v *Visit) cacheControl(request *backend.Request) string {
	held := v.cache.held[request.URL]
	if _, isFresh := v.uses.fetched[request.URL]; isFresh || held == unstored || !request.IsRead() {
		return ""
	} else if held == refetch || !isAsset(request) {
		return "no-cache"
	} else if held == revalidate {
		return "max-age=0"
	}
	return ""
}

func (v *Visit) noteResponse(x *exchange) {
	if !x.IsRead() || x.response.FromServiceWorker {
		return
	}
	if isAsset(x.Request) {
		v.uses.assets[x.URL] = true
	}
	earlier := v.uses.fetched[x.URL]
	isCached := x.fromMemory || x.response.FromDiskCache || x.response.FromPrefetchCache
	// Chromium takes the site's word for a script that has expired.
	if _, isCompared := v.cache.digests[x.URL]; earlier == nil && v.cache.isUsed() && (isCached || isCompared) {
		v.checkUse(x)
	}
	switch {
	case earlier != nil && (isCached || x.response.Status == http.StatusNotModified):
		earlier.latest = x
	case isCached && v.cache.isUsed():
	case x.response.Status == http.StatusNotModified:
		v.uses.fetched[x.URL] = &fetched{x.id, max(v.cache.held[x.URL], refetch), x}
	default:
		v.uses.fetched[x.URL] = &fetched{x.id, reuseOf(x), x}
	}
}

func reuseOf(x *exchange) reuse {
	header := backend.HeaderOf(x.response.Headers)
	if !mayBeCached(x.response.Status, header) {
		return unstored
	} else if !isAsset(x.Request) || x.response.Status != http.StatusOK || !hasStrongValidator(header) {
		return refetch
	}
	// A check is like the page's request only in these.
	for name := range strings.FieldsFuncSeq(strings.ToLower(header.Get("Vary")), func(r rune) bool { return r == ',' || r <= ' ' }) {
		if !slices.Contains([]string{"accept-encoding", "accept-language", "cookie", "origin", "referer", "user-agent"}, name) {
			return revalidate
		}
	}
	return confirm
}

func mayBeCached(status int64, header http.Header) bool {
	isPermanent := slices.Contains([]int64{http.StatusMultipleChoices, http.StatusMovedPermanently, http.StatusPermanentRedirect, http.StatusGone}, status)
	hasTerms := slices.ContainsFunc([]string{"Cache-Control", "Expires", "ETag", "Last-Modified"}, func(name string) bool { return header.Get(name) != "" })
	return (isPermanent || hasTerms) && !strings.Contains(strings.ToLower(header.Get("Cache-Control")), "no-store")
}

// hasStrongValidator distrusts a file that was served in the second in which it was written, since it may have changed
// again within it. It also distrusts the early dates that reproducible builds give all files. Many servers make their ETag of that time too.
func hasStrongValidator(header http.Header) bool {
	modified, err := http.ParseTime(header.Get("Last-Modified"))
	if err != nil {
		return header.Get("ETag") != ""
	}
	served, err := http.ParseTime(header.Get("Date"))
	return err == nil && served.After(modified) && modified.Year() > 2000
}

// evictUnconfirmable takes in what the run did, and returns the script that drops from the renderer's memory the assets that must
// pass cacheControl next time. Chromium drops an asset when its address is fetched anew, even if that request is refused.
func (v *Visit) evictUnconfirmable() (script string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	c := v.cache
	for address, got := range v.uses.fetched {
		if c.held[address] = got.reuse; v.uses.setsCookie[got.id] {
			c.held[address] = min(got.reuse, refetch)
		}
	}
	for address := range c.doubted {
		c.held[address], v.uses.assets[address] = max(min(c.held[address], revalidate), refetch), true
	}
	// Only a check compares content.
	for address := range c.digests {
		if c.held[address] != confirm {
			c.held[address] = min(c.held[address], refetch)
			delete(c.digests, address)
		}
	}
	c.expected, c.lastPage = v.uses.needed, v.uses.page
	maps.DeleteFunc(v.uses.assets, func(address string, _ bool) bool { return c.held[address] == confirm })
	return fmt.Sprintf(`Promise.allSettled(%s?.map((url) => fetch(url, {mode: "no-cors", cache: "reload"})) ?? []).then(() => {})`,
		quote(slices.Collect(maps.Keys(v.uses.assets))))
}
