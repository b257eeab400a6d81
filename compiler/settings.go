package compiler

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"apimemcp/compiler/diag"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Limits on settings. Lengths are in characters.
const (
	MaxSampleURLs        = 20
	MaxDescriptionLength = 1000
	maxSettingLength     = 8000
)

// settingsCheck has a method for each setting, which returns it normalised and records its faults.
type settingsCheck struct {
	diagnostics Diagnostics
	// domain is empty if the author's was refused.
	domain string
	inputs map[string]input
	// inputsUnknown is set if the inputSchema was refused.
	inputsUnknown bool
	storedSchemas []string
}

func (c *settingsCheck) settings(s template.Settings) template.Settings {
	var err error
	if err = CheckID(s.ID); err != nil {
		c.refuse(diag.InvalidID, "templateId", err.Error(), "")
	}
	if s.Domain == "" {
		s.Domain = template.URLPrefix(cmp.Or(append([]string{s.FixedTargetURL}, s.SampleURLs...)...))
	}
	if c.domain, err = NormalizeDomain(s.Domain); err != nil {
		c.refuse(diag.InvalidDomain, "domainPattern", err.Error(), "")
	}
	s.Domain = c.domain
	s.Description = c.text("description", s.Description, MaxDescriptionLength)
	s.URLPattern = c.urlPattern(s.URLPattern)
	s.InputSchema = c.inputSchema(s.InputSchema)
	s.OutputSchema, _ = c.schema("outputSchema", s.OutputSchema)
	s.FixedTargetURL = c.text("fixedTargetUrl", s.FixedTargetURL, maxSettingLength)
	if s.FixedTargetURL != "" && c.inputsInURL("fixedTargetUrl", s.FixedTargetURL) {
		c.url("fixedTargetUrl", s.FixedTargetURL)
	}
	s.Engine = c.engine(s.Engine)
	s.WaitStrategy = choose(c, "waitStrategy", s.WaitStrategy, template.DOMContentLoaded, template.Load, template.NetworkIdle)
	s.ReadySelector = c.selector("readySelector", s.ReadySelector, s.Engine)
	s.Paginate = c.paginate(s.Paginate, s.Engine)
	s.Follow = c.follow(s.Follow)
	s.SignIn = c.signIn(s.SignIn, s.ID)
	s.AllowStatus = c.allowStatus(s.AllowStatus)
	if limit := int(template.MaxTimeout.Milliseconds()); s.TimeoutMs < 0 || s.TimeoutMs > limit {
		c.refuse(diag.InvalidSetting, "timeoutMs", fmt.Sprintf("timeoutMs is %d; it must be from 1 to %d.", s.TimeoutMs, limit),
			fmt.Sprintf("Leave it out for the default of %d.", template.DefaultTimeout.Milliseconds()))
	} else if s.TimeoutMs > 0 && s.TimeoutMs < 1000 {
		c.report(diag.Warning, diag.InvalidSetting, "timeoutMs", fmt.Sprintf("timeoutMs is %d milliseconds, in which few pages load.", s.TimeoutMs),
			fmt.Sprintf("For %d seconds, write %[1]d000.", s.TimeoutMs))
	}
	s.SampleURLs = c.sampleURLs(s.SampleURLs)
	return s
}

func (c *settingsCheck) report(severity diag.Severity, code diag.Code, field, message, suggestion string) {
	c.diagnostics = append(c.diagnostics, Diagnostic{Severity: severity, Code: code, Field: field, Message: message, Suggestion: suggestion})
}

func (c *settingsCheck) refuse(code diag.Code, field, message, suggestion string) {
	c.report(diag.Error, code, field, message, suggestion)
}

// quote shows a setting's value in a message, however long it is.
func quote(value string) string {
	return strconv.Quote(diag.Clip([]rune(value), 1))
}

// text returns nothing when it refuses the value.
func (c *settingsCheck) text(field, value string, limit int) string {
	value = strings.TrimSpace(value)
	switch length := utf8.RuneCountInString(value); {
	case length > limit:
		c.refuse(diag.InvalidSetting, field, fmt.Sprintf("%s has %d characters; the limit is %d.", field, length, limit), "Shorten it.")
	case !utf8.ValidString(value):
		c.refuse(diag.BadEncoding, field, field+" is not valid UTF-8.", "Give it as UTF-8.")
	default:
		return value
	}
	return ""
}

