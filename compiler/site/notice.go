package site

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"apimemcp/compiler/words"
)

// learn takes a part of an address for a name.
func (t *Things) learn(a address, index int) {
	p := a.parts[index]
	if !a.mayName(index) || isID(p.text()) || (index == 0 && t.sections["/"+p.text()]) {
		return
	}
	t.names[p.text()] = true
	t.walk(a, func(i int, before string, _ bool) {
		if i == index && before == "/" {
			t.names["/"+p.text()] = true
		} else if i == index {
			t.places[before] = true
			delete(t.sections, before+p.value)
		}
	})
}

// learnShown takes a part for a name if a text shows it letter for letter. A site spells its own words otherwise for people than in its URLs.
func (t *Things) learnShown(a address, text string) {
	for i, p := range a.parts {
		if whole := p.prefix + p.text(); text != "" && (whole == text || strings.ReplaceAll(whole, "_", " ") == text) {
			t.learn(a, i)
		}
	}
}

// Notice learns from a page's heading and links.
func (t *Things) Notice(pageURL, heading string, anchors []Anchor) {
	if t.names == nil {
		for _, set := range []*map[string]bool{&t.names, &t.places, &t.sections, &t.linked, &t.listed, &t.coded, &t.menu} {
			*set = map[string]bool{}
		}
		t.nouns, t.parameters = map[string]string{}, map[string]string{}
	}
	for _, anchor := range anchors {
		// What a menu calls by its own word, straight below the root, is a part of the site. A breadcrumb may name a thing there.
		word := strings.Trim(PathOf(anchor.URL), "/")
		if anchor.InMenu && !strings.HasPrefix(pageURL, strings.TrimSuffix(anchor.URL, "/")) {
			t.menu[anchor.URL] = true
			t.sections["/"+word] = t.sections["/"+word] || (!t.names["/"+word] && (anchor.Text != word || words.Singular(word) != word) &&
				words.Singular(strings.ToLower(anchor.Text)) == words.Singular(strings.ToLower(word)))
		}
	}
	own := parseAddress(pageURL)
	t.learnShown(own, heading)
	// A slug is its page's heading, in a folder of such things.
	for i, p := range own.parts[min(1, len(own.parts)):] {
		folder := strings.ToLower(own.parts[i].text())
		isFolder := (words.Singular(folder) != folder || isAmong(folder, "blog wiki news post product item p")) &&
			!isAmong(folder, "settings options preferences tools")
		if isFolder && !t.names[own.parts[i].text()] && p.lead == "/" && heading != "" && slices.Equal(words.Split(p.text()), words.Split(heading)) {
			t.learn(own, i+1)
		}
	}
	for _, anchor := range anchors {
		t.linked[anchor.URL] = true
		// Of a menu, only a breadcrumb names things.
		if !anchor.InMenu || strings.HasPrefix(pageURL, strings.TrimSuffix(anchor.URL, "/")+"/") {
			t.learnShown(parseAddress(anchor.URL), anchor.Text)
		}
	}
	for _, anchor := range anchors {
		a := parseAddress(anchor.URL)
		t.walk(a, func(i int, before string, isThing bool) {
			p := a.parts[i]
			if isThing && t.names[p.text()] && !plainWord().MatchString(p.value) && before != "/" {
				t.places[before] = true
			}
			t.coded[before] = t.coded[before] || (isThing && isID(p.text()) && strings.ToLower(p.text()) != p.text())
			// Tabs of a thing are the site's own, as its Issues and Settings are.
			if anchor.InMenu && p.lead == "/" && strings.Contains(before, "*") && plainWord().MatchString(p.value) && !t.names[p.value] {
				t.sections[before+p.value] = true
			}
		})
		for _, p := range a.parts {
			if t.names[p.text()] && nameParameter().MatchString(p.parameter()) {
				t.parameters[p.text()] = cmp.Or(t.parameters[p.text()], p.parameter())
			}
		}
	}
}

// NoticeRows learns from the links of a noticed page's list, if most differ from the one before in the same part: the name of their thing.
func (t *Things) NoticeRows(pageURL string, rowURLs []string) {
	const fewest, mostDiffering = 2, 2
	// A map of the site lists what its menu does.
	if len(slices.DeleteFunc(slices.Clone(rowURLs), func(row string) bool { return !t.sections[strings.TrimSuffix(PathOf(row), "/")] })) > 1 {
		return
	}
	differing := map[int][]address{}
	for i := 1; i < len(rowURLs); i++ {
		a, before := parseAddress(rowURLs[i]), parseAddress(rowURLs[i-1])
		// A site's own pages may have a namespace too.
		if a.origin != parseAddress(pageURL).origin || a.namespace() != "" || t.sections[t.Route(rowURLs[i])] ||
			!slices.EqualFunc(a.parts, before.parts, func(p, other part) bool { return p.lead == other.lead }) {
			continue
		}
		var places []int
		for at, p := range a.parts {
			if p != before.parts[at] {
				places = append(places, at)
			}
		}
		for _, at := range places {
			if len(places) <= mostDiffering {
				differing[at] = append(differing[at], before, a)
			}
		}
	}
	for _, at := range slices.Sorted(maps.Keys(differing)) {
		if pairs := len(differing[at]) / 2; pairs >= min(fewest, len(rowURLs)-1) && 2*pairs >= len(rowURLs)-1 {
			for _, a := range differing[at] {
				t.learn(a, at)
			}
		}
	}
	t.listed[t.RouteOfMost(rowURLs)] = true
	listed := strings.ToLower(last(t.ownWords(parseAddress(pageURL))))
	if route := t.RouteOfMost(rowURLs); words.Singular(listed) != listed && strings.HasSuffix(route, "*") && parseAddress(pageURL).namespace() == "" {
		place := strings.TrimSuffix(route, "*")
		t.nouns[place] = cmp.Or(t.nouns[place], camel(words.Singular(listed)))
	}
}
