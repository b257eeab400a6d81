package outline

import (
	"encoding/json"

	"apimemcp/compiler/extract"
)

// findings is what the script returns and, once cut to size, the outline itself.
type findings struct {
	Title       string            `json:"title,omitempty"`
	Meta        map[string]string `json:"meta,omitempty"`
	Headings    []string          `json:"headings,omitempty"`
	Groups      []group           `json:"groups,omitempty"`
	Details     record            `json:"details,omitzero"`
	Tables      []table           `json:"tables,omitempty"`
	Pairs       []pairs           `json:"pairs,omitempty"`
	Forms       []form            `json:"forms,omitempty"`
	NextPage    place             `json:"nextPage,omitzero"`
	Iframes     []place           `json:"iframes,omitempty"`
	ShadowRoots []place           `json:"shadowRoots,omitempty"`
	// Embedded is only read. addData sorts it into the next two.
	Embedded     []embedded `json:"embedded,omitempty"`
	JSONLD       []data     `json:"jsonLd,omitempty"`
	EmbeddedJSON []data     `json:"embeddedJson,omitempty"`
	JSONCalls    []data     `json:"jsonCalls,omitempty"`
	// Omitted counts, by section, the entries that were found but did not fit.
	Omitted map[string]int `json:"omitted,omitempty"`
}

type group struct {
	Selector   string `json:"selector"`
	Count      int    `json:"count"`
	Navigation bool   `json:"navigation,omitempty"`
	// Sample stands in for the fields of a lesser group.
	Sample string `json:"sample,omitempty"`
	record
}

// record is a set of fields and the script that reads them.
type record struct {
	Fields []extract.Field `json:"fields,omitempty"`
	Script string          `json:"script,omitempty"`
}

type table struct {
	Selector string   `json:"selector"`
	Headers  []string `json:"headers,omitempty"`
	Rows     int      `json:"rows"`
	Sample   []string `json:"sample"`
}

// pairs is a description list. Selector matches its terms, each of which a definition follows.
type pairs struct {
	Selector string     `json:"selector"`
	Count    int        `json:"count"`
	Sample   [][]string `json:"sample"`
	Script   string     `json:"script,omitempty"`
}

type form struct {
	Selector string    `json:"selector"`
	Action   string    `json:"action"`
	Method   string    `json:"method"`
	Fields   []control `json:"fields"`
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
	Selector string `json:"selector,omitempty"`
	Count    int    `json:"count,omitempty"`
	URL      string `json:"url,omitempty"`
	Text     string `json:"text,omitempty"`
}

// embedded is the Text of the Index-th script that matches Selector, or the Value of a Global.
type embedded struct {
	Selector   string          `json:"selector"`
	Index      int             `json:"index"`
	LinkedData bool            `json:"linkedData"`
	Text       string          `json:"text"`
	Global     string          `json:"global"`
	Value      json.RawMessage `json:"value"`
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
