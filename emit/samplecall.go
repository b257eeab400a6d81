package emit

import (
	"encoding/json"
	"slices"
	"strings"
)

// sampleCall is the call that a guide shows, in each of the ways to make it.
type sampleCall struct {
	id     string
	layout Layout
	// url is empty if the template's own is meant.
	url    string
	inputs []input
}

// choose takes the inputs that a call cannot do without, or else one to show how it is done.
// It returns the stand-ins for those of which the schema suggests no value.
func (c *sampleCall) choose(inputs []input) (unreal []string) {
	public := slices.DeleteFunc(slices.Clone(inputs), func(in input) bool { return in.Variable != "" || in.unused })
	for _, in := range public {
		if in.Required {
			c.inputs = append(c.inputs, in)
		}
	}
	if c.inputs == nil && len(public) > 0 {
		first := max(0, slices.IndexFunc(public, func(in input) bool { return in.example != nil }))
		c.inputs = public[first : first+1]
	}
	for i, in := range c.inputs {
		if in.example == nil || !isPasteable(in.text()) {
			unreal = append(unreal, strings.ToUpper(in.Name))
			c.inputs[i].example = json.RawMessage(jsonText(strings.ToUpper(in.Name)))
		}
	}
	return unreal
}

// text is the example as it is typed on a command line.
func (in input) text() string {
	var text string
	if json.Unmarshal(in.example, &text) == nil {
		return text
	}
	var items []string
	if json.Unmarshal(in.example, &items) == nil && len(items) > 0 {
		return items[0]
	}
	return strings.Join(strings.Fields(string(in.example)), "")
}

// isPasteable also rules out the empty word, which Windows PowerShell drops.
func isPasteable(text string) bool {
	spaceless := strings.ReplaceAll(text, " ", "")
	return spaceless != "" && pasteableURL(spaceless) == spaceless
}

func (c *sampleCall) commands(quote func(string) string) string {
	word := func(text string) string {
		if strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz0123456789=_-") == "" {
			return text
		}
		return quote(text)
	}
	var set, flags string
	if c.url != "" {
		set, flags = " "+quote(c.url), " "+quote(c.url)
	}
	for _, in := range c.inputs {
		pair := " --set " + word(in.Name+"="+in.text())
		switch set += pair; {
		case !in.HasFlag:
			flags += pair
		case in.isSwitch || strings.HasPrefix(in.text(), "-"):
			flags += " " + word("--"+in.Name+"="+in.text())
		default:
			flags += " --" + in.Name + " " + word(in.text())
		}
	}
	goRun := "go run ./apis/"
	if c.layout.NestedModule {
		goRun = "go -C apis run ./"
	}
	return "apimemcp run " + c.id + set + "\n" + goRun + c.id + flags + "\nnode apis/" + c.id + ".mjs" + flags
}

func (c *sampleCall) toolCall() string {
	return c.arguments("targetUrl", `"templateId": `+jsonText(c.id))
}

// requests are the call over HTTP, from a POSIX shell and from PowerShell.
func (c *sampleCall) requests() (curl, restMethod string) {
	address, body := UsualServer+"/api/run/"+c.id, c.arguments("url")
	return "curl " + address + " -d " + shellWord(body),
		"Invoke-RestMethod " + address + " -Method Post -ContentType 'application/json; charset=utf-8' -Body " + powerShellWord(body)
}

// arguments is a JSON object of the members given, the URL and the inputs.
func (c *sampleCall) arguments(urlName string, members ...string) string {
	if c.url != "" {
		members = append(members, jsonText(urlName)+": "+jsonText(c.url))
	}
	var values []string
	for _, in := range c.inputs {
		values = append(values, jsonText(in.Name)+": "+string(in.example))
	}
	if values != nil {
		members = append(members, `"input": {`+strings.Join(values, ", ")+"}")
	}
	return "{" + strings.Join(members, ", ") + "}"
}
