package survey

import (
	"context"
	"slices"
	"strings"

	"apimemcp/compiler/site"
	"apimemcp/runtime/crawl"
)

// Ranker orders the links of one depth by how well they serve a goal. It may leave some out.
// They come to it with the most varied first.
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

// varied puts one link of each shape before a second of any, since a crawl learns from what is new.
// Each page has its own link to such as "edit" or "history", and one of those is enough.
func (w *walker) varied(links []crawl.Found) []crawl.Found {
	met, turns := map[string]int{}, map[string]int{}
	links = slices.DeleteFunc(links, func(link crawl.Found) bool {
		address := link.URL.String()
		shape, verb := site.Shape(address), strings.ToLower(site.Verb(address))
		turns[address] = w.shapes[shape] + met[shape]
		met[shape]++
		w.verbs[verb]++
		return !onlyShows(address) || (site.IsView(address) && w.verbs[verb] > 1)
	})
	slices.SortStableFunc(links, func(a, b crawl.Found) int { return turns[a.URL.String()] - turns[b.URL.String()] })
	return links
}

// rank keeps a third of the pages that are left for the depths to come.
func (w *walker) rank(ctx context.Context, links []crawl.Found) []crawl.Found {
	if links = w.varied(links); w.Settings.Goal != "" && len(links) > 1 {
		links = w.Rank(ctx, w.Settings.Goal, links)
	}
	left := w.Settings.MaxPages - w.loaded
	if share := left - left/3; len(links) > share && links[0].Depth < w.Settings.Depth {
		links, w.passedOver = links[:share], true
	}
	return links
}
