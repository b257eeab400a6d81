// Package outline tells an agent what is worth extracting from a page, in few bytes.
// A script copies the page in Chromium, package synth proposes its lists and its record, and Describe cuts all to size.
package outline

import (
	"embed"
	"encoding/json"
	"fmt"

	"apimemcp/compiler/locate"
	"apimemcp/compiler/synth"
	"apimemcp/runtime/job"
	"apimemcp/runtime/template"
)

const (
	// MaxBytes is the size that no outline exceeds.
	MaxBytes = 12 << 10
	// usualBytes is the size above which an outline gives up its less useful parts.
	usualBytes = 6 << 10
)

//go:embed page/*.js
var sources embed.FS

// Script is the read-only script whose value Describe takes. Run it as a survey.
func Script() template.Script {
	return template.Script{Code: "async function () {\n" + Source() + "return outlinePage();\n}"}
}

// Source declares the functions that look at a page, with those of packages locate and synth.
func Source() string {
	return locate.TreeSource + synth.SnapshotSource + locate.Bundle(sources)
}

// Options say what an outline is made from, besides the page.
type Options struct {
	// Calls are the page's JSON calls.
	Calls []job.DataCall
	// Fields, if any, are the names of those that are wanted.
	Fields []string
	// FirstPager, if set, tries ways to the next page of a script's list, and gives the first that works, or nil.
	FirstPager func(script string, pagers []template.Paginate) *template.Paginate
}

// Describe makes the outline, a JSON object, from Script's value.
func Describe(pageJSON json.RawMessage, options Options) (json.RawMessage, error) {
	var found findings
	if err := json.Unmarshal(pageJSON, &found); err != nil {
		return nil, fmt.Errorf("The page's own code disturbed the outline script, whose result cannot be read: %w", err)
	}
	page, err := synth.Load(found.Document, options.Calls)
	if err != nil {
		return nil, err
	}
	found.addSuggestions(page, options)
	found.addSelectors(page)
	found.addData(page, options.Calls)
	for _, limit := range sizeLevels {
		text, err := template.JSON(limit.apply(&found), "")
		if err != nil {
			return nil, err
		}
		if len(text) < limit.bytes {
			return text, nil
		}
	}
	return nil, fmt.Errorf("The page's own code disturbed the outline script, whose result does not fit in %d bytes.", MaxBytes)
}

func (f *findings) addSuggestions(page *synth.Page, options Options) {
	proposed := page.Suggest(options.Fields)
	f.Headings, f.Details.Suggestion, f.MissingFields = page.Headings(), proposed.Record, proposed.Missing
	for _, list := range proposed.Lists {
		f.Groups = append(f.Groups, group{Suggestion: list})
	}
	if !proposed.IsRecord {
		f.Main = "groups"
	} else if len(f.Details.Fields) > 0 {
		f.Main = "details"
	}
	if len(f.Groups) > 0 && !f.Groups[0].Minor && options.FirstPager != nil {
		f.Paginate = options.FirstPager(proposed.Lists[0].Script(), proposed.Lists[0].Pagers())
	}
}

func (f *findings) addSelectors(page *synth.Page) {
	for i := range f.Tables {
		f.Tables[i].elements = f.Tables[i].named(page)
	}
	for i := range f.Forms {
		f.Forms[i].elements = f.Forms[i].named(page)
	}
	for _, places := range [][]place{f.Iframes, f.ShadowRoots} {
		for i := range places {
			places[i].elements = places[i].named(page)
		}
	}
}
