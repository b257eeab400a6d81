package logins

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/web"
)

// netscapeLine has the fields domain, subdomains, path, secure, expiry, name and value.
// Python leaves a session cookie's expiry empty.
var netscapeLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(\S+)\t(true|false)\t(/[^\t]*)\t(true|false)\t(-?\d+(?:\.\d+)?|)\t([^\t]*)(?:\t([^\t]*))?$`)
})

var spaces = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(" +") })

var netscapeStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?im)^\S+[ \t]+(true|false)[ \t]+/`) })

// isExport tells a browser's export from the text of a Cookie header.
func isExport(text string) bool {
	text = strings.TrimSpace(text)
	return text != "" && (strings.ContainsAny(text[:1], "#{[") || (strings.Contains(text, "/") && netscapeStart().MatchString(text)))
}

// ErrNoneForSite is wrapped by the refusal of an export that is all for other sites, or expired.
var ErrNoneForSite = errors.New("none is for")

// readExport reads a Netscape cookies.txt, a Playwright storage state or a JSON array of
// cookies, and keeps what belongs to domain. Errors never quote the text.
func readExport(text, domain string) (web.State, error) {
	read := readNetscape
	if strings.ContainsAny(strings.TrimSpace(text)[:1], "{[") {
		read = readJSON
	}
	all, err := read(text, domain)
	if err != nil {
		return all, err
	}
	state := all.Within(domain)
	if state.Empty() {
		return state, fault.New(fault.InvalidInput, "Of the %d cookies given, %w %s and still valid. Export them again while signed in there.", len(all.Cookies),
			ErrNoneForSite, domain)
	}
	return state, nil
}

// checkFor passes over a cookie of another site, which is dropped whatever it is like.
func checkFor(domain string, cookie web.Cookie) error {
	if (web.State{Cookies: []web.Cookie{cookie}}).Within(domain).Empty() {
		return nil
	}
	return cookie.Check()
}

func readNetscape(text, domain string) (state web.State, err error) {
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		line, httpOnly := strings.CutPrefix(strings.TrimSpace(line), "#HttpOnly_")
		if line == "" || line[0] == '#' {
			continue
		}
		// Pasting turns the tabs into spaces. Only the value may have spaces of its own.
		if !strings.Contains(line, "\t") {
			line = strings.Join(spaces().Split(line, 7), "\t")
		}
		fields := netscapeLine().FindStringSubmatch(line)
		if fields == nil {
			return state, fault.New(fault.InvalidInput,
				"Line %d is not a line of a cookies.txt, which has seven fields between tabs: domain, TRUE or FALSE, path, TRUE or FALSE, expiry, name, value.", i+1)
		}
		cookie := exported{
			Cookie: web.Cookie{
				Domain: fields[1], Path: fields[3], Secure: strings.EqualFold(fields[4], "true"), Name: fields[6], Value: fields[7], HTTPOnly: httpOnly,
			},
			HostOnly: new(strings.EqualFold(fields[2], "false")),
		}
		if expires, err := strconv.ParseFloat(fields[5], 64); err == nil {
			cookie.Expires = expires
		}
		state.Cookies = append(state.Cookies, cookie.normal())
		if err := checkFor(domain, cookie.normal()); err != nil {
			return state, fault.New(fault.InvalidInput, "The cookie on line %d %w.", i+1, err)
		}
	}
	return state, nil
}

// exported is a cookie as Playwright writes it, or as an extension gets it from chrome.cookies.
type exported struct {
	web.Cookie
	HostOnly       *bool   `json:"hostOnly"`
	ExpirationDate float64 `json:"expirationDate"`
	// PartitionKey is a string to Playwright and an object to an extension.
	PartitionKey any `json:"partitionKey"`
}

func readJSON(text, domain string) (web.State, error) {
	var file struct {
		Cookies []exported
		Origins []web.Storage
	}
	var into any = &file
	if strings.TrimSpace(text)[0] == '[' {
		into = &file.Cookies
	}
	if err := json.Unmarshal([]byte(text), into); err != nil {
		where := ""
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			where = fmt.Sprintf(": line %d is not valid JSON", strings.Count(text[:syntax.Offset], "\n")+1)
		} else if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			where = fmt.Sprintf(": %q has the wrong type", mismatch.Field[strings.LastIndex(mismatch.Field, ".")+1:])
		}
		return web.State{}, fault.New(fault.InvalidInput, "The cookies are neither a Playwright storage state nor an array of cookies%s.", where)
	}
	state := web.State{Origins: file.Origins}
	for i, cookie := range file.Cookies {
		state.Cookies = append(state.Cookies, cookie.normal())
		if err := checkFor(domain, cookie.normal()); err != nil {
			return state, fault.New(fault.InvalidInput, "Cookie %d of the list %w.", i+1, err)
		}
	}
	return state, nil
}

func (e exported) normal() web.Cookie {
	cookie := e.Cookie
	cookie.Domain, cookie.Path = strings.ToLower(strings.TrimSpace(cookie.Domain)), cmp.Or(cookie.Path, "/")
	// A browser trims these too.
	cookie.Name, cookie.Value = strings.Trim(cookie.Name, " "), strings.Trim(cookie.Value, " ")
	host, wide := strings.CutPrefix(cookie.Domain, ".")
	if e.HostOnly != nil {
		wide = !*e.HostOnly
	}
	// To a browser, an address or a name such as localhost has no subdomains to share cookies with.
	if cookie.Domain = host; wide && strings.Contains(host, ".") && net.ParseIP(host) == nil {
		cookie.Domain = "." + host
	}
	cookie.Expires = max(cmp.Or(e.ExpirationDate, cookie.Expires), 0)
	cookie.SameSite = map[string]string{"lax": "Lax", "strict": "Strict", "none": "None", "no_restriction": "None"}[strings.ToLower(cookie.SameSite)]
	// Firefox and WebKit write None for a cookie that says nothing.
	if cookie.SameSite == "None" && !cookie.Secure {
		cookie.SameSite = ""
	}
	switch key := e.PartitionKey.(type) {
	case string:
		cookie.PartitionKey = key
	case map[string]any:
		cookie.PartitionKey, _ = key["topLevelSite"].(string)
	}
	return cookie
}
