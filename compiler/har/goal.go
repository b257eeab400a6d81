package har

import (
	"bytes"
	"cmp"
	"encoding/json"
	"html"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Goal says which exchange of the last recording a template is wanted for.
type Goal struct {
	// Data is JSON whose texts and numbers the reply must hold. If a part of a JSON reply equals
	// it, that part is the template's data. Nil asks for the last call that sends what was typed.
	Data json.RawMessage
	// Script reads the reply if that is HTML. Empty means PageScript.
	Script string
	// Write asks for the last call that may write.
	Write bool
	// Whole asks for all of the last call's data, which is at Path in its reply: it goes on to later pages,
	// and a value that differs between the calls is a filter that a run need not give.
	Whole bool
	Path  string
}

// LearnOne makes the template that reaches a goal with all that was typed as its inputs, or says why there is none.
func LearnOne(recordings []Recording, goal Goal) (Candidate, error) {
	l := newLearner(recordings, Options{})
	if len(l.group()) == 0 {
		return Candidate{}, l.allDropped(nil)
	}
	typed, why := l.typed[len(l.typed)-1], "No recorded reply holds the data, so the page's own code may make it."
	var first string
	const mostTried = 20
	holders := goal.holders(l.calls[len(l.calls)-1])
	for _, c := range holders[:min(len(holders), mostTried)] {
		candidate, reached, err := l.build(c.operation, c, goal)
		var unused []string
		for i := range typed {
			if typed[i].Value != "" && !reached[&typed[i]] {
				unused = append(unused, cmp.Or(typed[i].Name, "a field"))
			}
		}
		switch {
		case err != nil:
			first = cmp.Or(first, c.operation.title()+" cannot be replayed: "+err.Error())
		case unused != nil:
			first = cmp.Or(first, "What was typed into "+strings.Join(unused, ", ")+" reaches no request that leads to the data, so a replay would ignore it.")
		default:
			return candidate, nil
		}
	}
	return Candidate{}, nothingLearned(cmp.Or(first, why), "")
}

// holders lists the calls whose replies hold most of the data: the fullest first, then the latest.
func (g Goal) holders(calls []*call) (found []*call) {
	const mostValues = 200
	var values []string
	pathTo(gjson.ParseBytes(g.Data), func(value gjson.Result) bool {
		if text := withoutSpace(value.String()); (value.Type == gjson.String || value.Type == gjson.Number) && text != "" {
			values = append(values, text)
		}
		return len(values) >= mostValues
	})
	held := map[*call]int{}
	for _, c := range slices.Backward(calls) {
		if g.Write && c.mayWrite() {
			return slices.DeleteFunc([]*call{c}, func(c *call) bool { return c.final.Status >= http.StatusBadRequest })
		}
		if g.Write || c.final.Status >= http.StatusBadRequest {
			continue
		}
		text := ""
		if values != nil {
			text = searchable(c)
		}
		for _, value := range values {
			if strings.Contains(text, value) {
				held[c]++
			}
		}
		if 2*held[c] >= len(values) {
			found = append(found, c)
		}
	}
	slices.SortStableFunc(found, func(a, b *call) int { return held[b] - held[a] })
	return found
}

var tag = pattern(`<[^<>]*>`)

// searchable is a reply's text without its escapes.
func searchable(c *call) string {
	reply := c.read()
	text := html.UnescapeString(reply.Text + " " + tag().ReplaceAllString(reply.Text, ""))
	if reply.JSON != nil {
		var all strings.Builder
		pathTo(gjson.ParseBytes(reply.JSON), func(value gjson.Result) bool {
			if value.Type != gjson.JSON {
				all.WriteString(value.String() + "\x00")
			}
			return false
		})
		text = all.String()
	}
	return withoutSpace(text)
}

// withoutSpace makes texts comparable, however a script has spaced their parts.
func withoutSpace(text string) string { return strings.Join(strings.Fields(text), "") }

// pathIn is where a JSON reply has just the goal's data, or else empty.
func (g Goal) pathIn(c *call) string {
	var wanted bytes.Buffer
	if json.Compact(&wanted, g.Data) != nil {
		return ""
	}
	path, _, _ := pathTo(gjson.ParseBytes(c.read().JSON), func(value gjson.Result) bool { return value.Raw == wanted.String() })
	return path
}
