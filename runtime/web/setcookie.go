package web

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Chromium's limits.
const (
	maxAttributeBytes = 1024
	maxCookieLifetime = 400 * 24 * time.Hour
)

// parseSetCookie reads a header as Chromium does; net/http would drop names and values that sites use.
// date is the reply's Date header. A cookie that has expired is accepted, since it deletes its namesake.
func parseSetCookie(source *url.URL, header, date string) (cookie Cookie, accepted bool) {
	parts := strings.Split(header, ";")
	cookie = Cookie{Domain: Hostname(source)}
	if cookie.Name, cookie.Value = cutPair(parts[0]); !strings.Contains(parts[0], "=") {
		cookie.Name, cookie.Value = "", cookie.Name
	}
	attributes := map[string]string{}
	for _, part := range parts[1:] {
		if name, value := cutPair(part); len(value) <= maxAttributeBytes {
			attributes[strings.ToLower(name)] = value
		}
	}
	_, cookie.Secure = attributes["secure"]
	_, cookie.HTTPOnly = attributes["httponly"]
	cookie.SameSite = map[string]string{"lax": "Lax", "strict": "Strict", "none": "None"}[strings.ToLower(attributes["samesite"])]
	cookie.Expires = expiry(attributes, date)
	if cookie.Path = attributes["path"]; !strings.HasPrefix(cookie.Path, "/") {
		path := source.EscapedPath()
		cookie.Path = "/" + strings.TrimPrefix(path[:max(strings.LastIndex(path, "/"), 0)], "/")
	}
	if domain := strings.ToLower(attributes["domain"]); domain != "" {
		if scope := strings.TrimPrefix(domain, "."); mayScope(source.Hostname(), scope) {
			cookie.Domain = "." + scope
		} else if scope != cookie.Domain {
			return cookie, false
		}
	}
	_, partitioned := attributes["partitioned"]
	_, hostOnly := promises(cookie.Name)
	name := strings.ToLower(cookie.Name)
	if !cookie.HTTPOnly && (strings.HasPrefix(name, "__http-") || strings.HasPrefix(name, "__host-http-")) {
		return cookie, false
	}
	if (cookie.Secure && !isSecure(source)) || (partitioned && !cookie.Secure) || (hostOnly && attributes["path"] != "/") {
		return cookie, false
	}
	if cookie.Name == "" {
		// It is sent as its value alone, which must not pass for a cookie with a name.
		prefixed, _ := promises(cookie.Value)
		return cookie, cookie.Value != "" && !prefixed && !strings.Contains(cookie.Value, "=") && cookie.checkContent() == nil
	}
	return cookie, cookie.Check() == nil
}

func cutPair(pair string) (name, value string) {
	name, value, _ = strings.Cut(pair, "=")
	return strings.Trim(name, " \t"), strings.Trim(value, " \t")
}

// expiry is a Cookie's Expires.
func expiry(attributes map[string]string, date string) float64 {
	var lifetime float64
	if seconds, err := strconv.ParseInt(attributes["max-age"], 10, 64); err == nil || errors.Is(err, strconv.ErrRange) {
		lifetime = float64(seconds)
	} else if expires, ok := parseCookieDate(attributes["expires"]); ok {
		// The date is by the server's clock, which may be wrong.
		sent, known := parseCookieDate(date)
		if !known {
			sent = time.Now()
		}
		lifetime = expires.Sub(sent).Seconds()
	} else {
		return 0
	}
	if lifetime <= 0 {
		return 1
	}
	return float64(time.Now().UnixMilli())/1000 + min(lifetime, maxCookieLifetime.Seconds())
}

var months = strings.Fields("jan feb mar apr may jun jul aug sep oct nov dec")

// parseCookieDate finds the parts of a date in any order, and takes every zone for GMT (RFC 6265, section 5.1.1).
func parseCookieDate(text string) (date time.Time, ok bool) {
	isDelimiter := func(r rune) bool { return strings.ContainsRune("\t !\"#$%&'()*+,-./;<=>?@[\\]^_`{|}~", r) }
	year, month, day, hour, minute, second := -1, -1, -1, -1, 0, 0
	for _, token := range strings.FieldsFunc(strings.ToLower(text), isDelimiter) {
		var number, minutes, seconds int
		switch count, _ := fmt.Sscanf(token, "%d:%d:%d", &number, &minutes, &seconds); {
		case count == 0 && month < 0:
			month = slices.Index(months, token[:min(len(token), 3)])
		case count == 3 && hour < 0:
			hour, minute, second = number, minutes, seconds
		case count == 0 || strings.Contains(token, ":"):
		case day < 0 && len(token) <= 2:
			day = number
		case year < 0 && len(token) <= 5:
			year = number
		}
	}
	if min(year, month, day, hour) < 0 {
		return date, false
	}
	if year < 70 {
		year += 2000
	} else if year < 100 {
		year += 1900
	}
	date = time.Date(year, time.Month(month+1), day, hour, minute, second, 0, time.UTC)
	return date, date.Day() == day && date.Hour() == hour && date.Minute() == minute
}
