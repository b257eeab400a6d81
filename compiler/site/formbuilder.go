package site

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"apimemcp/compiler/har"
	"apimemcp/compiler/words"
	"apimemcp/runtime/template"
)

// formBuilder makes the template of one form and button.
type formBuilder struct {
	*distinctForm
	Learned
	button *Button
}

func (s *distinctForm) newFormBuilder(button *Button) *formBuilder {
	b := &formBuilder{distinctForm: s, button: button, Learned: Learned{inputs: newInputs(), Form: s.form}}
	b.ID, b.Origin.Form = s.name(button), s.form.ID
	for _, page := range s.pages {
		b.Origin.Pages = append(b.Origin.Pages, page.ID)
	}
	return b
}

func (s *distinctForm) learn(button *Button, hybrid bool) Learned {
	b := s.newFormBuilder(button)
	if search := s.form.Search; search != nil && search.URL != "" {
		b.searchByURL(search, hybrid)
	} else {
		start := b.start()
		if s.form.Purpose == "" {
			start = b.takeGuesses(s.pages[0].URL)
		}
		if b.describe(start); hybrid && b.canReplay() {
			b.byCalls(start)
		} else {
			b.bySteps(start)
		}
	}
	b.InputSchema = b.inputs.schema()
	return b.Learned
}

// start is the address of the form's page, with inputs for the things that the form is about.
func (b *formBuilder) start() string {
	// A write in a sidebar may be about the thing beside it.
	if b.form.Everywhere && b.form.Purpose != "" {
		return parseAddress(b.pages[0].URL).String()
	}
	return b.takeSubjects(b.things, b.pages)
}

func (b *formBuilder) describe(start string) {
	switch form, page := b.form, b.pages[0]; {
	case form.Search != nil:
		place := "the site"
		if !form.Everywhere && (page.List != nil || b.Subjects != nil) {
			before, _, _ := strings.Cut(PathOf(start), "?")
			place, b.ID = before, cmp.Or(kebab("search "+b.things.listName(page)), b.ID)
		}
		b.Description, b.Pagers = "Search "+place+". Each result has "+namesOf(form.Search.Results.Values)+".", form.Search.Results.Pagers
		b.standsFor, b.Query = []string{asResults + page.ID}, form.Search.Query
		b.Leads, b.LinkField = b.things.RouteOfMost(form.Search.Results.Links), form.Search.Results.LinkField
	case form.Purpose == ForSearch:
		b.Description = "Search the site. Returns the title, text and links of the page of results."
		b.Notes = append(b.Notes, "The crawl does not send a search by POST, so it returns the whole page.")
	case len(form.Fields) == 0:
		b.Description = "Click " + quoted(b.button.Text) + " at " + start + "."
	default:
		b.Description = "Fill in the form at " + start + " and send it"
		if b.button != nil && b.button.Text != "" {
			b.Description += " with " + quoted(b.button.Text)
		}
		if b.Description += "."; form.isFilled() {
			b.Description += " An input replaces what its field holds."
		}
	}
}

// searchByURL goes straight to the results.
func (b *formBuilder) searchByURL(search *Search, hybrid bool) {
	query := b.inputs.add("query", property{Description: "The words to search for", Examples: []string{search.Query}})
	answered := parseAddress(search.URL)
	if own := b.things.Subjects(b.pages[0].URL); !b.form.Everywhere && own != nil && b.things.Route(search.URL) == b.things.Route(b.pages[0].URL) {
		b.takeSubjects(b.things, kind{{URL: search.URL}})
	}
	target := answered.filled(func(i int) string {
		p := answered.parts[i]
		if at := slices.IndexFunc(b.Subjects, func(subject Subject) bool { return subject.part == i }); at >= 0 {
			return b.Subjects[at].Name
		} else if p.text() == search.Query {
			return query
		}
		at := slices.IndexFunc(b.form.Fields, func(field Field) bool {
			return field.Name != "" && field.Name == p.parameter() && field.Type != "checkbox"
		})
		if at < 0 {
			return ""
		}
		filter := b.form.Fields[at].property()
		filter.Default = p.text()
		return b.inputs.add(b.form.inputName(b.form.Fields[at]), filter)
	})
	b.describe(target)
	if b.Source = listScript(&search.Results, search.Scripted); hybrid && !search.Scripted {
		b.Requests = encode([]template.Call{{URL: target}})
	} else {
		b.FixedTargetURL = target
		// The list that it searches may have the same path.
		b.URLPattern = answered.written(func(i int, p part) string {
			isSubject := slices.ContainsFunc(b.Subjects, func(subject Subject) bool { return subject.part == i })
			return map[bool]string{true: "*", false: p.value}[isSubject || p.text() == search.Query || (p.parameter() != "" && !p.isVerb())]
		})
	}
}

