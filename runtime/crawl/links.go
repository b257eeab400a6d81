package crawl

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/web"
)

// maxURLBytes is the sitemap protocol's limit. A longer link is a trap or carries data.
const maxURLBytes = 2048

// Link is a way from one page to another.
type Link struct {
	URL *url.URL
	// Text is what a person would know it by.
	Text string
	// Acts is set if its markup says that it does something, as data-method="delete" does.
	Acts bool
}

// Page is what a crawl needs of a loaded page.
type Page struct {
	// URL is where its redirects ended.
	URL   *url.URL
	Title string
	Links []Link
	// Scripted is set if it has a script.
	Scripted bool
	// Canonical is the address that it gives as its own, if any.
	Canonical *url.URL

	// result is that of the template that read it, if one did.
	result *engine.Result
	// isMoved is set for a redirect that was not followed. Its one link is where it leads.
	isMoved bool
}

// NeedsBrowser reports whether the page has scripts, and no link to another on its site.
func (p *Page) NeedsBrowser() bool {
	return p.Scripted && !slices.ContainsFunc(p.Links, func(link Link) bool { return bareHost(link.URL) == bareHost(p.URL) && Key(link.URL) != Key(p.URL) })
}

// ParsePage finds the title and the http and https links of an HTML document.
func ParsePage(address *url.URL, source string) *Page {
	page, base, hasBase := &Page{URL: address}, address, false
	resolved := map[string]*url.URL{}
	inLink, inTitle := false, false
	for tokens := html.NewTokenizer(strings.NewReader(source)); ; {
		switch tokens.Next() {
		case html.ErrorToken:
			return page
		case html.TextToken:
			if inLink {
				page.label(string(tokens.Text()))
			} else if inTitle {
				page.Title = fmt.Sprintf("%.200s", strings.Join(strings.Fields(string(tokens.Text())), " "))
			}
		case html.EndTagToken:
			name, _ := tokens.TagName()
			inLink, inTitle = inLink && string(name) != "a", false
		case html.StartTagToken, html.SelfClosingTagToken:
			tag := tokens.Token()
			reference, found := referenceOf(tag)
			inLink, inTitle = inLink && tag.Data != "a", tag.Data == "title" && page.Title == ""
			page.Scripted = page.Scripted || tag.Data == "script"
			if inLink {
				page.label(nameOf(tag))
			}
			if relation, _ := attribute(tag, "rel"); tag.Data == "link" && strings.EqualFold(relation, "canonical") {
				own, _ := attribute(tag, "href")
				page.Canonical = resolve(base, own)
			}
			if !found {
				continue
			}
			reference, toPart := withoutFragment(reference)
			target, known := resolved[reference]
			if !known {
				target = resolve(base, reference)
				resolved[reference] = target
			}
			switch {
			case target == nil:
			case tag.Data == "base":
				if !hasBase {
					base, hasBase = target, true
					clear(resolved)
				}
			case toPart:
				// Its text names a part of the page, such as the function remove(), and not what the link does.
				page.Links = append(page.Links, Link{URL: target, Acts: acts(tag)})
			default:
				page.Links, inLink = append(page.Links, Link{URL: target, Acts: acts(tag)}), tag.Data == "a"
				page.label(nameOf(tag))
			}
		}
	}
}

// label adds to the text of the latest link.
func (p *Page) label(text string) {
	const enough = 200
	if link := &p.Links[len(p.Links)-1]; len(link.Text) < enough {
		link.Text = fmt.Sprintf("%.*s", enough, strings.Join(strings.Fields(link.Text+" "+text), " "))
	}
}

func attribute(tag html.Token, names ...string) (string, bool) {
	if at := slices.IndexFunc(tag.Attr, func(a html.Attribute) bool { return slices.Contains(names, a.Key) }); at >= 0 {
		return tag.Attr[at].Val, true
	}
	return "", false
}

func nameOf(tag html.Token) string {
	name, _ := attribute(tag, "aria-label", "title", "alt")
	return name
}

func referenceOf(tag html.Token) (string, bool) {
	switch tag.Data {
	case "a", "area", "base":
		return attribute(tag, "href")
	case "frame", "iframe":
		return attribute(tag, "src")
	}
	return "", false
}

func acts(tag html.Token) bool {
	method, _ := attribute(tag, "data-method", "data-turbo-method")
	onClick, _ := attribute(tag, "onclick")
	_, marked := attribute(tag, "data-confirm", "data-turbo-confirm", "hx-delete", "hx-post", "hx-put", "hx-patch")
	return marked || (method != "" && !strings.EqualFold(method, "get")) || strings.Contains(onClick, "confirm(")
}

// withoutFragment keeps the fragments by which an app tells its pages apart.
func withoutFragment(reference string) (_ string, toPart bool) {
	before, fragment, _ := strings.Cut(reference, "#")
	if strings.HasPrefix(fragment, "/") || strings.HasPrefix(fragment, "!") {
		return reference, false
	}
	return before, fragment != ""
}

// resolve returns nil for what is no address of a page, and drops a login and the parameters that only track.
func resolve(base *url.URL, reference string) *url.URL {
	if len(reference) > maxURLBytes {
		return nil
	}
	reference, _ = withoutFragment(reference)
	target, err := web.Resolve(base, reference)
	if err != nil {
		return nil
	}
	pairs := slices.DeleteFunc(strings.Split(target.RawQuery, "&"), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return strings.HasPrefix(name, "utm_") || name == "fbclid" || name == "gclid"
	})
	target.User, target.RawQuery, target.ForceQuery = nil, strings.Join(pairs, "&"), false
	return target
}
