package emit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"apimemcp/runtime/template"
)

// placeholderPath ends the URL of a guide whose template has no real one.
const placeholderPath = "/PATH-OF-THE-PAGE"

// guideData is what guide.md.tmpl shows.
type guideData struct {
	*template.Template
	Layout
	// URL is the one in the commands, and DefaultURL the one used when a call names none.
	URL, DefaultURL string
	// Unreal is the part of URL that the reader must replace, if any.
	Unreal   string
	ToolCall string
	Output   string
}

// guide returns apis/<id>.md.
func guide(api API, layout Layout) []byte {
	t := api.Template
	example := cmp.Or(api.Example, &template.Example{})
	data := guideData{Template: t, Layout: layout, Output: example.Output, DefaultURL: publicURL(t.FixedTargetURL)}

	data.URL = publicURL(cmp.Or(example.URL, t.FixedTargetURL, cmp.Or(t.SampleURLs...)))
	if data.URL == "" {
		host := t.Domain
		if strings.Contains(host, ":") {
			host = "[" + host + "]"
		}
		data.URL, data.Unreal = publicURL("https://"+host+placeholderPath), placeholderPath
	} else if strings.Contains(data.URL, "="+template.Redacted) {
		data.Unreal = template.Redacted
	}
	data.ToolCall = `{"templateId": ` + jsonText(t.ID) + `, "targetUrl": ` + jsonText(data.URL) + `}`
	return render("guide.md.tmpl", data)
}

func publicURL(raw string) string {
	return pasteableURL(template.RedactURL(raw))
}

func jsonText(text string) string {
	quoted, _ := readableJSON(text) // A string always has one.
	return quoted
}

// readableJSON is indented, and leaves the & and < of URLs and selectors as they are.
func readableJSON(value any) (string, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return showHidden(strings.TrimSpace(out.String())), err
}

// Index returns apis/README.md, which lists all templates by id.
func Index(all []template.Settings, layout Layout) []byte {
	type row struct {
		*template.Settings
		Guide string
	}
	rows := make([]row, len(all))
	for i := range all {
		rows[i] = row{&all[i], url.QueryEscape(all[i].ID) + ".md"}
	}
	slices.SortFunc(rows, func(a, b row) int { return cmp.Compare(a.ID, b.ID) })
	return render("index.md.tmpl", struct {
		Layout
		Rows []row
	}{layout, rows})
}