// input names and describes a field's input. It has a default if the caller need not give it.
func (b *formBuilder) input(index int) (name string, p property) {
	form, field := b.form, b.form.Fields[index]
	name, p = form.inputName(field), field.property()
	switch {
	case form.Purpose == ForSearch && index == form.QueryField():
		name, p.Default = "query", nil
		if form.Search != nil {
			p.Examples = []string{form.Search.Query}
		}
	case len(form.Fields) == 1 && b.needsText(), field.Type == "file", field.Type == "textarea" && b.needsText() && !form.isFilled():
		p.Default = nil
	case field.hasValue() || (form.isFilled() && !field.Required):
		p.Default = cmp.Or(p.Default, any(""))
	}
	return name, p
}

// fieldSteps leave a field alone unless its input is given. A default would be that of the crawled page, and overwrite what another has.
func (b *formBuilder) fieldSteps(index int) []template.Step {
	field := b.form.Fields[index]
	name, p := b.input(index)
	p.isOptional, p.Default = p.Default != nil, nil
	// Records come and go, and the step takes their labels too.
	if slices.ContainsFunc(field.Options, func(option Option) bool { return isID(option.Value) && option.Label != option.Value }) {
		p.Enum = nil
	}
	action := map[string]template.StepType{"select": template.Select, "checkbox": template.Check, "file": template.Upload}[field.Type]
	steps := field.Fill("{" + b.inputs.add(name, p) + "}")
	steps[len(steps)-1].Type, steps[len(steps)-1].IfGiven = cmp.Or(action, template.Fill), p.isOptional
	return steps
}

// Fill has the steps that replace a field's text.
func (f Field) Fill(text string) []template.Step {
	fill := template.Step{Type: template.Fill, Selectors: f.Selectors.Texts(), Value: text}
	switch f.Editor {
	case InFrame:
		fill.Frame, fill.Selectors = fill.Selectors[:1], []string{"body"}
	case ByKeys:
		return []template.Step{{Type: template.Press, Selectors: fill.Selectors, Key: "ControlOrMeta+a"}, fill}
	}
	return []template.Step{fill}
}

// needsText reports whether a long text, or a lone field, is what the form is for. It is not for a title's description, or for closing a thing.
func (b *formBuilder) needsText() bool {
	hasOtherWork := b.button != nil && len(b.form.senders()) > 1 && len(words.Split(b.button.Text)) > 1
	return !hasOtherWork && (len(b.form.Fields) == 1 || !b.form.creates())
}

func (b *formBuilder) hasOther(index int) bool {
	return slices.ContainsFunc(b.form.Fields, func(field Field) bool { return field.Type != b.form.Fields[index].Type && !field.isChoice() })
}

func (b *formBuilder) leave(field Field) {
	b.Notes = append(b.Notes, fmt.Sprintf("It leaves the field %s as it is.", quoted(cmp.Or(field.Label, field.Name))))
}

func (b *formBuilder) bySteps(start string) {
	form, page := b.form, b.pages[0]
	steps, send := form.Open(), form.Send()
	// An editor that saves by itself may have done so before its key is pressed.
	send.Writes = form.Write != nil && form.Write.IsCall && send.Key != saveKey
	if b.button != nil && form.Purpose == "" {
		send.Selectors = b.button.Selectors.Texts()
		// Typing may change the label, so it is checked first.
		if says := words.Promise(b.button.Says); says != "" {
			steps = append(steps, template.Step{Type: template.WaitForElement, Selectors: send.Selectors, Says: says})
		}
	}
	for i, field := range form.Fields {
		switch {
		case field.Type == "radio":
			steps = append(steps, b.radioSteps(field)...)
		case field.Type == "file" && !field.Required && b.hasOther(i):
			b.leave(field)
		default:
			steps = append(steps, b.fieldSteps(i)...)
		}
	}
	b.FixedTargetURL, b.Steps, b.ReadOnly = start, encode(append(steps, send)), form.Search != nil
	// The page that answers a form need not say anything.
	b.AllowEmpty = !b.ReadOnly
	if page.Status != 0 {
		b.AllowStatus = []int{page.Status}
	}
	switch {
	case form.Search != nil:
		b.Source = listScript(&form.Search.Results, true)
	case form.Purpose == ForSearch:
		b.Source = har.PageScript
	default:
		b.Source = outcomeScript(form, true)
	}
}

// radioSteps give each of the other buttons a switch, since a step's selector takes no input.
func (b *formBuilder) radioSteps(field Field) (steps []template.Step) {
	const most = 8
	if len(field.Options) > most || b.form.isFilled() || field.Name == "" {
		b.leave(field)
		return nil
	}
	for _, option := range field.Options {
		if !option.Chosen {
			firstWord := append(words.Split(option.Label), "")[0]
			name := cmp.Or(camel(b.form.inputName(field)+" "+cmp.Or(kebab(option.Value), firstWord), option.Label), "choice")
			name = b.inputs.add(name, property{Type: "boolean", Default: false, Description: "Choose " + quoted(cmp.Or(option.Label, option.Value))})
			steps = append(steps, template.Step{
				Type: template.Check, Selectors: []string{"input" + named(field.Name) + attributeIs("value", option.Value)}, Value: "{" + name + "}",
			})
		}
	}
	return steps
}
