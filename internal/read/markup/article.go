package markup

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	readability "codeberg.org/readeck/go-readability/v2"
	"codeberg.org/readeck/go-readability/v2/render"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// shortestArticle is in bytes of text outside links. Readability returns a menu if that is all there is.
const shortestArticle = 25

// Metadata describes a page's article.
type Metadata struct {
	Title         string `json:"title"`
	Byline        string `json:"byline,omitempty"`
	SiteName      string `json:"siteName,omitempty"`
	Excerpt       string `json:"excerpt,omitempty"`
	Language      string `json:"language,omitempty"`
	PublishedTime string `json:"publishedTime,omitempty"`
	// Length counts the characters of the article's text.
	Length int `json:"length"`
	// IsReaderable is set if a browser would offer its reader view.
	IsReaderable bool `json:"isReaderable"`
}

// Article is the main text under its title, or nil if there is none. The metadata is nil unless asked for.
func (p *Page) Article(describe bool) (*Page, *Metadata) {
	dropOverlays(p.root)
	restyle(p.root)
	parser := readability.NewParser()
	// A code block's class names its language.
	parser.KeepClasses = true
	readerable := describe && parser.CheckDocument(p.root)
	// Its one error is for a limit that we do not set.
	article, _ := parser.ParseAndMutate(p.root, p.base)
	var metadata *Metadata
	if describe {
		metadata = metadataOf(article)
		metadata.IsReaderable = readerable
	}
	if article.Node == nil || measure(article.Node).prose < shortestArticle {
		return nil, metadata
	}
	if title := article.Title(); title != "" {
		article.Node.InsertBefore(element(atom.H1, title), article.Node.FirstChild)
	}
	return &Page{root: article.Node, base: p.base}, metadata
}

var (
	consentWords = regexp.MustCompile(`(?i)cookie|consent|gdpr|privacy`)
	consentNames = strings.Fields("consent gdpr cookie-banner cookiebanner cookie-bar cookie-notice cookie-wall cookie-law")
)

// dropOverlays removes the dialogs and consent boxes that lie over a page's text, since Readability takes them for the article if they say more.
func dropOverlays(root *html.Node) {
	var overlays []*html.Node
	var gather func(parent *html.Node)
	gather = func(parent *html.Node) {
		// A page hides its content from screen readers while a box is in front.
		isCovered := slices.ContainsFunc(children(parent, atom.Div, atom.Main, atom.Article), func(node *html.Node) bool {
			return isBehind(node) && measure(node).prose > scantText
		})
		for node := range parent.ChildNodes() {
			if isOverlay(node, isCovered) {
				overlays = append(overlays, node)
			} else {
				gather(node)
			}
		}
	}
	if gather(root); overlays == nil {
		return
	}
	rest := measure(root).prose
	for _, overlay := range overlays {
		// One that has all the text is the page.
		if own := measure(overlay).prose; rest-own > scantText {
			overlay.Parent.RemoveChild(overlay)
			rest -= own
		}
	}
}

func isBehind(node *html.Node) bool {
	return keyword(node, "aria-hidden") == "true" || has(node, "inert")
}

func isOverlay(node *html.Node, isInFront bool) bool {
	if !isBlock(node) || isPage(node) || isBehind(node) || node.DataAtom == atom.Article || node.DataAtom == atom.Main {
		return false
	}
	role, names := keyword(node, "role"), strings.ToLower(attr(node, "id")+" "+attr(node, "class"))
	isDialog := node.DataAtom == atom.Dialog || role == "dialog" || role == "alertdialog" || keyword(node, "aria-modal") == "true"
	isBox := isInFront || styleOf(node).is("position", "fixed") ||
		slices.ContainsFunc(consentNames, func(name string) bool { return strings.Contains(names, name) })
	return (isDialog || (isBox && !holds(node, atom.H1) && consentWords.MatchString(textOf(node)))) && !holds(node, atom.Article) && !holds(node, atom.Main) &&
		isShown(node)
}

func metadataOf(article readability.Article) *Metadata {
	metadata := &Metadata{
		Title: article.Title(), Byline: oneLine(article.Byline()), SiteName: article.SiteName(),
		Excerpt: article.Excerpt(), Language: article.Language(),
	}
	if published, err := article.PublishedTime(); err == nil {
		metadata.PublishedTime = published.Format(time.RFC3339)
	}
	if article.Node != nil {
		metadata.Length = utf8.RuneCountInString(render.InnerText(article.Node))
	}
	return metadata
}
