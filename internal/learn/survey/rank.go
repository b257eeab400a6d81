package survey

import (
	"cmp"
	"context"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"apimemcp/compiler/site"
	"apimemcp/compiler/words"
	"apimemcp/runtime/crawl"
)

// Ranker orders links by how well they serve a goal. It may leave some out.
// They come to it with the most promising first.
type Ranker func(ctx context.Context, goal string, links []crawl.Found) []crawl.Found

// ByWords is the Ranker that counts the goal's words in a link's text and address.
func ByWords(_ context.Context, goal string, links []crawl.Found) []crawl.Found {
	scores := map[string]int{}
	for _, link := range links {
		scores[link.URL.String()] = site.Relevance(goal, link.Text+" "+link.URL.Path+" "+link.URL.RawQuery+" "+link.URL.Fragment)
	}
	slices.SortStableFunc(links, func(a, b crawl.Found) int { return scores[b.URL.String()] - scores[a.URL.String()] })
	return links
}

// showing are the values of a parameter such as do or action that only show something. No other is followed.
var showing = strings.Fields(`list index browse search find recent history revisions backlink
	info source edit new add create login signin register signup profile resendpwd lostpassword contact grid table`)

func onlyShows(rawURL string) bool {
	return !site.IsView(rawURL) || slices.Contains(showing, strings.ToLower(site.Verb(rawURL)))
}

// Words in a link that lead to what people come to a site for, and away from it.
var (
	centralWords = strings.Fields("new create add edit move rename history search find explore browse list recent changes links contributions")
	asideWords   = strings.Fields(`settings preferences admin account help about privacy terms disclaimer license licenses cookies api swagger rss atom raw
		login signin signup register password info printable cite upload import imports export migrate fork forks stars watchers followers following compare
		blame roles permissions`)
	// An application's manual is not what a person signs in for.
	manualWords = strings.Fields("doc docs documentation manual")
	// switchWords are in links that change a record, or what the session shows from then on.
	switchWords = strings.Fields("toggle switch set mark pin unpin only visibility lock unlock enable disable approve reject vote like follow subscribe watch")
)

// Limits on the pages of one kind.
const (
	// maxOfThings is for the pages of things, whose fields come of several, and maxBelowThings for the pages below those, until one has a list.
	maxOfThings, maxBelowThings = 3, 2
	// maxRepeats is for the site's own pages in one folder that look like an earlier page.
	maxRepeats = 8
)

// seen is what a crawl has loaded of one route.
type seen struct {
	pages, lists int
	hasForm      bool
	// identities has those of the pages, and wealth is the most that any has.
	identities map[string]bool
	wealth     int
}

func (w *walker) subjectsOf(address string) (values []string) {
	for _, subject := range w.Things.Subjects(address) {
		values = append(values, subject.Value)
	}
	return values
}

// identity is the same for the addresses of one page, however they filter it.
func (w *walker) identity(address string) string {
	return w.Things.Route(address) + " " + strings.Join(w.subjectsOf(address), "/")
}

// wealth counts the known things that belong to an address's innermost one, as issues do to a project.
func (w *walker) wealth(address string) int {
	return len(w.below[strings.Join(w.subjectsOf(address), "/")])
}

// tally goes through all pages again, since what a later one showed may have changed their routes.
func (w *walker) tally() (routes map[string]*seen, repeats map[string]int) {
	routes, repeats = map[string]*seen{}, map[string]int{}
	for _, visit := range w.visits {
		w.count(routes, repeats, visit)
	}
	return routes, repeats
}

// followed is a link that was.
type followed struct {
	address          string
	hasList, hasForm bool
	// repeats is set if an earlier page had the same looks.
	looks   string
	repeats bool
}

func (w *walker) count(routes map[string]*seen, repeats map[string]int, v followed) {
	route := w.Things.Route(v.address)
	if routes[route] == nil {
		routes[route] = &seen{identities: map[string]bool{}}
		if path, _, _ := strings.Cut(v.address, "?"); v.repeats {
			repeats[path]++
			repeats[site.Shape(strings.ReplaceAll(route, "*", "0"))]++
		}
	}
	of := routes[route]
	of.pages++
	of.identities[w.identity(v.address)], of.hasForm, of.wealth = true, of.hasForm || v.hasForm, max(of.wealth, w.wealth(v.address))
	if v.hasList {
		of.lists++
	}
}

// teaches reports whether a link may lead to a new kind of page, or to another example of one that needs it.
func (w *walker) teaches(routes map[string]*seen, repeats map[string]int, address string) bool {
	route := w.Things.Route(address)
	switch of := routes[route]; {
	case w.isAside(route) && 2*len(w.visits) > w.Settings.MaxPages:
		return false
	case slices.ContainsFunc(w.visits, func(v followed) bool { return site.IsAlias(address, v.address) }):
		return false
	case of == nil:
		return strings.HasSuffix(route, "*") || repeats[site.Shape(strings.ReplaceAll(route, "*", "0"))] < maxRepeats
	case of.identities[w.identity(address)] || w.Things.IsNarrowed(address):
		return false
	case w.Things.EndsInThing(address):
		return of.pages < maxOfThings || (of.pages == maxOfThings && w.wealth(address) > of.wealth)
	default:
		return of.pages < maxBelowThings && of.lists == 0 && !of.hasForm && (w.counted[address] || w.wealth(address) > 2*of.wealth+2)
	}
}

