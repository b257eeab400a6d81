package site

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"apimemcp/compiler/words"
)

// briefWords are those of a text that can be a name: a few, in ASCII, and starting with a letter.
func briefWords(text string) []string {
	const most = 4
	brief := slices.DeleteFunc(words.Split(text), func(word string) bool { return word == "a" || word == "the" || word == "your" })
	joined := strings.Join(brief, "")
	if len(brief) > most || joined == "" || len(joined) > 32 || joined[0] < 'a' ||
		strings.ContainsFunc(joined, func(r rune) bool { return r > unicode.MaxASCII }) {
		return nil
	}
	return brief
}

// kebab makes an id of the first text that will do.
func kebab(texts ...string) string {
	for _, text := range texts {
		if brief := briefWords(text); brief != nil {
			return strings.Join(brief, "-")
		}
	}
	return ""
}

// camel makes an input's name of the first text that will do.
func camel(texts ...string) string {
	return words.Camel(strings.Split(kebab(texts...), "-"))
}

func isAmong(word, list string) bool {
	return slices.Contains(strings.Fields(list), word)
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

// inputName prefers a field's own name, unless that is terse or made by a framework.
func inputName(field Field) string {
	own := last(strings.FieldsFunc(field.Name, func(r rune) bool { return strings.ContainsRune("[]$.:", r) }))
	if field.Type == "password" && isAmong(strings.ToLower(own), "p pw pwd pass passwd password") {
		return "password"
	}
	if len(own) < 4 || slices.Contains(words.Split(field.Label), "password") || strings.ContainsAny(own, "0123456789") {
		return cmp.Or(camel(field.Label, own), camel(field.Type), "value")
	}
	return cmp.Or(camel(own, field.Label, field.Type), "value")
}

// quoted keeps a page's words short, and apart from ours.
func quoted(text string) string {
	return fmt.Sprintf("%q", fmt.Sprintf("%.60s", strings.Join(strings.Fields(text), " ")))
}
