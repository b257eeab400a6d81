package synth

import (
	"cmp"
	"slices"
	"strings"

	"apimemcp/compiler/words"
	"apimemcp/runtime/template"
)

const (
	nextWords = `next|older|more|weiter|nächste|suivante?|siguiente|successiv[ao]|próxim[ao]|seguinte|volgende|nästa|następna|далее|следующая|次へ|次のページ|下一页|다음`
	backWords = `prev|previous|newer|first|last|back|zurück|précédente?|anterior|vorige`
	// nextText is a whole text that asks for the next page, as in "Next page ›", "[next]", "older 50" and "Load more results".
	nextText = `(?i)^[^\p{L}0-9]*((load|show|view|go to|page|página) )?(` + nextWords + `)( \d+)?( \p{L}+)?[^\p{L}0-9]*$|^[›»→>]{1,2}$`
	pagedURL = `(?i)(page|[?&]p|offset|start|from|skip|cursor|after|before)[a-z]*[=/_-]?\w`
)

// Pagers are the settings that may lead from a page of this list to the next, likeliest first. They have not been tried.
func (r *Result) Pagers() []template.Paginate {
	if r.list == nil {
		return nil
	}
	return pagersOf(r.list.scopes[0].page, r.list.rows(r.list.scopes[0]))
}

func pagersOf(p *Page, rows []*node) (pagers []template.Paginate) {
	type control struct {
		selector string
		evidence int
	}
	var controls []control
	for _, n := range p.root.all("a, button, link[rel~=next], input[type=button], input[type=submit]") {
		isInRow := slices.ContainsFunc(rows, func(row *node) bool { return row.contains(n) })
		if selector, evidence := nextControl(n); evidence >= 2 && !isInRow && (!n.hidden || n.tag == "link") {
			controls = append(controls, control{selector, evidence})
		}
	}
	slices.SortStableFunc(controls, func(a, b control) int { return b.evidence - a.evidence })
	for _, c := range first(distinct(controls, func(c control) string { return c.selector }), 2) {
		pagers = append(pagers, template.Paginate{Next: c.selector})
	}
	if name := pageParameter(p); name != "" {
		pagers = append(pagers, template.Paginate{Param: name})
	}
	if selector := afterCurrent(p); selector != "" {
		pagers = append(pagers, template.Paginate{Next: selector})
	}
	if len(pagers) == 0 && mayGrow(p, rows) {
		pagers = append(pagers, template.Paginate{Scroll: true})
	}
	return pagers
}

// nextControl weighs the signs that an element leads to the next page. Its selector goes by the best of them, and never by position.
func nextControl(n *node) (selector string, evidence int) {
	text, href := n.words(), n.attribute("href")
	labels := filtered([]string{"aria-label", "title", "value"}, func(name string) bool { return pattern(nextText).MatchString(n.attribute(name)) })
	says := text + " " + n.attribute("aria-label") + " " + n.attribute("title")
	// "« Older" leads on, whichever way its arrow points.
	pointsBack := strings.ContainsAny(says, "«‹←") && !pattern(`(?i)`+nextWords).MatchString(says)
	if pointsBack || pattern(`(?i)(^|[^\p{L}])(`+backWords+`|read|learn|slide|image|photo|month|week|year|chapter|topic|article)($|[^\p{L}])`).MatchString(says) ||
		template.IsCommand(text, 3) {
		return "", 0
	}
	sign := func(found string, weight int) {
		selector, evidence = cmp.Or(selector, found), evidence+weight
	}
	if slices.Contains(strings.Fields(strings.ToLower(n.attribute("rel"))), "next") {
		sign(n.tag+"[rel~=next]", map[bool]int{true: 3, false: 5}[n.tag == "link"])
	}
	for _, holder := range []*node{n, n.parent} {
		at := slices.IndexFunc(marksOf(holder), func(mark css) bool {
			return slices.ContainsFunc(words.Split(mark.name), func(word string) bool { return word == "next" || word == "older" })
		})
		if at >= 0 && holder == n {
			sign(n.tag+marksOf(n)[at].text, 1)
		} else if at >= 0 {
			sign(marksOf(holder)[at].text+" > "+n.tag, 1)
		}
	}
	if len(labels) > 0 {
		sign(n.tag+attributeTest(labels[0], "=", n.attribute(labels[0])), 2)
	}
	for _, icon := range first(n.descendants(), 3) {
		arrow := firstOf(filtered(icon.classes(), pattern(`(chevron|arrow|angle|caret)[-_]right$`).MatchString))
		if alt := icon.attribute("alt"); text == "" && pattern(nextText).MatchString(alt) {
			sign(n.tag+":has("+attributeTest("alt", "=", alt)+")", 2)
		} else if text == "" && arrow != "" && pattern(`\d`).MatchString(href) {
			sign(n.tag+":has(."+escapeName(arrow)+")", 1)
		}
	}
	// XPath does not take a no-break space for a space, and has no way to escape a quote.
	raw := strings.Join(strings.FieldsFunc(n.element.TextContent(), func(r rune) bool { return r <= ' ' }), " ")
	if pattern(nextText).MatchString(text) && !strings.Contains(raw, `"`) {
		// Carousels and teasers use arrows and "more" too.
		weight := 2
		if !hasLetter(text) || (n.tag == "a" && pattern(`(?i)^more`).MatchString(text)) {
			weight = 1
		}
		sign(`xpath=//`+n.tag+`[normalize-space()="`+raw+`"]`, weight)
	}
	if selector != "" && pattern(pagedURL).MatchString(href) {
		evidence++
	}
	if address := n.page.resolve(href); strings.HasPrefix(address, "http") && !strings.HasPrefix(address, n.page.URL.Scheme+"://"+n.page.URL.Host+"/") {
		return "", 0
	}
	// The next page of a list has this address with another query or number. The next chapter has a name of its own.
	if target, err := n.page.base.Parse(href); err == nil && target.Host != "" && target.Path != n.page.URL.Path && target.RawQuery == "" &&
		!pattern(`\d[^/]*/?$`).MatchString(target.Path) && !pattern(pagedURL).MatchString(href) {
		return "", 0
	}
	return selector, evidence
}

