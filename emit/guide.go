package emit

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"apimemcp/runtime/template"
)

// placeholderPath ends the URL of a guide whose template has no real one.
const placeholderPath = "/PATH-OF-THE-PAGE"

// guideData is what guide.md.tmpl shows.
type guideData struct {
	*template.Template
	Layout
	Source string
	Inputs []input
	// DefaultURL is the one used when a call names none.
	DefaultURL string
	// Unreal are the parts of the commands that the reader must replace.
	Unreal []string
	// Secrets are the variables that the commands need.
	Secrets                     []string
	Shell, PowerShell, ToolCall string
	Curl, RestMethod            string
	StepLines                   []string
	CallLines                   []string
	SavedSecrets                []savedSecret
	FillsLogin                  bool
	// These are of all the templates that a run may reach.
	Packages                       string
	NeedsPlaywright, IsBrowserless bool
	MaxPages                       int
	Output, OutputSchema           string
}

// summaryOf has what the guide's opening paragraph shows.
func summaryOf(t *template.Template, inputs []input) guideData {
	data := guideData{Template: t, Inputs: inputs}
	if t.Calls == nil {
		data.DefaultURL = publicPattern(t.FixedTargetURL, inputs)
	}
	if t.Paginate != nil {
		data.MaxPages = cmp.Or(t.Paginate.MaxPages, template.DefaultMaxPages)
	}
	return data
}

// guide returns apis/<id>.md.
func guide(api API, inputs []input, layout Layout) []byte {
	t := api.Template
	example := cmp.Or(api.Example, &template.Example{})
	data := summaryOf(t, inputs)
	data.Layout, data.Source, data.Output = layout, cmp.Or(readable(api.Source), t.Script.Code), example.Output
	call := sampleCall{id: t.ID, layout: layout}
	// A URL would take the place of the one that the inputs and tokens are filled into.
	if t.FixedTargetURL == "" || len(inputs)+len(t.Steps)+len(t.Calls)+len(t.VaultUses()) == 0 {
		call.url, data.Unreal = sampleURL(t, example)
	}
	for _, in := range inputs {
		if in.Variable != "" && t.Allowlist == nil {
			data.Secrets = append(data.Secrets, in.Variable)
		}
	}
	data.Unreal = append(data.Unreal, call.choose(inputs)...)
	data.Shell, data.PowerShell, data.ToolCall = call.commands(shellWord), call.commands(powerShellWord), call.toolCall()
	data.Curl, data.RestMethod = call.requests()
	for _, step := range t.Steps {
		data.StepLines = append(data.StepLines, stepLine(step))
	}
	for _, call := range t.Calls {
		data.CallLines = append(data.CallLines, callLine(call))
	}
	data.SavedSecrets, data.Packages = savedSecrets(t), strings.Join(NodePackages(t), " ")
	data.NeedsPlaywright = strings.Contains(data.Packages, "playwright")
	data.IsBrowserless = !slices.ContainsFunc(slices.Collect(t.WithFollowed()), func(each *template.Template) bool { return !each.Engine.IsBrowserless() })
	data.FillsLogin = slices.ContainsFunc(t.Steps, func(step template.Step) bool { return step.Vault != "" && !step.Vault.IsToken() })
	if t.OutputSchema != nil {
		data.OutputSchema, _ = readableJSON(t.OutputSchema) // The compiler found it valid.
	}
	return render("guide.md.tmpl", data)
}

func sampleURL(t *template.Template, example *template.Example) (sample string, unreal []string) {
	switch sample = publicURL(cmp.Or(example.URL, t.FixedTargetURL, cmp.Or(t.SampleURLs...))); {
	case strings.Contains(sample, "="+template.Redacted):
		return sample, []string{template.Redacted}
	case sample != "":
		return sample, nil
	}
	host := t.Domain
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	return publicURL("https://" + host + placeholderPath), []string{placeholderPath}
}

func publicURL(raw string) string {
	return pasteableURL(template.RedactURL(raw))
}

// publicPattern does not take the {key} of ?key={key} for a secret.
func publicPattern(pattern string, inputs []input) string {
	blanks := map[string]string{}
	for _, in := range inputs {
		blanks[in.Name] = ""
	}
	if bare := template.FillText(template.WithoutTokens(pattern), blanks); template.RedactURL(bare) == bare {
		return pasteableURL(pattern)
	}
	return publicURL(pattern)
}

// stepLine is Markdown that names a step's best selector and what else sets it apart.
func stepLine(step template.Step) string {
	line := markdownProse(string(step.Type))
	add := func(label, text string) {
		if span := markdownSpan(text); span != "" {
			line += " " + label + span
		}
	}
	add("", step.Key+step.URL)
	add("", cmp.Or(step.Selectors...))
	add("with ", step.Value+strings.Join(step.Values, ", "))
	add("with the saved ", string(step.Vault))
	add("until ", step.State)
	add("in the frame ", strings.Join(step.Frame, " › "))
	if step.DurationMs > 0 {
		line += " " + strconv.Itoa(step.DurationMs) + " ms"
	}
	if step.Tab != nil && *step.Tab > 0 {
		line += " in tab " + strconv.Itoa(*step.Tab)
	}
	add("and answer its dialog with ", step.Dialog)
	return line
}

func jsonText(text string) string {
	quoted, _ := readableJSON(text) // A string always has one.
	return quoted
}

// readableJSON is indented, and leaves the & and < of URLs and selectors as they are.
func readableJSON(value any) (string, error) {
	text, err := template.JSON(value, "  ")
	return showHidden(string(text)), err
}

// Index returns apis/README.md, which lists all templates by id.
func Index(all []*template.Settings, layout Layout) []byte {
	index := render("index.md.tmpl", struct {
		Layout
		Any bool
	}{layout, len(all) > 0})
	// Every registration writes all the rows, which text/template would make its main cost.
	const usualRow = 128
	index = slices.Grow(index, len(all)*usualRow)
	for _, api := range slices.SortedFunc(slices.Values(all), func(a, b *template.Settings) int { return cmp.Compare(a.ID, b.ID) }) {
		site := markdownProse(api.Domain)
		if api.URLPattern != "" {
			site += " " + markdownProse(api.URLPattern)
		}
		for _, part := range [...]string{
			"| [", markdownProse(api.ID), "](", url.QueryEscape(api.ID), ".md) | ", site, " | ",
			markdownProse(string(cmp.Or(api.Engine, template.Browser))), " | ", markdownProse(api.Description), " |\n",
		} {
			index = append(index, part...)
		}
	}
	return index
}

// readable drops what depends on the author's editor.
func readable(source string) string {
	return strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(source, "\uFEFF"), "\r\n", "\n"))
}
