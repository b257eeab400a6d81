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
	form  *Form
	pages kind
}

// distinctForms leaves out a search box that another, which was tried, stands in for.
func distinctForms(pages []*Page) (all []*distinctForm) {
	byID := map[string]*distinctForm{}
	for _, page := range pages {
		for _, form := range pointers(page.Forms) {
			if seen := byID[form.ID]; seen != nil {
				seen.pages = append(seen.pages, page)
			} else if len(form.Fields) > 0 && len(form.Fields[0].Selectors) > 0 {
				byID[form.ID] = &distinctForm{form, kind{page}}
				all = append(all, byID[form.ID])
			}
		}
	}
	var kept []*distinctForm
	for _, seen := range all {
		if !slices.ContainsFunc(kept, func(other *distinctForm) bool { return other.form.IsLike(seen.form) }) {
			kept = append(kept, seen)
		}
	}
	return kept
}

// IsLike reports whether two searches or two sign-ins send the same fields to the same place.
func (f *Form) IsLike(other *Form) bool {
	path := func(form *Form) string { before, _, _ := strings.Cut(form.Action, "?"); return before }
	return f.Purpose != "" && f.Purpose == other.Purpose && path(f) == path(other) &&
		slices.EqualFunc(f.Fields, other.Fields, func(a, b Field) bool { return a.Name == b.Name })
}

