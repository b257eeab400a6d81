package site

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"apimemcp/compiler/har"
	"apimemcp/compiler/words"
	"apimemcp/runtime/template"
)

// distinctForm is a form, and the pages that have it.
type distinctForm struct {
	form   *Form
	pages  kind
	things *Things
}

// distinctForms leaves out a search box that another, which was tried, stands in for.
func distinctForms(things *Things, pages []*Page) (all []*distinctForm) {
	byID := map[string]*distinctForm{}
	for _, page := range pages {
		for _, form := range pointers(page.Forms) {
			if seen := byID[form.ID]; seen != nil {
				seen.pages = append(seen.pages, page)
			} else if len(form.Fields) > 0 && len(form.Fields[0].Selectors) > 0 {
				byID[form.ID] = &distinctForm{form, kind{page}, things}
				all = append(all, byID[form.ID])
			}
		}
	}
	var kept []*distinctForm
	for _, seen := range all {
		// A link to a page that is missing, or to a part of one, has more to it than the plain address.
		slices.SortStableFunc(seen.pages, func(a, b *Page) int { return len(parseAddress(a.URL).parts) - len(parseAddress(b.URL).parts) })
		if seen.isWorthTemplate() && !slices.ContainsFunc(kept, func(other *distinctForm) bool { return other.form.IsLike(seen.form) }) {
			kept = append(kept, seen)
		}
	}
	return kept
}

// IsLike reports whether two searches send the same fields to the same place.
func (f *Form) IsLike(other *Form) bool {
	path := func(form *Form) string { before, _, _ := strings.Cut(form.Action, "?"); return before }
	return f.Purpose != "" && f.Purpose == other.Purpose && path(f) == path(other) &&
		slices.EqualFunc(f.Fields, other.Fields, func(a, b Field) bool { return a.Name == b.Name })
}

// isWorthTemplate is false of a sign-in, of a search that found nothing, of the filters of a list, and of a form that does not say what it does.
func (s *distinctForm) isWorthTemplate() bool {
	if s.form.Purpose != "" {
		return s.form.Purpose == ForSearch && (s.form.Search != nil || s.form.Method == http.MethodPost)
	}
	hasLabel := s.form.Submit != nil && s.form.Submit.Text != ""
	return !s.form.Filters && (hasLabel || (len(s.form.Fields) == 1 && s.form.Opener == nil && s.things.Subjects(s.pages[0].URL) == nil))
}

// senders are the buttons that do the form's work. It has one nil if the form is sent by Enter.
func (f *Form) senders() []*Button {
	const most = 2
	if f.Submit == nil || f.Purpose != "" {
		return []*Button{f.Submit}
	}
	var all []*Button
	for _, button := range append([]*Button{f.Submit}, pointers(f.Others)...) {
		terms := words.Split(button.Text)
		onlyShows := slices.ContainsFunc(terms, func(word string) bool {
			return isAmong(word, "preview show cancel reset back test generate draft diff")
		})
		if !words.Destroys(button.Text) && len(all) < most && (button == f.Submit || (!onlyShows && !isVague(button.Text))) {
			all = append(all, button)
		}
	}
	return all
}

// creates reports whether the form makes a new thing, so that what its fields come with is only a suggestion.
func (f *Form) creates() bool {
	return f.Opener != nil || (f.Submit != nil && isAmong(append(words.Split(f.Submit.Text), "")[0], "create add new"))
}

// isFilled reports whether the form shows saved values.
func (f *Form) isFilled() bool {
	return !f.creates() && slices.ContainsFunc(f.Fields, func(field Field) bool { return field.Filled })
}

// QueryField is the index of the field that takes the words to search for.
func (f *Form) QueryField() int {
	isText := func(field Field) bool { return !field.isChoice() }
	return max(slices.IndexFunc(f.Fields, func(field Field) bool { return field.Type == "search" }), slices.IndexFunc(f.Fields, isText), 0)
}

// Send is the step that submits the form once it is filled in.
func (f *Form) Send() template.Step {
	if f.Submit != nil && f.Purpose != ForSearch {
		return template.Step{Type: template.Click, Selectors: f.Submit.Selectors.Texts()}
	}
	return template.Step{Type: template.Press, Key: "Enter", Selectors: f.Fields[f.QueryField()].Selectors.Texts()}
}

// formBuilder makes the template of one form and button.
type formBuilder struct {
	*distinctForm
	Learned
	button *Button
}

func (s *distinctForm) newFormBuilder(button *Button) *formBuilder {
	b := &formBuilder{distinctForm: s, button: button, Learned: Learned{inputs: newInputs(), Form: s.form}}
	b.ID, b.Origin.Form = s.things.FormName(s.pages[0], s.form, button), s.form.ID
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
	if b.form.Everywhere {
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
		b.Leads = b.things.RouteOfMost(form.Search.Results.Links)
	case form.Purpose == ForSearch:
		b.Description = "Search the site. Returns the title, text and links of the page of results."
		b.Notes = append(b.Notes, "The crawl does not send a search by POST, so it returns the whole page.")
	default:
		b.Description = "Fill in the form at " + start + " and send it"
		if b.button != nil && b.button.Text != "" {
			b.Description += " with " + quoted(b.button.Text)
		}
		if b.Description += "."; form.isFilled() {
			b.Description += " The inputs replace what its fields hold."
		}
		if page.SignedIn {
			b.Description += " Sign in first."
		}
	}
}

