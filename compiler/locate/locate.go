// Package locate names an element of a page: by selectors that a step can use, and by a
// description from which it can be found again once those selectors are dead.
package locate

import (
	"embed"
	"strings"

	"apimemcp/compiler/words"
)

//go:embed locate.js
var locateSource string

// Source declares createLocator, to be run in a page. For an element, createLocator().selectors
// gives Selectors and createLocator().describe a Description. It only reads.
var Source = words.Script + locateSource

//go:embed snapshot.js
var snapshotSource string

// TreeSource is Source with takeSnapshot, which lists the page's elements in a way that its markup and scripts cannot disturb.
var TreeSource = Source + snapshotSource

// Strategy is what a selector relies on.
type Strategy string

// The strategies, with the confidence that each has at most.
const (
	ByTestID    Strategy = "testId"    // 0.95
	ByID        Strategy = "id"        // 0.9
	ByAriaLabel Strategy = "ariaLabel" // 0.85
	ByName      Strategy = "name"      // 0.85
	ByRole      Strategy = "role"      // 0.7; a role or tag, with its text
	ByCSS       Strategy = "css"       // 0.4
	ByXPath     Strategy = "xpath"     // 0.2; only when there is nothing else
)

// Selector is in Playwright's syntax, and matched one element when it was made.
type Selector struct {
	Selector string   `json:"selector"`
	Strategy Strategy `json:"strategy"`
	// Confidence is under 0.5 for a selector that a small change of the page would break.
	Confidence float64 `json:"confidence"`
}

// Selectors are those of one element, best first.
type Selectors []Selector

// Texts are the selectors as a step takes them.
func (all Selectors) Texts() []string {
	texts := make([]string, len(all))
	for i, s := range all {
		texts[i] = s.Selector
	}
	return texts
}

// Description holds nothing that was typed, and no URL's query. Each text has at most 80 characters.
type Description struct {
	Tag  string `json:"tag"`
	Role string `json:"role,omitempty"`
	// Name is the accessible name, and Label the text of a field's label elements.
	Name       string            `json:"name,omitempty"`
	Label      string            `json:"label,omitempty"`
	Text       string            `json:"text,omitempty"`
	Attributes map[string]string `json:"attributes,omitempty"`
	Classes    []string          `json:"classes,omitempty"`
	// Caption is the header of the table cell that it is in, or the term of its definition.
	Caption string `json:"caption,omitempty"`
	// Inside has the tags of its first descendants, other than div and span.
	Inside []string `json:"inside,omitempty"`
	// Style has the size, weight, slant, decoration and colour of its text.
	Style []string `json:"style,omitempty"`
	// Heading is the last one above the element, and Before the text of its previous sibling.
	Heading string `json:"heading,omitempty"`
	Before  string `json:"before,omitempty"`
	// Ancestors are the nearest six below the body, parent first.
	Ancestors []Ancestor `json:"ancestors,omitempty"`
	Position  Position   `json:"position"`
}

// Ancestor has only the classes that say what it is.
type Ancestor struct {
	Tag     string   `json:"tag"`
	ID      string   `json:"id,omitempty"`
	Role    string   `json:"role,omitempty"`
	Classes []string `json:"classes,omitempty"`
}

// Position places an element among its siblings of the same tag, from 0, and on the page, in CSS pixels.
type Position struct {
	Index  int `json:"index"`
	Of     int `json:"of"`
	X      int `json:"x"`
	Y      int `json:"y"`
	Width  int `json:"width"`
	Height int `json:"height"`
}

// Bundle joins the scripts that a package embeds as page/*.js, to be run after Source.
func Bundle(sources embed.FS) string {
	var code strings.Builder
	files, _ := sources.ReadDir("page")
	for _, file := range files {
		source, _ := sources.ReadFile("page/" + file.Name())
		code.Write(source)
	}
	return code.String()
}
