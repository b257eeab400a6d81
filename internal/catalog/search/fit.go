package search

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"apimemcp/compiler/words"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/schema"
	"apimemcp/runtime/template"
)

var (
	searchInputs = strings.Fields(`q query search keyword keywords term terms searchterm searchquery searchtext`)
	// subjectInputs can be what something is about, as an owner or an id cannot.
	subjectInputs = strings.Fields(`topic subject title text tag word phrase name`)
	alternatives  = regexp.MustCompile(`(?:\pL+, )*\pL+,? or \pL+`)
)

// Fit is what a template makes of a task.
type Fit struct {
	ID string `json:"templateId"`
	// Input has the values that were taken from the task's words.
	Input map[string]string `json:"input,omitempty"`
	// Unmatched are the words that the template does not account for.
	Unmatched []string `json:"unmatched,omitempty"`
	// Unfiltered is a topic for which the template has no input.
	Unfiltered string `json:"-"`
	// known counts the task's words that the template has.
	known int
	// naming is 2 if the task has all the words of the id or of the description, and 1 if it has them but for a plural.
	naming int
}

// Compare puts the better fit first.
func Compare(a, b Fit) int {
	return cmp.Or(len(a.Unmatched)-len(b.Unmatched), len(a.Unfiltered)-len(b.Unfiltered), b.known-a.known, b.naming-a.naming)
}

// reader holds what is known of one template, and of the inputs that the caller gave.
type reader struct {
	own, givenWords vocabulary
	// undecided are own words that hold only if an input is set.
	undecided vocabulary
	inputs    schema.Inputs
	given     map[string]json.RawMessage
}

// Fit is false for a template that has none of the task's words. The task sets no input that is given.
func (t Task) Fit(settings template.Settings, shape *template.Shape, given map[string]json.RawMessage) (Fit, bool) {
	own := vocabulary{}.add(split(strings.Join([]string{settings.ID, settings.Description, settings.Domain, settings.URLPattern}, " ")))
	addFields(own, shape)
	if !slices.ContainsFunc(t.words, own.has) {
		return Fit{}, false
	}
	// A schema that cannot be read is reported by the run.
	inputs, _ := engine.InputsOf(&template.Template{Settings: settings})
	r := reader{own, vocabulary{}, undecidedWords(settings, inputs), inputs, given}
	for name, value := range given {
		r.givenWords.add(split(name + " " + strings.Join(schema.TextsOf(value), " ")))
	}
	fit := r.readTask(t)
	fit.ID = settings.ID
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if _, isTaken := inputs.Properties[name]; !isTaken {
			fit.Unmatched = append(fit.Unmatched, name)
		}
	}
	for _, way := range t.directions {
		said := strings.ToLower(strings.ReplaceAll(settings.ID, "-", " ") + " " + settings.Description)
		if strings.Contains(said, way[2]+" to "+way[1]) && !strings.Contains(said, way[1]+" to "+way[2]) {
			fit.Unmatched = append(fit.Unmatched, way[0])
		}
	}
	for _, word := range t.words {
		if own.has(word) {
			fit.known++
		}
	}
	isSaid := func(word string) bool { return slices.Contains(t.words, word) }
	if id := split(settings.ID); every(id, isSaid) || every(split(settings.Description), isSaid) {
		fit.naming = 2
	} else if every(id, vocabulary{}.add(t.words).has) {
		fit.naming = 1
	}
	return fit, true
}

// undecidedWords are those by which a description tells of its optional inputs, as in "open or closed" and "filtered by label".
func undecidedWords(settings template.Settings, inputs schema.Inputs) vocabulary {
	var found []string
	for name, property := range inputs.Properties {
		if slices.Contains(inputs.Required, name) {
			continue
		}
		if parts := words.Split(name); len(parts) == 1 || (property != nil && schema.KindOf(property) == "boolean") {
			found = append(found, parts...)
		}
	}
	if len(inputs.Properties) > len(inputs.Required) {
		found = append(found, split(strings.Join(alternatives.FindAllString(settings.Description, -1), " "))...)
	}
	return vocabulary{}.add(slices.DeleteFunc(found, vocabulary{}.add(split(settings.ID)).has))
}

