package template

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
)

// Settings are the fields that an author chooses. Each is declared here alone, by its tags:
//
//   - json is its name in the manifest, the MCP tool and the HTTP API, and jsonschema describes it there.
//   - flag is the name and the usage of its flag in `register`.
//   - registry marks one that a stranger's template may bring. The others are claims that would have us run it more often or less guarded.
type Settings struct {
	ID string `json:"templateId" jsonschema:"Lower-case words joined by hyphens, such as shop-product."`
	// Domain is a lower-case ASCII host name or an IP address.
	Domain string `json:"domainPattern,omitempty" jsonschema:"The site's host, which covers its subdomains. Default: that of fixedTargetUrl or the first sample." flag:"domain: HOST of the site, which covers its subdomains; by default that of --url or the first --sample"`

	Description string `json:"description,omitempty" jsonschema:"What it returns, for search and the guide." flag:"description: TEXT that says what it returns" registry:"yes"`

	URLPattern string `json:"urlPattern,omitempty" jsonschema:"Paths that it serves, such as /product/*, so that templates can share a domain." flag:"url-pattern: PATTERN of the paths that it serves, such as /product/*" registry:"yes"`

	FixedTargetURL string `json:"fixedTargetUrl,omitempty" jsonschema:"The page to use when a run names none." flag:"url: URL to use when a run names none" registry:"yes"`

	Engine Engine `json:"engine,omitempty" jsonschema:"browser (default): Chromium. static: the page as served, with no browser and none of its scripts. auto: static where sampleUrls prove both agree, else Chromium." flag:"engine: ENGINE: browser, static or auto"`

	WaitStrategy Wait `json:"waitStrategy,omitempty" jsonschema:"Default domcontentloaded. The page's own requests are waited for too." flag:"wait: EVENT to wait for: domcontentloaded, load or networkidle" registry:"yes"`

	ReadySelector string `json:"readySelector,omitempty" jsonschema:"Wait until this Playwright selector is attached. The surest wait for content that scripts add." flag:"ready-selector: SELECTOR to wait for" registry:"yes"`

	AllowStatus []int `json:"allowStatus,omitempty" jsonschema:"HTTP error statuses whose pages are data." flag:"allow-status: error STATUS whose page is data (repeatable)" registry:"yes"`

	TimeoutMs int `json:"timeoutMs,omitempty" jsonschema:"Limit for a whole run. Default 30000." flag:"timeout: DURATION that a run may take (default: 30s)" registry:"yes"`

	SampleURLs []string `json:"sampleUrls,omitempty" jsonschema:"Pages to run it on now. The reply shows their output." flag:"sample: URL to run it on now (repeatable)"`

	InputSchema json.RawMessage `json:"inputSchema,omitempty" jsonschema:"JSON Schema of the inputs. The script, as a function, gets them as its argument, and {name} is filled into fixedTargetUrl and step values. Its examples are run as samples. writeOnly marks a secret." flag:"input-schema: JSON or its file: JSON Schema of the inputs" registry:"yes"`

	OutputSchema json.RawMessage `json:"outputSchema,omitempty" jsonschema:"JSON Schema of the data. A run that breaks it is not_verified." flag:"output-schema: JSON or its file: JSON Schema that the data must meet" registry:"yes"`

	Paginate *Paginate `json:"paginate,omitempty" jsonschema:"Run the script on further pages and join its arrays. Give one of next, param and scroll." flag:"paginate: JSON or its file: how to reach further pages, such as {\"next\": \"a.next\", \"maxPages\": 5}" registry:"yes"`

	Follow Follows `json:"follow,omitempty" jsonschema:"Run another template for each row and merge its data in: {template, field: the row's URL, input: {itsInput: rowField}, into: nest under}." flag:"follow: JSON or its file: what to run for each row, such as {\"field\": \"url\", \"template\": \"product\"}"`

	SignIn string `json:"signIn,omitempty" jsonschema:"Template that signs in with the saved login. Its session is shared and renewed." flag:"sign-in: TEMPLATE that signs it in with the saved login"`

	AllowEmpty bool `json:"allowEmpty,omitempty" jsonschema:"Nothing is a valid answer." flag:"allow-empty: say that nothing is a valid answer" registry:"yes"`

	ReadOnly bool `json:"readOnly,omitempty" jsonschema:"Your word that the steps and script change nothing, so that they may be sampled and retried." flag:"read-only: promise that it changes nothing, so that it may be sampled and retried"`
}

// Setting is one field of a Settings.
type Setting struct {
	// Name is the one in the manifest.
	Name string
	Tag  reflect.StructTag
	// Value may be set.
	Value reflect.Value
}

// All lists the settings in the order of their declaration.
func (s *Settings) All() (all []Setting) {
	for field, value := range reflect.ValueOf(s).Elem().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		all = append(all, Setting{name, field.Tag, value})
	}
	return all
}

// With returns s with the changes that are not zero, and with those named in given even if they are.
func (s Settings) With(changes Settings, given []string) Settings {
	stored := s.All()
	for i, change := range changes.All() {
		if text, _ := reflect.TypeAssert[json.RawMessage](change.Value); string(text) == "null" {
			stored[i].Value.SetZero()
		} else if !change.Value.IsZero() || slices.Contains(given, change.Name) {
			stored[i].Value.Set(change.Value)
		}
	}
	return s
}
