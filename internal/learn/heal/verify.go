package heal

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"apimemcp/compiler"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/schema"
	"apimemcp/runtime/script"
	"apimemcp/runtime/shape"
	"apimemcp/runtime/template"
)

// verify holds the repaired template to its schema and to the shape that its data had. It returns the shape that it has now.
func (e *examination) verify(ctx context.Context) (_ *compiler.Definition, seen *template.Shape, err error) {
	definition, err := e.repaired()
	if err != nil {
		return nil, nil, err
	}
	compiled, diagnostics := compiler.Compile(definition)
	if compiled == nil {
		return nil, nil, fault.New(fault.NotVerified, "It does not compile: %s", strings.TrimSpace(diagnostics.Format("script")))
	}
	isRepaired, lost := len(e.in(mended)) > 0, e.in(broken)
	if compiled.MayWrite() || (len(lost) > 0 && !isRepaired) {
		return &definition, nil, nil
	}
	for i := range e.Samples {
		value, err := e.valueOf(ctx, compiled, i, isRepaired && len(lost) == 0)
		switch {
		case err != nil:
			return nil, nil, err
		case value.JSON == nil:
			continue
		case value.Empty:
			return nil, nil, fault.New(fault.NotVerified, "The script found nothing.")
		}
		if compiled.OutputSchema != nil && compiled.Follow == nil && len(lost) == 0 {
			if violations, err := schema.Violations(compiled.OutputSchema, value.JSON); violations != nil || err != nil {
				return nil, nil, cmp.Or(err, fault.New(fault.NotVerified, "The data breaks the outputSchema. %s.", strings.Join(violations, "; ")))
			}
		}
		got := shape.Of(value.JSON)
		for _, change := range shape.Changes(e.knownShape(), got) {
			if !change.Added && !slices.ContainsFunc(lost, func(p *probe) bool { return p.feeds(change.Path) }) {
				return nil, nil, fault.New(fault.NotVerified, "The data is no longer shaped as it was: %s.", change)
			}
		}
		seen = shape.Merge(seen, got)
	}
	return &definition, seen, nil
}

// valueOf is a sample's data. A whole repair is proved by a real run; with a selector still broken such a run may only throw.
func (e *examination) valueOf(ctx context.Context, compiled *template.Template, sample int, run bool) (script.Value, error) {
	if run {
		request, once := e.Samples[sample], *compiled
		if request.Repeat, request.FixedSettings, request.Sample = e.guarded, true, true; once.Paginate != nil {
			// The second page proves the way there.
			once.Paginate = new(*once.Paginate)
			once.Paginate.MaxPages = min(cmp.Or(once.Paginate.MaxPages, 2), 2)
		}
		result := e.Engine.Run(ctx, &once, request)
		return script.Value{JSON: result.Data, Empty: result.Empty}, result.Err()
	}
	if e.answers[sample] != "" {
		return script.ParseAnswer(e.answers[sample])
	}
	if compiled.Script.Code != "" {
		return script.Value{}, fault.New(fault.NotVerified, "A broken step keeps the script from being run.")
	}
	return script.Value{}, nil
}

func (e *examination) knownShape() *template.Shape {
	if e.Memory.ScriptHash != hashOf(e.Definition.Source) {
		return e.Template.Shape
	}
	return shape.Merge(e.Template.Shape, e.Memory.Shape)
}

// feeds reports whether what is at a path of the data, or within it, depends on the selector.
func (p *probe) feeds(path string) bool {
	return p.Remembered != nil && slices.ContainsFunc(p.Remembered.Fields, func(field string) bool {
		rest, within := strings.CutPrefix(field, path)
		return within && (path == "" || rest == "" || rest[0] == '.' || rest[0] == '[')
	})
}
