package har

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"apimemcp/runtime/request"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

type place int

const (
	inPath place = iota
	inQuery
	inHeader
	inForm
	inJSON
	inBody
)

// field is one value of a recorded request.
type field struct {
	place place
	name  string
	// key tells it from the others of its request, and is the same in other samples.
	key   string
	value string
	// raw is the value as it was written: escaped in a URL, or as JSON.
	raw string
	// list has the values of a parameter or form field that is repeated.
	list []string
	// typedAsSecret is set if the value was typed into a password field.
	typedAsSecret bool
}

func (f field) isPassword() bool {
	return f.value != "" && f.isText() && (f.typedAsSecret || template.IsPasswordName(f.name))
}

func (f field) isText() bool { return f.place != inJSON || f.raw[0] == '"' }

func (f field) isCredential() bool {
	if f.value == "" || !f.isText() || cursorName().MatchString(f.name) {
		return false
	}
	isLong := len(f.value) >= 8 && tokenText().MatchString(f.value)
	isSecret := template.IsSecretName(f.name) && (f.place == inHeader || (isLong && (len(f.value) >= 20 || digitRun().MatchString(f.value))))
	return jwt().MatchString(f.value) || (f.place != inPath && (isSecret || keyName().MatchString(f.name) || csrfName().MatchString(f.name)))
}

// scheme splits "Bearer abc" after its space.
func (f field) scheme() (scheme, secret string) {
	if word, rest, found := strings.Cut(f.value, " "); found && f.place == inHeader && strings.Contains(f.name, "Auth") {
		return word + " ", rest
	}
	return "", f.value
}

// call is an exchange taken apart.
type call struct {
	*Exchange
	recording, index int
	method           string
	url              *url.URL
	// segments are the path's, each with the extension of an id split off into suffixes.
	segments, suffixes []string
	fields             []field
	json               gjson.Result
	multipart          bool
	cookies            []*http.Cookie
	// final ends the redirects that the call began, and issued has the cookies set on the way.
	final     *Exchange
	issued    []*http.Cookie
	reply     *request.Reply
	operation *operation
}

const maxBodyBytes, maxFields, maxDepth = 256 << 10, 1000, 32

func parseCall(e *Exchange, typed []Typed) (*call, error) {
	target, err := web.ParseURL(e.URL)
	if err != nil {
		return nil, err
	}
	c := &call{Exchange: e, method: cmp.Or(strings.ToUpper(e.Method), http.MethodGet), url: target, final: e, issued: (&http.Response{Header: e.ReplyHeader}).Cookies()}
	for i, raw := range strings.Split(target.EscapedPath(), "/")[1:] {
		suffix := path.Ext(raw)
		if !slices.Contains([]string{".json", ".xml", ".html"}, suffix) {
			suffix = ""
		}
		raw = strings.TrimSuffix(raw, suffix)
		value, _ := url.PathUnescape(raw) // The URL parsed.
		c.segments, c.suffixes = append(c.segments, raw), append(c.suffixes, suffix)
		c.add(field{place: inPath, key: strconv.Itoa(i), value: value, raw: raw})
	}
	c.addPairs(inQuery, target.RawQuery)
	c.addHeaders()
	if err := c.addBody(); err != nil {
		return nil, err
	}
	if len(c.fields) > maxFields {
		return nil, errors.New("requests that are too large")
	}
	for i, f := range c.fields {
		c.fields[i].typedAsSecret = f.place > inHeader && slices.ContainsFunc(typed, func(t Typed) bool { return t.Secret && t.Value == f.value })
	}
	c.markTersePassword()
	return c, nil
}

// markTersePassword recognises the fields u and p of a sign-in form.
func (c *call) markTersePassword() {
	if _, hasUser := c.field(inForm, "u"); hasUser {
		if at := slices.IndexFunc(c.fields, func(f field) bool { return f.place == inForm && f.name == "p" }); at >= 0 {
			c.fields[at].typedAsSecret = true
		}
	}
}

func (c *call) add(f field) {
	f.key = cmp.Or(f.key, f.name)
	if at := slices.IndexFunc(c.fields, func(old field) bool { return old.place == f.place && old.key == f.key }); at >= 0 && f.place != inJSON {
		if c.fields[at].list == nil {
			c.fields[at].list = []string{c.fields[at].value}
		}
		c.fields[at].list = append(c.fields[at].list, f.value)
	} else if len(c.fields) <= maxFields {
		c.fields = append(c.fields, f)
	}
}

func (c *call) field(place place, key string) (field, bool) {
	at := slices.IndexFunc(c.fields, func(f field) bool { return f.place == place && f.key == key })
	if at < 0 {
		return field{}, false
	}
	return c.fields[at], true
}

func (c *call) addPairs(place place, text string) {
	unescape := func(text string) string {
		if plain, err := url.QueryUnescape(text); err == nil {
			return plain
		}
		return text
	}
	for pair := range strings.SplitSeq(text, "&") {
		if name, value, _ := strings.Cut(pair, "="); pair != "" {
			c.add(field{place: place, name: unescape(name), value: unescape(value), raw: pair})
		}
	}
}

func (c *call) addHeaders() {
	for _, name := range slices.Sorted(maps.Keys(c.Header)) {
		value := strings.Join(c.Header[name], ", ")
		switch name = http.CanonicalHeaderKey(name); {
		case browserHeader().MatchString(name) || (name == "Accept" && value == "*/*") || name == "Content-Type":
		case name == "Referer":
			// The page's address may hold a token, and sites check only its origin.
			if page, err := web.ParseURL(value); err == nil {
				c.add(field{place: inHeader, name: name, value: web.Origin(page) + "/"})
			}
		default:
			c.add(field{place: inHeader, name: name, value: value})
		}
	}
	// Go's parser would drop the values with quotes and commas that browsers send.
	for pair := range strings.SplitSeq(strings.Join(c.Header.Values("Cookie"), ";"), ";") {
		if name, value, found := strings.Cut(strings.TrimSpace(pair), "="); found && !trackingName().MatchString(name) {
			c.cookies = append(c.cookies, &http.Cookie{Name: name, Value: value})
		}
	}
}

