package har

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"apimemcp/compiler/words"
	"apimemcp/runtime/template"
)

// source is the reply that issued a value, and the place where it did.
type source struct {
	from    *call
	capture template.Capture
	// inList is set for a value of one item among others, which a person may have chosen.
	inList bool
}

// maxLookBack bounds the search for an issuer.
const maxLookBack = 500

func (l *learner) before(c *call) []*call {
	return l.calls[c.recording][max(0, c.index-maxLookBack):c.index]
}

// mayRepeat reports whether a call can be made again on each run, for what it issues.
func (l *learner) mayRepeat(c *call) bool {
	usedOnce := func(c *call) bool {
		return slices.ContainsFunc(c.fields, func(f field) bool { return f.value != "" && words.IsSingleUse(f.name) })
	}
	switch {
	case c.final.Status >= http.StatusBadRequest || c.mistyped || usedOnce(c):
		return false
	case c.isFirstStage:
	case c.signsIn():
		// A second factor follows at once.
		later := l.calls[c.recording][c.index+1:]
		return !slices.ContainsFunc(later[:min(len(later), 5)], func(next *call) bool { return next.mayWrite() && usedOnce(next) })
	case c.mayWrite():
		last := c.segments[len(c.segments)-1]
		return c.method == http.MethodPost && (searchWord().MatchString(last) || (signInWord().MatchString(last) && words.Singular(last) == last))
	}
	return true
}

// trace finds the earlier reply that issued a field's value, or returns nil.
func (l *learner) trace(c *call, f field, value string) *source {
	if found := l.traceHidden(c, f); found != nil || value == "" {
		return found
	}
	for _, earlier := range l.before(c) {
		if earlier.carries(value) {
			continue
		}
		if found := locate(earlier, value); found != nil && l.mayRepeat(earlier) {
			return found
		}
	}
	// The reply to a try that failed may have renewed the token, but a run needs only the first.
	for _, earlier := range l.before(c) {
		if first, sent := earlier.field(f.place, f.key); sent && earlier.mistyped && earlier.operation == c.operation && first.value != f.value {
			return l.trace(earlier, first, first.value)
		}
	}
	// The cookie is older than the recording. A page renews it, or else the saved one serves.
	at := slices.IndexFunc(c.cookies, func(cookie *http.Cookie) bool { return cookieText(cookie) == value })
	if at < 0 {
		return nil
	}
	for _, earlier := range l.before(c) {
		if earlier.url.Host == c.url.Host && !earlier.mayWrite() && l.mayRepeat(earlier) && !earlier.carries(value) {
			return &source{from: earlier, capture: template.Capture{Cookie: c.cookies[at].Name}}
		}
	}
	return nil
}

// traceHidden finds the latest page that had a form's field as a hidden one, with the same value.
func (l *learner) traceHidden(c *call, f field) *source {
	if f.place != inForm || strings.ContainsAny(f.name, "\"\\\n\r") {
		return nil
	}
	capture := template.Capture{Selector: `input[type=hidden][name="` + f.name + `"]`}
	for _, earlier := range slices.Backward(l.before(c)) {
		if !earlier.mayWrite() && strings.Contains(earlier.read().Text, f.name) && gives(earlier, capture, f.value) && l.mayRepeat(earlier) {
			return &source{from: earlier, capture: capture}
		}
	}
	return nil
}

// offers reports whether the latest page with a form's field had it once, as the element that a selector with %s for its name matches.
func (l *learner) offers(c *call, f field, selector string) bool {
	if f.place != inForm {
		return false
	}
	for _, earlier := range slices.Backward(l.before(c)) {
		if count := strings.Count(earlier.read().Text, `name="`+f.name+`"`); count > 0 {
			return count == 1 && (f.value == "" || !earlier.carries(f.value)) && gives(earlier, template.Capture{Selector: fmt.Sprintf(selector, f.name)}, f.value)
		}
	}
	return false
}

// gives tries a capture as a run would.
func gives(c *call, capture template.Capture, value string) bool {
	found, _ := c.read().Find(context.Background(), capture)
	return found != nil && gjson.ParseBytes(found).String() == value
}

func cookieText(cookie *http.Cookie) string {
	value := strings.Trim(cookie.Value, `"`)
	if decoded, err := url.PathUnescape(value); err == nil {
		return decoded
	}
	return value
}

