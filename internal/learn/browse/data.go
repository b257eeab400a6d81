package browse

import (
	"context"
	"encoding/json"
	"fmt"

	"apimemcp/compiler"
	"apimemcp/internal/learn/outline"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// Outline proposes scripts for what the page has to extract.
func (s *Session) Outline(ctx context.Context) (json.RawMessage, error) {
	found, err := s.browser.Evaluate(ctx, "("+outline.Script().Code+")()")
	if err != nil {
		return nil, err
	}
	described, err := outline.Describe(found, outline.Options{})
	return s.conceal(described), err
}

// Try gives the value of a script on the page as it is now, with what was typed as its input.
func (s *Session) Try(ctx context.Context, source string) (json.RawMessage, error) {
	inputs, err := s.importSteps(s.request.URL, s.done)
	if err != nil {
		return nil, err
	}
	data, err := s.evaluate(ctx, source, inputs.values())
	return s.conceal(data), err
}

// evaluate refuses a script that may write, since what it did would be in no step.
func (s *Session) evaluate(ctx context.Context, source string, input json.RawMessage) (json.RawMessage, error) {
	script, diagnostics := compiler.CompileScript(source, template.Browser)
	switch {
	case diagnostics.HasErrors():
		return nil, fmt.Errorf("The script does not compile. %w", refusal(diagnostics))
	case script.MayWrite:
		return nil, fault.New(fault.InvalidInput, "The script may change the page or call its code. Here a script only reads; do the rest with actions.")
	}
	return s.browser.Evaluate(ctx, fmt.Sprintf(`(%s)().then((value) => typeof value === "function" ? value(%s) : value)`, script.Code, input))
}

// conceal takes what was typed in secret out of the texts of a JSON value.
func (s *Session) conceal(data json.RawMessage) json.RawMessage {
	if data == nil {
		return nil
	}
	concealed := []byte(s.browser.Conceal(string(data)))
	if !json.Valid(concealed) {
		// The secret was a number, or looked like JSON's own syntax.
		concealed, _ = json.Marshal(string(concealed))
	}
	return concealed
}
