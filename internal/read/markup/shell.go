package markup

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// These count bytes of text, without spaces.
const (
	// A page with less says next to nothing.
	scantText = 150
	// A page with less may be only the frame around an empty mount point.
	frameText = 1000
	// A mount point with less holds at most a word such as "Loading".
	placeholderText = 30
)

var stillLoading = regexp.MustCompile(`(?i)^\s*(loading|please wait)[\w ]*(\.\.\.|…)\s*$`)

// Survey is how much a page says as it was served.
type Survey struct {
	// shown and prose are outside the site's menus. Prose is also outside links, as is hidden.
	shown, prose, hidden int
	scripts, emptyMount  bool
	// waits is set if a text says that something is still being loaded.
	waits bool
}

// Survey leaves the page as it is.
func (p *Page) Survey() Survey {
	return measure(p.root)
}

// IsShell reports whether the page's scripts have yet to bring or reveal its content.
func (s Survey) IsShell() bool {
	return s.scripts && (s.shown < scantText || (s.shown < frameText && (s.emptyMount || s.waits)) || (s.hidden > s.shown && s.hidden > scantText))
}

// IsBrief reports whether the page is short enough to be a bot check or a redirect.
func (s Survey) IsBrief() bool {
	return s.shown < 4*frameText
}

func measure(root *html.Node) (survey Survey) {
	survey.add(root, place{})
	return survey
}

// place is what a node is inside of.
type place struct{ menu, link, hidden, invisible bool }

func (s *Survey) add(node *html.Node, in place) {
	if node.Type == html.TextNode {
		s.addText(node.Data, in)
		return
	}
	switch tag := node.DataAtom; {
	case tag == atom.Script:
		kind := strings.ToLower(attr(node, "type"))
		s.scripts = s.scripts || kind == "" || kind == "module" || strings.Contains(kind, "javascript")
		return
	case isMenu(node):
		in.menu = true
	case tag == atom.A:
		in.link = true
	case tag != atom.Head && isMachinery(node):
		return
	}
	own := styleOf(node)
	in.hidden, in.invisible = in.hidden || isHidden(node, own), isInvisible(node, own, in.invisible)
	before := s.shown
	for child := node.FirstChild; child != nil; child = child.NextSibling {
		s.add(child, in)
	}
	s.emptyMount = s.emptyMount || (s.shown-before < placeholderText && !in.menu && isMount(node))
}

func (s *Survey) addText(text string, in place) {
	if in.hidden = in.hidden || in.invisible; in.menu || (in.hidden && in.link) {
		return
	}
	length := 0
	for i := range len(text) {
		if text[i] > ' ' {
			length++
		}
	}
	if in.hidden {
		s.hidden += length
		return
	}
	s.waits = s.waits || (length < placeholderText && (strings.Contains(text, "...") || strings.Contains(text, "…")) && stillLoading.MatchString(text))
	if s.shown += length; !in.link {
		s.prose += length
	}
}

// isMenu reports a part of the site that is around each page's content.
func isMenu(node *html.Node) bool {
	return node.DataAtom == atom.Nav || node.DataAtom == atom.Header || node.DataAtom == atom.Footer || node.DataAtom == atom.Aside
}

// isMount reports whether an element is of the kind that a script fills with the page's content.
func isMount(node *html.Node) bool {
	if node.DataAtom == atom.Article {
		// A list has many, each of which may be short.
		return node.FirstChild == nil || isHidden(node, styleOf(node))
	}
	return node.DataAtom == atom.Main || node.Data == "app-root" || attr(node, "role") == "main" ||
		(node.DataAtom != atom.A && slices.Contains([]string{"root", "app", "__next", "__nuxt", "___gatsby", "content", "article"}, attr(node, "id")))
}
