package site

import (
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"

	"apimemcp/compiler/har"
	"apimemcp/compiler/words"
)

// Call is a request by which a page's scripts fetched something that the page shows.
type Call struct {
	har.Exchange
	// Query is the word that was searched for, if any, in the whole site or in one list.
	Query      string
	IsSiteWide bool
	// Titles are the shown texts of the rows of its list, which has so many rows at listPath. It has none if it only holds a record.
	Titles   []string
	listPath string
	rows     int
	// weight is the length of the texts that the page shows, among the values that were weighed.
	weight, weighed int
	// dated names the parameters that were taken out of its address.
	dated []string
	// isUnseen is set if the page shows hardly any of its list, which it may draw on a canvas or keep in a closed menu.
	isUnseen bool
}

// plumbingWords are in the addresses of what an application loads for its own use.
const plumbingWords = "i18n l10n locale locales lang translations config configuration settings preferences permissions presets menu menus navigation " +
	"schema fields manifest features flags me info"

// ShownCalls keeps the calls whose JSON a page's text shows. A search's must also send its word, and find it.
func ShownCalls(exchanges []har.Exchange, text, query string) (calls []Call) {
	page := newShownText(text)
	for _, e := range exchanges {
		// A time that the page has worked out from today's would go stale. The trial shows whether the call does without.
		c := Call{Exchange: e, Query: query}
		c.dropClocks()
		address, _, _ := strings.Cut(PathOf(e.URL), "?")
		isPlumbing := slices.ContainsFunc(words.Split(path.Base(address)), func(word string) bool { return isAmong(word, plumbingWords) })
		if e.Status != http.StatusOK || isPlumbing || !gjson.ValidBytes(e.Reply) || !strings.Contains(c.sent(), query) || hasClock(c.sent()) {
			continue
		}
		if c.read(page, "", gjson.ParseBytes(e.Reply), 0); c.weight > 0 && (query == "" || c.finds(query)) {
			calls = append(calls, c)
		}
	}
	if slices.ContainsFunc(calls, func(c Call) bool { return c.Titles != nil }) {
		calls = slices.DeleteFunc(calls, func(c Call) bool { return c.isUnseen })
	}
	return calls
}

func hasClock(text string) bool { return har.Period{Began: time.Now()}.ClockIn(text) != "" }

func (c *Call) dropClocks() {
	address, query, _ := strings.Cut(c.URL, "?")
	pairs := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		text, _ := url.QueryUnescape(pair)
		isDated := hasClock(text)
		if name, _, _ := strings.Cut(text, "="); name != "_" && isDated {
			c.dated = append(c.dated, name)
		}
		return isDated
	})
	c.URL = strings.TrimSuffix(address+"?"+strings.Join(pairs, "&"), "?")
}

// sent is the call's address and body, without escapes.
func (c *Call) sent() string {
	address, _ := url.QueryUnescape(PathOf(c.URL))
	return address + " " + string(c.Body)
}

func (c *Call) finds(query string) bool {
	rows := c.list().Array()
	return c.Titles != nil && 2*len(slices.DeleteFunc(rows, func(row gjson.Result) bool { return !strings.Contains(strings.ToLower(row.Raw), query) })) > c.rows
}

func (c *Call) list() gjson.Result { return at(c.Reply, c.listPath) }

// at is the value at a path of a reply, or all of it.
func at(reply []byte, path string) gjson.Result {
	if path == "" {
		return gjson.ParseBytes(reply)
	}
	return gjson.GetBytes(reply, path)
}

// read weighs a value, and takes the list within it of which the page shows the most rows.
func (c *Call) read(page shownText, path string, value gjson.Result, depth int) {
	const deepest, mostValues = 5, 2000
	if c.weighed++; c.weighed > mostValues {
		return
	}
	switch rows := value.Array(); {
	case value.IsArray() && len(rows) > 0 && rows[0].IsObject() && (len(rows) > 1 || c.Query != ""):
		if titles := page.titlesOf(rows); len(titles) > len(c.Titles) {
			c.Titles, c.listPath, c.rows, c.isUnseen = titles, path, len(rows), false
			c.weight += len(strings.Join(titles, ""))
		} else if c.weight == 0 && depth < 2 && c.holdsRecords(page, rows) {
			c.listPath, c.rows, c.isUnseen, c.weight = path, len(rows), true, 1
		}
	case value.Type == gjson.JSON && depth < deepest:
		for key, member := range value.ForEach {
			c.read(page, har.MemberKey(path, key), member, depth+1)
		}
	case page.shows(value.Str):
		c.weight += len(value.Str)
	}
}

