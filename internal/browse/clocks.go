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
)

// clockSkew allows for a server whose clock is not ours.
const clockSkew = 5 * time.Minute

// isNow reports whether a match of moment is a time during the session, give or take a margin.
func (s *Session) isNow(text string, margin time.Duration) bool {
	at, err := time.Parse(time.RFC3339, text)
	if number, notNumber := strconv.ParseFloat(text, 64); notNumber == nil && number > 1e12 {
		at = time.UnixMilli(int64(number))
	} else if notNumber == nil {
		at = time.Unix(int64(number), 0)
	} else if err != nil {
		at, _ = time.Parse(time.DateOnly, text)
	}
	return at.After(s.began.Add(-margin)) && at.Before(time.Now().Add(margin))
}

// clockIn finds a time that a page may have worked out from today's, as for "the last 30 days".
func (s *Session) clockIn(text string) string {
	const reach = 32 * 24 * time.Hour
	for _, found := range moment().FindAllString(text, -1) {
		if s.isNow(found, reach) && !strings.Contains(s.request.URL, found) {
			return found
		}
	}
	return ""
}

// withoutClocks blanks what tells two replies apart only by when they were made.
func (s *Session) withoutClocks(data json.RawMessage) json.RawMessage {
	return moment().ReplaceAllFunc(stopwatch().ReplaceAll(data, []byte(`"$1":0`)), func(found []byte) []byte {
		if len(found) > len(time.DateOnly) || found[4] != '-' {
			if s.isNow(string(found), clockSkew) {
				return []byte("1")
			}
		}
		return found
	})
}

// dropClocks takes the present time out of the queries of reads. The replay shows whether it was needed.
func (l *lesson) dropClocks() {
	for i := range l.traffic.Exchanges {
		e := &l.traffic.Exchanges[i]
		base, query, found := strings.Cut(e.URL, "?")
		if !found || e.Method != http.MethodGet {
			continue
		}
		pairs := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
			_, escaped, _ := strings.Cut(pair, "=")
			value, _ := url.QueryUnescape(escaped)
			return value != "" && moment().FindString(value) == value && l.isNow(value, clockSkew) && !l.wasTyped(value)
		})
		e.URL = strings.TrimSuffix(base+"?"+strings.Join(pairs, "&"), "?")
	}
}

func (s *Session) wasTyped(value string) bool {
	return slices.ContainsFunc(s.done, func(done performed) bool { return done.Value == value })
}
