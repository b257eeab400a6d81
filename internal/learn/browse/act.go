package browse

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"apimemcp/compiler"
	"apimemcp/compiler/diag"
	"apimemcp/compiler/locate"
	"apimemcp/compiler/recording"
	"apimemcp/compiler/words"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

const (
	// MaxActions limits one call.
	MaxActions = 50
	// Autofill is the action that types a saved login into a sign-in form.
	Autofill template.StepType = "autofill"
)

// Action is a step whose element is given by a ref or by one selector.
type Action struct {
	template.Step
	Ref, Selector string
	// Name is that of the input which the value becomes.
	Name string
}

// ActResult is how far a call's actions came, and the page after them.
type ActResult struct {
	Success   bool       `json:"success"`
	Error     string     `json:"error,omitempty"`
	ErrorCode fault.Code `json:"errorCode,omitempty"`
	Completed int        `json:"completed"`
	*View
}

// performed is a step that was done.
type performed struct {
	recording.Performed
	// element is nil for a step that has none.
	element *locate.Description
	// travels is set if it did no more than go to an address.
	travels bool
}

// target is an element that is about to be acted on.
type target struct {
	Selectors   locate.Selectors
	Description *locate.Description
	Secret      string
	Page        string
	// Pin matches this very element, whatever moves meanwhile.
	Pin string
	// Says is a button's label, and Href a link's address. Neither is set for one of several matches.
	Says, Href string
}

// Act does actions in order, up to the first that fails. None is done if any is malformed.
func (s *Session) Act(ctx context.Context, actions []Action) (*ActResult, error) {
	if len(actions) == 0 || len(actions) > MaxActions {
		return nil, fault.New(fault.InvalidInput, "Give from 1 to %d actions.", MaxActions)
	}
	for i := range actions {
		if err := s.check(&actions[i]); err != nil {
			return nil, fault.New(fault.InvalidInput, "Nothing was done. Action %d: %w", i+1, err)
		}
	}
	acted := &ActResult{Success: true}
	var warnings []string
	var failure error
	for i, action := range actions {
		perform := s.perform
		if action.Type == Autofill {
			perform = s.autofill
		}
		warning, err := perform(ctx, action)
		if err != nil {
			failure = fmt.Errorf("Action %d (%s) failed. %w", i+1, action.Type, explain(err))
			acted.Success, acted.Error, acted.ErrorCode = false, failure.Error(), fault.CodeOf(failure)
			break
		}
		if acted.Completed++; warning != "" {
			warnings = append(warnings, warning)
			break
		}
	}
	var err error
	if acted.View, err = s.changes(ctx); err != nil {
		return nil, cmp.Or(failure, fmt.Errorf("The actions were done, but the page cannot be read. %w", explain(err)))
	}
	if acted.Warnings = append(warnings, acted.Warnings...); failure == nil && acted.Completed < len(actions) {
		acted.Success, acted.ErrorCode = false, fault.StepFailed
		acted.Error = fmt.Sprintf("Action %d led to an unexpected page, so the later ones were not done.", acted.Completed)
	}
	return acted, nil
}

// check has the compiler judge an action as a step, and takes its spelling of it.
func (s *Session) check(action *Action) error {
	switch {
	case action.Ref != "" && (action.Selector != "" || action.Frame != nil):
		return fmt.Errorf("Give either a ref, or a selector with its frame.")
	case action.Name != "" && !slices.Equal(template.Placeholders("{"+action.Name+"}"), []string{action.Name}):
		return fmt.Errorf("%.40q cannot name an input. Use letters, digits and _.", action.Name)
	case action.Type == Autofill:
		return nil
	}
	step := action.Step
	if selector := cmp.Or(action.Selector, action.Ref); selector != "" {
		step.Selectors = []string{selector}
	}
	if here, err := web.ParseURL(s.browser.Page().URL); err == nil && step.URL != "" {
		address, err := web.Resolve(here, step.URL)
		if err != nil {
			return err
		}
		step.URL = address.String()
	}
	steps, _ := json.Marshal([]template.Step{step})
	compiled, diagnostics := compiler.Compile(compiler.Definition{Settings: s.settings("action"), Steps: steps, AllowLiteralPasswords: true})
	if compiled == nil {
		if step.Selectors == nil && slices.ContainsFunc(diagnostics, func(d compiler.Diagnostic) bool { return strings.HasSuffix(d.Field, ".selectors") }) {
			return fault.New(fault.InvalidInput, "A %s step needs a ref or a selector.", step.Type)
		}
		return refusal(diagnostics)
	}
	action.Step = compiled.Steps[0]
	return nil
}

