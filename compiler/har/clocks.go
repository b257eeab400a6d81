package har

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	// timeInText matches seconds or milliseconds since 1970, and a date with or without its time.
	timeInText = pattern(`\b\d{10}(\d{3})?(\.\d+)?\b|\b\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d))?`)
	// stopwatch matches the members in which a server says how it fared with one request.
	stopwatch = pattern(`(?i)"(took|qtime|elapsed(_?ms)?|(processing|query|response)_?time(_?ms)?|(request|trace)_?id)":\s*("[^"\\]*"|[\d.]+)`)
	justNow   = pattern(`\b\d+ (second|minute)s? ago\b`)
)

// Period runs from the start of a visit until now.
type Period struct{ Began time.Time }

// clockSkew allows for a server whose clock is not ours.
const clockSkew = 5 * time.Minute

// isNow reports whether a match of timeInText is a time in the period, give or take a margin.
func (p Period) isNow(text string, margin time.Duration) bool {
	at, err := time.Parse(time.RFC3339, text)
	if number, notNumber := strconv.ParseFloat(text, 64); notNumber == nil && number > 1e12 {
		at = time.UnixMilli(int64(number))
	} else if notNumber == nil {
		at = time.Unix(int64(number), 0)
	} else if err != nil {
		at, _ = time.Parse(time.DateOnly, text)
	}
	return at.After(p.Began.Add(-margin)) && at.Before(time.Now().Add(margin))
}

// ClockIn finds a time that a page may have worked out from today's, as for "the last 30 days".
func (p Period) ClockIn(text string) string {
	const reach = 32 * 24 * time.Hour
	for _, found := range timeInText().FindAllString(text, -1) {
		if p.isNow(found, reach) {
			return found
		}
	}
	return ""
}

// WithoutClocks blanks what tells two replies apart only by when they were made.
func (p Period) WithoutClocks(data json.RawMessage) json.RawMessage {
	data = justNow().ReplaceAll(stopwatch().ReplaceAll(data, []byte(`"$1":0`)), []byte("just now"))
	return timeInText().ReplaceAllFunc(data, func(found []byte) []byte {
		if p.isPresent(string(found)) {
			return []byte("1")
		}
		return found
	})
}

// isPresent reports whether a whole text is the time of day now.
func (p Period) isPresent(text string) bool {
	isDate := len(text) == len(time.DateOnly) && text[4] == '-'
	return text != "" && !isDate && timeInText().FindString(text) == text && p.isNow(text, clockSkew)
}

// DropClocks takes the present time out of the queries of reads, and returns the names that it had.
func (p Period) DropClocks(traffic Recording) (names []string) {
	for i := range traffic.Exchanges {
		e := &traffic.Exchanges[i]
		base, query, found := strings.Cut(e.URL, "?")
		if !found || e.Method != http.MethodGet || e.Reply == nil {
			continue
		}
		pairs := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
			name, escaped, _ := strings.Cut(pair, "=")
			value, _ := url.QueryUnescape(escaped)
			isClock := p.isPresent(value) && !slices.ContainsFunc(traffic.Typed, func(typed Typed) bool { return typed.Value == value })
			if isClock && !slices.Contains(names, name) {
				names = append(names, name)
			}
			return isClock
		})
		e.URL = strings.TrimSuffix(base+"?"+strings.Join(pairs, "&"), "?")
	}
	return names
}