// cost is low for a link that is likely to show much: one in the content, near the root, with a plain address, about a thing that has much.
func (w *walker) cost(link crawl.Found) float64 {
	address := link.URL.String()
	route := w.Things.Route(address)
	own := words.Split(route)
	cost := 0.3*float64(link.Depth) + 0.3*float64(strings.Count(route, "/")) + 0.9*float64(strings.Count(address, "=")-strings.Count(route, "="))
	for _, sign := range []struct {
		applies bool
		cost    float64
	}{
		{!w.inContent[address] && !w.Things.IsSection(address), 0.7},
		{w.Things.IsNarrowed(address), 3},
		{strings.HasSuffix(route, "*"), -0.7},
		{w.counted[address], -1},
		{slices.ContainsFunc(own, func(word string) bool { return slices.Contains(centralWords, word) }), -1.2},
		{len(own) > 0 && words.Singular(own[len(own)-1]) != own[len(own)-1], -1},
		{w.isAside(route), 3},
	} {
		if sign.applies {
			cost += sign.cost
		}
	}
	if strings.Contains(route, "*") && !strings.HasSuffix(route, "*") {
		cost += 0.5
	}
	return cost - min(0.3*math.Log2(float64(1+w.wealth(address))), 1.2)
}

// isAside does not count the words of the address at which the crawl was told to start.
func (w *walker) isAside(route string) bool {
	asked := words.Split(w.Site.Start.Path)
	return slices.ContainsFunc(words.Split(route), func(word string) bool {
		return (slices.Contains(asideWords, word) || (w.SignedIn && slices.Contains(manualWords, word))) && !slices.Contains(asked, word)
	})
}

// switches reports whether a link may act for whoever is signed in.
func (w *walker) switches(address string) bool {
	const mostWords = 3
	return w.SignedIn && slices.ContainsFunc(strings.Split(w.Things.Route(address), "/"), func(segment string) bool {
		terms := words.Split(segment)
		return len(terms) <= mostWords && slices.ContainsFunc(terms, func(word string) bool { return slices.Contains(switchWords, word) })
	})
}

// rank chooses the next few pages, each for what it may teach beyond those before it.
func (w *walker) rank(ctx context.Context, links []crawl.Found) (now, later []crawl.Found) {
	routes, repeats := w.tally()
	isWanted := func(link crawl.Found) bool {
		address := link.URL.String()
		return w.Revisit[site.PathOf(redacted(address))] || site.Relevance(w.Settings.Goal, link.Text) > 0
	}
	costs := map[*url.URL]float64{}
	for _, link := range links {
		if costs[link.URL] = w.cost(link); w.Revisit[site.PathOf(redacted(link.URL.String()))] {
			costs[link.URL] -= 100
		} else if of := routes[w.Things.Route(link.URL.String())]; of != nil {
			costs[link.URL] += 0.8 * float64(of.pages)
		} else if path, _, hasQuery := strings.Cut(link.URL.String(), "?"); hasQuery && !site.IsView(link.URL.String()) {
			// Where other queries only filtered a page, so may this one.
			costs[link.URL] += 0.8 * float64(repeats[path])
		}
	}
	links = slices.DeleteFunc(links, func(link crawl.Found) bool {
		address := link.URL.String()
		return !onlyShows(address) || w.switches(address) || (!isWanted(link) && !w.teaches(routes, repeats, address) && w.Settings.Goal == "")
	})
	slices.SortStableFunc(links, func(a, b crawl.Found) int { return cmp.Compare(costs[a.URL], costs[b.URL]) })
	size := max(3, w.Settings.MaxPages/20)
	// A ranker may be slow to ask, so it is asked seldom.
	if w.Settings.Goal != "" && len(links) > 1 && w.Revisit == nil {
		links, size = w.Rank(ctx, w.Settings.Goal, links), max(size, w.Settings.MaxPages/4)
	}
	for _, link := range links {
		address := link.URL.String()
		isRepeat := site.IsView(address) && routes[w.Things.Route(address)] != nil && w.Revisit == nil
		if len(now) < size && ((isWanted(link) && !isRepeat) || w.teaches(routes, repeats, address)) {
			now = append(now, link)
			w.count(routes, repeats, followed{address: address})
		} else {
			later = append(later, link)
		}
	}
	if now == nil {
		return nil, nil
	}
	return now, later
}

// notice takes in what a page shows of the site's things and links.
func (w *walker) notice(read *reading) {
	w.Things.Notice(read.shown.URL, read.Heading, read.Anchors)
	if read.List != nil {
		w.Things.NoticeRows(read.shown.URL, read.List.Links)
		if w.Things.IsMenu(read.shown.URL, read.List) {
			read.List, read.rows = nil, nil
		} else if len(read.rows) > len(w.rows) && site.IsOfThing(w.Things.RouteOfMost(read.List.Links)) {
			w.rows = read.rows
		}
	}
	for _, anchor := range read.Anchors {
		if values := w.subjectsOf(anchor.URL); len(values) > 1 {
			owner := strings.Join(values[:len(values)-1], "/")
			if w.below[owner] == nil {
				w.below[owner] = map[string]bool{}
			}
			w.below[owner][values[len(values)-1]] = true
		}
		w.inContent[anchor.URL] = w.inContent[anchor.URL] || !anchor.InMenu
		w.counted[anchor.URL] = w.counted[anchor.URL] || countedLabel.MatchString(anchor.Text)
	}
}

// countedLabel is that of a tab with something behind it, such as "Issues 45".
var countedLabel = regexp.MustCompile(`^\pL+( \pL+)? \(?[1-9][\d,.]*k?\)?$|^[1-9][\d,.]* \pL+s$`)
