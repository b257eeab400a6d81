package emit

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A word ends at a separator or where the case rises.
var wordPattern = regexp.MustCompile(`\p{Lu}+[\p{Ll}\p{Lo}\d]*|[\p{Ll}\p{Lo}\d]+`)

// wordsOf are in lower case, and the first starts with a letter. Python reads names in the form NFKC.
func wordsOf(text string) []string {
	words := strings.Fields(strings.ToLower(strings.Join(wordPattern.FindAllString(norm.NFKC.String(text), -1), " ")))
	if len(words) == 0 || unicode.IsDigit(rune(words[0][0])) {
		return append([]string{"x"}, words...)
	}
	return words
}

func capitalized(word string) string {
	letters := []rune(word)
	letters[0] = unicode.ToUpper(letters[0])
	return string(letters)
}

var initialisms = map[string]string{"id": "ID", "ids": "IDs", "url": "URL", "urls": "URLs", "api": "API", "html": "HTML", "http": "HTTP", "json": "JSON"}

// pascalCase starts with a capital even in a script that has none, as Go needs.
func pascalCase(text string) (name string) {
	for _, word := range wordsOf(text) {
		name += cmp.Or(initialisms[word], capitalized(word))
	}
	if !unicode.IsUpper([]rune(name)[0]) {
		return "X" + name
	}
	return name
}

func camelCase(text string) (name string) {
	for i, word := range wordsOf(text) {
		if i > 0 {
			word = capitalized(word)
		}
		name += word
	}
	return name
}

func snakeCase(text string) string {
	return strings.Join(wordsOf(text), "_")
}

// scope holds the names that are taken.
type scope map[string]bool

func newScope(reserved string) scope {
	taken := scope{}
	for name := range strings.FieldsSeq(reserved) {
		taken[name] = true
	}
	return taken
}

// take numbers a name that is taken.
func (s scope) take(name string) string {
	free := name
	for n := 2; s[free]; n++ {
		free = name + strconv.Itoa(n)
	}
	s[free] = true
	return free
}
