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
		you please can could would do does want need what which s how much get list show fetch give tell see look display
		about matching mentioning containing named called`)
	// asking are fillers only in these phrases: "issues by me", "like a post" and "books I read" say more.
	asking = regexp.MustCompile(`(?i)\b(?:(?:show|give|tell|get|find|fetch|let) (?:me|us)|(?:i|we)(?: would like|['’]d like| want| need)|` +
		`(?:can|could|do) (?:i|we)|look up)\b|^(?:please |can you )?(?:read|check)\b`)
	// personal words all stand for "my".
	personal = strings.Fields(`i me mine we our ours your authenticated`)
	articles = strings.Fields(`a an the my our`)
	// negating words make one word with the next, so that neither "open" nor "not" in a description accounts for "not open".
	negating = strings.Fields(`not no non never without except excluding exclude excludes 不 未 没`)
	// shortNot is as in "aren't open" and "-closed".
	shortNot = regexp.MustCompile(`(?i)\pL+n['’]t\b|(?:^|\s)[-!](\pL)`)
	// optional words count for a template that has them, and not against one that lacks them.
	optional = strings.Fields(`all search find current currently now page site website data detail details info information`)

	address = regexp.MustCompile(`(?i)https?://\S*[^\s.,;!?"')]`)
	// A script without spaces is compared by its characters.
	unspaced = regexp.MustCompile(`[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]`)
	word     = regexp.MustCompile(`\d+(?:\.\d+)+|[\pL\pN\pM]+(?:\+\+|#)?`)
	// direction is as in "USD to EUR".
	direction = regexp.MustCompile(`(\pL+)[ -]to[ -](\pL+)`)
)

// topicKind says how a task marks its topic, which is the text to search for.
type topicKind int

const (
	literal   topicKind = iota // issues named checkout, or in quotes
	narrowing                  // issues about checkout: without the topic, the answer only has more rows
	possible                   // prices for teas: these may be ordinary words
)

// topicEnd leaves a last word to the topic, as in "about signing in".
const topicEnd = `\s+(?:the\s+)?(.+?)(?:,?(?: please)?[\s.?!]*$|` +
	`,? (?:on|in|at|from|by|of|for|with|without|except|excluding|that|which|not|but|or|then|since|before|after|under|over) \S)`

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
	// Verb is set if the task is an order, as in "open an issue", and not one to read.
	Verb string
	// words are all that count, and rest those outside the topic.
	words, rest []string
	topic       string
	kind        topicKind
	directions  [][]string
}

// Parse reads a task.
func Parse(text string) Task {
	task := Task{URL: address.FindString(text)}
	text = strings.Join(strings.Fields(strings.Replace(text, task.URL, "", 1)), " ") + " "
	task.words, task.directions = splitTask(text), direction.FindAllStringSubmatch(strings.ToLower(text), -1)
	all := tokens(asking.ReplaceAllString(strings.ToLower(text), " "))
	if i := slices.IndexFunc(all, func(word string) bool { return !slices.Contains(fillers, word) }); i >= 0 && i+2 < len(all) &&
		slices.Contains(articles, all[i+1]) && !slices.Contains(optional, all[i]) {
		task.Verb = all[i]
	}
	for _, marked := range topicPatterns {
		if at := marked.pattern.FindStringSubmatchIndex(text); at != nil && (marked.kind == literal || len(split(text[at[2]:at[3]])) > 0) {
			task.topic, task.kind, task.rest = text[at[2]:at[3]], marked.kind, splitTask(text[:at[2]]+" "+text[at[3]:])
			break
		}
	}
	return task
}

func tokens(text string) []string {
	return word.FindAllString(unspaced.ReplaceAllString(shortNot.ReplaceAllString(text, " not $1"), " $0 "), -1)
}

func splitTask(text string) []string { return split(asking.ReplaceAllString(text, " ")) }

// split gives the words that count, in lower case.
func split(text string) (words []string) {
	hasLowerCase, isNegated := text != strings.ToUpper(text), false
	for i, written := range tokens(text) {
		word := strings.ToLower(written)
		// As in "jobs in IT" and "vitamin A".
		isCode := hasLowerCase && written == strings.ToUpper(written) && (len(word) == 2 || (len(word) == 1 && i > 0))
		switch {
		case slices.Contains(fillers, word) && !isCode:
		case isNegated:
			words[len(words)-1], isNegated = "not "+word, false
		case slices.Contains(negating, word):
			words, isNegated = append(words, "not"), true
		case slices.Contains(personal, word):
			words = append(words, "my")
		default:
			words = append(words, word)
		}
	}
	return words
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
