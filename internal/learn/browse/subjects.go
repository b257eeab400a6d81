package browse

import (
	"context"
	"encoding/json"
	"slices"

	"apimemcp/compiler/recording"
	"apimemcp/compiler/site"
	"apimemcp/compiler/words"
	"apimemcp/internal/learn/survey"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/template"
)

// notice learns, once for each page, which parts of the site's URLs name things.
func (s *Session) notice(ctx context.Context) {
	if address := s.browser.Page().URL; address != s.noticed {
		s.noticed = address
		survey.Notice(ctx, s.browser, &s.things)
	}
}

// task finds the page on which the session did its work, and the steps from and up to which it only travelled there.
// The page is "" if a form led to it.
func (l *material) task() (page string, from, to int) {
	to = slices.IndexFunc(l.done, func(done performed) bool { return done.Types() && !done.IsSecret() && !l.isSigningIn(done) })
	if to < 0 {
		to = len(l.done) - 1
	}
	if page = l.browser.Page().URL; to < 0 || l.done[to].travels {
		to++
	} else {
		page = l.done[to].Page
	}
	for to > 0 && !l.done[to-1].travels && l.done[to-1].Page == page {
		to--
	}
	for from = to; from > 0 && l.done[from-1].travels; {
		from--
	}
	if (from == to && from > 0) || (to < len(l.done) && l.done[to].Frame != nil) || template.RedactURL(page) != page {
		return "", 0, 0
	}
	return page, from, to
}

// isSigningIn reports whether a step is on a page where a password was typed.
func (l *material) isSigningIn(step performed) bool {
	return slices.ContainsFunc(l.done, func(done performed) bool { return done.Secret == "password" && done.Page == step.Page })
}

// provedSubjects are the things in a page's URL of which the site is seen to take notice, in a browser that sends only GET and HEAD.
func (l *material) provedSubjects(ctx context.Context, page string, first []performed) []site.Subject {
	subjects := slices.DeleteFunc(l.things.Subjects(page), func(subject site.Subject) bool { return l.browser.Conceal(subject.Value) != subject.Value })
	if len(subjects) == 0 {
		return nil
	}
	const pageText = "document.body.innerText"
	text, _ := l.browser.Evaluate(ctx, pageText)
	state, err := l.browser.State(ctx)
	if err != nil {
		return nil
	}
	probe, err := l.engine.Open(ctx, engine.Request{URL: page, Proxy: l.request.Proxy, Repeat: true}, engine.SessionOptions{Domain: l.domain, State: state})
	if err != nil {
		return nil
	}
	defer probe.Close()
	isShown := func() bool {
		if len(first) > 0 {
			return survey.Finds(ctx, probe, first[0].Step)
		}
		other, _ := probe.Evaluate(ctx, pageText)
		return string(other) == string(text)
	}
	return slices.DeleteFunc(subjects, func(subject site.Subject) bool {
		address := template.FillURL(site.WithSubjects(page, []site.Subject{subject}), map[string]string{subject.Name: subject.Unknown()})
		return !survey.Heeds(ctx, probe, address, subject.Unknown(), isShown)
	})
}

// generalise goes straight to the page of the task, and makes inputs of the things in its URL. Their defaults are those of the session.
func (l *material) generalise(ctx context.Context) (err error) {
	l.notice(ctx)
	page, from, to := l.task()
	if l.subjects = l.provedSubjects(ctx, page, l.done[to:]); len(l.subjects) == 0 {
		return nil
	}
	for i, subject := range l.subjects {
		if slices.ContainsFunc(l.steps.typed, func(in recording.Input) bool { return in.Name == subject.Name }) {
			l.subjects[i].Name = words.Camel([]string{"current", subject.Name})
		}
	}
	start, address := l.request.URL, site.WithSubjects(page, l.subjects)
	var travel []performed
	if from == 0 {
		start = address
	} else {
		travel = []performed{{Performed: recording.Performed{Step: template.Step{Type: template.Navigate, URL: address}}}}
	}
	l.done = slices.Concat(l.done[:from], travel, l.done[to:])
	if l.steps, err = l.importSteps(start, l.done); err != nil {
		return err
	}
	declared := struct {
		Type       string         `json:"type"`
		Properties map[string]any `json:"properties"`
		Required   []string       `json:"required,omitempty"`
	}{"object", map[string]any{}, nil}
	_ = json.Unmarshal(l.steps.InputSchema, &declared) // It is ours, or absent.
	for _, subject := range l.subjects {
		declared.Properties[subject.Name] = map[string]any{
			"type":        "string",
			"description": subject.Description(),
			"default":     subject.Value,
			"examples":    []string{subject.Value},
		}
	}
	l.steps.InputSchema, err = template.JSON(declared, "")
	return err
}
