package site

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"apimemcp/compiler/words"
	"apimemcp/runtime/template"
)

// distinctForm is a form, and the pages of one route that have it. On another route it may do something else, such as change a thing and not make one.
type distinctForm struct {
	form   *Form
	pages  kind
	things *Things
}

// AllForms has a page's forms and its actions.
func (p *Page) AllForms() []*Form { return append(pointers(p.Forms), pointers(p.Actions)...) }

// FormKey is the same for the copies of a form that do the same work.
func (t *Things) FormKey(page *Page, form *Form) string {
	if form.Purpose != "" {
		return form.ID
	}
	return form.ID + " " + t.Route(page.URL)
}

// distinctForms leaves out a search box that another, which was tried, stands in for.
func distinctForms(things *Things, pages []*Page) (all []*distinctForm) {
	byKey := map[string]*distinctForm{}
	for _, page := range pages {
		for _, form := range page.AllForms() {
			key := things.FormKey(page, form)
			if seen := byKey[key]; seen != nil {
				seen.pages = append(seen.pages, page)
			} else if len(form.Fields) == 0 || len(form.Fields[0].Selectors) > 0 {
				form = new(*form)
				form.Fields = slices.DeleteFunc(slices.Clone(form.Fields), func(field Field) bool { return field.IsIdle })
				said, _ := taskIn(cmp.Or(form.Caption, page.Heading))
				form.isOnNewPage = (things.Creates(cmp.Or(form.OpenedBy, page.URL)) || (said == "create" && things.Subjects(page.URL) == nil)) && !form.Everywhere
				byKey[key] = &distinctForm{form, kind{page}, things}
				all = append(all, byKey[key])
			}
		}
	}
	var kept []*distinctForm
	for _, seen := range all {
		// A link to a page that is missing, or to a part of one, has more to it than the plain address.
		slices.SortStableFunc(seen.pages, func(a, b *Page) int { return len(parseAddress(a.URL).parts) - len(parseAddress(b.URL).parts) })
		if !seen.isWorthTemplate() {
			continue
		}
		if at := slices.IndexFunc(kept, seen.repeats); at < 0 {
			kept = append(kept, seen)
		} else if seen.form.Purpose == "" && len(parseAddress(seen.pages[0].URL).parts) < len(parseAddress(kept[at].pages[0].URL).parts) {
			kept[at] = seen
		}
	}
	return kept
}

func (s *distinctForm) name(button *Button) string {
	return s.things.FormName(s.pages[0], s.form, button)
}

// repeats reports whether two forms do the same work.
func (s *distinctForm) repeats(other *distinctForm) bool {
	if s.form.Purpose != "" || other.form.Purpose != "" {
		return s.form.IsLike(other.form)
	}
	// Within a project, the form for a new issue does not ask for the project.
	shared := slices.DeleteFunc(slices.Clone(s.form.Fields), func(field Field) bool {
		return !slices.ContainsFunc(other.form.Fields, func(each Field) bool { return each.ID == field.ID })
	})
	isOnOneRoute := s.things.Route(s.pages[0].URL) == s.things.Route(other.pages[0].URL)
	isAlike := s.form.ID == other.form.ID || ((s.form.isOnNewPage || isOnOneRoute) && 3*len(shared) > 2*len(s.form.Fields))
	return isAlike && (s.form.Everywhere || s.name(s.form.Submit) == other.name(other.form.Submit))
}

// IsLike reports whether two searches send the same fields to the same place.
func (f *Form) IsLike(other *Form) bool {
	path := func(form *Form) string { before, _, _ := strings.Cut(form.Action, "?"); return before }
	return f.Purpose != "" && f.Purpose == other.Purpose && path(f) == path(other) &&
		slices.EqualFunc(f.Fields, other.Fields, func(a, b Field) bool { return a.Name == b.Name })
}

// isWorthTemplate is false of a sign-in, of a search that found nothing, of the filters of a list,
// of the first stage of a longer form, and of a form that does not say what it does.
func (s *distinctForm) isWorthTemplate() bool {
	if s.form.Purpose != "" {
		return s.form.Purpose == ForSearch && (s.form.Search != nil || (s.form.Method == http.MethodPost && !s.pages[0].IsAside))
	}
	// An application has many forms for its settings and reports, which would bury those for its things.
	name, isTelling := s.things.formName(s.pages[0], s.form, s.form.Submit)
	if verb, _, _ := strings.Cut(name, "-"); s.pages[0].SignedIn && (!isTelling || (s.pages[0].IsAside && !isAmong(verb, "create edit")) ||
		slices.Contains(words.Split(s.things.Route(s.pages[0].URL)), "search")) {
		return false
	}
	hasLabel := s.form.Submit != nil && s.form.Submit.Text != ""
	if hasLabel && isAmong(kebab(s.form.Submit.Text), "next next-step") {
		return false
	} else if s.form.IsGuess || s.form.Write != nil {
		return s.form.Write != nil
	}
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
			return isAmong(word, "preview show see view go filter cancel back diff") || (button != f.Submit && isAmong(word, "reset test generate draft"))
		})
		hasOwnWork := button == f.Submit || !isVague(button.Text) || (all == nil && kebab(button.Text) != "")
		if !words.Destroys(button.Text) && len(all) < most && !onlyShows && hasOwnWork {
			all = append(all, button)
		}
	}
	return all
}

// creates reports whether the form makes a new thing, so that what its fields come with is only a suggestion.
func (f *Form) creates() bool {
	return f.isOnNewPage || f.Opener.creates() || f.Submit.creates()
}

// creates is false of a nil button.
func (b *Button) creates() bool {
	return b != nil && isAmong(append(words.Split(b.Text), "")[0], "create add new compose")
}

// OpensToCreate reports whether the form makes a thing from a page that need not be about another.
func (f *Form) OpensToCreate() bool { return f.Opener.creates() && f.OpenedBy == "" }

// isFilled reports whether the form shows saved values.
func (f *Form) isFilled() bool {
	return !f.creates() && slices.ContainsFunc(f.Fields, func(field Field) bool { return field.Filled })
}

// QueryField is the index of the field that takes the words to search for.
func (f *Form) QueryField() int {
	isText := func(field Field) bool { return !field.isChoice() }
	return max(slices.IndexFunc(f.Fields, func(field Field) bool { return field.Type == "search" }), slices.IndexFunc(f.Fields, isText), 0)
}

// Open has the step that shows the form, if the page comes without it.
func (f *Form) Open() []template.Step {
	if f.Opener == nil {
		return nil
	}
	return []template.Step{{Type: template.Click, Selectors: f.Opener.Selectors.Texts(), Says: words.Promise(f.Opener.Says)}}
}

const saveKey = "ControlOrMeta+s"

// Send is the step that submits the form once it is filled in.
func (f *Form) Send() template.Step {
	if f.Submit != nil && f.Purpose != ForSearch {
		return template.Step{Type: template.Click, Selectors: f.Submit.Selectors.Texts()}
	} else if f.IsGuess && slices.ContainsFunc(f.Fields, func(field Field) bool { return field.Type == "textarea" }) {
		// An editor without a button saves by itself, or by this key.
		return template.Step{Type: template.Press, Key: saveKey}
	}
	return template.Step{Type: template.Press, Key: "Enter", Selectors: f.Fields[f.QueryField()].Selectors.Texts()}
}