// holdsRecords reports whether rows have ids, and either come page by page or have a name of which the page shows one.
func (c *Call) holdsRecords(page shownText, rows []gjson.Result) bool {
	isPaged := slices.ContainsFunc(parseAddress(c.URL).parts, func(p part) bool { return isPaging(p.parameter()) })
	return len(rows[0].Get("[id,Id,_id]").Array()) > 0 && ((isPaged && len(rows) > 2) || slices.ContainsFunc(rows, func(row gjson.Result) bool {
		return page.shows(row.Get("[title,name].0").Str)
	}))
}

// shownText is a page's, in lower case.
type shownText struct {
	whole string
	cells map[string]bool
}

func newShownText(text string) shownText {
	page := shownText{whole: strings.ToLower(text), cells: map[string]bool{}}
	for cell := range strings.FieldsFuncSeq(page.whole, func(r rune) bool { return r == '\n' || r == '\t' }) {
		page.cells[strings.TrimSpace(cell)] = true
	}
	return page
}

// shows wants a short text to stand alone, since it may be a part of another by chance. A long one may have been cut.
func (p shownText) shows(text string) bool {
	const shortest, telling, enough = 3, 12, 40
	text = strings.ToLower(strings.TrimSpace(text))
	return len(text) >= shortest && strings.ContainsFunc(text, unicode.IsLetter) &&
		(p.cells[text] || (len(text) >= telling && strings.Contains(p.whole, text[:min(len(text), enough)])))
}

// titlesOf are the shown values of the member that best tells rows apart, or nil if the page shows few of them. A virtual list shows only its first.
func (p shownText) titlesOf(rows []gjson.Result) (best []string) {
	const most, plenty = 200, 8
	columns := map[string][]string{}
	var gather func(path string, value gjson.Result, depth int)
	gather = func(path string, value gjson.Result, depth int) {
		if value.IsObject() && depth < 2 {
			for key, member := range value.ForEach {
				gather(har.MemberKey(path, key), member, depth+1)
			}
		} else if !slices.Contains(columns[path], value.Str) && p.shows(value.Str) {
			if columns[path] = append(columns[path], value.Str); len(columns[path]) > len(best) {
				best = columns[path]
			}
		}
	}
	for _, row := range rows[:min(len(rows), most)] {
		gather("", row, 0)
	}
	if len(best) < plenty && 3*len(best) < 2*len(rows) {
		return nil
	}
	return best
}

// recordPath is where the reply has the record that a subject names, within its envelopes, and the member that does so. That is "" if there is none.
func (c *Call) recordPath(thing Subject) (path, member string) {
	const deepest, most = 4, 50
	paths := []string{""}
	for i := 0; i < len(paths) && strings.Count(paths[i], ".") < deepest; i++ {
		value := at(c.Reply, paths[i])
		for key, member := range value.ForEach {
			if member.Type != gjson.JSON && member.String() == thing.Value && (keyMember().MatchString(key.Str) || camel(key.Str) == thing.Name) {
				return paths[i], key.Str
			} else if len(paths) < most && (member.IsObject() || (member.IsArray() && member.Get("#").Int() == 1)) {
				paths = append(paths, har.MemberKey(paths[i], key))
			}
		}
		// A list of several is no envelope, and neither is another record.
		if (value.IsArray() && value.Get("#").Int() > 1) || value.Get("id").Exists() {
			paths = slices.DeleteFunc(paths, func(inner string) bool { return inner != paths[i] && strings.HasPrefix(inner, paths[i]) })
		}
	}
	return "", ""
}

var keyMember = lazy(`(?i)^(_?id|u?uid|slug|name|key|number|login|username)$`)
