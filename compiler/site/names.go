package site

import (
	"cmp"
	"fmt"
	"net/http"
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

// task is the view, unless that only lists what the rest of the address names.
func (a address) task() string {
	if isAmong(a.view(), "index list") {
		return ""
	}
	return a.view()
}

// taskMeant is "create" or "edit" for a word that means so, and else "".
func taskMeant(word string) string {
	return map[bool]string{true: "create"}[isAmong(word, "new add create creation compose")] +
		map[bool]string{true: "edit"}[isAmong(word, "edit change update modify modification")]
}

// taskIn reads the same as taskOf from a heading such as "Enter a new ticket" or "Quick ticket creation".
func taskIn(heading string) (verb, noun string) {
	terms := slices.DeleteFunc(words.Split(heading), func(word string) bool { return isAmong(word, "a an the your this") })
	at := slices.IndexFunc(terms, func(word string) bool { return taskMeant(word) != "" })
	if at < 0 || at > 2 {
		return "", ""
	}
	after := slices.DeleteFunc(slices.Clone(terms[at:]), func(word string) bool { return taskMeant(word) != "" })
	return taskMeant(terms[at]), kebab(append(after, last(terms[:at]))[0])
}

// taskOf reads "create" or "edit", and what is made or changed, from addresses such as /books/new, /book/5/change and /user-new.php.
func (t *Things) taskOf(pageURL string) (verb, noun string) {
	at := parseAddress(pageURL)
	own := t.ownWords(at)
	if at.task() != "" {
		own = append(own, at.task())
	}
	var terms []string
	for ; len(own) > 0 && len(terms) == 0; own = own[:len(own)-1] {
		terms = slices.DeleteFunc(words.Split(last(own)), func(word string) bool {
			verb = cmp.Or(verb, taskMeant(word))
			return taskMeant(word) != ""
		})
	}
	return verb, words.Singular(kebab(strings.Join(terms, " ")))
}

// Creates reports whether an address says that a thing is made there.
func (t *Things) Creates(pageURL string) bool {
	verb, _ := t.taskOf(pageURL)
	return verb == "create"
}

// FormName says what a form does when a button, which may be nil, sends it.
func (t *Things) FormName(page *Page, form *Form, button *Button) string {
	name, _ := t.formName(page, form, button)
	return name
}

// formName also reports whether the name says what is done, and not only where.
func (t *Things) formName(page *Page, form *Form, button *Button) (name string, isTelling bool) {
	if form.Purpose != "" {
		return string(form.Purpose), true
	}
	var label, place, thing, verb, noun string
	if button != nil {
		label = kebab(button.Text)
	}
	if at := parseAddress(page.URL); !form.Everywhere {
		place = kebab(at.task(), last(t.ownWords(at)))
		verb, noun = t.taskOf(cmp.Or(form.OpenedBy, page.URL))
		if subjects := t.Subjects(page.URL); subjects != nil {
			thing = kebab(subjects[len(subjects)-1].noun())
		}
	}
	for _, heading := range []string{form.Caption, page.Heading} {
		if said, about := taskIn(heading); verb == "" && about != "" && (heading == form.Caption || !form.Everywhere) {
			verb, noun = said, about
		}
	}
	// What a page's address leaves unsaid, that of its write may say.
	if form.Write != nil && verb == "" && len(form.Fields) > 0 {
		noun = words.Singular(t.callNoun(form.Write.URL))
		if thing = cmp.Or(thing, noun); form.Write.Method == http.MethodPost && !form.isFilled() {
			verb = "create"
		}
	}
	if task := kebab(parseAddress(page.URL).task()); isAmong(task, "reply respond comment") && thing != "" {
		return task + "-" + thing, true
	}
	if name := tellingName(form, label, place, thing, verb, noun); name != "" {
		return name, true
	}
	name = cmp.Or(kebab(form.Caption), place, kebab(last(t.ownWords(parseAddress(form.Action))), page.Heading), label, "form")
	return name, verb != "" || (form.Submit == nil && len(form.Fields) == 1) || isAmong(label, "send post") ||
		slices.ContainsFunc(form.Fields, func(field Field) bool { return field.Type == "textarea" }) ||
		slices.ContainsFunc(words.Split(name), words.NamesWrite)
}

func tellingName(form *Form, label, place, thing, verb, noun string) string {
	switch opener := form.openerName(); {
	case form.OpenedBy != "" && verb != "" && noun != "":
		return verb + "-" + noun
	case strings.Contains(opener, "-") && (isVague(label) || !strings.Contains(label, "-")):
		return opener
	case !isVague(label) && !strings.Contains(label, "-") && thing != "":
		return label + "-" + thing
	case !isVague(label):
		return label
	case form.Opener != nil && (form.Caption != "" || noun == ""):
		return cmp.Or(kebab(form.Caption, form.Opener.Text+" "+thing), "form")
	case strings.HasPrefix(kebab(form.Caption), "edit-"):
		return kebab(form.Caption)
	case verb != "" && noun != "":
		return verb + "-" + noun
	case isAmong(label, "add create") && noun != "":
		return label + "-" + noun
	case form.isFilled() && !isAmong(place, "edit update") && thing+place != "":
		return "update-" + cmp.Or(thing, place)
	case len(form.Fields) == 1 && isAmong(form.inputName(form.Fields[0]), "comment note reply message"):
		return "add-" + form.inputName(form.Fields[0])
	}
	return ""
}

func (f *Form) openerName() string {
	if f.Opener == nil || f.Caption != "" {
		return ""
	}
	return kebab(f.Opener.Text)
}

// isInGroup reports whether a field shares its name with another, as the tick boxes of one question do.
func (f *Form) isInGroup(field Field) bool {
	return field.Name != "" && slices.ContainsFunc(f.Fields, func(other Field) bool { return other.Name == field.Name && other.ID != field.ID })
}

// inputName prefers a field's own name, unless that is terse, shared or made by a framework.
func (f *Form) inputName(field Field) string {
	own := last(strings.FieldsFunc(cmp.Or(field.Name, field.SentAs), func(r rune) bool { return strings.ContainsRune("[]$.:", r) }))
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
