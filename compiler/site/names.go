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

// isVague is true of a label that does not say what its form is for.
func isVague(label string) bool {
	terms := briefWords(label)
	return len(terms) == 0 || (isAmong(terms[0], "submit ok go send save continue next apply update confirm post create add publish") &&
		(len(terms) == 1 || isAmong(terms[1], "changes page and")))
}

// taskOf reads "create" or "edit", and what is made or changed, from addresses such as /books/new, /book/5/change and /user-new.php.
func (t *Things) taskOf(pageURL string) (verb, noun string) {
	at := parseAddress(pageURL)
	own := t.ownWords(at)
	if at.verb() != "" {
		own = append(own, at.verb())
	}
	terms := slices.DeleteFunc(words.Split(last(own)), func(word string) bool {
		meant := map[string]string{"new": "create", "add": "create", "create": "create", "edit": "edit", "change": "edit", "update": "edit"}[word]
		verb = cmp.Or(verb, meant)
		return meant != ""
	})
	if verb != "" && len(terms) == 0 {
		terms = words.Split(last(own[:len(own)-1]))
	}
	return verb, words.Singular(kebab(strings.Join(terms, " ")))
}

// FormName says what a form does when a button, which may be nil, sends it.
func (t *Things) FormName(page *Page, form *Form, button *Button) string {
	if form.Purpose != "" {
		return string(form.Purpose)
	}
	var label, place, thing, verb, noun string
	if button != nil {
		label = kebab(button.Text)
	}
	if at := parseAddress(page.URL); !form.Everywhere {
		place = kebab(at.verb(), last(t.ownWords(at)))
		verb, noun = t.taskOf(page.URL)
		if subjects := t.Subjects(page.URL); subjects != nil {
			thing = kebab(subjects[len(subjects)-1].noun())
		}
	}
	switch {
	case !isVague(label) && !strings.Contains(label, "-") && thing != "":
		return label + "-" + thing
	case !isVague(label):
		return label
	case form.Opener != nil:
		return cmp.Or(kebab(form.Caption, form.Opener.Text), "form")
	case strings.HasPrefix(kebab(form.Caption), "edit-"):
		return kebab(form.Caption)
	case verb != "" && noun != "":
		return verb + "-" + noun
	case isAmong(label, "add create") && noun != "":
		return label + "-" + noun
	case form.isFilled() && !isAmong(place, "edit update") && thing+place != "":
		return "update-" + cmp.Or(thing, place)
	}
	return cmp.Or(kebab(form.Caption), place, kebab(last(t.ownWords(parseAddress(form.Action))), page.Heading), label, "form")
}

// isInGroup reports whether a field shares its name with another, as the tick boxes of one question do.
func (f *Form) isInGroup(field Field) bool {
	return field.Name != "" && slices.ContainsFunc(f.Fields, func(other Field) bool { return other.Name == field.Name && other.ID != field.ID })
}

// inputName prefers a field's own name, unless that is terse, shared or made by a framework.
func (f *Form) inputName(field Field) string {
	own := last(strings.FieldsFunc(field.Name, func(r rune) bool { return strings.ContainsRune("[]$.:", r) }))
	if field.Type == "password" && isAmong(strings.ToLower(own), "p pw pwd pass passwd password") {
		return "password"
	}
	// The wp of wpReason, or the txt of txtName, says nothing.
	own = codePrefix().ReplaceAllString(own, "$2")
	label := strings.Join(
		slices.DeleteFunc(words.Split(field.Label), func(word string) bool { return isAmong(word, "editor field enter optional required") }),
		" ",
	)
	if len(own) < 4 || f.isInGroup(field) || slices.Contains(words.Split(label), "password") || strings.ContainsAny(own, "0123456789") {
		own = strings.TrimRight(own, "0123456789")
		// The parts of a date and time share a label.
		if slices.ContainsFunc(f.Fields, func(other Field) bool { return other.ID != field.ID && other.Label == field.Label }) {
			label = ""
		}
		return cmp.Or(camel(label, own), map[string]string{"textarea": "text"}[field.Type], camel(field.Type), "value")
	}
	terms := words.Split(own)
	return cmp.Or(camel(own, label, strings.Join(terms[max(0, len(terms)-3):], " "), field.Type), "value")
}

var codePrefix = lazy(`^(wp|txt|ddl|chk|fld)([A-Z])`)

// quoted keeps a page's words short, and apart from ours.
func quoted(text string) string {
	return fmt.Sprintf("%q", fmt.Sprintf("%.60s", strings.Join(strings.Fields(text), " ")))
}
