package har

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/publicsuffix"

	"apimemcp/compiler"
	"apimemcp/compiler/words"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// PageScript reads an HTML reply for which no better script is known.
const PageScript = `const content = document.querySelector("main, [role=main]") ?? document.body;
const inline = /^(a|abbr|b|bdi|cite|code|del|em|font|i|ins|kbd|mark|q|s|small|span|strong|sub|sup|time|u|wbr)$/i;
const textOf = (node) => {
  if (node.nodeType === 3) return node.data;
  if (node.nodeType !== 1 || /^(script|style|noscript)$/i.test(node.nodeName)) return "";
  const text = [...node.childNodes].map(textOf).join("");
  return inline.test(node.nodeName) ? text : " " + text + " ";
};
// The static engine declines to resolve an unusual address, so such a one stays as written.
const isPlain = (href) => /^(https?:\/\/[a-z][a-z\d.-]*(:\d+)?(?=[/?#]|$)|(?!\/\/|[^/?#]*:))[\w/?#=&%.,:;+~!()-]*$/.test(href) && ` +
	`!/xn--|%(?![\da-f]{2})/i.test(href);
const urlOf = (link) => (isPlain(link.getAttribute("href")) ? link.href : link.getAttribute("href"));
return {
  title: document.title,
  text: textOf(content).replace(/\s+/g, " ").trim(),
  links: [...content.querySelectorAll("a[href]")].map((link) => ({ text: link.textContent.replace(/\s+/g, " ").trim(), url: urlOf(link) })),
};`

// builder makes one template: a call, and before it those that issue what it needs.
type builder struct {
	*learner
	main *call
	// followsLists lets a value be traced to one item of a list.
	followsLists bool
	// keepsPage is set if the template is for the very page of a list that was recorded.
	keepsPage bool
	// isWhole is the goal's Whole.
	isWhole bool
	// chain has what is captured from each call that the template makes.
	chain map[*call]map[string]template.Capture
	// steered has the calls whose inputs decide an id that the template follows.
	steered   map[*call]bool
	inputs    []*input
	names     map[string]bool
	reached   map[*Typed]bool
	logins    map[string]*logins.Login
	candidate Candidate
	err       error
	// signedInBy is set if the template has a signIn, and makes if it is one.
	signedInBy, makes *sharedSignIn
}

// build also returns the typed values that the template sends.
func (l *learner) build(op *operation, main *call, goal Goal) (Candidate, map[*Typed]bool, error) {
	return l.newBuilder(main, goal).build(op, goal)
}

func (l *learner) newBuilder(main *call, goal Goal) *builder {
	return &builder{
		learner: l, main: main, followsLists: l.typed[main.recording] != nil, keepsPage: goal.Data != nil, chain: map[*call]map[string]template.Capture{main: {}},
		steered: map[*call]bool{}, names: map[string]bool{}, reached: map[*Typed]bool{}, logins: map[string]*logins.Login{}, signedInBy: l.signInBefore(main),
		isWhole: goal.Whole,
	}
}

func (b *builder) build(op *operation, goal Goal) (Candidate, map[*Typed]bool, error) {
	l, main := b.learner, b.main
	b.candidate.signedInBy = b.signedInBy
	var calls []template.Call
	// An issuer is always earlier than the call that needs it.
	for _, c := range slices.Backward(l.calls[main.recording][:main.index+1]) {
		if b.chain[c] != nil {
			calls = slices.Insert(calls, 0, b.call(c))
		}
	}
	candidate, last := &b.candidate, &calls[len(calls)-1]
	candidate.ID, candidate.Domain, candidate.InputSchema = nameOf(op, main), siteOf(main.url), b.inputSchema()
	candidate.Description, candidate.host = describe(op, main, *last), op.hostWord()
	candidate.words = words.ASCII(strings.Join(op.segments, " "))
	switch {
	case main.isPage():
		candidate.Source = cmp.Or(goal.Script, PageScript)
	case goal.Data != nil || goal.Whole:
		last.Data = cmp.Or(goal.Path, goal.pathIn(main))
		fallthrough
	default:
		candidate.OutputSchema = outputSchema(op.samples, last.Data)
	}
	if !b.keepsPage {
		candidate.Paginate = b.paging()
	}
	for _, origin := range slices.Sorted(maps.Keys(b.logins)) {
		candidate.Logins = append(candidate.Logins, *b.logins[origin])
	}
	candidate.Requests, _ = template.JSON(calls, "") // Their JSON is put together from valid parts.
	if compiled, diagnostics := compiler.Compile(candidate.Definition); compiled == nil && b.err == nil {
		b.err = errors.New(diagnostics[slices.IndexFunc(diagnostics, func(d compiler.Diagnostic) bool { return d.Severity == "error" })].Message)
	}
	return *candidate, b.reached, b.err
}

// siteOf is the registered domain, so that one runner takes in a site's pages and its API hosts.
func siteOf(target *url.URL) string {
	host := target.Hostname()
	if _, err := netip.ParseAddr(host); err == nil {
		return host
	}
	site, _ := publicsuffix.EffectiveTLDPlusOne(host)
	return cmp.Or(site, host)
}

