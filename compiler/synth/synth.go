package synth

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// Limits on what an example may hold.
const (
	maxExampleValues = 2000
	maxExampleDepth  = 6
	maxExampleRows   = 12
)

// Example is a page with the data that is wanted from it: a record, or some rows of a list.
type Example struct {
	Page   *Page
	Output json.RawMessage
	// Origins tell equal values apart. For each value of Output they may give its element's place in the document, from 1.
	Origins []int
}

// Result is a script that gives the examples.
type Result struct {
	Script       string          `json:"script"`
	OutputSchema json.RawMessage `json:"outputSchema"`
	// Doubts say where another reading of the examples would give other data.
	Doubts []string `json:"doubts,omitempty"`

	rule rule
	list *list
}

// CheckOutput refuses what no page could be asked for.
func CheckOutput(output json.RawMessage) error {
	count := 0
	var check func(value gjson.Result, depth int) error
	check = func(value gjson.Result, depth int) error {
		if value.Type != gjson.JSON && value.String() != "" {
			count++
		}
		if count > maxExampleValues || depth > maxExampleDepth {
			return fmt.Errorf("has more than %d values or %d levels. A few rows are enough", maxExampleValues, maxExampleDepth)
		}
		for _, member := range value.ForEach {
			if value.Type != gjson.JSON {
				break
			} else if value.IsArray() && (member.IsArray() || member.Type == gjson.Null || member.IsObject() != value.Get("0").IsObject()) {
				return errors.New("has an array whose items are not all objects, or all texts and numbers")
			} else if err := check(member, depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	parsed := gjson.ParseBytes(output)
	err := errors.New("must be a JSON object for a record, or an array with some rows of a list")
	if json.Valid(output) && parsed.Type == gjson.JSON {
		if err = check(parsed, 0); err == nil && count == 0 {
			err = errors.New("has no value to look for")
		}
	}
	if err != nil {
		return fault.New(fault.InvalidInput, "An example's output %w.", err)
	}
	return nil
}

// FromExamples writes the script that gives the examples. others are further pages of the same kind, which show what is brittle.
func FromExamples(examples []Example, others ...*Page) (*Result, error) {
	var trials []trial
	for _, example := range examples {
		if err := CheckOutput(example.Output); err != nil {
			return nil, err
		}
		w := example.Page.wantOf(gjson.ParseBytes(example.Output))
		w.pin(example.Origins)
		if trials = append(trials, trial{example.Page.root, w}); w.kind != trials[0].want.kind {
			return nil, fault.New(fault.InvalidInput, "One example is a record and another a list. Give them the same form.")
		}
		if w.kind == listValue {
			w.items = spread(w.items, maxExampleRows)
		}
	}
	result, err := learnLoosely(trials, others)
	if err != nil {
		return nil, fault.New(fault.InvalidInput, "%s", err)
	}
	result.Script, result.OutputSchema = result.rule.script(), schemaOf(trials)
	return result, nil
}

// learnLoosely tries again for each field that no rule gives, without regard to its brackets and commas.
func learnLoosely(trials []trial, others []*Page) (*Result, error) {
	result, err := learn(trials, others)
	failure, isUnmatched := errors.AsType[*unmatched](err)
	if !isUnmatched || !slices.Contains(mapped(failure.trials, func(t trial) bool { return t.want.loosen() }), true) {
		return result, err
	}
	if result, err = learnLoosely(trials, others); err == nil {
		result.Doubts = append(
			result.Doubts,
			fmt.Sprintf("The page has %s with other brackets or commas than the example. It is read as the page has it.", failure.title()),
		)
	}
	return result, err
}

func learn(trials []trial, others []*Page) (*Result, error) {
	if trials[0].want.kind == listValue {
		l, err := learnList(trials)
		if err != nil {
			return nil, err
		}
		return &Result{rule: l.rule(), list: l, Doubts: l.doubts()}, nil
	}
	fields, err := learnFields(trials)
	if err != nil {
		return nil, err
	}
	preferCohesion(fields)
	scopes := mapped(trials, func(t trial) *node { return t.scope })
	for _, other := range others {
		if rankByPage(fields, other.root) {
			scopes = append(scopes, other.root)
		}
	}
	return &Result{rule: objectRule(fields, 0), Doubts: fieldDoubts(fields, scopes)}, nil
}

// rankByPage adds to the cost of the rules that find nothing on another page, or not what most others find.
// It does nothing, and reports false, if the page is of another kind.
func rankByPage(fields []field, document *node) bool {
	found := filtered(fields, func(f field) bool { return f.plausibility(f.rules[0].apply(document)) > 0 })
	if 3*len(found) < 2*len(fields) {
		return false
	}
	for i, f := range fields {
		// Each place has one vote, however many rules lead to it.
		votes := map[string]float64{}
		voters := distinct(f.rules, func(r rule) *node { return r.origin })
		for _, r := range voters {
			votes[fold(show(r.apply(document)))] += 1 / float64(len(voters))
		}
		fields[i].rules = cheapest(mapped(f.rules, func(r rule) rule {
			value := r.apply(document)
			return r.plus(2 - f.plausibility(value)*(1.5+votes[fold(show(value))]/2))
		}), maxRules)
	}
	return true
}

func (r rule) script() string {
	body := r.of("document")
	code := declarations(r.helpers)
	if code != "" {
		code += "\n"
	}
	return code + "return " + body + ";\n"
}

// Data is what the script gives on a page, as far as a copy of the page can tell.
func (r *Result) Data(page *Page) json.RawMessage {
	return json.RawMessage(show(r.rule.apply(page.root)))
}

func show(value any) string {
	text, _ := template.JSON(value, "")
	return string(text)
}

func (o object) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(o.names))
	for i, name := range o.names {
		members[i] = []byte(show(name) + ":" + show(o.values[i]))
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}")), nil
}

// schemaOf lets every value be null, since another page may lack it. x-filled keeps that from excusing a template that has broken.
func schemaOf(trials []trial) json.RawMessage {
	var describe func(wants []*want) object
	describe = func(wants []*want) object {
		known := filtered(wants, func(w *want) bool { return !w.isEmpty() })
		var schema object
		set := func(name string, value any) {
			schema.names, schema.values = append(schema.names, name), append(schema.values, value)
		}
		switch kind := cmp.Or(firstOf(known), wants[0]).kind; kind {
		case objectValue:
			var properties object
			properties.names = distinct(mapped(itemsOf(known), func(w *want) string { return w.name }), self)
			properties.values = mapped(properties.names, func(name string) any { return describe(mapped(known, func(w *want) *want { return w.member(name) })) })
			set("type", "object")
			set("properties", properties)
			set("required", properties.names)
		case listValue:
			set("type", "array")
			set("items", describe(itemsOf(known)))
		default:
			set("type", []string{cmp.Or(map[int]string{int(numberValue): "number", int(boolValue): "boolean"}[int(kind)], "string"), "null"})
		}
		if len(known) == len(wants) && known[0].kind != objectValue {
			set("x-filled", true)
		}
		return schema
	}
	return json.RawMessage(show(describe(mapped(trials, func(t trial) *want { return t.want }))))
}

func itemsOf(wants []*want) []*want {
	return slices.Concat(mapped(wants, func(w *want) []*want { return w.items })...)
}

// Gives reports whether data, which a run of the script returned, has all that an example has.
func (e Example) Gives(data json.RawMessage) bool {
	var holds func(w *want, value gjson.Result) bool
	holds = func(w *want, value gjson.Result) bool {
		switch w.kind {
		case objectValue:
			members := value.Map()
			return !slices.ContainsFunc(w.items, func(item *want) bool { return !holds(item, members[item.name]) })
		case listValue:
			return !slices.ContainsFunc(w.items, func(item *want) bool {
				return !slices.ContainsFunc(value.Array(), func(other gjson.Result) bool { return holds(item, other) })
			})
		}
		w.loosen()
		return w.misfit(value.Value()) < unfit
	}
	return holds(e.Page.wantOf(gjson.ParseBytes(e.Output)), gjson.ParseBytes(data))
}

func quoted(value any) string { return clip(strings.TrimSpace(show(value)), 100) }
