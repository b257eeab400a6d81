package compiler

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"

	"apimemcp/compiler/diag"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Limits on requests.
const (
	MaxRequests      = 50
	MaxRequestsBytes = 1 << 20
	maxBodyDepth     = 64
)

// compileRequests is Compile for a template of kind request.
func compileRequests(def Definition) (*template.Template, Diagnostics) {
	c := settingsCheck{storedSchemas: def.StoredSchemas}
	calls := c.decodeCalls(def.Requests)
	given := def.Settings
	given.Engine, given.FixedTargetURL, given.Paginate = "", "", nil
	if given.Domain == "" && calls != nil {
		given.Domain = template.URLPrefix(calls[len(calls)-1].URL)
	}
	compiled := &template.Template{Settings: c.settings(given), Calls: calls}
	compiled.Engine = template.Requests
	for field, isSet := range map[string]bool{
		"steps": !absent(def.Steps), "readySelector": given.ReadySelector != "", "waitStrategy": given.WaitStrategy != "", "sampleUrls": len(given.SampleURLs) > 0,
	} {
		if isSet {
			c.refuse(diag.InvalidSetting, field, "A template with requests has no "+field+".", "Clear it. The examples in inputSchema are its samples.")
		}
	}
	slices.SortStableFunc(c.diagnostics, func(a, b Diagnostic) int { return strings.Compare(a.Field, b.Field) })
	hasScript := strings.TrimSpace(def.Source) != ""
	compiled.Paginate = c.paginateCalls(def.Paginate, calls, hasScript)
	for i := range calls {
		c.call(fmt.Sprintf("requests[%d].", i), &calls[i])
	}
	c.flow(compiled, hasScript)
	var more Diagnostics
	if hasScript {
		compiled.Script, more = compileScript(def.Source, template.Static, c.inputNames())
		// The script has no way to the network, so only the calls can write.
		compiled.Script.MayWrite = false
		more = slices.DeleteFunc(more, func(d Diagnostic) bool { return d.Code == diag.MayWrite })
		if regexp.MustCompile(`(^|[^\w.$])fetch\(`).MatchString(def.Source) {
			c.refuse(diag.InvalidRequest, diag.ScriptField, "The script of a request template cannot call fetch.", "Add a request instead.")
		}
	}
	diagnostics := append(c.diagnostics, more...).Tidy()
	if diagnostics.HasErrors() {
		return nil, diagnostics
	}
	// It names the template's site in results, batches and lists.
	compiled.FixedTargetURL, _, _ = strings.Cut(calls[len(calls)-1].URL, "?")
	return compiled, diagnostics
}

// decodeCalls returns nothing if it refuses any.
func (c *settingsCheck) decodeCalls(text json.RawMessage) (calls []template.Call) {
	const field, fields = "requests", "A request has: method, url, headers, one of json, form and body, capture, data, writes. The query goes in url."
	var items []json.RawMessage
	switch {
	case len(text) > MaxRequestsBytes:
		c.refuse(diag.InvalidRequest, field, fmt.Sprintf("The requests take more than %d MB.", MaxRequestsBytes>>20), "Pass long values as inputs.")
	case !utf8.Valid(text):
		c.refuse(diag.BadEncoding, field, "The requests are not valid UTF-8.", "Give them as UTF-8.")
	case json.Unmarshal(text, &items) != nil || len(items) == 0 || len(items) > MaxRequests:
		c.refuse(diag.InvalidRequest, field, fmt.Sprintf("requests must be a JSON array of 1 to %d requests.", MaxRequests),
			`Write one such as [{"url": "https://example.com/api/search?q={query}"}].`)
		items = nil
	}
	for i, item := range items {
		var call template.Call
		decoder := json.NewDecoder(bytes.NewReader(item))
		decoder.DisallowUnknownFields()
		err := decoder.Decode(&call)
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("%s cannot be a JSON %s", cmp.Or(mismatch.Field, "it"), mismatch.Value)
		}
		if err != nil {
			c.refuse(diag.InvalidRequest, fmt.Sprintf("requests[%d]", i),
				fmt.Sprintf("The request cannot be read: %.200s.", strings.TrimPrefix(err.Error(), "json: ")), fields)
		}
		calls = append(calls, call)
	}
	if c.diagnostics.HasErrors() {
		return nil
	}
	return calls
}

