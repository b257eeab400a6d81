package crawl

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	// Agent is the name by which robots.txt can address us.
	Agent = "apimemcp"
	// MaxRobotsBytes is how much of a robots.txt is read: the least that RFC 9309 allows.
	MaxRobotsBytes = 500 << 10
	// maxDelay is the longest Crawl-delay that is kept to. A longer one counts as this.
	maxDelay = 30 * time.Second
)

// Robots is what a robots.txt says to us. The zero value allows everything.
type Robots struct {
	Sitemaps []string
	group
}

// group is what is said to one agent.
type group struct {
	rules []rule
	// delay is the least time between requests.
	delay time.Duration
}

type rule struct {
	pattern
	allow bool
	// length ranks it.
	length int
}

// ParseRobots follows RFC 9309: the groups that name us, or else those for everyone.
func ParseRobots(text string) *Robots {
	robots := &Robots{}
	var ours, everyones group
	var named, inRules bool
	// current is nil among the lines for other agents.
	var current *group
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line, _, _ = strings.Cut(line, "#")
		key, value, _ := strings.Cut(line, ":")
		switch key, value = strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value); key {
		case "user-agent":
			if inRules {
				current, inRules = nil, false
			}
			token, _, _ := strings.Cut(strings.ReplaceAll(value, " ", "/"), "/")
			if strings.EqualFold(token, Agent) {
				current, named = &ours, true
			} else if token == "*" && current == nil {
				current = &everyones
			}
		case "allow", "disallow":
			if inRules = true; value != "" && current != nil {
				value = normalize(value)
				current.rules = append(current.rules, rule{newPattern(value), key == "allow", len(value)})
			}
		case "crawl-delay":
			if seconds, _ := strconv.ParseFloat(value, 64); seconds > 0 && current != nil {
				current.delay = time.Duration(min(seconds, maxDelay.Seconds()) * float64(time.Second))
			}
		case "sitemap":
			robots.Sitemaps = append(robots.Sitemaps, value)
		}
	}
	if robots.group = everyones; named {
		robots.group = ours
	}
	return robots
}

// Allows goes by the longest rule that matches, and by Allow in a tie.
func (r *Robots) Allows(target *url.URL) bool {
	path, best := normalize(target.RequestURI()), rule{allow: true}
	for _, next := range r.rules {
		if (next.length > best.length || (next.length == best.length && next.allow)) && next.matches(path) {
			best = next
		}
	}
	return best.allow || path == "/robots.txt"
}

// normalize gives one spelling to all that mean the same octets.
func normalize(path string) string {
	var normal strings.Builder
	for i := 0; i < len(path); i++ {
		octet, plain := path[i], "-._~:/?[]@!&'()+,;=%*$"
		if octet == '%' && i+2 < len(path) {
			if value, err := strconv.ParseUint(path[i+1:i+3], 16, 8); err == nil {
				octet, plain, i = byte(value), "-._~", i+2
			}
		}
		if lower := octet | 0x20; (lower >= 'a' && lower <= 'z') || (octet >= '0' && octet <= '9') || strings.IndexByte(plain, octet) >= 0 {
			normal.WriteByte(octet)
		} else {
			fmt.Fprintf(&normal, "%%%02X", octet)
		}
	}
	return normal.String()
}

// pattern matches the start of a text. In it * is any run of characters, and a final $ the end.
type pattern struct {
	parts    []string
	anchored bool
}

var literalSigns = strings.NewReplacer("%2A", "*", "%24", "$")

func newPattern(text string) pattern {
	text, anchored := strings.CutSuffix(text, "$")
	parts := strings.Split(text, "*")
	for i, part := range parts {
		parts[i] = literalSigns.Replace(part)
	}
	return pattern{parts, anchored}
}

// matches takes each part at its first chance, so it never goes back.
func (p pattern) matches(text string) bool {
	if strings.Contains(text, "%2") {
		text = literalSigns.Replace(text)
	}
	rest, ok := strings.CutPrefix(text, p.parts[0])
	for i := 1; ok && i < len(p.parts); i++ {
		if p.anchored && i == len(p.parts)-1 {
			return strings.HasSuffix(rest, p.parts[i])
		}
		_, rest, ok = strings.Cut(rest, p.parts[i])
	}
	return ok && (!p.anchored || rest == "")
}