// pageParameter is the name in the query of a link that says "2" and leads to this page's second.
func pageParameter(p *Page) string {
	for _, n := range p.root.all("a[href]") {
		if target, err := p.base.Parse(n.attribute("href")); n.folded == "2" && err == nil && target.Path == p.URL.Path && target.Host == p.URL.Host {
			for name, given := range target.Query() {
				if given[0] == "2" && p.URL.Query().Get(name) != "2" {
					return name
				}
			}
		}
	}
	return ""
}

// afterCurrent selects, among numbered links, the one after the number that is marked as this page's. It is "" if there is none.
func afterCurrent(p *Page) string {
	for _, link := range p.root.all("a[href]") {
		if !pattern(`^\d{1,3}$`).MatchString(link.folded) || !pattern(pagedURL).MatchString(hrefOf(link)) {
			continue
		}
		item, inner := link, ""
		if link.parent.folded == link.folded {
			item, inner = link.parent, " > a"
		}
		current := item.previous()
		if current == nil || pattern(`\d+`).FindString(current.folded) != itoa(atoi(link.folded)-1) {
			continue
		}
		marks := mapped(marksOf(current), func(mark css) string { return mark.text })
		for _, mark := range append(marks, "[aria-current]", ":has([aria-current])", ":not(a, :has(a))") {
			for _, end := range []string{"", `[href*="page"]`} {
				selector := escapeName(current.tag) + mark + " + " + escapeName(item.tag) + inner + end
				if found := p.root.all(selector); len(found) > 0 && share(found, func(n *node) bool { return hrefOf(n) == hrefOf(link) }) == 1 {
					return selector
				}
			}
		}
	}
	return ""
}

// mayGrow reports whether scrolling may bring more rows: scripts fetched these, or placed them, or watch the scrolling.
func mayGrow(p *Page, rows []*node) bool {
	if len(rows) < 5 || rows[0].element == nil {
		return false
	}
	isPlaced := func(n *node) bool {
		return pattern(`translate|top: ?[\d.]+px|height: ?\d{4,}`).MatchString(n.attribute("style"))
	}
	watches := func(script *node) bool {
		return pattern(`IntersectionObserver|onscroll|['"]scroll['"]`).MatchString(script.element.TextContent())
	}
	isCall := func(s source) bool { return slices.Contains(s.rule.helpers, replyHelper) }
	return slices.ContainsFunc(append(first(ancestorsOf(rows[0]), 3), rows[len(rows)-1]), isPlaced) ||
		slices.ContainsFunc(p.sources, isCall) || slices.ContainsFunc(p.root.all("script:not([src])"), watches)
}

// Sibling is the address of a page that seems to be of the same kind as this one, or "".
func (p *Page) Sibling() string {
	own := strings.Split(strings.Trim(p.URL.Path, "/"), "/")
	// Two pages of a kind differ in the names or numbers of their things, and not in their sections.
	isName := func(segment string) bool { return hasDigit(segment) || strings.ContainsAny(segment, "-_") }
	for _, n := range p.root.all("a[href]") {
		target, err := p.base.Parse(n.attribute("href"))
		if err != nil || n.peripheral || target.Scheme != p.URL.Scheme || target.Host != p.URL.Host || target.RawQuery != "" || p.URL.RawQuery != "" {
			continue
		}
		other := strings.Split(strings.Trim(target.Path, "/"), "/")
		isAlike := len(other) == len(own) && !slices.Equal(other, own) && !template.IsCommand(n.words(), 3)
		for i := 0; isAlike && i < len(own); i++ {
			isAlike = own[i] == other[i] || ((isName(own[i]) && isName(other[i])) || (i > 0 && i == len(own)-1)) && !template.IsCommand(other[i], 3)
		}
		if target.Fragment = ""; isAlike {
			return target.String()
		}
	}
	return ""
}
