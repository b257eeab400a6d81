package crawl

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"apimemcp/runtime/web"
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

var rootTag = regexp.MustCompile(`(?i)<(\w+:)?(urlset|sitemapindex|rss|rdf|feed)[\s>]`)

// lenientDecoder passes over what generators get wrong: a warning before the root, stray bytes, control characters and bare ampersands.
func lenientDecoder(text *bufio.Reader) *xml.Decoder {
	opening, _ := text.Peek(text.Size())
	source := unicode.UTF8
	// UTF-16 has been converted by its byte order mark.
	if at := bytes.Index(opening, []byte("<?xml")); at >= 0 {
		if named, name := charset.Lookup(web.XMLEncoding(opening[at:])); named != nil && !strings.HasPrefix(name, "utf-") {
			source = named
		}
	}
	if root := rootTag.FindIndex(opening); root != nil {
		_, _ = text.Discard(root[0])
	}
	isControl := runes.Predicate(func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' })
	decoder := xml.NewDecoder(transform.NewReader(text, transform.Chain(source.NewDecoder(), runes.Remove(isControl))))
	decoder.Strict, decoder.CharsetReader = false, func(_ string, converted io.Reader) (io.Reader, error) { return converted, nil }
	return decoder
}

// readXML reads the entries of a sitemap, an index, or an RSS or Atom feed.
func readXML(text *bufio.Reader, found func(address string, isSitemap bool) bool) error {
	decoder := lenientDecoder(text)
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
			if len(open) > maxXMLDepth || (len(open) == 1 && !rootTag.MatchString("<"+opened.name+">")) {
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
