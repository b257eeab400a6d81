package browse

import (
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"apimemcp/compiler/har"
)

var (
	// moment matches seconds or milliseconds since 1970, and a date with or without its time.
	moment = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b\d{10}(\d{3})?(\.\d+)?\b|\b\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d))?`)
	})
	// stopwatch matches the members in which a server says how it fared with one request.
	stopwatch = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)"(took|qtime|elapsed(_?ms)?|(processing|query|response)_?time(_?ms)?|(request|trace)_?id)":\s*("[^"\\]*"|[\d.]+)`)
	})
	justNow = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b\d+ (second|minute)s? ago\b`) })
)

// period runs from the start of a session until now.
type period struct{ began time.Time }

// clockSkew allows for a server whose clock is not ours.
const clockSkew = 5 * time.Minute

// isNow reports whether a match of moment is a time in the period, give or take a margin.
func (p period) isNow(text string, margin time.Duration) bool {
	at, err := time.Parse(time.RFC3339, text)
	if number, notNumber := strconv.ParseFloat(text, 64); notNumber == nil && number > 1e12 {
		at = time.UnixMilli(int64(number))
	} else if notNumber == nil {
		at = time.Unix(int64(number), 0)
	} else if err != nil {
		at, _ = time.Parse(time.DateOnly, text)
	}
	return at.After(p.began.Add(-margin)) && at.Before(time.Now().Add(margin))
}

// clockIn finds a time that a page may have worked out from today's, as for "the last 30 days".
func (p period) clockIn(text string) string {
	const reach = 32 * 24 * time.Hour
	for _, found := range moment().FindAllString(text, -1) {
		if p.isNow(found, reach) {
			return found
		}
	}
	return ""
}

// withoutClocks blanks what tells two replies apart only by when they were made.
func (p period) withoutClocks(data json.RawMessage) json.RawMessage {
	data = justNow().ReplaceAll(stopwatch().ReplaceAll(data, []byte(`"$1":0`)), []byte("just now"))
	return moment().ReplaceAllFunc(data, func(found []byte) []byte {
		if p.isPresent(string(found)) {
			return []byte("1")
		}
		return found
	})
}

// isPresent reports whether a whole text is the time of day now.
func (p period) isPresent(text string) bool {
	isDate := len(text) == len(time.DateOnly) && text[4] == '-'
	return text != "" && !isDate && moment().FindString(text) == text && p.isNow(text, clockSkew)
}

// dropClocks takes the present time out of the queries of reads, and returns the names that it had.
func (p period) dropClocks(traffic har.Recording) (names []string) {
	for i := range traffic.Exchanges {
		e := &traffic.Exchanges[i]
		base, query, found := strings.Cut(e.URL, "?")
		if !found || e.Method != http.MethodGet || e.Reply == nil {
			continue
		}
		pairs := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
			name, escaped, _ := strings.Cut(pair, "=")
			value, _ := url.QueryUnescape(escaped)
			isClock := p.isPresent(value) && !slices.ContainsFunc(traffic.Typed, func(typed har.Typed) bool { return typed.Value == value })
			if isClock && !slices.Contains(names, name) {
				names = append(names, name)
			}
			return isClock
		})
		e.URL = strings.TrimSuffix(base+"?"+strings.Join(pairs, "&"), "?")
	}
	return names
}