// locate finds a value in a call's reply.
func locate(c *call, value string) *source {
	reply := c.read()
	// An encoder may have escaped the rest.
	piece := slices.MaxFunc(append(strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(`/+=&<>"'`, r) }), ""),
		func(a, b string) int { return len(a) - len(b) })
	inBody := strings.Contains(reply.Text, piece)
	if inBody && reply.JSON != nil {
		if path, inList, found := pathTo(gjson.ParseBytes(reply.JSON), func(leaf gjson.Result) bool {
			return leaf.Type != gjson.JSON && leaf.String() == value
		}); found && path != "" {
			return &source{c, template.Capture{JSON: path}, inList}
		}
	}
	for _, cookie := range c.issued {
		if cookieText(cookie) == value {
			return &source{from: c, capture: template.Capture{Cookie: cookie.Name}}
		}
	}
	const shortest = 6
	if len(value) < shortest {
		return nil
	}
	var captures []template.Capture
	for name, values := range reply.Header {
		if slices.Contains(values, value) {
			captures = append(captures, template.Capture{Header: name})
		}
	}
	slices.SortFunc(captures, func(a, b template.Capture) int { return strings.Compare(a.Header, b.Header) })
	if inBody && reply.JSON == nil {
		captures = append(captures, inMarkup(reply.Text, piece, value)...)
	}
	if at := slices.IndexFunc(captures, func(capture template.Capture) bool { return gives(c, capture, value) }); at >= 0 {
		return &source{from: c, capture: captures[at]}
	}
	return nil
}

var (
	namedTag = pattern(`^<(input|meta)\b[^>]*?\s(name|id)=["']?([\w:.\[\]$-]+)`)
	// The label before a value, as in csrfToken: " or data-token=".
	label = pattern(`[A-Za-z_-]{2,40}["']?\s{0,3}[:=(,]\s{0,3}["']?$`)
)

// inMarkup proposes captures for a value in a page.
func inMarkup(text, piece, value string) (captures []template.Capture) {
	const reach = 300
	at := strings.Index(text, piece)
	if start := strings.LastIndexByte(text[:at], '<'); start >= 0 {
		if tag := namedTag().FindStringSubmatch(text[start:min(len(text), at+len(value)+reach)]); tag != nil {
			captures = append(captures, template.Capture{Selector: tag[1] + "[" + tag[2] + `="` + tag[3] + `"]`})
		}
	}
	if at = strings.Index(text, value); at >= 0 && at+len(value) < len(text) {
		if before := label().FindString(text[max(0, at-reach):at]); before != "" {
			captures = append(captures, template.Capture{Between: []string{before, string([]rune(text[at+len(value) : min(len(text), at+len(value)+4)])[:1])}})
		}
	}
	return captures
}

// pathTo finds the shallowest value that is wanted.
func pathTo(root gjson.Result, wanted func(gjson.Result) bool) (path string, inList, found bool) {
	type node struct {
		value  gjson.Result
		path   string
		inList bool
		depth  int
	}
	for queue := []node{{value: root}}; len(queue) > 0; queue = queue[1:] {
		parent := queue[0]
		if wanted(parent.value) {
			return parent.path, parent.inList, true
		}
		if parent.value.Type == gjson.JSON && parent.depth < maxDepth {
			parent.value.ForEach(func(name, value gjson.Result) bool {
				if value.Type == gjson.JSON || wanted(value) {
					queue = append(queue, node{value, MemberKey(parent.path, name), parent.inList || parent.value.IsArray(), parent.depth + 1})
				}
				return true
			})
		}
	}
	return "", false, false
}

// cookieIssuer is the call to repeat so that a run has a session cookie afresh, or nil if it must be saved.
func (l *learner) cookieIssuer(c *call, cookie *http.Cookie) (issuer *call) {
	same := func(other *http.Cookie) bool {
		return other.Name == cookie.Name && cookieText(other) == cookieText(cookie)
	}
	named := func(other *http.Cookie) bool { return other.Name == cookie.Name }
	isSession := words.IsSessionCookie(cookie.Name) || isOpaque(cookie.Value)
	for _, earlier := range slices.Backward(l.before(c)) {
		sets := slices.ContainsFunc(earlier.issued, same)
		switch {
		// A site may sign in the session that it had already opened.
		case earlier.signsIn() && earlier.final.Status < http.StatusBadRequest && (sets || (isSession && slices.ContainsFunc(earlier.cookies, same))):
			if l.mayRepeat(earlier) {
				return earlier
			}
			return nil
		case sets && isSession && issuer == nil && !earlier.mayWrite() && l.mayRepeat(earlier) && !slices.ContainsFunc(earlier.cookies, named):
			issuer = earlier
		}
	}
	return issuer
}

func quote(text string) json.RawMessage {
	quoted, _ := template.JSON(text, "") // A string always encodes.
	return quoted
}
