package synth

import (
	"html"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

type kind int

const (
	noValue kind = iota
	textValue
	numberValue
	dateValue
	boolValue
	listValue
	objectValue
)

// want is a value of an example.
type want struct {
	page *Page
	kind kind
	// name is its key in its object.
	name string
	// isUnsaid is set for a member that was left out, and so may be anything.
	isUnsaid bool
	// value is a string, a float64 or a bool.
	value any
	// forms are the folded texts that count as this one.
	forms []string
	// isLoose lets a whole text count that differs in its brackets and commas, which style sheets often add.
	isLoose bool
	items   []*want
	// url is the absolute form of a text that may be an address.
	url string
	// origin, if known, is the element that it was taken from.
	origin *node
	// places remembers where it is in a scope.
	places map[*node][]place
}

// trial is a scope with what a rule must give for it.
type trial struct {
	scope *node
	want  *want
}

const unfit = math.MaxFloat32

func (p *Page) wantOf(source gjson.Result) *want {
	if source.Type != gjson.JSON {
		return p.scalarWant(source.Value())
	}
	w := &want{page: p, kind: objectValue}
	if source.IsArray() {
		w.kind = listValue
	}
	for key, member := range source.ForEach {
		item := p.wantOf(member)
		item.name, w.items = key.Str, append(w.items, item)
	}
	return w
}

func (p *Page) scalarWant(value any) *want {
	w := &want{page: p, value: value}
	switch value := value.(type) {
	case bool:
		w.kind = boolValue
	case float64:
		w.kind = numberValue
	case string:
		text := tidy(value)
		if fold(text) == "" {
			return &want{page: p}
		}
		w.kind, w.value, w.forms = textValue, text, slices.Compact([]string{fold(html.UnescapeString(text)), fold(text)})
		if pattern(`^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?)?$`).MatchString(text) {
			w.kind = dateValue
		} else if pattern(`^(https?:|mailto:|tel:|\.{0,2}/|\?)|^[^ ]+[./?][^ ]*[a-z][^ ]*$`).MatchString(text) {
			w.url = p.resolve(text)
		}
	}
	return w
}

// member is never nil.
func (w *want) member(name string) *want {
	if at := slices.IndexFunc(w.items, func(item *want) bool { return item.name == name }); at >= 0 {
		return w.items[at]
	}
	return &want{page: w.page, name: name, isUnsaid: true}
}

func (w *want) isEmpty() bool { return w.kind == noValue || (w.kind >= listValue && len(w.items) == 0) }

// misfit is the cost of what sets a value apart from this one: 0 if nothing does, and unfit if it is another.
func (w *want) misfit(value any) float64 {
	text, isText := value.(string)
	items, isList := value.([]any)
	switch {
	case w.isEmpty():
		if value == nil || w.isUnsaid || (isList && len(items) == 0) {
			return 0
		}
	case w.kind == listValue:
		return w.listMisfit(items)
	case isList || w.kind == objectValue:
	case value == w.value || (isText && text == w.url):
		return 0
	case isText && w.kind == dateValue && text == (strings.Replace(w.value.(string), " ", "T", 1) + ":00")[:min(19, len(w.value.(string))+3)]:
		return 0
	case isText && slices.Contains(w.forms, fold(text)):
		if strings.Count(text, " ") != strings.Count(w.value.(string), " ") {
			return 0.9
		}
		return 0.4
	case isText && w.isLoose && unpunctuated(fold(text)) == unpunctuated(w.forms[0]):
		return 1.5
	}
	return unfit
}

// loosen reports whether that changed anything.
func (w *want) loosen() (changed bool) {
	if w.kind == textValue && w.url == "" && !w.isLoose && hasLetter(w.forms[0]) {
		w.isLoose, w.places, changed = true, nil, true
	}
	for _, item := range w.items {
		changed = item.loosen() || changed
	}
	return changed
}

// listMisfit takes the example for the whole list, else for its start, else for a choice from it.
func (w *want) listMisfit(items []any) float64 {
	total, matched, last := 0.0, 0, 0
	for i, item := range items {
		if matched == len(w.items) {
			break
		}
		if cost := w.items[matched].misfit(item); cost < unfit {
			total, matched, last = max(total, cost), matched+1, i
		}
	}
	switch {
	case matched < len(w.items):
		return unfit
	case last >= matched:
		return total + 5 + math.Log(float64(len(items))/float64(matched))
	case len(items) > matched:
		// The more items somebody wrote, the likelier it is that they wrote all.
		return total + min(4, 0.15*float64(matched*matched))
	}
	return total
}

// spans are the parts of a text that may yield the value.
func (w *want) spans(text string) (found []span) {
	matches := func(source, in string, yields func(string) bool) {
		for _, at := range pattern(source).FindAllStringIndex(in, 40) {
			if part := in[at[0]:at[1]]; yields(part) && at[1] <= len(text) {
				found = append(found, span{at[1] - len(strings.TrimLeft(part, " (:")), at[1]})
			}
		}
	}
	if w.kind == numberValue {
		matches(numberPattern, text, func(part string) bool { return parseNumber(part, ".") == w.value || parseNumber(part, ",") == w.value })
	}
	for _, form := range w.forms {
		found = append(found, occurrences(text, form)...)
	}
	for i := 0; w.kind == dateValue && found == nil && i < len(monthNames) && hasDigit(text); i++ {
		day := w.value.(string)[:10]
		matches(dateSource(monthNames[i]), strings.ToLower(text), func(part string) bool {
			return parseDate(part, false, monthNames[i]) == day || parseDate(part, true, monthNames[i]) == day
		})
	}
	return first(found, 3)
}

// isIn reports whether a value is this one, or a text of which a part is.
func (w *want) isIn(value any) bool {
	text, isText := value.(string)
	return w.misfit(value) < unfit || (isText && w.mayBeIn(fold(text)) && w.spans(text) != nil)
}

// mayBeIn is a quick test of a folded text, which is true of all that hold the value.
func (w *want) mayBeIn(folded string) bool {
	switch w.kind {
	case numberValue:
		// Separators may stand anywhere after the first digit.
		digits := strings.TrimLeft(formatNumber(math.Abs(w.value.(float64))), "0.")
		return strings.Contains(folded, (digits + "0")[:1])
	case dateValue:
		date := w.value.(string)
		return strings.Contains(folded, date[2:4]) && strings.Contains(folded, strings.TrimPrefix(date[8:10], "0"))
	}
	return slices.ContainsFunc(w.forms, func(form string) bool { return strings.Contains(folded, form) }) ||
		(w.isLoose && strings.Contains(unpunctuated(folded), unpunctuated(w.forms[0])))
}

// misfitOf is the worst of a rule's misfits.
func misfitOf(r rule, trials []trial) (worst float64) {
	for _, t := range trials {
		if worst = max(worst, t.want.misfit(r.apply(t.scope))); worst >= unfit {
			break
		}
	}
	return worst
}

// fitting keeps the rules that give all examples, with the cost of their misfit.
func fitting(rules []rule, trials []trial) (kept []rule) {
	for _, r := range rules {
		if misfit := misfitOf(r, trials); misfit < unfit {
			kept = append(kept, r.plus(misfit))
		}
	}
	return kept
}

// filled are the trials whose example has a value.
func filled(trials []trial) []trial {
	return filtered(trials, func(t trial) bool { return !t.want.isEmpty() })
}