// call checks and normalises what can be judged of a call alone.
func (c *settingsCheck) call(place string, call *template.Call) {
	call.URL = c.callURL(place+"url", call.URL)
	call.Headers = c.headers(place+"headers", call.Headers)
	bodies := 0
	if absent(call.JSON) {
		call.JSON = nil
	} else {
		var value any
		var compact bytes.Buffer
		if json.Unmarshal(call.JSON, &value) != nil || depth(value) > maxBodyDepth || json.Compact(&compact, call.JSON) != nil {
			c.refuse(diag.InvalidRequest, place+"json", fmt.Sprintf("json is nested more than %d levels deep, or has a number out of range.", maxBodyDepth), "")
		}
		call.JSON, bodies = compact.Bytes(), 1
		c.literalSecrets(place+"json", value)
	}
	if call.Form != nil {
		bodies++
	}
	for _, field := range call.Form {
		c.literalSecret(place+"form", field.Name, field.Value)
	}
	if call.Body != "" {
		bodies++
		if contentType := call.ContentType(); template.Placeholders(call.Body) != nil && !call.IsWholeBody() &&
			(strings.Contains(contentType, "json") || strings.Contains(contentType, "form")) {
			c.refuse(diag.InvalidRequest, place+"body", "Values are not encoded in body, so one could break its structure.", "Give it as json or form.")
		}
	}
	if call.Method = strings.ToUpper(strings.TrimSpace(call.Method)); call.Method == "" && bodies > 0 {
		call.Method = http.MethodPost
	}
	call.Method = cmp.Or(call.Method, http.MethodGet)
	switch {
	case !httpguts.ValidHeaderFieldName(call.Method) || call.Method == http.MethodConnect:
		c.refuse(diag.InvalidRequest, place+"method", quote(call.Method)+" is not an HTTP method.", "")
	case bodies > 1:
		c.refuse(diag.InvalidRequest, place+"body", "A request has only one of json, form and body.", "")
	case bodies > 0 && (call.Method == http.MethodGet || call.Method == http.MethodHead):
		c.refuse(diag.InvalidRequest, place+"method", "A "+call.Method+" request has no body.", "Put the values into the query of url, or use POST.")
	}
	call.Data = jsonPath(call.Data)
}

func (c *settingsCheck) callURL(field, raw string) string {
	raw, _, _ = strings.Cut(c.text(field, raw, maxSettingLength), "#")
	prefix := template.URLPrefix(raw)
	site, err := web.ParseURL(prefix)
	switch {
	case strings.Contains(prefix, "{") || strings.HasPrefix(raw, "{"):
		c.refuse(diag.MisplacedInput, field, "A value cannot choose a URL's scheme, host or port.", "Use it in the path or the query, as in /search?q={query}.")
	case err != nil:
		c.refuse(diag.InvalidURL, field, quote(template.RedactURL(raw))+" is not an absolute http:// or https:// URL.", "")
	case site.User != nil:
		c.refuse(diag.SecretInURL, field, "The URL on "+site.Host+" holds a user name or password, and templates are files that get committed.",
			`Send "Authorization": "Basic {vault:basic}" instead.`)
	default:
		c.warnOffDomain(field, site.Hostname())
		_, query, _ := strings.Cut(raw, "?")
		for pair := range strings.SplitSeq(query, "&") {
			name, value, _ := strings.Cut(pair, "=")
			c.literalSecret(field, name, value)
		}
	}
	return raw
}

// ManagedHeaders belong to the connection, or to the cookie jar.
var ManagedHeaders = []string{"Accept-Encoding", "Connection", "Content-Length", "Cookie", "Host", "Proxy-Authorization", "Te", "Transfer-Encoding", "Upgrade"}

func (c *settingsCheck) headers(field string, given map[string]string) (checked map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		value, canonical := strings.TrimSpace(given[name]), http.CanonicalHeaderKey(name)
		switch _, repeated := checked[canonical]; {
		case !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) || repeated:
			c.refuse(diag.InvalidRequest, field, "The header "+quote(name)+" is repeated, or is not valid in HTTP.", "")
		case slices.Contains(ManagedHeaders, canonical):
			c.refuse(diag.InvalidRequest, field, "The header "+canonical+" cannot be set.",
				"Leave it out. Cookies are given to a run, saved for the template, or set by an earlier reply.")
		case checked == nil:
			checked = map[string]string{}
			fallthrough
		default:
			checked[canonical] = value
			c.literalSecret(field, canonical, value)
		}
	}
	return checked
}

func (c *settingsCheck) literalSecrets(field string, value any) {
	switch container := value.(type) {
	case []any:
		for _, item := range container {
			c.literalSecrets(field, item)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(container)) {
			text, _ := container[name].(string)
			c.literalSecret(field, name, text)
			c.literalSecrets(field, container[name])
		}
	}
}

// literalSecret refuses a password or an Authorization header, and doubts whatever else is named like a secret.
func (c *settingsCheck) literalSecret(field, name, value string) {
	const shortestKey = 12
	if value == "" || (!template.IsSecretName(name) && !template.IsPasswordName(name)) || hasSlot(value) || len(c.diagnostics) > maxFindings {
		return
	}
	const advice = "Write {vault:NAME} in its place and save it with `apimemcp login ORIGIN`, or use a secret input."
	if name == "Authorization" || template.IsPasswordName(name) {
		c.refuse(diag.LiteralPassword, field, quote(name)+" holds a credential, and templates are files that get committed.", advice)
	} else if len(value) >= shortestKey {
		c.report(diag.Warning, diag.LiteralPassword, field, quote(name)+" seems to hold a secret, and templates are files that get committed.", advice)
	}
}

// jsonPath also takes the spelling $.items[0].id.
func jsonPath(path string) string {
	path = regexp.MustCompile(`\[(\d+)\]`).ReplaceAllString(strings.TrimSpace(path), ".$1")
	return strings.TrimPrefix(strings.TrimPrefix(path, "$."), ".")
}
