package reader

import (
	"crypto/sha256"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"golang.org/x/net/publicsuffix"

	"apimemcp/runtime/web"
)

const (
	jarsBytes   = 8 << 20
	jarLifetime = 24 * time.Hour
	// maxSiteCookies is Chromium's limit.
	maxSiteCookies = 180
	// cookieBytes is about what a cookie takes besides its texts.
	cookieBytes = 200
)

// jarKey keeps apart the sessions that a site gives to different credentials, or its cookie
// from one call would sign in the next as someone else.
type jarKey struct {
	endUser, site string
	credentials   fingerprint
}

type fingerprint [sha256.Size]byte

func fingerprintOf(values ...any) fingerprint {
	text, _ := json.Marshal(values)
	return sha256.Sum256(text)
}

// openJar has a fetch send the cookies that its site has set before, and save those that it sets now.
func (r *Reader) openJar(f *fetch) {
	site, err := publicsuffix.EffectiveTLDPlusOne(f.target.Hostname())
	if _, isAddress := web.LiteralAddr(f.target); err != nil || isAddress {
		site = f.target.Hostname()
	}
	credentials := f.header.Clone()
	maps.DeleteFunc(credentials, func(name string, _ []string) bool { return isPreference(name) })
	key := jarKey{f.EndUser, site, fingerprintOf(credentials, f.Cookies, f.access.Login.String())}

	given := f.access.State
	saved, _ := r.jars.Get(key)
	saved = slices.DeleteFunc(slices.Clone(saved), func(old web.Cookie) bool {
		return slices.ContainsFunc(given.Cookies, func(cookie web.Cookie) bool { return cookie.Name == old.Name })
	})
	given.Cookies = append(saved, given.Cookies...)
	f.access.Kept = web.Keep(given, site, func(change web.Change) error {
		r.jars.Update(key, func(old []web.Cookie) ([]web.Cookie, int) {
			merged, _ := change.Apply(web.State{Cookies: old})
			cookies, weight := slices.Clone(merged.Cookies[max(0, len(merged.Cookies)-maxSiteCookies):]), cookieBytes
			for _, cookie := range cookies {
				weight += cookieBytes + len(cookie.Name) + len(cookie.Value) + len(cookie.Path)
			}
			return cookies, weight
		})
		return nil
	})
}

// isPreference reports whether a header is known to be no credential.
func isPreference(name string) bool {
	return slices.Contains([]string{"Accept", "Accept-Language", "Cache-Control", "Referer", "User-Agent"}, name)
}
