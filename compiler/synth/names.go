package synth

import (
	"cmp"
	"slices"
	"strings"

	"apimemcp/compiler/words"
)

// vagueWords say nothing of a value when they are in a class.
var vagueWords = wordSet(
	`js field fields views item items card entry post list listing link links text txt content inner outer wrapper wrap box block cell value ` +
		`main primary secondary info meta data node element widget body header footer head ellipsis nowrap ` +
		`btn button icon label flex reference internal external std pre xref`,
)

// styleWords show that a class is about looks.
var styleWords = wordSet(
	`center centered left right bold underline muted light dark grey gray small large tiny mini basic only hidden inline nowrap ellipsis ` +
		`truncate font align padding margin col column row panel heading`,
)

// synonyms are the names that people ask for, each with the others that mean the same.
var synonyms = []string{
	"title name heading headline",
	"url link href",
	"price cost amount",
	"image img photo picture thumbnail",
	"date time day published when",
	"description summary text body about",
	"author by byline creator",
	"location place venue address where",
}

func camel(text string) string {
	parts := first(words.Split(text), 4)
	for i, word := range parts {
		if letters := []rune(word); i > 0 {
			parts[i] = strings.ToUpper(string(letters[0])) + string(letters[1:])
		}
	}
	return strings.Join(parts, "")
}

// givenName is what the page calls all of some elements, or "".
func givenName(elements []*node) string {
	for _, mark := range kindMarks(elements) {
		name := strings.TrimRight(mark.name, "_")
		// Of a block's element, as in "card__title" or "Card_title__", the last part is its own name.
		if at := max(strings.LastIndex(name, "__"), strings.LastIndex(name, "--name-")); at >= 0 || name != mark.name {
			name = strings.TrimPrefix(name[max(at, strings.LastIndex(name, "_")):], "--name-")
		}
		parts := words.Split(name)
		if slices.ContainsFunc(parts, func(word string) bool { return styleWords[word] }) {
			continue
		}
		parts = filtered(parts, func(word string) bool { return !vagueWords[word] && (len(word) > 2 || word == "on" || word == "id") })
		if len(parts) > 0 && len(parts) <= 3 && len(strings.Join(parts, "")) > 2 {
			return camel(strings.Join(parts, " "))
		}
	}
	return ""
}

// kindOfValues names values by their form, or is "".
func kindOfValues(texts []string) string {
	most := func(test func(string) bool) bool { return 2*len(filtered(texts, test)) > len(texts) }
	switch {
	case most(pattern(pricePattern).MatchString):
		return "price"
	case most(func(text string) bool {
		return len(text) < 45 && hasDate(text) && len(pattern(`\p{L}{3,}`).FindAllString(text, 4)) < 3
	}):
		return "date"
	case most(pattern(`(?i)^\d\d?(:\d\d ?([ap]\.?m\.?)?| ?[ap]\.?m\.?)$`).MatchString):
		return "time"
	}
	return ""
}

// titleOf is the slot that names the rows, or nil: a text that differs from row to row, best in a heading or a link.
func titleOf(slots []*slot, rows []*node) *slot {
	texts := filtered(slots, func(s *slot) bool {
		return s.isText() && !s.isList && !s.isLabelled && hasLetter(s.values[0]) && kindOfValues(s.values) == "" && 2*len(s.values) > len(rows)
	})
	if len(texts) == 0 {
		return nil
	}
	return least(texts, func(s *slot) float64 {
		n, at := s.first()
		within := func(test func(*node) bool) bool {
			found := n.closest(func(a *node) bool { return test(a) || a == s.rows[at] })
			return (found != nil && test(found)) || slices.ContainsFunc(n.descendants(), func(part *node) bool { return test(part) && part.folded == n.folded })
		}
		cost := 0.15*float64(slices.Index(texts, s)) - 3*float64(len(distinct(s.values, self)))/float64(len(rows))
		for _, sign := range []func(*node) bool{
			func(a *node) bool { return isHeading(a) || a.tag == "dt" },
			func(a *node) bool { return a.tag == "a" },
			func(a *node) bool { return pattern(`(?i)title|name|headline`).MatchString(a.attribute("class")) },
		} {
			if within(sign) {
				cost--
			}
		}
		return cost
	})
}

// ownName is what the page calls the slot's elements, or what wraps them, or their icon.
func (s *slot) ownName() string {
	_, at := s.first()
	level := s.elements()
	for s.isText() && share(level, func(n *node) bool { return len(filledChildren(n)) == 1 && filledChildren(n)[0].folded == n.folded }) == 1 {
		level = mapped(level, func(n *node) *node { return filledChildren(n)[0] })
	}
	for text := level[0].folded; level[0] != s.rows[at] && level[0].folded == text; level = mapped(level, func(n *node) *node { return n.parent }) {
		if name := givenName(level); name != "" {
			return name
		}
		if label := cmp.Or(level[0].attribute("aria-label"), level[0].attribute("title")); !hasDigit(label) && label != "" && len(label) < 24 && len(level) > 1 &&
			share(level, func(n *node) bool { return cmp.Or(n.attribute("aria-label"), n.attribute("title")) == label }) == 1 && fold(label) != text {
			return camel(label)
		}
		if slices.ContainsFunc(level, func(n *node) bool { return n.parent.isDocument() }) {
			break
		}
	}
	return ""
}

