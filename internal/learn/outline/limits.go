package outline

import (
	"fmt"
	"strings"

	"apimemcp/compiler/synth"
	"apimemcp/runtime/template"
)

// sizeLimits says how much of the findings an outline shows.
type sizeLimits struct {
	// bytes is the size within which the result is accepted.
	bytes int
	// scripts is how many groups come with their fields and a script.
	scripts int
	// entries limits each section, and list each list inside an entry.
	entries, list int
	fields        int
	samples       int
	// text and url are the characters of each, and shape the bytes of a section's first shape.
	text, url, shape int
}

// sizeLevels are tried in order. The last fits whatever the script can return.
var sizeLevels = []sizeLimits{
	{bytes: usualBytes * 2 / 3, scripts: 3, entries: 6, list: 12, fields: 30, samples: 3, text: 80, url: 300, shape: 900},
	{bytes: usualBytes, scripts: 2, entries: 5, list: 10, fields: 30, samples: 2, text: 64, url: 300, shape: 700},
	{bytes: usualBytes, scripts: 1, entries: 3, list: 8, fields: 30, samples: 2, text: 48, url: 200, shape: 450},
	{bytes: MaxBytes, scripts: 1, entries: 3, list: 8, fields: 30, samples: 2, text: 48, url: 200, shape: 450},
	{bytes: MaxBytes, scripts: 1, entries: 1, list: 4, fields: 30, samples: 1, text: 32, url: 100, shape: 200},
	{bytes: MaxBytes, scripts: 1, entries: 1, list: 4, fields: 6, samples: 1, text: 32, url: 100, shape: 200},
	{bytes: MaxBytes, text: 32, url: 32},
}

func (a sizeLimits) apply(found *findings) findings {
	omitted := map[string]int{}
	cut := findings{
		Title:         clip(found.Title, 2*a.text),
		Meta:          map[string]string{},
		Headings:      each(first(found.Headings, a.list), a.clip),
		Details:       a.scripted(found.Details),
		Main:          found.Main,
		Paginate:      found.Paginate,
		MissingFields: each(first(found.MissingFields, 30), a.clip),
		Groups:        section(omitted, "groups", found.Groups, a.entries, a.group),
		Tables:        section(omitted, "tables", found.Tables, a.entries, a.table),
		Forms:         section(omitted, "forms", found.Forms, a.entries, a.form),
		Iframes:       section(omitted, "iframes", found.Iframes, a.entries, a.place),
		ShadowRoots:   section(omitted, "shadowRoots", found.ShadowRoots, a.entries, a.place),

		JSONLD:       section(omitted, "jsonLd", found.JSONLD, a.entries, a.data),
		EmbeddedJSON: section(omitted, "embeddedJson", found.EmbeddedJSON, a.entries, a.data),
		JSONCalls:    section(omitted, "jsonCalls", found.JSONCalls, 2*a.entries, a.data),
		Omitted:      omitted,
	}
	for name, content := range found.Meta {
		if content != "" {
			cut.Meta[name] = clip(content, 3*a.text/2)
		}
	}
	return cut
}

// section cuts the first entries of a section, and counts the others.
func section[T any](omitted map[string]int, name string, entries []T, limit int, cut func(rank int, entry T) T) []T {
	var kept []T
	for rank, entry := range first(entries, limit) {
		kept = append(kept, cut(rank, entry))
	}
	if len(entries) > limit {
		omitted[name] = len(entries) - limit
	}
	return kept
}

func (a sizeLimits) group(rank int, g group) group {
	if rank >= a.scripts || g.Minor {
		g.Sample, g.Fields = a.clip(g.Excerpt()), nil
		return g
	}
	return a.scripted(g)
}

func (a sizeLimits) scripted(g group) group {
	g.Fields = each(first(g.Fields, a.fields), func(f synth.Field) synth.Field {
		f.Samples = each(first(f.Samples, a.samples), a.clip)
		return f
	})
	g.Script = g.Suggestion.Script()
	return g
}

func (a sizeLimits) table(_ int, t table) table {
	t.Headers, t.Sample = a.texts(t.Headers, 2*a.list), a.texts(t.Sample, 2*a.list)
	return t
}

func (a sizeLimits) form(_ int, f form) form {
	f.Action, f.Hidden = clip(f.Action, a.url), a.texts(f.Hidden, a.list/2)
	more := len(f.Fields) - 2*a.list
	f.Fields = each(first(f.Fields, 2*a.list), func(c control) control {
		c.Name, c.Label, c.Options = clip(c.Name, a.url), a.clip(c.Label), a.texts(c.Options, a.list/2)
		return c
	})
	if more > 0 {
		f.Fields = append(f.Fields, control{Name: fmt.Sprintf("…%d more", more)})
	}
	return f
}

func (a sizeLimits) place(_ int, p place) place {
	p.URL, p.Text = clip(p.URL, a.url), a.clip(p.Text)
	return p
}

func (a sizeLimits) data(rank int, d data) data {
	if d.URL = clip(d.URL, a.url); d.value != nil {
		d.Shape = d.value.shape(a.shape / min(rank+1, 3))
	}
	return d
}

// texts shortens a list, and says by how much.
func (a sizeLimits) texts(texts []string, limit int) []string {
	kept := each(first(texts, limit), a.clip)
	if len(texts) > limit {
		kept = append(kept, fmt.Sprintf("…%d more", len(texts)-limit))
	}
	return kept
}

func (a sizeLimits) clip(text string) string {
	return clip(text, a.text)
}

// clip shortens text to limit characters. A URL loses its secrets first.
func clip(text string, limit int) string {
	if strings.HasPrefix(text, "http") || strings.HasPrefix(text, "/") {
		text = template.RedactURL(text)
	}
	for at := range text {
		if limit--; limit < 0 {
			return text[:at] + "…"
		}
	}
	return text
}

func first[T any](list []T, n int) []T {
	return list[:min(n, len(list))]
}

func each[T any](list []T, change func(T) T) []T {
	var changed []T
	for _, item := range list {
		changed = append(changed, change(item))
	}
	return changed
}
