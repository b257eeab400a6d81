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
	"apimemcp/runtime/template"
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
	info source edit new add create reply respond comment login signin register signup profile resendpwd lostpassword contact grid table`)

func onlyShows(rawURL string) bool {
	verb := strings.ToLower(site.Verb(rawURL))
	namesList := words.Singular(verb) != verb && len(words.Split(site.Verb(rawURL))) == 1 && !words.NamesWrite(verb)
	return !site.IsView(rawURL) || slices.Contains(showing, verb) || namesList
}

// Words in a link that lead to what people come to a site for, and away from it.
var (
	centralWords = strings.Fields(`new create creation add edit move rename history search find explore browse list recent changes links contributions
		revisions backlink`)
	asideWords = strings.Fields(`settings preferences admin account help about privacy terms disclaimer license licenses cookies api swagger rss atom raw
		login signin signup register password info printable cite upload import imports export migrate fork forks stars watchers followers following compare
		blame roles permissions notifications integrations sessions analytics factor prefs tools helpers graphs sitemap setup install
		authentication`)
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
	pages, lists, indexes, failures int
	hasForm                         bool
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
	// isIndex is set if its list leads to pages of its own route.
	isIndex   bool
	hasFailed bool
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
	if v.isIndex {
		of.indexes++
	} else if v.hasFailed {
		of.failures++
	}
}

// teaches reports whether a link may lead to a new kind of page, or to another example of one that needs it.
func (w *walker) teaches(routes map[string]*seen, repeats map[string]int, address string) bool {
	route := w.Things.Route(address)
	switch of := routes[route]; {
	case w.isAside(route) && 2*len(w.visits) > w.Settings.MaxPages:
		return false
	case slices.Contains(w.pieces, route) || (w.SignedIn && strings.HasPrefix(w.Site.Start.String(), w.folder) && !strings.HasPrefix(address, w.folder)):
		return false
	case slices.ContainsFunc(w.visits, func(v followed) bool { return site.IsAlias(address, v.address) }):
		return false
	case of == nil:
		return strings.HasSuffix(route, "*") || repeats[site.Shape(strings.ReplaceAll(route, "*", "0"))] < maxRepeats
	case of.identities[w.identity(address)] || w.Things.IsNarrowed(address) || (of.failures == of.pages && of.pages > 1):
		return false
	case w.Things.EndsInThing(address):
		if of.hasForm && !w.Things.IsListed(address) {
			return false
		}
		// Where things list others of their kind, as a wiki's pages do, the first to be found are all such lists.
		return of.pages < maxOfThings+min(of.indexes, maxOfThings) || (of.pages == maxOfThings && w.wealth(address) > of.wealth)
	case site.IsView(address) && isCentral(route):
		return of.pages < maxOfThings && of.lists == 0 && !of.hasForm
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
		{!w.inContent[address] && !w.Things.IsSection(address) && !w.isOffered[address], 0.7},
		{w.isOffered[address], -0.7},
		{w.Things.IsNarrowed(address), 3},
		{strings.HasSuffix(route, "*"), -0.7},
		{w.counted[address], -1},
		{isCentral(route) || w.offersWork[address], -1.2},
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

func isCentral(route string) bool {
	return slices.ContainsFunc(words.Split(route), func(word string) bool { return slices.Contains(centralWords, word) })
}

// isAside does not count the words of the address at which the crawl was told to start.
func (w *walker) isAside(route string) bool {
	asked := words.Split(w.Site.Start.Path)
	return slices.ContainsFunc(words.Split(route), func(word string) bool {
		return (slices.Contains(asideWords, word) || (w.SignedIn && slices.Contains(manualWords, word))) && !slices.Contains(asked, word)
	})
}

// switches reports whether a link may act for whoever is signed in.
func (w *walker) switches(link crawl.Found) bool {
	const mostWords = 3
	// "Add feed" leads to a form, though its address is /subscribe.
	label := words.Split(link.Text)
	offersForm := len(label) == 2 && slices.Contains([]string{"add", "new", "create"}, label[0]) &&
		w.Things.Subjects(link.URL.String()) == nil && link.URL.RawQuery == ""
	return w.SignedIn && !offersForm && slices.ContainsFunc(strings.Split(w.Things.Route(link.URL.String()), "/"), func(segment string) bool {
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
		return !onlyShows(address) || w.isSignInPage(address) || w.switches(link) ||
			(!isWanted(link) && !w.teaches(routes, repeats, address) && w.Settings.Goal == "")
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
		}
	}
	if read.Calls != nil || (read.List != nil && site.IsOfThing(w.Things.RouteOfMost(read.List.Links))) {
		w.rows = slices.Compact(slices.Sorted(slices.Values(append(w.rows, read.rows...))))
	}
	if len(w.Pages) == 0 || !w.Pages[len(w.Pages)-1].SignedIn {
		w.folder = folderOf(read)
	}
	for _, anchor := range read.Anchors {
		if !anchor.InMenu && len(anchor.Text) > len(w.called[anchor.URL]) {
			w.called[anchor.URL] = anchor.Text
		}
		if values := w.subjectsOf(anchor.URL); len(values) > 1 {
			owner := strings.Join(values[:len(values)-1], "/")
			if w.below[owner] == nil {
				w.below[owner] = map[string]bool{}
			}
			w.below[owner][values[len(values)-1]] = true
		}
		// An application's first menu shows what it is for.
		w.isOffered[anchor.URL] = w.isOffered[anchor.URL] || (w.SignedIn && len(w.visits) == 1 && anchor.InMenu && anchor.IsShown)
		w.inContent[anchor.URL] = w.inContent[anchor.URL] || !anchor.InMenu
		w.offersWork[anchor.URL] = w.offersWork[anchor.URL] || (w.SignedIn && workLabel.MatchString(anchor.Text))
		w.counted[anchor.URL] = w.counted[anchor.URL] || countedLabel.MatchString(anchor.Text)
	}
}

// folderOf is the path of the application that a page belongs to, such as /admin/, if most of its links stay there. Else it is "".
func folderOf(read *reading) string {
	first, _, isFolder := strings.Cut(strings.TrimPrefix(site.PathOf(read.shown.URL), "/"), "/")
	folder := template.URLPrefix(read.shown.URL) + "/" + first + "/"
	within := slices.DeleteFunc(slices.Clone(read.Anchors), func(anchor site.Anchor) bool { return !strings.HasPrefix(anchor.URL, folder) })
	if !isFolder || strings.Contains(first, ".") || 4*len(within) < 3*len(read.Anchors) {
		return ""
	}
	return folder
}

var workLabel = regexp.MustCompile(`(?i)^\W*(new|add|create|edit|reply|comment)( \pL+){0,2}$`)

// countedLabel is that of a tab with something behind it, such as "Issues 45".
var countedLabel = regexp.MustCompile(`^\pL+( \pL+)? \(?[1-9][\d,.]*k?\)?$|^[1-9][\d,.]* \pL+s$`)
