package markup

import (
	"time"
	"unicode/utf8"

	readability "codeberg.org/readeck/go-readability/v2"
	"codeberg.org/readeck/go-readability/v2/render"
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
