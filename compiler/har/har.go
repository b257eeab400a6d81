// Package har learns templates of kind request from recorded traffic. It sends nothing.
package har

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"apimemcp/compiler"
	"apimemcp/compiler/words"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// MaxOperations is the most templates that are learned at once.
const MaxOperations = 500

// Exchange is one request and its reply. Each hop of a redirect is one.
type Exchange struct {
	Method, URL string
	// Header should have the Cookie header, and ReplyHeader Set-Cookie and Location.
	Header      http.Header
	Body        []byte
	Status      int
	ReplyHeader http.Header
	// Reply is decompressed. It is nil if it was not recorded.
	Reply []byte
}

// Typed is a value that was entered while recording.
type Typed struct {
	// Name is that of the field, and becomes the input's.
	Name, Value string
	Secret      bool
	// InAddress is set for a part of the page's URL that says which thing the task is about.
	InAddress bool
}

// Recording is one visit's traffic, in the order in which it was sent.
type Recording struct {
	Exchanges []Exchange
	Typed     []Typed

	// dropped counts, by reason, the entries that Read left out.
	dropped map[string]int
}

// Options narrow what is learned.
type Options struct {
	// Domains, if any, are the only ones learned from, each with its subdomains.
	Domains []string
	// IncludeErrors also learns from calls that were answered with an error status.
	IncludeErrors bool
}

// Candidate is a template that is yet to be stored, and the credentials that belong in the vault for it.
type Candidate struct {
	compiler.Definition
	Logins  []logins.Login
	Cookies []web.Cookie
	Notes   []string
	// Operation is the method and path of one that came from an OpenAPI document.
	Operation string

	signedInBy *sharedSignIn
	// host is a word that tells it from its like on another host.
	host string
	// words are those of its path.
	words []string
}

// Learned is what recordings gave.
type Learned struct {
	Candidates []Candidate
	Warnings   []string
}

// Learn makes a template of each operation in the recordings, or says why there is none.
func Learn(recordings []Recording, options Options) (Learned, error) {
	var learned Learned
	l := newLearner(recordings, options)
	operations := l.operations()
	if len(operations) > MaxOperations {
		learned.Warnings = append(learned.Warnings,
			fmt.Sprintf("Only the first %d of %d operations were learned. Narrow the recording to a domain.", MaxOperations, len(operations)))
		operations = operations[:MaxOperations]
	}
	absent := 0
	for _, op := range l.takeSignIns(operations) {
		candidate, _, err := l.build(op, op.model(), Goal{})
		if err != nil {
			learned.Warnings = append(learned.Warnings, fmt.Sprintf("%s was left out: %v", op.title(), err))
			continue
		}
		if !slices.ContainsFunc(op.samples, func(c *call) bool { return c.final.Reply != nil }) {
			absent++
		}
		learned.Candidates = append(learned.Candidates, candidate)
	}
	if absent > 0 {
		learned.Warnings = append(learned.Warnings, fmt.Sprintf("The reply bodies of %d operations are absent from the recording, "+
			"so they have no output schema and no token was traced to them. Export the HAR with content.", absent))
	}
	if learned.Candidates = l.shareSignIns(learned.Candidates); learned.Candidates == nil {
		return learned, l.allDropped(learned.Warnings)
	}
	distinguish(learned.Candidates)
	l.nameSignIns(learned.Candidates)
	return learned, nil
}

// NothingLearnedError says why a recording gave no template.
type NothingLearnedError struct {
	Reason string
	// Advice is for someone who made the recording in a browser of their own. It may be empty.
	Advice string
}

func (e *NothingLearnedError) Error() string {
	return strings.TrimSpace("Nothing was learned. " + e.Reason + " " + e.Advice)
}

func nothingLearned(reason, advice string) error {
	return fault.New(fault.NoTemplate, "%w", &NothingLearnedError{reason, advice})
}

// allDropped says what became of the traffic.
func (l *learner) allDropped(warnings []string) error {
	if len(l.dropped) == 0 {
		return nothingLearned(strings.Join(append(warnings, "No other request was recorded."), " "), "")
	}
	var counts []string
	for _, reason := range slices.Sorted(maps.Keys(l.dropped)) {
		counts = append(counts, fmt.Sprintf("%s: %d", reason, l.dropped[reason]))
	}
	return nothingLearned(strings.Join(append(warnings, "Left out were "+strings.Join(counts, ", ")+"."), " "),
		"Record while you use the site: search, open an item or submit a form.")
}

// learner holds the calls of all recordings.
type learner struct {
	options Options
	// calls has those of each recording, in order.
	calls   [][]*call
	typed   [][]Typed
	dropped map[string]int
	// secrets are the values of every credential seen.
	secrets map[string]bool
	// tokens has, for each origin, the vault's name for each value.
	tokens map[string]map[string]string
	// signIns has those that templates share, by site. signInCalls has, for each call that one makes, that with the password.
	signIns     map[string]*sharedSignIn
	signInCalls map[*call]*call
}

func newLearner(recordings []Recording, options Options) *learner {
	l := &learner{options: options, dropped: map[string]int{}, secrets: map[string]bool{}, tokens: map[string]map[string]string{}}
	for number, recording := range recordings {
		for reason, count := range recording.dropped {
			l.dropped[reason] += count
		}
		var calls []*call
		for i := range recording.Exchanges {
			exchange := &recording.Exchanges[i]
			if reason := noise(exchange); reason != "" {
				l.dropped[reason]++
			} else if c, err := parseCall(exchange, recording.Typed); err != nil {
				l.dropped[err.Error()]++
			} else {
				c.recording, c.index = number, len(calls)
				calls = append(calls, c)
				l.noteSecrets(c)
			}
		}
		followRedirects(calls)
		markForms(calls)
		markMistyped(calls)
		markSlugs(calls)
		markStrangers(calls)
		markStages(calls)
		l.calls, l.typed = append(l.calls, calls), append(l.typed, recording.Typed)
	}
	return l
}

func (l *learner) noteSecrets(c *call) {
	// A shorter value would be found in others by chance.
	const shortest, most = 8, 2000
	note := func(value string) {
		if len(value) >= shortest && len(l.secrets) < most {
			l.secrets[value] = true
		}
	}
	for _, f := range c.fields {
		if f.isPassword() || f.isCredential() {
			_, secret := f.scheme()
			note(secret)
		}
	}
	for _, cookie := range c.cookies {
		if words.IsSessionCookie(cookie.Name) && isOpaque(cookie.Value) {
			note(cookie.Value)
		}
	}
	// A cookie that the site hides from its own scripts is a session's, whatever its name.
	for _, cookie := range c.issued {
		if cookie.HttpOnly && isOpaque(cookie.Value) {
			note(cookie.Value)
		}
	}
}

func (l *learner) covers(c *call) bool {
	return len(l.options.Domains) == 0 || slices.ContainsFunc(l.options.Domains, func(domain string) bool { return template.Covers(domain, c.url.Hostname()) })
}