func choose[T ~string](c *settingsCheck, field string, value T, choices ...T) T {
	choice := T(strings.ToLower(strings.TrimSpace(string(value))))
	if choice == "" || slices.Contains(choices, choice) {
		return choice
	}
	names := make([]string, len(choices))
	for i, name := range choices {
		names[i] = strconv.Quote(string(name))
	}
	c.refuse(diag.InvalidSetting, field, fmt.Sprintf("There is no %s %s.", field, quote(string(value))),
		"Use one of "+strings.Join(names, ", ")+"; the first is the default.")
	return ""
}

func (c *settingsCheck) engine(engine template.Engine) template.Engine {
	return choose(c, "engine", engine, template.Browser, template.Static, template.Auto)
}

func (c *settingsCheck) allowStatus(statuses []int) []int {
	statuses = slices.Compact(slices.Sorted(slices.Values(statuses)))
	if i := slices.IndexFunc(statuses, func(status int) bool { return status < 100 || status > 999 }); i >= 0 {
		c.refuse(diag.InvalidSetting, "allowStatus", fmt.Sprintf("%d is not an HTTP status.", statuses[i]),
			"List the error statuses whose pages are data, such as 404.")
	}
	return statuses
}

func (c *settingsCheck) sampleURLs(urls []string) []string {
	if len(urls) > MaxSampleURLs {
		c.refuse(diag.InvalidSetting, "sampleUrls", fmt.Sprintf("There are %d sample URLs; the limit is %d.", len(urls), MaxSampleURLs),
			"Keep a few that differ from each other.")
		return nil
	}
	var checked []string
	for _, raw := range urls {
		if raw = c.url("sampleUrls", raw); !slices.Contains(checked, raw) {
			checked = append(checked, raw)
		}
	}
	return checked
}

// url keeps the author's spelling, in which braces may name inputs.
func (c *settingsCheck) url(field, raw string) string {
	before := len(c.diagnostics)
	if raw = c.text(field, raw, maxSettingLength); len(c.diagnostics) > before {
		return ""
	}
	target, err := web.ParseURL(raw)
	switch {
	case err != nil:
		c.refuse(diag.InvalidURL, field, err.Error(), "")
		return raw
	case target.User != nil:
		c.refuse(diag.SecretInURL, field, "The URL on "+target.Host+" holds a user name or password, and templates are files that get committed.",
			"Remove the part before the @, and give credentials when you run the template.")
	case template.RedactURL(c.withoutInputs(raw)) != c.withoutInputs(raw):
		c.report(diag.Warning, diag.SecretInURL, field, quote(template.RedactURL(raw))+" seems to hold a secret, and templates are files that get committed.",
			"If it does, leave the URL out and give it when you run the template.")
	}
	c.warnOffDomain(field, target.Hostname())
	return raw
}

func (c *settingsCheck) warnOffDomain(field, host string) {
	if c.domain != "" && !template.Covers(c.domain, host) {
		c.report(diag.Warning, diag.OffDomain, field, fmt.Sprintf("The host %s is outside the template's domain %s.", quote(host), c.domain),
			"Check both: a template is chosen by URL only on its domain.")
	}
}

// urlPattern reduces a URL or a host and path to the path, with its route if it has one.
func (c *settingsCheck) urlPattern(pattern string) string {
	const field = "urlPattern"
	pattern, fragment, _ := strings.Cut(c.text(field, pattern, maxSettingLength), "#")
	// An application may tell its pages apart by their fragments.
	if strings.HasPrefix(fragment, "/") || strings.HasPrefix(fragment, "!") {
		pattern += "#" + fragment
	}
	if pattern == "" || pattern[0] == '/' && !strings.HasPrefix(pattern, "//") {
		return pattern
	}
	if pattern[0] == '^' {
		c.refuse(diag.InvalidSetting, field, "urlPattern is not a regular expression.", `Write a path in which * stands for any text, such as "/products/*".`)
		return ""
	}
	address, hasScheme := strings.CutPrefix(pattern, "//")
	if scheme, rest, found := strings.Cut(pattern, "://"); found && !strings.ContainsAny(scheme, "/?") {
		address, hasScheme = rest, true
	}
	site := address
	if end := strings.IndexAny(address, "/?"); end >= 0 {
		site = address[:end]
	}
	path := address[len(site):]
	host, err := NormalizeDomain(strings.TrimSuffix(strings.TrimSuffix(site, "*"), ":"))
	onDomain := err == nil && template.Covers(c.domain, host)
	namesSite := hasScheme || onDomain || err == nil && strings.HasPrefix(path, "/") && strings.ContainsAny(site, ".:")
	switch {
	case !namesSite && pattern[0] == '*':
		return pattern
	case !namesSite:
		return "/" + pattern
	case err == nil:
		c.warnOffDomain(field, host)
	}
	switch {
	case path == "":
		return ""
	case path[0] == '?':
		return "/" + path
	}
	return path
}