func (s *Session) settings(id string) template.Settings {
	return template.Settings{ID: id, Domain: s.domain, FixedTargetURL: template.RedactURL(s.request.URL)}
}

func refusal(diagnostics compiler.Diagnostics) error {
	first := diagnostics[slices.IndexFunc(diagnostics, func(d compiler.Diagnostic) bool { return d.Severity == diag.Error })]
	return fault.New(fault.InvalidInput, "%s", strings.TrimSpace(first.Message+" "+first.Suggestion))
}

// perform does one step and records it. The warning is of a page that a run would stop at.
func (s *Session) perform(ctx context.Context, action Action) (warning string, err error) {
	if len(s.done) >= compiler.MaxSteps {
		return "", fault.New(fault.TooLarge, "A session has at most %d steps. Finish or discard it.", compiler.MaxSteps)
	}
	done := performed{Performed: recording.Performed{Step: action.Step, Input: action.Name}}
	live, href := action.Step, ""
	s.notice(ctx)
	if action.Ref != "" || (action.Selector != "" && action.Type != template.WaitForElement) {
		found, err := s.pinTarget(ctx, action, &done.Step)
		if err != nil {
			return "", err
		}
		if action.Vault == template.VaultPassword && found.Secret == "" {
			return "", fault.New(fault.Denied, "A saved password is typed only into a password field.")
		}
		live.Selectors, live.Frame, done.element = []string{found.Pin}, done.Frame, found.Description
		done.Page, done.Secret = found.Page, found.Secret
		done.Name, done.ID = done.element.Attributes["name"], done.element.Attributes["id"]
		done.Label = cmp.Or(done.element.Label, done.element.Name)
		if href = found.Href; done.Type == template.Click && done.Says == "" {
			done.Says = s.promise(found.Says)
		}
		if done.IsSecret() {
			s.browser.Withhold(done.Value)
		}
	}
	reports, err := s.browser.Do(ctx, live)
	if isShown := slices.Contains([]fault.Code{fault.HTTP, fault.LoginRequired, fault.Blocked, fault.OffDomain}, fault.CodeOf(err)); isShown &&
		(len(reports) > 0 || live.Type == template.Navigate) {
		warning, err = s.tolerate(reason(err)), nil
	}
	if err == nil || len(reports) > 0 {
		isFollowed := done.Type == template.Click && done.Frame == nil && href != done.Page && href == s.browser.Page().URL
		done.travels = done.Type == template.Navigate || isFollowed
		s.record(done)
	}
	return warning, reason(err)
}

// promise is what a run insists that a button says. A label that is long, secret or has what was typed is data, and differs from run to run.
func (s *Session) promise(label string) string {
	const mostWords = 4
	repeats := func(done performed) bool {
		return done.Types() && strings.Contains(strings.ToLower(label), strings.ToLower(done.Value))
	}
	if len(strings.Fields(label)) > mostWords || s.browser.Conceal(label) != label || slices.ContainsFunc(s.done, repeats) {
		return ""
	}
	return words.Promise(label)
}

// reason leaves out the step's number and selector, which are not those that the agent gave.
func reason(err error) error {
	if failed, ok := errors.AsType[*browser.StepError](err); ok {
		// The engine's advice, which follows it, is kept.
		return fault.New(fault.CodeOf(err), "%s", strings.Replace(err.Error(), failed.Error(), failed.Err.Error(), 1))
	}
	return err
}

