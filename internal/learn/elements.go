package learn

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"apimemcp/compiler"
	"apimemcp/compiler/har"
	"apimemcp/internal/catalog"
	"apimemcp/internal/learn/browse"
	"apimemcp/internal/learn/heal"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/template"
	"apimemcp/runtime/vault"

	"github.com/tidwall/gjson"
)

// Descriptions of elements are kept beside their template. Those of pages seen with secrets are sealed,
// and those from a rescan that was to write nothing are private state.
func elementsState(id string) string { return "elements/" + id }

func (s *Service) sealedElements() vault.Shelf[heal.Memory] {
	return vault.Shelf[heal.Memory]{Vault: s.Logins.Cookies.Vault, Kind: "elements"}
}

func (s *Service) recallElements(id string) (all heal.Memory, isSealed bool, err error) {
	var shared, private heal.Memory
	sealed, err := s.sealedElements().Get(id)
	if err = cmp.Or(err, s.Workspace.ReadElements(id, &shared), s.Workspace.ReadState(elementsState(id), &private)); sealed != nil {
		all = *sealed
	}
	all.Add(shared)
	all.Add(private)
	return all, sealed != nil, err
}

// keepElements replaces what is remembered of a template.
func (s *Service) keepElements(id string, memory heal.Memory, secret bool) error {
	if secret {
		return s.sealedElements().Put(id, memory)
	}
	// What was once seen with secrets may have been carried over.
	if sealed, err := s.sealedElements().Get(id); sealed != nil || err != nil {
		return cmp.Or(err, s.sealedElements().Put(id, memory))
	}
	if err := s.Workspace.Update(func(tx *workspace.Tx) error { return tx.PutElements(id, memory) }); err != nil {
		return err
	}
	return s.Workspace.RemoveState(elementsState(id))
}

// addElements keeps descriptions that were missing, and changes no file that people commit.
func (s *Service) addElements(id string, known heal.Memory, outcome heal.Outcome) error {
	if !known.Add(outcome.Learned) {
		return nil
	}
	if sealed, err := s.sealedElements().Get(id); sealed != nil || outcome.Private || err != nil {
		return cmp.Or(err, s.sealedElements().Put(id, known))
	}
	return s.Workspace.WriteState(elementsState(id), known)
}

func (s *Service) ForgetElements(id string) error {
	_, err := s.sealedElements().Delete(id)
	return cmp.Or(err, s.Workspace.RemoveState(elementsState(id)), s.Workspace.Update(func(tx *workspace.Tx) error { return tx.PutElements(id, nil) }))
}

// describeSession stores the descriptions of what a browsing session acted on, and of what its script reads.
func (s *Service) describeSession(ctx context.Context, id string, made *browse.Compiled, hasScript bool) error {
	subject, _, err := s.subjectOf(id, made.Login)
	if err := cmp.Or(err, s.ForgetElements(id)); err != nil {
		return err
	}
	if subject.Memory = heal.Recorded(subject.Template, made.Elements); len(subject.Memory.Elements) > 0 {
		err = s.keepElements(id, subject.Memory, made.UsedSecrets)
	}
	if err != nil || !hasScript || subject.Template.MayWrite() {
		return err
	}
	return s.keepDescribed(id, describeFirstSample(ctx, subject))
}

func describeFirstSample(ctx context.Context, subject heal.Subject) heal.Outcome {
	if len(subject.Samples) == 0 {
		return heal.Outcome{}
	}
	subject.Samples = subject.Samples[:1]
	return heal.Examine(ctx, subject)
}

func (s *Service) keepDescribed(id string, outcome heal.Outcome) error {
	if outcome.Err != nil || len(outcome.Memory.Elements) == 0 {
		return outcome.Err
	}
	return s.keepElements(id, outcome.Memory, outcome.Private)
}

func undescribed(id string, cause error) string {
	return fmt.Sprintf("The elements of %s were not described; rescan it while it works. %v", id, cause)
}

// subjectOf is subjectFor a stored template. It also returns the stored source.
func (s *Service) subjectOf(id string, login engine.Request) (_ heal.Subject, stored string, err error) {
	entry, stored, err := s.Workspace.Load(id)
	if err != nil {
		return heal.Subject{}, "", catalog.Missing(id, err)
	}
	definition, err := catalog.DefinitionOf(entry, stored)
	if err != nil {
		return heal.Subject{}, "", err
	}
	compiled, _, err := catalog.CompileAs(entry, definition)
	if err != nil {
		return heal.Subject{}, "", err
	}
	if compiled.SignIn != "" {
		// Its mended copies are signed in as it is.
		if login.LoginOf, err = s.Catalog.Load(id); err != nil {
			return heal.Subject{}, "", err
		}
	}
	return s.subjectFor(definition, compiled, login), stored, nil
}

// subjectFor has no samples if the template cannot be examined in a browser.
func (s *Service) subjectFor(definition compiler.Definition, compiled *template.Template, login engine.Request) heal.Subject {
	subject := heal.Subject{Engine: s.Engine, Definition: definition, Template: compiled}
	switch {
	case compiled.Allowlist != nil:
	case compiled.Calls != nil:
		// The page's own scripts, which the request never runs, may send only GET and HEAD.
		login.Repeat = true
		if page, samples := s.pageOf(subject.Definition, compiled); len(samples) > 0 {
			subject.Template, subject.Samples = page, samples
		}
	case !compiled.MayWrite():
		subject.Samples = s.Catalog.OrFixedTarget(compiled, catalog.SamplesOf(compiled, compiled.SampleURLs))
	case len(compiled.Steps) > 0:
		sample := slices.Concat(catalog.SamplesOf(compiled, nil), []engine.Request{{}})[0]
		lacksExample := func(name string) bool { return !gjson.GetBytes(sample.Input, gjson.Escape(name)).Exists() }
		if !slices.ContainsFunc(template.Placeholders(compiled.FixedTargetURL), lacksExample) {
			subject.Samples = []engine.Request{sample}
		}
	}
	for i := range subject.Samples {
		sample := &subject.Samples[i]
		sample.Cookies, sample.Connection, sample.Proxy, sample.Watch, sample.Repeat = login.Cookies, login.Connection, login.Proxy, login.Watch, login.Repeat
		sample.UseSavedCookies, sample.LoginOf = login.UseSavedCookies, login.LoginOf
	}
	return subject
}

// pageOf is the browser's form of a request template that only gets one page and reads it by selectors. Any other has no samples.
func (s *Service) pageOf(definition compiler.Definition, calls *template.Template) (*template.Template, []engine.Request) {
	call := calls.Calls[0]
	isPlain := len(calls.Calls) == 1 && cmp.Or(call.Method, http.MethodGet) == http.MethodGet && !calls.MayWrite()
	for _, value := range call.Headers {
		isPlain = isPlain && !strings.Contains(value, "{")
	}
	if !isPlain || definition.Source == har.PageScript || len(compiler.SelectorLiterals(definition.Source)) == 0 {
		return nil, nil
	}
	definition.Requests, definition.FixedTargetURL, definition.Engine = nil, call.URL, ""
	page, _ := compiler.Compile(definition)
	if page == nil {
		return nil, nil
	}
	samples := s.Catalog.OrFixedTarget(page, catalog.SamplesOf(page, nil))
	return page, slices.DeleteFunc(samples, func(sample engine.Request) bool { return s.CheckRequest(page, sample) != nil })
}
