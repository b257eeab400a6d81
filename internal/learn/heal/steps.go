package heal

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// doSteps examines and does the steps of a template that only reads. It reports whether it came through them.
func (v sampleRun) doSteps(ctx context.Context) (through bool, err error) {
	for i, step := range v.Job().Template.Steps {
		if p := v.probeOf(i); p != nil {
			if err := v.examineStep(ctx, p, step); err != nil {
				return false, err
			}
			switch p.result.State {
			case broken:
				return false, nil
			case mended:
				if step.Selectors = p.result.Selectors; !v.guarded {
					return false, errUnguarded
				}
			}
		}
		if _, err := v.Do(ctx, step); err != nil {
			return false, err
		}
	}
	return true, nil
}

// lookAtSteps examines the steps of a template that may write, without doing any, as far as the start page shows their elements.
func (v sampleRun) lookAtSteps(ctx context.Context) error {
	for i, step := range v.Job().Template.Steps {
		if p := v.probeOf(i); p != nil {
			if err := v.examineStep(ctx, p, step); err != nil {
				return err
			}
			// A field may appear only once an earlier one is filled in.
			if p.result.State == unmatched && i > 0 {
				p.result.State = unused
			}
		}
		staysOnPage := []template.StepType{
			template.Fill, template.Type, template.Clear, template.Select, template.Check, template.Upload, template.WaitForElement, template.Pause, template.Scroll,
			template.Resize,
		}
		if !slices.Contains(staysOnPage, step.Type) {
			break
		}
	}
	return nil
}

// probeOf is nil for a step that has no element, or waits for one to go.
func (v sampleRun) probeOf(step int) *probe {
	i := slices.IndexFunc(v.probes, func(p *probe) bool { return p.in == inStep && p.index == step })
	if i < 0 || v.Job().Template.Steps[step].State == "hidden" {
		return nil
	}
	return v.probes[i]
}

func (v sampleRun) examineStep(ctx context.Context, p *probe, step template.Step) error {
	if v.sample > 0 {
		return nil
	}
	if step.Tab != nil || step.Frame != nil {
		arrive := template.Step{
			Type: template.WaitForElement, Selectors: []string{":root"}, State: "attached", Tab: step.Tab, Frame: step.Frame, TimeoutMs: step.TimeoutMs,
		}
		if _, err := v.Do(ctx, arrive); err != nil {
			return err
		}
	}
	examine := fmt.Sprintf("((element) => {%s\nreturn converse(%q, (write) => examineStep(element, %s, %s, write))})",
		pageSource(), answerKey, literal(v.ask(p)), literal(step.Type))
	text, err := v.EvaluateOn(ctx, p.Selector, examine, step.Frame...)
	if fault.CodeOf(err) == fault.StepFailed {
		if err := v.waitUntilReady(ctx); err != nil {
			return err
		}
		text, err = v.EvaluateOn(ctx, p.Selector, examine, step.Frame...)
	}
	if code := fault.CodeOf(err); code == fault.StepFailed || code == fault.InvalidInput {
		text, err = v.Evaluate(ctx, examine+"(null)", step.Frame...)
	}
	if err == nil {
		text, err = v.answerQuestions(ctx, text, step.Frame...)
	}
	if err != nil {
		return err
	}
	var result examined
	if json.Unmarshal(text, &result) != nil {
		return errDisturbed
	}
	v.note(p, result)
	return nil
}