// addFields leaves out flags and longer names: "closed issues" asks for more than a field closed or closedAt.
func addFields(to vocabulary, shape *template.Shape) {
	if shape == nil {
		return
	}
	addFields(to, shape.Items)
	for name, field := range shape.Fields {
		if parts := words.Split(name); len(parts) == 1 && field != nil && !strings.Contains(field.Is, "boolean") {
			to.add(parts)
		}
		addFields(to, field)
	}
}

func (r reader) readTask(t Task) Fit {
	plain := r.read(t.words)
	if t.topic == "" {
		return plain
	}
	name, texts := r.topicInput(t.kind)
	isEnough := len(plain.Unmatched) == 0
	switch {
	case name != "" && r.given[name] == nil && (t.kind != possible || !isEnough || slices.Contains(r.inputs.Required, name)):
		fit := r.read(t.rest)
		fit.Input[name] = t.topic
		return fit
	case texts == 0 && t.kind == narrowing && !isEnough && slices.ContainsFunc(t.rest, r.own.has):
		fit := r.read(t.rest)
		fit.Unfiltered = t.topic
		return fit
	}
	return plain
}

// topicInput names the input that is a search, or else the only required text if the topic can be that. It also counts the inputs that take any text.
func (r reader) topicInput(kind topicKind) (name string, texts int) {
	var searches, required []string
	for name, property := range r.inputs.Properties {
		if property == nil || property.Enum != nil || r.inputs.IsSecret(name) || !slices.Contains([]string{"string", "value"}, schema.KindOf(property)) {
			continue
		}
		if texts++; slices.Contains(searchInputs, strings.Join(words.Split(name), "")) {
			searches = append(searches, name)
		} else if slices.Contains(r.inputs.Required, name) && r.given[name] == nil {
			required = append(required, name)
		}
	}
	if searches == nil && len(required) == 1 &&
		(kind == possible || (kind == literal && texts == 1) || slices.Contains(subjectInputs, strings.ToLower(required[0]))) {
		searches = required
	}
	if len(searches) != 1 {
		return "", texts
	}
	return searches[0], texts
}

// read takes choices from the words. One that could be another input's, or that contradicts another, stays unmatched.
func (r reader) read(wanted []string) Fit {
	fit := Fit{Input: map[string]string{}}
	claims, contested := map[string]int{}, map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(r.inputs.Properties)) {
		choices := choicesIn(wanted, r.inputs.Properties[name])
		isFree := len(choices) == 1 && r.given[name] == nil && !r.inputs.IsSecret(name)
		if isFree {
			fit.Input[name] = choices[0]
		}
		for _, choice := range choices {
			for _, word := range wordsOfChoice(choice) {
				claims[word]++
				contested[word] = contested[word] || !isFree || claims[word] > 1
			}
		}
	}
	maps.DeleteFunc(fit.Input, func(_, choice string) bool {
		return slices.ContainsFunc(wordsOfChoice(choice), func(word string) bool { return contested[word] })
	})
	for _, word := range wanted {
		isKnown := claims[word] > 0 || fit.Input[word] != "" || (r.own.has(word) && !r.undecided.has(word)) || slices.Contains(optional, word)
		if !r.givenWords.has(word) && (!isKnown || contested[word]) && !slices.Contains(fit.Unmatched, word) {
			fit.Unmatched = append(fit.Unmatched, word)
		}
	}
	return fit
}

// wordsOfChoice keeps a choice that looks like a filler, such as "IT".
func wordsOfChoice(choice string) []string {
	if words := split(choice); words != nil {
		return words
	}
	return tokens(strings.ToLower(choice))
}

func choicesIn(wanted []string, property *jsonschema.Schema) (choices []string) {
	for _, value := range cmp.Or(property, &jsonschema.Schema{}).Enum {
		if choice, _ := value.(string); every(wordsOfChoice(choice), func(word string) bool { return slices.Contains(wanted, word) }) {
			choices = append(choices, choice)
		}
	}
	return choices
}