// linkWord is the last segment that the addresses of the slot's links share, as "stars" is in /ann/tea/stars, or "".
func (s *slot) linkWord() string {
	ends := distinct(mapped(s.elements(), func(n *node) string {
		link := cmp.Or(n.closest(func(a *node) bool { return a.tag == "a" }), firstOf(n.all("a")), n)
		return pattern(`/[a-z]{3,16}$`).FindString(link.attribute("href"))
	}), self)
	if len(ends) > 1 || len(distinct(s.elements(), func(n *node) string { return n.attribute("href") + n.folded })) == 1 {
		return ""
	}
	return camel(ends[0])
}

// namesOf names the slots of a row, each by the first of its possible names that is free.
func namesOf(slots []*slot, rows []*node) []string {
	names, taken := map[*slot]string{}, words.Names{}
	take := func(s *slot, options ...string) {
		if free := filtered(options, func(name string) bool { return name != "" && !taken[name] }); names[s] == "" && len(free) > 0 {
			names[s] = taken.Take(free[0], "")
		}
	}
	texts, title := filtered(slots, func(s *slot) bool { return !s.isAddress() }), titleOf(slots, rows)
	if title != nil {
		own := title.ownName()
		take(title, camel(title.name), pattern(`^(name|label|headline|subject)$`).FindString(own), "title")
	}
	for _, s := range texts {
		column, own, kind := camel(s.name), s.ownName(), kindOfValues(s.values)
		if strings.Contains(s.reader.code, "'datetime'") {
			kind = "date"
		} else if kind == "date" && !pattern(`(?i)date|day|start|end|time|ed(On)?$`).MatchString(own) {
			own = ""
		}
		if s.isList && own != "" && words.Singular(own) == own {
			own = words.Plural(own)
		}
		take(s, column, own, kind, s.linkWord())
	}
	for _, s := range texts {
		options := []string{"detail", "note", "remark", "extra"}
		switch all := strings.Join(s.values, ""); {
		case strings.Contains(s.reader.code, "'datetime'"):
			options = []string{"dateTime", "otherDate"}
		case camel(s.name) != "":
			options = []string{camel(s.name) + "Detail", camel(s.name) + "Note"}
		case s.isList:
			options = []string{"tags", "items", "entries"}
		case !hasLetter(all):
			options = []string{"number", "count", "amount", "figure"}
		case len(all)/len(s.values) > 50 || (s.elements()[0].tag == "p" && title != nil):
			options = append([]string{"description"}, options...)
		}
		take(s, append(options, words.Numbered(options[0], "", func(name string) bool { return taken[name] }))...)
	}
	// The link around the title is the row's own, so it chooses first.
	textIn := func(s *slot) *slot {
		n, at := s.first()
		return firstOf(filtered(texts, func(text *slot) bool {
			other := firstOf(text.matches[at])
			return text.isText() && other != nil && n.folded != "" && (n.contains(other) || (other.contains(n) && !s.isLabelled))
		}))
	}
	links := filtered(slots, (*slot).isAddress)
	for _, s := range links {
		if n, at := s.first(); n.tag == "a" && !s.isList && (n == rows[at] || (title != nil && (textIn(s) == title || n.contains(firstOf(title.matches[at]))))) {
			take(s, "url")
		}
	}
	for _, s := range links {
		stem, options := cmp.Or(names[textIn(s)], camel(s.name), s.linkWord()), []string{"url", "link"}
		switch {
		case s.elements()[0].tag == "img":
			options = []string{"image", "icon", "picture"}
		case s.isList:
			options = []string{camel(words.Singular(stem) + " urls"), "links"}
		case stem != "" && (taken["url"] || len(links) > 1):
			options = []string{stem + "Url", stem + "Link"}
		}
		take(s, append(options, words.Numbered(options[0], "", func(name string) bool { return taken[name] }))...)
	}
	return mapped(slots, func(s *slot) string { return names[s] })
}

func stems(name string) []string { return mapped(words.Split(name), words.Singular) }

func synonymsOf(name string) map[string]bool {
	return wordSet(firstOf(filtered(synonyms, func(group string) bool { return wordSet(group)[strings.Join(stems(name), "")] })))
}

func isLinkName(name string) bool {
	return slices.ContainsFunc(stems(name), func(word string) bool { return synonymsOf("url")[word] })
}

// nameTests say whether a field is meant by a name that was asked for, the surest first.
var nameTests = []func(f Field, asked string) bool{
	func(f Field, asked string) bool {
		return strings.Join(stems(f.Name), "") == strings.Join(stems(asked), "")
	},
	func(f Field, asked string) bool {
		return isLinkName(f.Name) == isLinkName(asked) && share(stems(asked), func(word string) bool { return slices.Contains(stems(f.Name), word) }) == 1
	},
	func(f Field, asked string) bool { return synonymsOf(asked)[kindOfValues(f.Samples)] },
	func(f Field, asked string) bool {
		return isLinkName(f.Name) == isLinkName(asked) && slices.ContainsFunc(stems(f.Name), func(word string) bool { return synonymsOf(asked)[word] })
	},
	func(f Field, asked string) bool { return slices.Equal(stems(f.Name), append(stems(asked), "url")) },
	func(f Field, asked string) bool {
		return f.rule.origin != nil && f.rule.origin.element != nil && !isLinkName(f.Name) && len(stems(asked)) == 1 &&
			slices.ContainsFunc(f.rule.origin.classes(), func(class string) bool { return slices.Contains(stems(class), stems(asked)[0]) })
	},
	func(f Field, asked string) bool { return synonymsOf(asked)["title"] && f.isTitle },
}