// record lets a value take the place of one that was just typed into the same field.
func (s *Session) record(done performed) {
	for i := len(s.done) - 1; done.Type == template.Fill && i >= 0 && s.done[i].Type == template.Fill; i-- {
		if slices.Equal(s.done[i].Selectors, done.Selectors) && slices.Equal(s.done[i].Frame, done.Frame) {
			s.done = slices.Delete(s.done, i, i+1)
		}
	}
	s.done = append(s.done, done)
}

// pinTarget pins an action's element, and gives the step the selectors and the frame to find it again by.
func (s *Session) pinTarget(ctx context.Context, action Action, step *template.Step) (found *target, err error) {
	if action.Ref == "" {
		return s.pinBySelector(ctx, step)
	}
	number, err := s.number(action.Ref)
	if err != nil {
		return nil, err
	}
	step.Frame = s.frames[number]
	if err = s.ask(ctx, step.Frame, fmt.Sprintf("refs.pin(refs.find(%d))", number), &found); err != nil && fault.CodeOf(err) != fault.StepFailed {
		return nil, err
	}
	if found == nil || found.Description == nil {
		return nil, fault.New(fault.StepFailed, "The ref %s is stale: its element is gone or has changed. Use one from the page as it is now.", action.Ref)
	}
	step.Selectors = found.Selectors.Texts()
	return found, nil
}

func (s *Session) number(ref string) (int, error) {
	number, _ := strconv.Atoi(strings.TrimPrefix(ref, "e"))
	if number < 1 || number >= len(s.frames) {
		return 0, fault.New(fault.InvalidInput, "No snapshot of this session had the ref %.40q. A ref looks like e12.", ref)
	}
	return number, nil
}

func (s *Session) pinBySelector(ctx context.Context, step *template.Step) (found *target, err error) {
	selector := step.Selectors[0]
	pin := func() (json.RawMessage, error) {
		return s.browser.EvaluateOn(ctx, selector, "(element) => "+s.withRefs("refs.pin(element)"), step.Frame...)
	}
	answer, err := pin()
	if fault.CodeOf(err) == fault.StepFailed {
		wait := template.Step{Type: template.WaitForElement, State: "attached", Selectors: step.Selectors, Frame: step.Frame, TimeoutMs: step.TimeoutMs}
		if _, err = s.browser.Do(ctx, wait); err != nil {
			return nil, reason(err)
		}
		answer, err = pin()
	}
	if err != nil {
		return nil, err
	}
	if json.Unmarshal(answer, &found) != nil || found == nil || found.Description == nil {
		return nil, errDisturbed
	}
	// "The first result" must not fall back on the one that came first today.
	if _, err := s.browser.EvaluateOn(ctx, selector+" >> nth=1", "() => true", step.Frame...); err != nil {
		step.Selectors = append([]string{selector}, slices.DeleteFunc(found.Selectors.Texts(), func(other string) bool { return other == selector })...)
	} else {
		found.Says, found.Href = "", ""
	}
	return found, nil
}

// autofill types into the page's sign-in form, or into the one that has the action's ref.
func (s *Session) autofill(ctx context.Context, action Action) (warning string, err error) {
	number := 0
	if action.Ref != "" {
		if _, err := s.pinTarget(ctx, action, &template.Step{}); err != nil {
			return "", err
		}
		number, _ = s.number(action.Ref)
	}
	var form struct {
		Fields []struct {
			Ref   int
			Vault template.VaultField
		}
		Next int
	}
	if err := s.ask(ctx, s.frames[number], fmt.Sprintf("({fields: refs.loginFields(refs.find(%d)), next: refs.next()})", number), &form); err != nil {
		return "", err
	}
	if s.noteRefs(form.Next, s.frames[number]); len(form.Fields) == 0 {
		return "", fault.New(fault.StepFailed, "No sign-in form was found. Give the ref of one of its fields, or fill each with vault in place of a value.")
	}
	for _, field := range form.Fields {
		if warning, err = s.perform(ctx, Action{Step: template.Step{Type: template.Fill, Vault: field.Vault}, Ref: fmt.Sprint("e", field.Ref)}); err != nil {
			break
		}
	}
	return warning, err
}