func (c *call) addBody() error {
	mediaType, parameters, _ := mime.ParseMediaType(c.Header.Get("Content-Type"))
	body := bytes.TrimSpace(c.Body)
	switch {
	case len(body) == 0 || c.method == http.MethodGet || c.method == http.MethodHead:
	case len(body) > maxBodyBytes:
		return errors.New("requests that are too large")
	case mediaType == "multipart/form-data":
		return c.addParts(multipart.NewReader(bytes.NewReader(c.Body), parameters["boundary"]))
	case !utf8.Valid(body) || bytes.IndexByte(body, 0) >= 0:
		return errors.New("requests with a binary body")
	case (body[0] == '{' || body[0] == '[') && gjson.ValidBytes(body):
		c.json = gjson.ParseBytes(body)
		c.addJSON("", "", c.json, 0)
	case mediaType == "application/x-www-form-urlencoded":
		c.addPairs(inForm, string(body))
	default:
		c.add(field{place: inBody, name: "body", value: string(c.Body)})
	}
	if slices.ContainsFunc(c.fields, func(f field) bool { return f.place == inForm && !utf8.ValidString(f.value) }) {
		return errors.New("forms that are not in UTF-8")
	}
	return nil
}

func (c *call) addParts(parts *multipart.Reader) error {
	for c.multipart = true; ; {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil || part.FileName() != "" {
			return errors.New("uploads")
		}
		value, _ := io.ReadAll(part) // NextPart reports a body that breaks off.
		c.add(field{place: inForm, name: part.FormName(), value: string(value)})
	}
}

// isLeaf is true of a scalar, an empty container and a list of scalars.
func isLeaf(value gjson.Result, depth int) bool {
	leaf := true
	if value.Type == gjson.JSON && depth < maxDepth {
		value.ForEach(func(_, member gjson.Result) bool {
			leaf = value.IsArray() && member.Type != gjson.JSON
			return leaf
		})
	}
	return leaf
}

// memberKey is the path of a member or an item below the one at key.
func memberKey(key string, name gjson.Result) string {
	return strings.TrimPrefix(key+"."+strings.NewReplacer(`\`, `\\`, ".", `\.`).Replace(name.String()), ".")
}

func (c *call) addJSON(key, name string, value gjson.Result, depth int) {
	if depth > 0 && isLeaf(value, depth) {
		c.add(field{place: inJSON, name: name, key: key, value: value.String(), raw: value.Raw})
		return
	}
	value.ForEach(func(member, inner gjson.Result) bool {
		c.addJSON(memberKey(key, member), cmp.Or(member.Str, name), inner, depth+1)
		return len(c.fields) <= maxFields
	})
}

// followRedirects gives each call that was redirected the reply that it ended in.
func followRedirects(calls []*call) {
	const lookAhead = 20
	for i, c := range slices.Backward(calls) {
		location := c.ReplyHeader.Get("Location")
		if c.Status/100 != 3 || location == "" {
			continue
		}
		next, err := web.Resolve(c.url, location)
		later := calls[i+1 : min(len(calls), i+1+lookAhead)]
		if at := slices.IndexFunc(later, func(hop *call) bool {
			return err == nil && hop.url.Host == next.Host && hop.url.RequestURI() == next.RequestURI()
		}); at >= 0 {
			c.final, c.issued = later[at].final, slices.Concat(c.issued, later[at].issued)
		}
	}
}

func (c *call) read() *request.Reply {
	if c.reply == nil {
		c.reply = request.Read(&web.Response{URL: c.final.URL, Status: c.final.Status, Header: c.final.ReplyHeader, Body: c.final.Reply})
	}
	return c.reply
}

// isPage reports whether the call ended in HTML, or in a redirect that was not recorded to its end.
func (c *call) isPage() bool {
	if len(c.final.Reply) == 0 {
		return c.final.Status != http.StatusNoContent && (strings.Contains(c.read().MediaType(), "html") || c.final.ReplyHeader.Get("Location") != "" && c.final.Status/100 == 3)
	}
	return c.read().IsHTML
}

// changesByGet is true of a link such as /logout or ?action=delete.
func (c *call) changesByGet() bool {
	words := wordBreak().ReplaceAllString(c.url.Path, "$1 $2")
	for _, f := range c.fields {
		if f.place == inQuery && actionName().MatchString(f.name) {
			words += " " + f.value
		}
	}
	return c.method == http.MethodGet && writingWord().MatchString(words)
}

func (c *call) mayWrite() bool {
	return template.Call{Method: c.method, JSON: []byte(c.json.Raw), Writes: c.changesByGet()}.MayWrite()
}

// signsIn is true of a call that gives one password to get in, and not to set it.
func (c *call) signsIn() bool {
	passwords := slices.DeleteFunc(slices.Clone(c.fields), func(f field) bool { return !f.isPassword() })
	if len(passwords) != 1 || newName().MatchString(passwords[0].name) || signUpWord().MatchString(c.url.RequestURI()) {
		return false
	}
	return signInWord().MatchString(c.url.RequestURI()) || len(c.issued) > 0 || c.Status/100 == 3
}

// carries reports whether the request itself has a value.
func (c *call) carries(value string) bool {
	return slices.ContainsFunc(c.fields, func(f field) bool { _, own := f.scheme(); return own == value })
}
