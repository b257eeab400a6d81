package site

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Words splits a text, or a name in any style, into words in lower case.
func Words(text string) []string {
	var spaced strings.Builder
	var previous rune
	for _, r := range text {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// briefWords are those of a text that can be a name: a few, in ASCII, and starting with a letter.
func briefWords(text string) []string {
	const most = 4
	words := slices.DeleteFunc(Words(text), func(word string) bool { return word == "a" || word == "the" || word == "your" })
	joined := strings.Join(words, "")
	if len(words) > most || joined == "" || len(joined) > 32 || joined[0] < 'a' || strings.ContainsFunc(joined, func(r rune) bool { return r > unicode.MaxASCII }) {
		return nil
	}
	return words
}

// kebab makes an id of the first text that will do.
func kebab(texts ...string) string {
	for _, text := range texts {
		if words := briefWords(text); words != nil {
			return strings.Join(words, "-")
		}
	}
	return ""
}

// camel makes an input's name of the first text that will do.
func camel(texts ...string) string {
	words := strings.Split(kebab(texts...), "-")
	for i := 1; i < len(words); i++ {
		words[i] = strings.ToUpper(words[i][:1]) + words[i][1:]
	}
	return strings.Join(words, "")
}

// Names hands out each name once.
type Names map[string]bool

// Take numbers a name that is taken, after a separator.
func (n Names) Take(name, separator string) string {
	free := name
	for i := 2; n[free]; i++ {
		free = fmt.Sprint(name, separator, i)
	}
	n[free] = true
	return free
}

func isAmong(word, list string) bool {
	return slices.Contains(strings.Fields(list), word)
}

func singular(word string) string {
	switch {
	case strings.HasSuffix(word, "ies"):
		return strings.TrimSuffix(word, "ies") + "y"
	case strings.HasSuffix(word, "ss") || strings.HasSuffix(word, "us") || strings.HasSuffix(word, "news"):
		return word
	}
	return strings.TrimSuffix(word, "s")
}

func last(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return words[len(words)-1]
}

// FormName says what a form does, as a person would.
func FormName(page *Page, form *Form) string {
	if form.Purpose != "" {
		return string(form.Purpose)
	}
	button, place := "", ""
	if form.Submit != nil {
		button = kebab(form.Submit.Text)
	}
	if at := parseAddress(page.URL); !form.Everywhere {
		place = kebab(at.verb(), last(at.words()))
	}
	if button != "" && !isAmong(button, "submit ok go send save continue next apply update confirm post") {
		return button
	}
	if form.isFilled() && place != "" && !isAmong(place, "edit update") {
		return "update-" + place
	}
	return cmp.Or(kebab(form.Caption), place, kebab(last(parseAddress(form.Action).words()), page.Heading), button, "form")
}

// destroys reports whether a form's name says that it deletes something or signs out.
func destroys(name string) bool {
	verb, _, _ := strings.Cut(name, "-")
	return isAmong(verb, "delete remove destroy erase purge deactivate logout signout") || isAmong(name, "log-out sign-out close-account close-my-account")
}

// inputName prefers a field's own name, unless that is terse or made by a framework.
func inputName(field Field) string {
	own := last(strings.FieldsFunc(field.Name, func(r rune) bool { return strings.ContainsRune("[]$.:", r) }))
	if field.Type == "password" && isAmong(strings.ToLower(own), "p pw pwd pass passwd password") {
		return "password"
	}
	if len(own) < 4 || slices.Contains(Words(field.Label), "password") || strings.ContainsAny(own, "0123456789") {
		return cmp.Or(camel(field.Label, own), camel(field.Type), "value")
	}
	return cmp.Or(camel(own, field.Label, field.Type), "value")
}

// quoted keeps a page's words short, and apart from ours.
func quoted(text string) string {
	return fmt.Sprintf("%q", fmt.Sprintf("%.60s", strings.Join(strings.Fields(text), " ")))
}
