package survey

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"apimemcp/compiler/site"
	"apimemcp/compiler/words"
	"apimemcp/runtime/template"
)

const (
	maxRehearsals = 20
	// patienceMs is for an element that the page has been seen to have.
	patienceMs = 3000
)

// rehearseForms finds out what the forms and buttons do whose markup does not say. Forms come before buttons, and nothing is sent.
func (w *walker) rehearseForms(ctx context.Context) {
	done := map[string]bool{}
	for _, isAction := range []bool{false, true} {
		for i := range w.Pages {
			page := &w.Pages[i]
			for _, form := range page.AllForms() {
				key, subjects := w.Things.FormKey(page, form), w.Things.Subjects(page.URL)
				// A thing may have a page in each list that has it.
				if isAction && len(subjects) > 0 {
					key = form.ID + " " + subjects[len(subjects)-1].Name
				}
				if isAction == (len(form.Fields) == 0) && !done[key] && len(done) < maxRehearsals && ctx.Err() == nil && w.needsRehearsal(page, form) {
					done[key] = true
					w.rehearseForm(ctx, i, form, subjects)
				}
			}
		}
	}
}

// needsRehearsal is false of what would get no template anyway.
func (w *walker) needsRehearsal(page *site.Page, form *site.Form) bool {
	isAboutThing := w.Things.Subjects(page.URL) != nil || (len(form.Fields) > 0 && (!page.IsAside || w.Things.Creates(page.URL)))
	return (form.IsGuess || form.IsScripted) && !form.Filters && isAboutThing && !words.Destroys(w.Things.FormName(page, form, form.Submit))
}

// rehearseForm fills in every text, and then only the first and the required ones, since a page may refuse what it is given.
func (w *walker) rehearseForm(ctx context.Context, page int, form *site.Form, subjects []site.Subject) {
	var all, few []int
	for i, field := range form.Fields {
		if trialValue(field, i) != "" {
			if all = append(all, i); field.Required || few == nil {
				few = append(few, i)
			}
		}
	}
	for _, filled := range slices.CompactFunc([][]int{all, few}, slices.Equal) {
		b := w.all[0]
		if _, err := b.load(ctx, w.addresses[page]); err != nil || b.hasSocket.Load() {
			return
		} else if _, err := b.Do(ctx, form.Open()...); err != nil {
			return
		}
		b.rehearse(ctx, func(attempts func() []site.Write) { form.Write = sendTrial(ctx, b, form, filled, subjects, attempts) })
		if form.Write != nil {
			return
		}
	}
}

// trialValue is one of a field's kind that no page has, or "" if nothing is typed there.
func trialValue(field site.Field, index int) string {
	says := strings.ToLower(field.Type + " " + field.Name + " " + field.Label)
	switch mark := fmt.Sprintf("%s%02d", site.Nonsense, index); {
	case !slices.Contains([]string{"text", "textarea", "email", "url", "password"}, field.Type):
		return ""
	case strings.Contains(says, "mail") && field.Type != "textarea":
		return mark + "@example.com"
	case slices.Contains(words.Split(says), "url") && !strings.Contains(says, "slug"):
		return "https://example.com/" + mark
	default:
		return mark
	}
}

// fillTrial reports false, and empties the field, if its own rules refuse the value. A field that takes nothing will be found idle.
func fillTrial(ctx context.Context, b *Browser, field site.Field, value string) bool {
	fill := func(text string) {
		steps := field.Fill(text)
		steps[0].TimeoutMs = patienceMs
		_, _ = b.Do(ctx, steps...)
	}
	fill(value)
	isValid, _ := b.EvaluateOn(ctx, field.Selectors.Texts()[0], "(field) => field.validity?.valid")
	if string(isValid) == "false" {
		fill("")
	}
	return string(isValid) != "false"
}

// sendTrial returns the write that carries what was typed, or for a lone button the page's thing. It notes what became of each field.
func sendTrial(ctx context.Context, b *Browser, form *site.Form, filled []int, subjects []site.Subject, attempts func() []site.Write) *site.Write {
	filled = slices.DeleteFunc(slices.Clone(filled), func(i int) bool { return !fillTrial(ctx, b, form.Fields[i], trialValue(form.Fields[i], i)) })
	// What a page saves by itself is not the work of its button.
	if form.Submit != nil {
		attempts()
	}
	send := form.Send()
	send.TimeoutMs = patienceMs
	_, _ = b.Do(ctx, send) // The page's request fails, of course.
	_ = b.CatchUp(ctx)
	var write *site.Write
	var sent string
	for _, attempt := range attempts() {
		text, _ := url.QueryUnescape(attempt.URL)
		text += " " + string(attempt.Body)
		isOurs := strings.Contains(text, site.Nonsense)
		if len(form.Fields) == 0 {
			// A page may also report its own address, which names the thing too.
			thing := subjects[len(subjects)-1].Value
			asMember := regexp.MustCompile(`(?i)(ids?|key|slug)"?\s*[=:]\s*\[?"?` + regexp.QuoteMeta(thing) + `("|[&,\]}]|$)`)
			isOurs = site.HasPart(attempt.URL, thing) || asMember.Match(attempt.Body)
		}
		isWrite := template.Call{Method: attempt.Method, JSON: attempt.Body}.MayWrite()
		if isOurs && isWrite && strings.Count(text, site.Nonsense) >= strings.Count(sent, site.Nonsense) {
			write, sent = &attempt, text
		}
	}
	for _, i := range filled {
		if mark := fmt.Sprintf("%s%02d", site.Nonsense, i); write != nil {
			named := regexp.MustCompile(`"(\w+)":\s*"[^"]*` + mark).FindStringSubmatch(sent)
			form.Fields[i].IsIdle, form.Fields[i].SentAs = !strings.Contains(sent, mark), append(named, "", "")[1]
		}
	}
	return write
}