func (f *Form) isFilled() bool {
	return slices.ContainsFunc(f.Fields, func(field Field) bool { return field.Filled })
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

// formBuilder makes the template of one form.
type formBuilder struct {
	*distinctForm
	Learned
	inputs *inputs
	// subject is the part of the page's URL that the caller chooses, and subjectInput its input.
	subject, subjectInput string
}

func (s *distinctForm) newFormBuilder() *formBuilder {
	b := &formBuilder{distinctForm: s, inputs: newInputs()}
	b.ID, b.Origin.Form = FormName(s.pages[0], s.form), s.form.ID
	for _, page := range s.pages {
		b.Origin.Pages = append(b.Origin.Pages, page.ID)
	}
	return b
}

func (s *distinctForm) learn(hybrid bool) Learned {
	b := s.newFormBuilder()
	if search := s.form.Search; search != nil && search.URL != "" {
		b.searchByURL(search, hybrid)
	} else {
		b.chooseSubject()
		start := b.withSubject(s.pages[0].URL)
		if b.describe(); hybrid && b.canReplay() {
			b.byCalls(start)
		} else {
			b.bySteps(start)
		}
	}
	b.InputSchema = b.inputs.schema()
	return b.Learned
}

func (b *formBuilder) describe() {
	switch form, page := b.form, b.pages[0]; {
	case form.Search != nil:
		b.Description = "Search the site. Each result has " + namesOf(form.Search.Results.Values) + "."
	case form.Purpose == ForSearch:
		b.Description = "Search the site. Returns the title, text and links of the page of results."
		b.Notes = append(b.Notes, "The crawl saw no results of this search, so it returns the whole page.")
	case form.Purpose == ForLogin:
		b.Description = "Sign in. In a site runner, call start_browser first, and the other tools stay signed in."
	default:
		b.Description = "Fill in the form at " + b.withSubject(page.URL) + " and send it"
		if form.Submit != nil && form.Submit.Text != "" {
			b.Description += " with " + quoted(form.Submit.Text)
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
	b.describe()
	query := b.inputs.add("query", property{Description: "The words to search for", Examples: []string{search.Query}})
	target := parseAddress(search.URL).filled(func(p part) string {
		if p.text() == search.Query {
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
	if b.Source = listScript(&search.Results, search.Scripted); hybrid && !search.Scripted {
		b.Requests = encode([]template.Call{{URL: target}})
	} else {
		b.FixedTargetURL, b.URLPattern = target, patternOf([]address{parseAddress(search.URL)})
	}
}

// chooseSubject makes an input of the part of the URL that says which thing the form is about.
func (b *formBuilder) chooseSubject() {
	if b.form.Purpose != "" || b.form.Everywhere {
		return
	}
	at := b.pages.addresses()
	index := slices.IndexFunc(at[0].parts, func(p part) bool { return b.form.Subject != "" && p.text() == b.form.Subject })
	for i := 0; index < 0 && len(at) > 1 && len(at[0].parts) == len(at[1].parts) && i < len(at[0].parts); i++ {
		if at[0].parts[i] != at[1].parts[i] && slices.Equal(at[0].parts[i+1:], at[1].parts[i+1:]) {
			index = i
		}
	}
	if index < 0 {
		return
	}
	p, thing := at[0].parts[index], "page"
	if p.parameter() == "" && index > 0 {
		thing = cmp.Or(camel(words.Singular(at[0].parts[index-1].text())), thing)
	}
	b.subject = p.text()
	b.subjectInput = b.inputs.add(cmp.Or(camel(p.parameter()), thing),
		property{Description: "Which " + thing + ", as its URL names it", Examples: []string{b.subject}})
}

func (b *formBuilder) withSubject(rawURL string) string {
	return parseAddress(rawURL).filled(func(p part) string {
		if p.isVerb() || p.text() != b.subject {
			return ""
		}
		return b.subjectInput
	})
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
	case form.Purpose == ForLogin && !field.isChoice():
		name, p.Default, p.WriteOnly = cmp.Or(map[string]string{"password": "password", "email": "email"}[field.Type], "username"), nil, true
	case form.Purpose == ForLogin && !field.Required:
		return ""
	case (field.Type == "file" || (form.isFilled() && field.Type == "password" && b.hasNewPassword(index))) && !field.Required && b.hasOther(index):
		b.leave(field)
		return ""
	case form.isFilled() && field.isChoice():
		// A default would be that of the crawled page, and overwrite what another one has.
		b.leave(field)
		return ""
	case form.isFilled() || field.Type == "file" || len(form.Fields) == 1 || field.Type == "textarea":
		p.Default = nil
	}
	return "{" + b.inputs.add(name, p) + "}"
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
	for i, field := range form.Fields {
		if field.Type == "radio" {
			steps = append(steps, b.radioSteps(field)...)
		} else if place := b.input(i); place != "" {
			action := map[string]template.StepType{"select": template.Select, "checkbox": template.Check, "file": template.Upload}[field.Type]
			steps = append(steps, template.Step{Type: cmp.Or(action, template.Fill), Selectors: field.Selectors.Texts(), Value: place})
		}
	}
	b.FixedTargetURL, b.Steps, b.ReadOnly = start, encode(append(steps, form.Send())), form.Search != nil
	// The page that answers a form need not say anything.
	b.AllowEmpty = !b.ReadOnly
	if page.Status != 0 {
		b.AllowStatus = []int{page.Status}
	}
	switch {
	case form.Purpose == ForLogin && page.Status == 0:
		// The page that refuses a login says why, which its status does not.
		b.AllowStatus, b.Source = []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusUnprocessableEntity}, outcomeScript(form, true, hasErrorStatus)
	case form.Search != nil:
		b.Source = listScript(&form.Search.Results, true)
	case form.Purpose == ForSearch:
		b.Source = har.PageScript
	case form.Method == http.MethodGet && page.List != nil && !form.Everywhere:
		b.Source = listScript(page.List, page.Scripted)
	default:
		b.Source = outcomeScript(form, true, "")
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
			name := cmp.Or(camel(field.Name+" "+option.Value, field.Name+" "+option.Label, option.Label), "choice")
			name = b.inputs.add(name, property{Type: "boolean", Default: false, Description: "Choose " + quoted(cmp.Or(option.Label, option.Value))})
			steps = append(steps, template.Step{
				Type: template.Check, Selectors: []string{"input" + named(field.Name) + attributeIs("value", option.Value)}, Value: "{" + name + "}",
			})
		}
	}
	return steps
}
