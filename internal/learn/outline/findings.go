package outline

import (
	"apimemcp/compiler/synth"
	"apimemcp/runtime/template"
)

// findings is what the script returns and, once cut to size, the outline itself.
type findings struct {
	// Document is only read.
	Document string            `json:"document,omitempty"`
	Title    string            `json:"title,omitempty"`
	Meta     map[string]string `json:"meta,omitempty"`
	Headings []string          `json:"headings,omitempty"`
	// Main names the section with what the page is mainly about: groups or details.
	Main   string  `json:"main,omitempty"`
	Groups []group `json:"groups,omitempty"`
	// Paginate has led past the first page of the first group.
	Paginate *template.Paginate `json:"paginate,omitempty"`
	Details  group              `json:"details,omitzero"`
	// MissingFields were asked for, and the main section lacks them.
	MissingFields []string `json:"missingFields,omitempty"`
	Tables        []table  `json:"tables,omitempty"`
	Forms         []form   `json:"forms,omitempty"`
	Iframes       []place  `json:"iframes,omitempty"`
	ShadowRoots   []place  `json:"shadowRoots,omitempty"`
	JSONLD        []data   `json:"jsonLd,omitempty"`
	EmbeddedJSON  []data   `json:"embeddedJson,omitempty"`
	JSONCalls     []data   `json:"jsonCalls,omitempty"`
	// Omitted counts, by section, the entries that were found but did not fit.
	Omitted map[string]int `json:"omitted,omitempty"`
}

// group is a list, or the page's record.
type group struct {
	synth.Suggestion
	// Sample stands in for the fields and the script of a lesser group.
	Sample string `json:"sample,omitempty"`
	Script string `json:"script,omitempty"`
}

// elements come from the script by their positions, and are shown by their selector.
type elements struct {
	At       []synth.Position `json:"at,omitempty"`
	Selector string           `json:"selector,omitempty"`
}

func (e elements) named(page *synth.Page) elements {
	return elements{Selector: page.Selector(synth.Search{Wanted: e.At})}
}

type table struct {
	elements
	Headers []string `json:"headers,omitempty"`
	Rows    int      `json:"rows"`
	Sample  []string `json:"sample"`
}

type form struct {
	elements
	Action string    `json:"action"`
	Method string    `json:"method"`
	Fields []control `json:"fields"`
	// Hidden has the names of the hidden fields.
	Hidden []string `json:"hidden,omitempty"`
}

type control struct {
	Name     string   `json:"name"`
	Type     string   `json:"type,omitempty"`
	Label    string   `json:"label,omitempty"`
	Required bool     `json:"required,omitempty"`
	Options  []string `json:"options,omitempty"`
}

// place is an element that leads to more content.
type place struct {
	elements
	Count int    `json:"count,omitempty"`
	URL   string `json:"url,omitempty"`
	Text  string `json:"text,omitempty"`
}

// data is a JSON value, which either an expression or a request yields.
type data struct {
	Expression string `json:"expression,omitempty"`
	Method     string `json:"method,omitempty"`
	URL        string `json:"url,omitempty"`
	Status     int    `json:"status,omitempty"`
	Shape      string `json:"shape,omitempty"`
	Error      string `json:"error,omitempty"`
	value      *value
}
