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
	"golang.org/x/net/http/httpguts"

	"apimemcp/runtime/request"
	"apimemcp/runtime/web"
)

// call is an exchange taken apart.
type call struct {
	*Exchange
	// firstStage is the call that sent the name, if this one sends only the password.
	firstStage       *call
	isFirstStage     bool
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
	// showsForm is set for a page that only offers to change something.
	showsForm bool
	// mistyped is set for a sign-in that had to be tried again.
	mistyped bool
	// slugs says of each segment whether it is the name of a thing.
	slugs      []bool
	isStranger bool
}

const maxBodyBytes, maxFields, maxDepth = 256 << 10, 1000, 32

func parseCall(e *Exchange, typed []Typed) (*call, error) {
	target, err := web.ParseURL(e.URL)
	if err != nil {
		return nil, err
	}
	c := &call{
		Exchange: e, method: cmp.Or(strings.ToUpper(e.Method), http.MethodGet), url: target, final: e, issued: (&http.Response{Header: e.ReplyHeader}).Cookies(),
	}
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
		// Proxies list the request line among the headers.
		case !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value):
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

// MemberKey is the path of a member or an item below the one at key.
func MemberKey(key string, name gjson.Result) string {
	return strings.TrimPrefix(key+"."+strings.NewReplacer(`\`, `\\`, ".", `\.`).Replace(name.String()), ".")
}

func (c *call) addJSON(key, name string, value gjson.Result, depth int) {
	if depth > 0 && isLeaf(value, depth) {
		c.add(field{place: inJSON, name: name, key: key, value: value.String(), raw: value.Raw})
		return
	}
	value.ForEach(func(member, inner gjson.Result) bool {
		c.addJSON(MemberKey(key, member), cmp.Or(member.Str, name), inner, depth+1)
		return len(c.fields) <= maxFields
	})
}
