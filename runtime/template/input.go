package template

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{[A-Za-z_][\w-]*\}`) })

// Placeholders lists the names that stand in braces in text, in order and without repeats.
// Only those of declared inputs are ever replaced.
func Placeholders(text string) []string {
	var names []string
	seen := map[string]bool{}
	for _, match := range placeholder().FindAllString(text, -1) {
		if name := match[1 : len(match)-1]; !seen[name] {
			names, seen[name] = append(names, name), true
		}
	}
	return names
}

// NeededBySteps lists the Placeholders of startURL, and of the steps that cannot do without their inputs.
func (t *Template) NeededBySteps(startURL string) []string {
	needed := Placeholders(startURL)
	for _, step := range t.Steps {
		if !step.IfGiven {
			needed = append(needed, slices.DeleteFunc(step.Placeholders(), func(name string) bool { return slices.Contains(needed, name) })...)
		}
	}
	return needed
}

// Placeholders are those of the fields into which inputs are filled.
func (s Step) Placeholders() []string {
	return Placeholders(s.Value + " " + s.URL + " " + strings.Join(s.Values, " "))
}

// UsesInput reports whether a declared input can make a difference to a run that does or does not start at FixedTargetURL.
func (t *Template) UsesInput(name string, atFixedTarget bool) bool {
	passes := func(follow Follow) bool {
		return slices.Contains(slices.Collect(maps.Values(follow.Input)), "{"+name+"}")
	}
	switch {
	case slices.ContainsFunc(t.Follow, passes):
		return true
	case t.Script.Code != "" && !slices.Contains(strings.Fields(t.Script.UnreadInputs), name):
		return true
	case t.Calls != nil:
		fills := func(use Use) bool { return use.Name == name && !use.Vault }
		return slices.ContainsFunc(t.Calls, func(call Call) bool { return slices.ContainsFunc(call.Uses(), fills) })
	case atFixedTarget && slices.Contains(Placeholders(t.FixedTargetURL), name):
		return true
	}
	return slices.ContainsFunc(t.Steps, func(step Step) bool { return slices.Contains(step.Placeholders(), name) })
}

// FillText replaces each {name} that values has. Other braces stay, and so do those in a value.
func FillText(text string, values map[string]string) string {
	return fill(text, values, func(value string) string { return value })
}

// FillURL is FillText with each value escaped, so that it stays one path segment or one
// parameter. Nothing is filled into the scheme or the host.
func FillURL(rawURL string, values map[string]string) string {
	fixed := URLPrefix(rawURL)
	return fixed + fill(rawURL[len(fixed):], values, escapeComponent)
}

func escapeComponent(value string) string {
	return strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
}

// URLPrefix is a URL's text up to the end of its host and port; empty for a relative one.
func URLPrefix(rawURL string) string {
	rest := rawURL
	if colon := strings.IndexAny(rawURL, `:/\?#`); colon >= 0 && rawURL[colon] == ':' {
		rest = rawURL[colon+1:]
	} else if !strings.HasPrefix(strings.ReplaceAll(rawURL, `\`, "/"), "//") {
		return ""
	}
	rest = strings.TrimLeft(rest, "/\\\t\r\n")
	if end := strings.IndexAny(rest, `/\?#`); end >= 0 {
		return rawURL[:len(rawURL)-len(rest)+end]
	}
	return rawURL
}

func fill(text string, values map[string]string, escape func(string) string) string {
	if len(values) == 0 {
		return text
	}
	return placeholder().ReplaceAllStringFunc(text, func(match string) string {
		if value, ok := values[match[1:len(match)-1]]; ok {
			return escape(value)
		}
		return match
	})
}

// InputVariable names the environment variable from which a secret input is taken.
func InputVariable(name string) string {
	return "APIMEMCP_INPUT_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}
