package har

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"apimemcp/compiler/words"
	"apimemcp/runtime/web"
)

// markStrangers finds the calls to sites that the visitor never went to, but that a page called or framed.
func markStrangers(calls []*call) {
	isStranger := map[string]bool{}
	for i, c := range calls {
		site := siteOf(c.url)
		if _, isKnown := isStranger[site]; !isKnown {
			from, err := web.ParseURL(cmp.Or(c.Header.Get("Referer"), c.Header.Get("Origin")))
			isStranger[site] = c.Header.Get("Sec-Fetch-Site") == "cross-site" || (err == nil && siteOf(from) != site && (i > 0 || !c.isPage()))
		}
		if c.Header.Get("Sec-Fetch-Dest") == "document" || c.signsIn() {
			isStranger[site] = false
		}
	}
	for _, c := range calls {
		c.isStranger = isStranger[siteOf(c.url)]
	}
}

// isSideTraffic is true of an operation on another site, unless that serves the page as an API: with data or a login, and no word of advertising.
func (l *learner) isSideTraffic(op *operation) bool {
	c := op.model()
	if !c.isStranger || len(l.options.Domains) > 0 {
		return false
	}
	names := []string{c.url.Host + c.url.Path}
	for _, f := range c.fields {
		if f.place != inHeader {
			names = append(names, f.name)
		}
	}
	text := strings.Join(names, " ")
	mediaType := c.read().MediaType()
	isData := strings.Contains(mediaType, "json") || strings.Contains(mediaType, "xml") || c.read().JSON != nil
	isBare := c.final.Reply != nil && bareReply().Match(c.final.Reply)
	isWanted := c.Header.Get("Authorization") != "" || slices.ContainsFunc(c.fields, func(f field) bool { return l.typedIn(c, f) != nil })
	return advertising().MatchString(text) || (!isWanted && (!isData || isBare))
}

// isBeacon is true of an operation that only reports: a page cannot read what it posts without CORS, and an empty reply has nothing to read.
func (op *operation) isBeacon() bool {
	return !slices.ContainsFunc(op.samples, func(c *call) bool {
		if c.method == http.MethodGet {
			return c.mayWrite() || c.final.Reply == nil || len(c.final.Reply) > 0
		}
		return c.Header.Get("Sec-Fetch-Mode") != "no-cors" && c.Header.Get("Ping-To") == ""
	})
}

// isShell is true of an application's page that is the same for every address, since its scripts fetch the data.
func (op *operation) isShell() bool {
	first := op.samples[0]
	return first.method == http.MethodGet && first.isPage() && len(first.final.Reply) > 0 &&
		slices.ContainsFunc(op.samples, func(c *call) bool { return c.URL != first.URL && string(c.final.Reply) == string(first.final.Reply) }) &&
		strings.Contains(first.read().Text, "<script")
}

// IsSanitised reports whether a recording has no cookie and no token, as one that a browser exported without sensitive data.
func (r Recording) IsSanitised() bool {
	return !slices.ContainsFunc(r.Exchanges, func(e Exchange) bool {
		c, err := parseCall(&e, nil)
		return err == nil && (e.Header.Get("Cookie") != "" || len(c.issued) > 0 || e.Header.Get("Authorization") != "" ||
			slices.ContainsFunc(c.fields, func(f field) bool { return f.isCredential() && !words.IsCSRFToken(f.name) }))
	})
}
