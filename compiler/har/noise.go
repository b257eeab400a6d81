package har

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

var trackers = strings.Fields(`google-analytics.com analytics.google.com googletagmanager.com googlesyndication.com googleadservices.com doubleclick.net
	segment.io segment.com mixpanel.com amplitude.com heapanalytics.com hotjar.com hotjar.io fullstory.com clarity.ms bat.bing.com
	sentry.io bugsnag.com nr-data.net browser-intake-datadoghq.com browser-intake-datadoghq.eu cloudflareinsights.com logrocket.io lr-ingest.io
	facebook.net ads.linkedin.com analytics.tiktok.com analytics.twitter.com ct.pinterest.com criteo.com adnxs.com taboola.com outbrain.com
	scorecardresearch.com quantserve.com omtrdc.net demdex.net mc.yandex.ru hm.baidu.com plausible.io i.posthog.com cookielaw.org onetrust.com`)

var (
	assetPath  = pattern(`(?i)\.(m?js|css|map|png|jpe?g|gif|webp|avif|svg|ico|woff2?|ttf|otf|eot|mp[34]|webm|m3u8|wasm|webmanifest|swf|flv|crl|crt)$`)
	assetType  = pattern(`^(image|font|audio|video)/|css|script|wasm|font|event-stream|manifest|pdf|zip|flash|ocsp|pkix|x509`)
	beaconPath = pattern(`(?i)/(cdn-cgi/.*|g/collect|beacon|pixel|gen_204|csp-report|(matomo|piwik)\.php|_vercel/.*|tr/)$`)
	// advertising is matched only against the calls to other sites, since a site may have ads or metrics of its own.
	advertising = pattern(`(?i)(^|[^a-z])(ads?|ad-?(serv|tech|unit|click|slot|size|system)\w*|rtb|openrtb|(pre)?bid(s|der)?|(cookie|user)[-_]?sync|` +
		`impressions?|pixel|beacon|collect(or)?|track(er)?|telemetry|analytics|metrics|gdpr\w*|us_privacy|consent\w*|vast)([^a-z]|$)`)
	bareReply = pattern(`(?i)^\s*(\{\}|null|true|"?ok"?|\{"\w+":\s*(true|\d+|"ok"|"success")\})?\s*$`)
)

// noise names the kind of an exchange that no template could use, and is empty for the rest.
func noise(e *Exchange) string {
	target, err := web.ParseURL(e.URL)
	if err != nil || e.Status == http.StatusSwitchingProtocols || slices.Contains([]string{http.MethodOptions, http.MethodConnect}, strings.ToUpper(e.Method)) {
		return "preflights and other protocols"
	}
	mediaType := (&web.Response{Header: e.ReplyHeader}).MediaType()
	switch {
	case beaconPath().MatchString(target.Path) || slices.ContainsFunc(trackers, func(domain string) bool { return template.Covers(domain, target.Hostname()) }):
		return "trackers"
	case assetType().MatchString(mediaType) && (!strings.Contains(mediaType, "script") || !json.Valid(e.Reply)):
		return "assets"
	case assetPath().MatchString(target.Path) && len(e.Body) == 0 && (!strings.Contains(mediaType, "json") || strings.HasSuffix(target.Path, ".map")):
		return "assets"
	case e.Status <= 0:
		return "requests without a reply"
	}
	return ""
}

// browserHeader matches those that the client makes itself, and those that are true of one request only.
var browserHeader = pattern(`(?i)^(:.*|sec-.*|proxy-.*|host|cookie|connection|keep-alive|te|upgrade.*|transfer-encoding|content-(length|encoding)|` +
	`accept-encoding|user-agent|` +
	`priority|pragma|cache-control|dnt|range|expect|if-(none-match|modified-since|range)|x-client-data|` +
	`trace(parent|state)|sentry-trace|baggage|newrelic|x-(b3|datadog|amzn-trace)-.*|(x-)?(request-id|correlation-id|idempotency-key))$`)
