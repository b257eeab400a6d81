// Package search says how well a template fits a task in words, and which inputs the task gives it.
package search

import (
	"regexp"
	"slices"
	"strings"

	"apimemcp/compiler/words"
)

var (
	// fillers say nothing of what is wanted.
	fillers = strings.Fields(`a an the some any each every of on in at to from for by with and as is are was be there it its this that these those their
		i me my we our you please can could would do does want need like what which s how much get list show fetch read give tell see look up display return
		about matching mentioning containing named called`)
	// optional words count for a template that has them, and not against one that lacks them.
	optional = strings.Fields(`all search find current currently now page site website data detail details info information`)

	address = regexp.MustCompile(`(?i)https?://\S*[^\s.,;!?"')]`)
	// A script without spaces is compared by its characters.
	unspaced = regexp.MustCompile(`[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]`)
	word     = regexp.MustCompile(`[\pL\pN\pM]+`)
)

// topicKind says how a task marks its topic, which is the text to search for.
type topicKind int

const (
	literal   topicKind = iota // issues named checkout, or in quotes
	narrowing                  // issues about checkout: without the topic, the answer only has more rows
	possible                   // prices for teas: these may be ordinary words
)

const topicEnd = `\s+(?:the\s+)?(.+?)(?:\s+(?:on|in|at|from|by|of|for|with|without|that|which|not|but|or|since|before|after|under|over|please)\s|[\s.?!]*$)`

var topicPatterns = []struct {
	kind    topicKind
	pattern *regexp.Regexp
}{
	{literal, regexp.MustCompile(`["“](.+?)["”]`)},
	{literal, regexp.MustCompile(`(?:^|\s)'(.+?)'(?:\PL|$)`)},
	{literal, regexp.MustCompile(`(?i)\b(?:named|called)` + topicEnd)},
	{narrowing, regexp.MustCompile(`(?i)\b(?:about|matching|mentioning|containing)` + topicEnd)},
	{possible, regexp.MustCompile(`(?i)\bfor` + topicEnd)},
}

// Task is a wish such as "open issues about checkout".
type Task struct {
	// URL is the first that it names, if any.
	URL string
	// words are all that count, and rest those outside the topic.
	words, rest []string
	topic       string
	kind        topicKind
}

// Parse reads a task.
func Parse(text string) Task {
	task := Task{URL: address.FindString(text)}
	text = strings.Join(strings.Fields(strings.Replace(text, task.URL, "", 1)), " ") + " "
	task.words = split(text)
	for _, marked := range topicPatterns {
		if at := marked.pattern.FindStringSubmatchIndex(text); at != nil && (marked.kind == literal || len(split(text[at[2]:at[3]])) > 0) {
			task.topic, task.kind, task.rest = text[at[2]:at[3]], marked.kind, split(text[:at[2]]+" "+text[at[3]:])
			break
		}
	}
	return task
}

// split gives the words that count, in lower case.
func split(text string) []string {
	all := word.FindAllString(unspaced.ReplaceAllString(strings.ToLower(text), " $0 "), -1)
	return slices.DeleteFunc(all, func(word string) bool { return slices.Contains(fillers, word) })
}

// vocabulary is a set of words, in which a singular and its plural are the same.
type vocabulary map[string]bool

func (v vocabulary) add(words []string) vocabulary {
	for _, word := range words {
		for _, form := range forms(word) {
			v[form] = true
		}
	}
	return v
}

func (v vocabulary) has(word string) bool {
	return slices.ContainsFunc(forms(word), func(form string) bool { return v[form] })
}

// forms has both singulars that a plural may have, as in "stories" and "movies".
func forms(word string) []string {
	if singular := words.Singular(word); singular != word {
		return []string{singular, strings.TrimSuffix(word, "s")}
	}
	return []string{word}
}

func every(words []string, test func(string) bool) bool {
	return len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool { return !test(word) })
}
