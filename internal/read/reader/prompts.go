package reader

import (
	"cmp"
	"slices"
	"strings"

	"apimemcp/internal/read/messages"
)

// Prompt is a request that a person can pick in their client. Its first argument is the URL.
type Prompt struct {
	Name      string
	Arguments []string
}

// Prompts go with the fetch tools.
var Prompts = []Prompt{
	{"fetch-website", []string{"url", "format", "useBrowser"}},
	{"extract-content", []string{"url", "selector", "dataType"}},
	{"debug-fetch", []string{"url", "error"}},
}

// Describe says what a prompt, or an argument of one, is for.
func Describe(name string) string {
	return messages.Text("about."+name, nil)
}

// Text fills in the prompt.
func (p Prompt) Text(arguments map[string]string) (string, error) {
	format := Format(strings.ToLower(cmp.Or(arguments["format"], string(Markdown))))
	if format == "text" {
		format = Text
	}
	if strings.TrimSpace(arguments["url"]) == "" {
		return "", invalid("prompt.noURL", nil)
	} else if !slices.Contains(Formats, format) {
		return "", invalid("fetch.badFormat", nil)
	}
	values := messages.Values{"tool": format.Tool(), "browser": strings.EqualFold(arguments["useBrowser"], "true")}
	for _, name := range p.Arguments {
		values[name] = arguments[name]
	}
	return messages.Text("prompt."+p.Name, values), nil
}

// Tool is the name of the MCP tool that reads in this format.
func (f Format) Tool() string {
	return "fetch_" + string(f)
}
