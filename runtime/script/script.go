// Package script holds the JavaScript that surrounds a template's script. Chromium, goja
// and the emitted .mjs all run these same files, which is why they give the same data.
package script

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// Each file declares one function, so in parentheses it is an expression.
var (
	// Wrapper declares createWrapper, which calls a script and writes its value as JSON.
	//
	//go:embed wrapper.js
	Wrapper string
	//go:embed verdict.js
	verdict string
	//go:embed signedout.js
	signedOut string
	// Lookups declares recordLookups.
	//
	//go:embed lookups.js
	Lookups string
	// Summary declares summarizePage.
	//
	//go:embed summary.js
	Summary string
	// ElementStep declares actOn, the part of the steps that Playwright has no action for.
	//
	//go:embed step.js
	ElementStep string
	// Storage declares createStorage, which reads and fills that of an origin.
	//
	//go:embed storage.js
	Storage string
	// Tokens declares storedTokens.
	//
	//go:embed tokens.js
	Tokens string
	//go:embed page.js
	page string
	//go:embed activity.js
	activity string
	//go:embed timers.js
	timers string
	//go:embed requests.js
	requests string
	//go:embed classify.js
	classify string
	//go:embed partial.js
	partial string
	//go:embed study.js
	study string
	//go:embed pager.js
	pager string
	//go:embed scroller.js
	scroller string
)

// SignInWords is a JavaScript pattern for the words of a control that leads to signing in.
const SignInWords = `^((log|sign)[ -]?[io]n( ?(\/|or|\|) ?(sign ?up|register|join))?` +
	`|anmelden|einloggen|se connecter|connexion|iniciar sesi[oó]n|accedi|entrar|inloggen|войти|登录|登入|ログイン|로그인)$`

var howSignedOut = "((stage) => (" + signedOut + ")(stage, /" + SignInWords + "/i))"

// Verdict is the expression for judgePage, which takes a Visit.
var Verdict = "(visit, answer) => (" + verdict + ")(visit, answer, " + howSignedOut + ")"

// SignedOutAsShown is the expression for how a page in Chromium shows that nobody is signed in: "form", "offer" or "".
var SignedOutAsShown = howSignedOut + `("styled")`

// NobodySignedIn ends the verdict on a page that shows so to a run with a shared session.
const NobodySignedIn = "shows that nobody is signed in"

// FileName is the name under which an engine must compile a template's code, for the
// wrapper to find the author's line in a stack trace.
const FileName = "template.js"

// Agent is the expression for our agent in a Chromium page on which InstallAgent has run.
const Agent = "window.__apimemcp"

// InstallAgent is the init script of every Chromium page and frame. A new tab keeps the
// window of its first, blank document, so the agent must be replaceable.
var InstallAgent = withOwnBuiltIns(`Object.defineProperty(window, "__apimemcp", { configurable: true, value: (` +
	page + ")((" + Wrapper + ")(), " + Verdict + ", (" + activity + ")(" + timers + ", " + requests + ", " + classify + "), " +
	"{ record: " + Lookups + ", summarize: " + Summary + ", partial: (" + partial + ")() }) });")

// InstallStudy is the init script, after InstallAgent, of a run that finds out what its value depends on.
func InstallStudy() string {
	return withOwnBuiltIns("if (window === top) " + Agent + ".rolesFor = (" + study + ")(" + Agent + ".tracker, " + classify + ");")
}

// withOwnBuiltIns has code keep the built-ins that old libraries replace, as they are before the page's own code runs.
func withOwnBuiltIns(code string) string {
	return "(({ Map, Set, Promise, URL, Node, Element, HTMLElement, Document, DocumentFragment, AbortController }, Object) => {" + code +
		"})(window, Object.create(null, Object.getOwnPropertyDescriptors(Object)));"
}

// Pager is the expression for the document's pager (pager.js), made when it is first used.
func Pager() string {
	return "(" + Agent + ".pager ??= (" + pager + ")(" + Agent + "))"
}

// Scroller is the expression for the document's scroller (scroller.js), made when it is first used.
func Scroller() string {
	return "(" + Agent + ".scroller ??= (" + scroller + ")(" + Agent + "))"
}

