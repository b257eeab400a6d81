package crawl

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
)

// maxXMLDepth is far beyond that of any entry's address.
const maxXMLDepth = 256

var errNoSitemap = errors.New("it is not a sitemap")

// xmlElement is one that is open.
type xmlElement struct {
	// name is local, and in lower case.
	name  string
	attrs []xml.Attr
	base  *url.URL
	text  []byte
	// guid stands in for the link of an RSS item that has none.
	guid   string
	linked bool
}

func (e *xmlElement) attr(name string) string {
	for _, attr := range e.attrs {
		if attr.Name.Local == name {
			return strings.TrimSpace(attr.Value)
		}
	}
	return ""
}

// readXML reads the entries of a sitemap, an index, or an RSS or Atom feed.
func readXML(text io.Reader, found func(address string, isSitemap bool) bool) error {
	decoder := xml.NewDecoder(text)
	// Many sitemaps leave the ampersands of their URLs unescaped.
	decoder.Strict = false
	decoder.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return input, nil
		}
		return charset.NewReaderLabel(label, input)
	}
	// The first stands for the document.
	for open := []*xmlElement{{}}; ; {
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) && len(open) == 1 {
			return nil
		} else if err != nil {
			return err
		}
		switch current := open[len(open)-1]; token := token.(type) {
		case xml.StartElement:
			opened := &xmlElement{name: strings.ToLower(token.Name.Local), attrs: token.Attr, base: current.base}
			if len(open) > maxXMLDepth || (len(open) == 1 && !slices.Contains([]string{"urlset", "sitemapindex", "rss", "rdf", "feed"}, opened.name)) {
				return errNoSitemap
			}
			if base := opened.attr("base"); base != "" {
				opened.base, _ = url.Parse(opened.resolve(base))
			}
			open = append(open, opened)
		case xml.CharData:
			if current.name == "loc" || current.name == "link" || current.name == "guid" {
				current.text = append(current.text, token...)
			}
		case xml.EndElement:
			// A feed's descriptions may leave HTML tags open.
			at := len(open) - 1
			for at > 0 && !strings.EqualFold(open[at].name, token.Name.Local) {
				at--
			}
			if at == 0 {
				continue
			}
			closed, parent := open[at], open[at-1]
			if address := closed.address(parent); address != "" && !found(closed.resolve(address), parent.name == "sitemap") {
				return nil
			}
			open = open[:at]
		}
	}
}

// address is that of the page which an element names, if any. A page's images and videos lie deeper in its entry.
func (e *xmlElement) address(parent *xmlElement) string {
	text, relation := strings.TrimSpace(string(e.text)), cmp.Or(e.attr("rel"), "alternate")
	switch parent.name + "/" + e.name {
	case "url/loc", "sitemap/loc":
		return text
	case "url/link":
		// It is the page in another language or form.
		return e.attr("href")
	case "item/link", "entry/link":
		if address := cmp.Or(e.attr("href"), text); relation == "alternate" && address != "" {
			parent.linked = true
			return address
		}
	case "item/guid":
		if e.attr("isPermaLink") != "false" && addressLine.MatchString(text) {
			parent.guid = text
		}
	case "channel/item":
		if !e.linked {
			return e.guid
		}
	}
	return ""
}

// resolve applies xml:base.
func (e *xmlElement) resolve(reference string) string {
	if e.base != nil {
		if target, err := e.base.Parse(reference); err == nil {
			return target.String()
		}
	}
	return reference
}