func (b *builder) call(c *call) template.Call {
	if c.firstStage != nil {
		b.need(c.firstStage)
	}
	if b.makes != nil {
		maps.Copy(b.chain[c], b.makes.captures[c.operation])
	}
	made := template.Call{Method: c.method, Headers: map[string]string{}, Capture: b.chain[c], Writes: c.changesByGet()}
	segments, inJSONBody := slices.Clone(c.segments), map[string]string{}
	var query []string
	for _, f := range b.fieldsOf(c) {
		parts, isFilled := b.fill(c, f)
		switch f.place {
		case inPath:
			if isFilled {
				segments[f.index()] = parts.join(url.PathEscape)
			}
		case inQuery:
			query = append(query, parameter(f, parts))
		case inHeader:
			made.Headers[f.name] = parts.text()
		case inForm:
			if isFilled || f.list == nil {
				f.list = []string{parts.text()}
			}
			for _, value := range f.list {
				made.Form = append(made.Form, template.Field{Name: f.name, Value: value})
			}
		case inJSON:
			if isFilled {
				inJSONBody[f.key] = string(quote(parts.text()))
			}
		case inBody:
			made.Body = parts.text()
		}
	}
	made.URL = web.Origin(c.url)
	for i, segment := range segments {
		made.URL += "/" + segment + c.suffixes[i]
	}
	if query != nil {
		made.URL += "?" + strings.Join(query, "&")
	}
	if c.json.Exists() {
		made.JSON = []byte(rewrite("", c.json, inJSONBody, 0))
	}
	if contentType := c.Header.Get("Content-Type"); c.multipart {
		made.Headers["Content-Type"] = "multipart/form-data"
	} else if contentType != "" && (made.Form != nil || made.JSON != nil || made.Body != "") {
		made.Headers["Content-Type"] = contentType
	}
	b.cookies(c)
	return made
}

// parameter keeps the recorded spelling of one that has no slot.
func parameter(f field, value parts) string {
	switch {
	case value.slot != "":
		return url.QueryEscape(f.name) + "=" + value.join(url.QueryEscape)
	case f.list != nil:
		return url.Values{f.name: f.list}.Encode()
	}
	return strings.NewReplacer("{", "%7B", "}", "%7D").Replace(f.raw)
}

// fieldsOf adds to the main call the parameters and form fields that only other samples have.
func (b *builder) fieldsOf(c *call) []field {
	all := &call{fields: slices.Clone(c.fields)}
	for _, sample := range c.operation.samples {
		for _, f := range sample.fields {
			if _, known := all.field(f.place, f.key); c == b.main && !known && (f.place == inQuery || (f.place == inForm && !c.json.Exists())) && !f.isCredential() &&
				!f.isPassword() {
				all.add(f)
			}
		}
	}
	return all.fields
}

// rewrite gives a JSON body with some leaves replaced.
func rewrite(key string, value gjson.Result, leaves map[string]string, depth int) string {
	if depth > 0 && isLeaf(value, depth) {
		return cmp.Or(leaves[key], value.Raw)
	}
	var members []string
	value.ForEach(func(name, member gjson.Result) bool {
		text := rewrite(MemberKey(key, name), member, leaves, depth+1)
		if value.IsObject() {
			text = name.Raw + ":" + text
		}
		members = append(members, text)
		return true
	})
	if value.IsObject() {
		return "{" + strings.Join(members, ",") + "}"
	}
	return "[" + strings.Join(members, ",") + "]"
}

// cookies has each of a call's cookies issued afresh, or else saved.
func (b *builder) cookies(c *call) {
	for _, cookie := range c.cookies {
		saved := web.Cookie{Name: cookie.Name, Value: b.latest(c, cookie), Domain: web.Hostname(c.url), Path: "/", Secure: c.url.Scheme == "https"}
		isKnown := slices.ContainsFunc(b.candidate.Cookies, func(old web.Cookie) bool { return old.Name == saved.Name && old.Domain == saved.Domain })
		if issuer := b.cookieIssuer(c, cookie); issuer != nil {
			// A page opens an anonymous session by itself.
			if issuer.mayWrite() || c.mayWrite() || !c.isPage() {
				b.need(issuer)
			}
		} else if saved.Check() == nil && !isKnown {
			b.candidate.Cookies = append(b.candidate.Cookies, saved)
		}
	}
}

// latest is the last value that an operation sent of a cookie, which is the least likely to have expired.
func (b *builder) latest(c *call, cookie *http.Cookie) string {
	for _, sample := range slices.Backward(c.operation.samples) {
		if at := slices.IndexFunc(sample.cookies, func(other *http.Cookie) bool { return other.Name == cookie.Name }); at >= 0 && c == b.main {
			return sample.cookies[at].Value
		}
	}
	return cookie.Value
}

func (b *builder) need(c *call) {
	if b.chain[c] != nil || b.isShared(c) {
		return
	}
	if b.chain[c] = map[string]template.Capture{}; c.mayWrite() && !b.main.mayWrite() {
		b.note("It first sends %s %s, so it counts as one that may write. If that is harmless, register it as read-only.", c.method, c.url.Path)
	}
}

func (b *builder) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(b.candidate.Notes, note) {
		b.candidate.Notes = append(b.candidate.Notes, note)
	}
}

func (b *builder) login(c *call) *logins.Login {
	origin := web.Origin(c.url)
	if b.logins[origin] == nil {
		b.logins[origin] = &logins.Login{Origin: origin, Tokens: map[string]string{}}
	}
	return b.logins[origin]
}
