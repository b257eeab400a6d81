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

// sighting is a form, and the pages that have it.
type sighting struct {
	form  *Form
	pages kind
}

// distinctForms leaves out a search box that another, which was tried, stands in for.
func distinctForms(pages []*Page) (all []*sighting) {
	byID := map[string]*sighting{}
	for _, page := range pages {
		for _, form := range pointers(page.Forms) {
			if seen := byID[form.ID]; seen != nil {
				seen.pages = append(seen.pages, page)
			} else if len(form.Fields) > 0 && len(form.Fields[0].Selectors) > 0 {
				byID[form.ID] = &sighting{form, kind{page}}
				all = append(all, byID[form.ID])
			}
		}
	}
	var kept []*sighting
	for _, seen := range all {
		if !slices.ContainsFunc(kept, func(other *sighting) bool { return other.form.IsLike(seen.form) }) {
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

// SignInSteps type the vault's login into a sign-in form, and send it.
func (f *Form) SignInSteps() (steps []template.Step) {
	for _, field := range f.Fields {
		part := map[string]template.VaultField{"password": template.VaultPassword, "email": template.VaultEmail}[field.Type]
		if !field.isChoice() {
			steps = append(steps, template.Step{Type: template.Fill, Selectors: field.Selectors.Texts(), Vault: cmp.Or(part, template.VaultUsername)})
		}
	}
	return append(steps, f.Send())
}

// maker makes the template of one form.
type maker struct {
	*sighting
	Learned
	inputs *inputs
	// subject is the part of the page's URL that the caller chooses, and subjectInput its input.
	subject, subjectInput string
}

func (s *sighting) newMaker() *maker {
	m := &maker{sighting: s, inputs: newInputs()}
	m.ID, m.Origin.Form = FormName(s.pages[0], s.form), s.form.ID
	for _, page := range s.pages {
		m.Origin.Pages = append(m.Origin.Pages, page.ID)
	}
	return m
}

func (s *sighting) learn(hybrid bool) Learned {
	m := s.newMaker()
	if search := s.form.Search; search != nil && search.URL != "" {
		m.searchByURL(search, hybrid)
	} else {
		m.chooseSubject()
		start := m.withSubject(s.pages[0].URL)
		if m.describe(); hybrid && m.canReplay() {
			m.byCalls(start)
		} else {
			m.bySteps(start)
		}
	}
	m.InputSchema = m.inputs.schema()
	return m.Learned
}

func (m *maker) describe() {
	switch form, page := m.form, m.pages[0]; {
	case form.Search != nil:
		m.Description = "Search the site. Each result has " + namesOf(form.Search.Results.Values) + "."
	case form.Purpose == ForSearch:
		m.Description = "Search the site. Returns the title, text and links of the page of results."
		m.Notes = append(m.Notes, "The crawl saw no results of this search, so it returns the whole page.")
	case form.Purpose == ForLogin:
		m.Description = "Sign in. In a site runner, call start_browser first, and the other tools stay signed in."
	default:
		m.Description = "Fill in the form at " + m.withSubject(page.URL) + " and send it"
		if form.Submit != nil && form.Submit.Text != "" {
			m.Description += " with " + quoted(form.Submit.Text)
		}
		if m.Description += "."; form.isFilled() {
			m.Description += " The inputs replace what its fields hold."
		}
		if page.SignedIn {
			m.Description += " Sign in first."
		}
	}
}

// searchByURL goes straight to the results.
func (m *maker) searchByURL(search *Search, hybrid bool) {
	m.describe()
	query := m.inputs.add("query", property{Description: "The words to search for", Examples: []string{search.Query}})
	target := parseAddress(search.URL).filled(func(p part) string {
		if p.text() == search.Query {
			return query
		}
		at := slices.IndexFunc(m.form.Fields, func(field Field) bool {
			return field.Name != "" && field.Name == p.parameter() && field.Type != "checkbox"
		})
		if at < 0 {
			return ""
		}
		filter := m.form.Fields[at].property()
		filter.Default = p.text()
		return m.inputs.add(inputName(m.form.Fields[at]), filter)
	})
	if m.Source = listScript(&search.Results, search.Scripted); hybrid && !search.Scripted {
		m.Requests = encode([]template.Call{{URL: target}})
	} else {
		m.FixedTargetURL, m.URLPattern = target, patternOf([]address{parseAddress(search.URL)})
	}
}

// chooseSubject makes an input of the part of the URL that says which thing the form is about.
func (m *maker) chooseSubject() {
	if m.form.Purpose != "" || m.form.Everywhere {
		return
	}
	at := m.pages.addresses()
	index := slices.IndexFunc(at[0].parts, func(p part) bool { return m.form.Subject != "" && p.text() == m.form.Subject })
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
	m.subject = p.text()
	m.subjectInput = m.inputs.add(cmp.Or(camel(p.parameter()), thing), property{Description: "Which " + thing + ", as its URL names it", Examples: []string{m.subject}})
}

func (m *maker) withSubject(rawURL string) string {
	return parseAddress(rawURL).filled(func(p part) string {
		if p.isVerb() || p.text() != m.subject {
			return ""
		}
		return m.subjectInput
	})
}

// input declares a field's input and returns its place, or "" for a field that is left as it is.
func (m *maker) input(index int) string {
	form, field := m.form, m.form.Fields[index]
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
	case (field.Type == "file" || (form.isFilled() && field.Type == "password" && m.hasNewPassword(index))) && !field.Required && m.hasOther(index):
		m.leave(field)
		return ""
	case form.isFilled() && field.isChoice():
		// A default would be that of the crawled page, and overwrite what another one has.
		m.leave(field)
		return ""
	case form.isFilled() || field.Type == "file" || len(form.Fields) == 1 || field.Type == "textarea":
		p.Default = nil
	}
	return "{" + m.inputs.add(name, p) + "}"
}

// hasNewPassword reports whether a later field asks for a password too, as for the present one after a new one.
func (m *maker) hasNewPassword(index int) bool {
	return slices.ContainsFunc(m.form.Fields[index+1:], func(field Field) bool { return field.Type == "password" })
}

func (m *maker) hasOther(index int) bool {
	return slices.ContainsFunc(m.form.Fields, func(field Field) bool { return field.Type != m.form.Fields[index].Type && !field.isChoice() })
}

func (m *maker) leave(field Field) {
	m.Notes = append(m.Notes, fmt.Sprintf("It leaves the field %s as it is.", quoted(cmp.Or(field.Label, field.Name))))
}

func (m *maker) bySteps(start string) {
	form, page := m.form, m.pages[0]
	var steps []template.Step
	for i, field := range form.Fields {
		if field.Type == "radio" {
			steps = append(steps, m.radioSteps(field)...)
		} else if place := m.input(i); place != "" {
			action := map[string]template.StepType{"select": template.Select, "checkbox": template.Check, "file": template.Upload}[field.Type]
			steps = append(steps, template.Step{Type: cmp.Or(action, template.Fill), Selectors: field.Selectors.Texts(), Value: place})
		}
	}
	m.FixedTargetURL, m.Steps, m.ReadOnly = start, encode(append(steps, form.Send())), form.Search != nil
	// The page that answers a form need not say anything.
	m.AllowEmpty = !m.ReadOnly
	if page.Status != 0 {
		m.AllowStatus = []int{page.Status}
	}
	switch {
	case form.Purpose == ForLogin && page.Status == 0:
		// The page that refuses a login says why, which its status does not.
		m.AllowStatus, m.Source = []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusUnprocessableEntity}, outcomeScript(form, true, hasErrorStatus)
	case form.Search != nil:
		m.Source = listScript(&form.Search.Results, true)
	case form.Purpose == ForSearch:
		m.Source = har.PageScript
	case form.Method == http.MethodGet && page.List != nil && !form.Everywhere:
		m.Source = listScript(page.List, page.Scripted)
	default:
		m.Source = outcomeScript(form, true, "")
	}
}

// radioSteps give each of the other buttons a switch, since a step's selector takes no input.
func (m *maker) radioSteps(field Field) (steps []template.Step) {
	const most = 8
	if len(field.Options) > most || m.form.isFilled() || field.Name == "" {
		m.leave(field)
		return nil
	}
	for _, option := range field.Options {
		if !option.Chosen {
			name := cmp.Or(camel(field.Name+" "+option.Value, field.Name+" "+option.Label, option.Label), "choice")
			name = m.inputs.add(name, property{Type: "boolean", Default: false, Description: "Choose " + quoted(cmp.Or(option.Label, option.Value))})
			steps = append(steps, template.Step{Type: template.Check, Selectors: []string{"input" + named(field.Name) + attributeIs("value", option.Value)}, Value: "{" + name + "}"})
		}
	}
	return steps
}
