package har

import (
	"net/http"
	"slices"
	"strings"

	"apimemcp/compiler/words"
	"apimemcp/runtime/request"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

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

// markForms finds the pages, such as /posts/create, whose addresses would pass for links that write.
func markForms(calls []*call) {
	posted := map[string]bool{}
	for _, c := range slices.Backward(calls) {
		address := c.url.Host + c.url.RequestURI()
		posted[address] = posted[address] || c.method == http.MethodPost
		c.showsForm = c.method == http.MethodGet && c.Status == http.StatusOK && c.isPage() && (posted[address] || strings.HasSuffix(address, "/create"))
	}
}

// markMistyped finds the sign-ins that were followed by one with another name or password, and by no other write in between.
func markMistyped(calls []*call) {
	var last *call
	for _, c := range calls {
		if !c.mayWrite() {
			continue
		}
		if last != nil && slices.ContainsFunc(last.fields, field.isPassword) && c.signsIn() && last.url.Host == c.url.Host && last.url.Path == c.url.Path {
			last.mistyped = slices.ContainsFunc(c.fields, func(f field) bool {
				return (f.isPassword() || f.key == c.user().key) && !last.carries(f.value)
			})
		}
		last = c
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
		return c.final.Status != http.StatusNoContent &&
			(strings.Contains(c.read().MediaType(), "html") || c.final.ReplyHeader.Get("Location") != "" && c.final.Status/100 == 3)
	}
	return c.read().IsHTML
}

// changesByGet is true of a link such as /logout or ?action=delete.
func (c *call) changesByGet() bool {
	asksChange := func(f field) bool {
		return f.place == inQuery && (words.IsWriteParameter(f.name) || actionName().MatchString(f.name) && namesWrite(f.value))
	}
	return c.method == http.MethodGet && !c.showsForm && (namesWrite(c.url.Path) || slices.ContainsFunc(c.fields, asksChange))
}

// namesWrite takes for a write whatever a crawl would not follow, too.
func namesWrite(path string) bool {
	return words.NamesWrite(path) || slices.ContainsFunc(strings.Split(path, "/"), func(segment string) bool { return template.IsCommand(segment, 1) })
}

func (c *call) mayWrite() bool {
	return template.Call{Method: c.method, JSON: []byte(c.json.Raw), Writes: c.changesByGet()}.MayWrite()
}

// user is the field that names who signs in: the last such before the password, or else the first after it.
func (c *call) user() (user field) {
	passed := false
	for _, f := range c.fields {
		passed = passed || f.isPassword()
		if f.place != inHeader && f.value != "" && f.isText() && userName().MatchString(f.name) && !f.isPassword() && !f.isCredential() &&
			(!passed || user.key == "") {
			user = f
		}
	}
	return user
}

// signsIn is true of a call that gives one password to get in, and not to set it.
func (c *call) signsIn() bool {
	passwords := slices.DeleteFunc(slices.Clone(c.fields), func(f field) bool { return !f.isPassword() })
	if len(passwords) != 1 || newName().MatchString(passwords[0].name) || words.DescribesAccountChange(c.url.RequestURI()) {
		return false
	}
	return signInWord().MatchString(c.url.RequestURI()) || len(c.issued) > 0 || c.Status/100 == 3
}

// carries reports whether the request itself has a value.
func (c *call) carries(value string) bool {
	return slices.ContainsFunc(c.fields, func(f field) bool { _, own := f.scheme(); return own == value })
}
