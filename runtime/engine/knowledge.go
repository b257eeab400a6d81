package engine

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"apimemcp/runtime/auto"
	"apimemcp/runtime/judge"
	"apimemcp/runtime/template"
)

const (
	// teachingRuns is how many good runs stand in for samples. One page alone may be unlike the others.
	teachingRuns = 3
	// refreshAfter is how often a later good run replaces a control page, which may go away.
	refreshAfter = 10 * time.Minute
)

// PageOf names a run as a control page. It has no secrets, and ok is false if it cannot do without them.
func PageOf(compiled *template.Template, request Request) (page template.Page, ok bool) {
	page = template.Page{URL: request.URL, Input: gjson.GetBytes(request.Input, "@ugly").Raw}
	inputs, _ := InputsOf(compiled)
	for name := range gjson.Parse(page.Input).Map() {
		if inputs.IsSecret(name) || template.IsSecretName(name) {
			page.Input, _ = sjson.Delete(page.Input, gjson.Escape(name))
		}
	}
	if page.Input == "{}" {
		page.Input = ""
	}
	if login := request.Cookies + request.Connection; login != "" {
		page.Login = fmt.Sprintf("%.8x", sha256.Sum256([]byte(login)))
	}
	return page, template.RedactURL(page.URL) == page.URL
}

// basisOf identifies what a template's experience is about.
func basisOf(compiled *template.Template) string {
	text, _ := json.Marshal([]any{compiled.Steps, compiled.Calls, compiled.FixedTargetURL, compiled.Paginate, compiled.Script.Code})
	return fmt.Sprintf("%.8x", sha256.Sum256(text))
}

func (e *Engine) experienceOf(compiled *template.Template) template.Experience {
	if experience := e.ownMemory().Recall(compiled).Experience; experience != nil && experience.Basis == basisOf(compiled) {
		return *experience
	}
	return template.Experience{}
}

func (e *Engine) ownMemory() auto.Memory {
	return cmp.Or(e.options.OwnMemory, e.options.Memory)
}

func (e *Engine) revise(compiled *template.Template, change func(*template.Experience)) {
	e.ownMemory().Learn(compiled, func(lessons auto.Lessons) auto.Lessons {
		next := template.Experience{Basis: basisOf(compiled)}
		if was := lessons.Experience; was != nil && was.Basis == next.Basis {
			next = *was
		}
		change(&next)
		lessons.Experience = &next
		return lessons
	})
}

// Restart forgets what good runs have taught of a template, and starts from what is given, which may be nil.
func (e *Engine) Restart(compiled *template.Template, known *template.Knowledge) {
	if known == nil && e.ownMemory().Recall(compiled).Experience == nil {
		return
	}
	e.revise(compiled, func(experience *template.Experience) {
		if *experience = (template.Experience{Basis: experience.Basis, Known: known}); known != nil {
			experience.Runs, experience.LearnedAt = teachingRuns, time.Now()
		}
	})
}

// recall gives a plan what is known of its template. Nothing is known of another site.
func (e *Engine) recall(p *plan) {
	p.IsSample = p.purpose == judge.Sample
	if p.Study = p.IsSample; p.purpose != judge.Run || !template.Covers(p.Template.Domain, p.URL.Hostname()) {
		return
	}
	sampled, experience := p.stored.Known, e.experienceOf(p.stored)
	p.experience, p.Known = &experience, *cmp.Or(sampled, experience.Known, &template.Knowledge{})
	known := &p.Known
	if sampled == nil || sampled.Activity == nil {
		known.Activity, p.Study = maps.Clone(cmp.Or(experience.Known, known).Activity), experience.Runs < teachingRuns
	}
	if p.Study {
		maps.DeleteFunc(known.Activity, func(_ string, role template.Role) bool { return role == template.Ignored })
	}
	pages := slices.Clone(known.Pages)
	if sampled == nil && len(pages) == 0 && len(p.stored.SampleURLs) > 0 && !p.stored.MayWrite() {
		// A sample that was never run can still show that the template works.
		pages = []template.Page{{URL: p.stored.SampleURLs[0], Input: p.page.Input}}
	}
	known.Pages = slices.DeleteFunc(pages, func(page template.Page) bool {
		return (page.URL == p.page.URL && page.Input == p.page.Input) || (page.Login != "" && page.Login != p.page.Login)
	})
}

// lessonOf adds the run's page to what the judge made of it.
func (p *plan) lessonOf(verdict judge.Verdict) *template.Knowledge {
	if verdict.Lesson == nil || !p.mayServeAsControl || p.Template.MayWrite() {
		return verdict.Lesson
	}
	// Other runs may be reading the one that was kept.
	lesson := *verdict.Lesson
	lesson.Pages = []template.Page{p.page}
	return &lesson
}

// learn keeps what a good run showed, as far as the samples have not.
func (e *Engine) learn(p *plan, verdict judge.Verdict) {
	if p.experience == nil {
		return
	}
	lesson, sampled := p.lessonOf(verdict), p.stored.Known
	isDue := p.experience.Runs < teachingRuns || (sampled == nil && time.Since(p.experience.LearnedAt) > refreshAfter)
	if lesson == nil || !isDue || (sampled != nil && (sampled.Activity != nil || lesson.Activity == nil)) {
		return
	}
	e.revise(p.stored, func(experience *template.Experience) {
		if experience.Runs >= teachingRuns {
			// Runs that only seem good must not wear down what the first ones showed.
			lesson.Filled, lesson.Selectors = experience.Known.Filled, experience.Known.Selectors
		}
		experience.Known, experience.Runs, experience.LearnedAt = lesson.Merge(experience.Known), experience.Runs+1, time.Now()
	})
}