// MaxResultBytes limits the JSON of one run.
const MaxResultBytes = 64 << 20

// ChallengeHeaders are the response headers with which a bot check announces itself.
var ChallengeHeaders = []string{"cf-mitigated", "x-amzn-waf-action"}

// Visit is the argument of judgePage; verdict.js describes the fields.
type Visit struct {
	Host        string `json:"host"`
	Path        string `json:"path"`
	Domain      string `json:"domain"`
	Status      int    `json:"status"`
	AllowStatus []int  `json:"allowStatus"`
	Challenged  bool   `json:"challenged"`
	Doubt       Doubt  `json:"doubt"`
	HasSession  bool   `json:"hasSession,omitempty"`
}

// Doubt says which answers of a script are not believed if the page at the requested address is a
// sign-in form. The zero value believes all.
type Doubt string

// DoubtOf is the Doubt of a run, which may have brought a login.
func DoubtOf(compiled *template.Template, signedIn bool) Doubt {
	switch {
	case compiled.Script.MayWrite && compiled.MayWrite():
		// The script may be there to fill in the form.
		return ""
	case signedIn:
		return "any"
	case slices.ContainsFunc(compiled.Steps, func(step template.Step) bool { return step.Vault == "password" }):
		// They asked for the form by its address, but only to get past it.
		return "typed"
	}
	return "fruitless"
}

// NewVisit describes a request for target that ended in a reply with this status and header.
func NewVisit(settings *template.Settings, target *url.URL, status int, header http.Header) Visit {
	return Visit{
		Host:        strings.TrimSuffix(target.Host, ":"+target.Port()),
		Path:        target.RequestURI(),
		Domain:      settings.Domain,
		Status:      status,
		AllowStatus: settings.AllowStatus,
		HasSession:  settings.SignIn != "",
		Challenged:  slices.ContainsFunc(ChallengeHeaders, func(name string) bool { return header.Get(name) != "" }),
	}
}

// Value is what a script returned.
type Value struct {
	JSON json.RawMessage
	// Empty is set when JSON holds nothing but nulls, blank strings and empty containers.
	Empty bool
}

// shortAnswer is the length up to which a value may be no more than an error page or an empty list gives.
const shortAnswer = 2000

// Answer is the start of the value as the wrapper gives it, which is all that judgePage reads.
func (v Value) Answer() string {
	if v.Empty {
		return "empty:"
	}
	return "data:" + string(v.JSON[:min(len(v.JSON), shortAnswer)])
}

// SummaryOrder says when to summarise a page; page.js describes it.
type SummaryOrder struct {
	Param  string `json:"param,omitempty"`
	Next   bool   `json:"next,omitempty"`
	Always bool   `json:"always,omitempty"`
}

// WithText reports whether the summary of a page with this value has the page's text.
func (o SummaryOrder) WithText(value Value, lookups map[string]int) bool {
	if o.Always || value.Empty || len(value.JSON) >= shortAnswer {
		return o.Always || value.Empty
	}
	has := func(hole string) bool { return bytes.Contains(value.JSON, []byte(hole)) }
	return has("[]") || has(":null") || has(`:""`) || slices.Contains(slices.Collect(maps.Values(lookups)), 0)
}

// ParseAnswer reads the "<kind>:<text>" string of the wrapper, or a verdict that is not empty.
func ParseAnswer(answer string) (Value, error) {
	kind, text, _ := strings.Cut(answer, ":")
	kind, number, _ := strings.Cut(kind, " ")
	switch code := fault.Code(kind); {
	case fault.UsualAdvice[code] != "":
		status, _ := strconv.Atoi(number)
		return Value{}, fault.WithStatus(status, fault.Verdict(code, "%s", text))
	case kind != "data" && kind != "empty":
		return Value{}, fault.New(code, "%s", text)
	case len(text) > MaxResultBytes:
		return Value{}, fault.New(fault.TooLarge, "The script returned %d MB of JSON; the limit is %d MB. Return fewer fields or items.",
			len(text)>>20, MaxResultBytes>>20)
	}
	return Value{JSON: json.RawMessage(text), Empty: kind == "empty"}, nil
}