// searchByURL goes straight to the results.
func (b *formBuilder) searchByURL(search *Search, hybrid bool) {
	query := b.inputs.add("query", property{Description: "The words to search for", Examples: []string{search.Query}})
	results := parseAddress(search.URL)
	if own := b.things.Subjects(b.pages[0].URL); !b.form.Everywhere && own != nil && b.things.Route(search.URL) == b.things.Route(b.pages[0].URL) {
		b.takeSubjects(b.things, kind{{URL: search.URL}})
	}
	target := results.filled(func(i int) string {
		p := results.parts[i]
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
		return b.inputs.add(inputName(b.form.Fields[at]), filter)
	})
	b.describe(target)
	if b.Source = listScript(&search.Results, search.Scripted); hybrid && !search.Scripted {
		b.Requests = encode([]template.Call{{URL: target}})
	} else {
		b.FixedTargetURL = target
		// The list that it searches may have the same path.
		b.URLPattern = results.written(func(i int, p part) string {
			isSubject := slices.ContainsFunc(b.Subjects, func(subject Subject) bool { return subject.part == i })
			return map[bool]string{true: "*", false: p.value}[isSubject || p.text() == search.Query || (p.parameter() != "" && !p.isVerb())]
		})
	}
}

// input declares a field's input and returns its place, or "" for a field that is left as it is.
func (b *formBuilder) input(index int) string {
	form, field := b.form, b.form.Fields[index]
	name, p := inputName(field), field.property()
	switch {
	case form.Purpose == ForSearch && index == form.QueryField():
		name, p.Default = "query", nil
		if form.Search != nil {
			p.Examples = []string{form.Search.Query}
		}
	case (field.Type == "file" || (form.isFilled() && field.Type == "password" && b.hasNewPassword(index))) && !field.Required && b.hasOther(index):
		b.leave(field)
		return ""
	case form.isFilled() && field.isChoice():
		// A default would be that of the crawled page, and overwrite what another one has.
		b.leave(field)
		return ""
	case form.creates() && field.Filled && b.hasEmpty():
		b.leave(field)
		return ""
	case form.isFilled() || field.Type == "file" || ((len(form.Fields) == 1 || field.Type == "textarea") && b.needsText()):
		p.Default = nil
	}
	return "{" + b.inputs.add(name, p) + "}"
}

func (b *formBuilder) hasEmpty() bool {
	return slices.ContainsFunc(b.form.Fields, func(field Field) bool { return !field.Filled && !field.isChoice() })
}

// needsText reports whether a long text, or a lone field, is what the form is for. It is not for a title's description, or for closing a thing.
func (b *formBuilder) needsText() bool {
	hasOtherWork := len(b.form.senders()) > 1 && len(words.Split(b.button.Text)) > 1
	return !hasOtherWork && (len(b.form.Fields) == 1 || !b.form.creates())
}

// hasNewPassword reports whether a later field asks for a password too, as for the present one after a new one.
func (b *formBuilder) hasNewPassword(index int) bool {
	return slices.ContainsFunc(b.form.Fields[index+1:], func(field Field) bool { return field.Type == "password" })
}

func (b *formBuilder) hasOther(index int) bool {
	return slices.ContainsFunc(b.form.Fields, func(field Field) bool { return field.Type != b.form.Fields[index].Type && !field.isChoice() })
}

func (b *formBuilder) leave(field Field) {
	b.Notes = append(b.Notes, fmt.Sprintf("It leaves the field %s as it is.", quoted(cmp.Or(field.Label, field.Name))))
}

func (b *formBuilder) bySteps(start string) {
	form, page := b.form, b.pages[0]
	var steps []template.Step
	if form.Opener != nil {
		steps = append(steps, template.Step{Type: template.Click, Selectors: form.Opener.Selectors.Texts(), Says: words.Promise(form.Opener.Says)})
	}
	send := form.Send()
	if b.button != nil && form.Purpose == "" {
		send.Selectors = b.button.Selectors.Texts()
		// Typing may change the label, so it is checked first.
		if says := words.Promise(b.button.Says); says != "" {
			steps = append(steps, template.Step{Type: template.WaitForElement, Selectors: send.Selectors, Says: says})
		}
	}
	for i, field := range form.Fields {
		if field.Type == "radio" {
			steps = append(steps, b.radioSteps(field)...)
		} else if place := b.input(i); place != "" {
			action := map[string]template.StepType{"select": template.Select, "checkbox": template.Check, "file": template.Upload}[field.Type]
			steps = append(steps, template.Step{Type: cmp.Or(action, template.Fill), Selectors: field.Selectors.Texts(), Value: place})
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
			name := cmp.Or(camel(inputName(field)+" "+cmp.Or(kebab(option.Value), firstWord), option.Label), "choice")
			name = b.inputs.add(name, property{Type: "boolean", Default: false, Description: "Choose " + quoted(cmp.Or(option.Label, option.Value))})
			steps = append(steps, template.Step{
				Type: template.Check, Selectors: []string{"input" + named(field.Name) + attributeIs("value", option.Value)}, Value: "{" + name + "}",
			})
		}
	}
	return steps
}
