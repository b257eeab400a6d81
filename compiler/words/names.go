// Package words makes names from a site's words, and knows which words mean a secret or a write.
// The words for secrets that a runner needs too are in runtime/template.
package words

import (
	"slices"
	"strconv"
	"strings"

	"apimemcp/runtime/template"
)

// Split gives the words of a text, or of a name in any style, in lower case.
func Split(text string) []string { return template.Words(text) }

// ASCII is Split for an id or a variable: other letters only divide words.
func ASCII(text string) []string {
	return strings.FieldsFunc(template.SnakeCase(text), func(r rune) bool { return r == '_' })
}

// Kebab makes an id of a title, in which a capital begins no word.
func Kebab(title string) string {
	return strings.Join(ASCII(strings.ToLower(title)), "-")
}

// Camel joins ASCII words as in userId.
func Camel(words []string) string {
	var name strings.Builder
	for i, word := range words {
		if word = strings.ToLower(word); i > 0 {
			word = strings.ToUpper(word[:1]) + word[1:]
		}
		name.WriteString(word)
	}
	return name.String()
}

// Pascal joins ASCII words as in UserId.
func Pascal(words []string) string {
	return Camel(append([]string{""}, words...))
}

// pluralEndings pairs each with its singular. The first that fits counts.
var pluralEndings = [][2]string{
	{"ies", "y"}, {"sses", "ss"}, {"xes", "x"}, {"ches", "ch"}, {"shes", "sh"}, {"ouses", "ouse"}, {"uses", "us"},
	{"ss", "ss"}, {"us", "us"}, {"news", "news"}, {"s", ""},
}

// Singular follows the regular rules of English.
func Singular(word string) string {
	for _, ending := range pluralEndings {
		if stem, ok := strings.CutSuffix(word, ending[0]); ok && stem+ending[1] != "" {
			return stem + ending[1]
		}
	}
	return word
}

// Plural leaves a word that is one already as it is.
func Plural(word string) string {
	endsIn := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(word, ending) })
	}
	switch {
	case Singular(word) != word || endsIn("news"):
		return word
	case endsIn("s", "x", "ch", "sh"):
		return word + "es"
	case endsIn("y") && !endsIn("ay", "ey", "oy", "uy"):
		return strings.TrimSuffix(word, "y") + "ies"
	}
	return word + "s"
}

// Numbered adds a separator and a number, from 2, to a name that is taken.
func Numbered(name, separator string, taken func(string) bool) string {
	free := name
	for n := 2; taken(free); n++ {
		free = name + separator + strconv.Itoa(n)
	}
	return free
}

// Names hands out each name once.
type Names map[string]bool

// Take numbers a name that is taken, after a separator.
func (n Names) Take(name, separator string) string {
	name = Numbered(name, separator, func(name string) bool { return n[name] })
	n[name] = true
	return name
}
