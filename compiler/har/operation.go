package har

import (
	"net/http"
	"slices"
	"strings"

	"apimemcp/compiler/words"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// wildcard stands for a segment that is an input. No escaped path has it.
const wildcard = "{}"

// operation is the calls that differ only in their values.
type operation struct {
	method, origin string
	segments       []string
	// variant tells operations on one path apart: by GraphQL document, or by a field such as action.
	variant string
	samples []*call
}

func operationOf(c *call, typed []Typed) *operation {
	op := &operation{method: c.method, origin: web.Origin(c.url), segments: slices.Clone(c.segments)}
	for _, f := range c.fields {
		switch {
		case f.place == inPath:
			i := f.index()
			isVersion := len(f.value) <= 2 && i < len(c.segments)-1 && (i == 0 || slices.Contains([]string{"api", "rest"}, c.segments[i-1]))
			if (isID(f.value) && !isVersion) || c.isSlug(i) || slices.ContainsFunc(typed, func(t Typed) bool { return t.Value != "" && t.Value == f.value }) {
				op.segments[i] = wildcard
			}
		case f.selects():
			op.variant += f.key + "=" + strings.Join(strings.Fields(f.value), " ") + "\n"
		}
	}
	op.variant += strings.Join(c.suffixes, "")
	return op
}

// selects reports whether a field says which operation is meant.
func (f field) selects() bool {
	isNested := f.place == inJSON && strings.Contains(f.key, ".") && f.name != "operationName" && f.name != "sha256Hash"
	return template.IsGraphQL(f.name, f.value) || (f.place != inHeader && !isNested && actionName().MatchString(f.name))
}

func (op *operation) key() string {
	return op.method + " " + op.origin + "/" + strings.Join(op.segments, "/") + " " + op.variant
}

func (op *operation) title() string {
	return op.method + " " + op.origin + "/" + strings.ReplaceAll(strings.Join(op.segments, "/"), wildcard, "…")
}

// model is the first of the fullest samples that succeeded.
func (op *operation) model() *call {
	rank := func(c *call) int {
		if c.final.Status >= http.StatusBadRequest {
			return -1
		}
		return len(slices.DeleteFunc(slices.Clone(c.fields), func(f field) bool {
			return f.place <= inQuery || f.raw == "{}" || f.place == inHeader && !f.isCredential()
		}))
	}
	return slices.MaxFunc(op.samples, func(a, b *call) int { return rank(a) - rank(b) })
}

func (op *operation) recordings() (numbers []int) {
	for _, c := range op.samples {
		numbers = append(numbers, c.recording)
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// values lists a field in each sample that has it.
func (op *operation) values(f field) (seen []field) {
	for _, c := range op.samples {
		if other, ok := c.field(f.place, f.key); ok {
			seen = append(seen, other)
		}
	}
	return seen
}

func (op *operation) varies(f field) bool {
	return slices.ContainsFunc(op.values(f), func(other field) bool { return other.value != f.value || !slices.Equal(other.list, f.list) })
}

// group gives every call its operation, and lists those in the order of their first calls.
func (l *learner) group() (all []*operation) {
	byKey := map[string]*operation{}
	for number, calls := range l.calls {
		for _, c := range calls {
			op := operationOf(c, l.typed[number])
			if byKey[op.key()] == nil {
				byKey[op.key()], all = op, append(all, op)
			}
			if c.operation = byKey[op.key()]; !c.mistyped && (c.final.Status < http.StatusBadRequest || l.options.IncludeErrors) {
				c.operation.samples = append(c.operation.samples, c)
			} else {
				l.dropped["error replies"]++
			}
		}
	}
	return mergeSlugs(slices.DeleteFunc(all, func(op *operation) bool { return op.samples == nil }))
}

// operations lists those that deserve a template.
func (l *learner) operations() []*operation {
	return slices.DeleteFunc(l.group(), func(op *operation) bool {
		model, reason := op.model(), ""
		takesInput := slices.ContainsFunc(model.fields, func(f field) bool {
			return f.place <= inQuery && (l.typedIn(model, f) != nil || (len(op.recordings()) > 1 && op.varies(f)))
		})
		switch {
		case !l.covers(model):
			reason = "requests to other domains"
		case l.isSideTraffic(op) || op.isBeacon():
			reason = "trackers"
		case model.method == http.MethodHead || (model.method == http.MethodGet && model.isPage() && !takesInput) || op.isShell():
			reason = "plain pages"
		}
		if reason != "" {
			l.dropped[reason] += len(op.samples)
		}
		return reason != ""
	})
}

// typedIn finds what was typed in a field's value: as all of it, or else as a part.
func (l *learner) typedIn(c *call, f field) *Typed {
	const shortestPart = 3
	if f.place == inHeader || f.selects() {
		return nil
	}
	var best *Typed
	rank := func(t *Typed) int {
		switch {
		case t == nil || t.Value == "":
			return 0
		case t.InAddress:
			if t.Value == f.value && (f.place == inPath || (!pagingName().MatchString(f.name) && (len(t.Value) >= shortestPart || t.Name == f.name))) {
				return 2
			}
		case plainLines(t.Value) == plainLines(f.value) && t.Name == f.name:
			return 3
		case plainLines(t.Value) == plainLines(f.value):
			// A 1 or an "on" is in many fields that it was not typed into.
			if _, named := c.field(f.place, t.Name); !named && (len(t.Value) >= shortestPart || !pagingName().MatchString(f.name)) {
				return 2
			}
		case f.place != inPath && len(t.Value) >= shortestPart && wordAt(f.value, t.Value) >= 0:
			return 1
		}
		return 0
	}
	for i := range l.typed[c.recording] {
		if t := &l.typed[c.recording][i]; rank(t) > rank(best) {
			best = t
		}
	}
	return best
}

// plainLines undoes what a browser does to the line ends of a text area.
func plainLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// wordAt finds part in text where it is not within a longer word, or returns -1.
func wordAt(text, part string) int {
	at := strings.Index(text, part)
	if end := at + len(part); at < 0 || len(words.ASCII(text[max(0, at-1):at]+text[end:min(len(text), end+1)])) == 0 {
		return at
	}
	return -1
}
