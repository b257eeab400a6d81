package engine

import (
	"cmp"
	"strings"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/schema"
	"apimemcp/runtime/shape"
	"apimemcp/runtime/template"
)

const maxDrift = 10

// deliver makes a value the result's data, unless the judge refused it. Data that is not_verified is attached all the same.
func (p *plan) deliver(result *Result, made attempt, refusal error) {
	if result.Success, result.Empty = true, made.Empty; made.err == nil {
		// A broken schema names the fault more exactly than a doubt does.
		if err := p.verify(result, made); err != nil && (refusal == nil || fault.CodeOf(refusal) == fault.NotVerified) {
			refusal = err
		}
	}
	if refusal != nil {
		if result.fail(refusal); result.ErrorCode != fault.NotVerified || made.err != nil {
			return
		}
	}
	result.Data = made.JSON
	if p.selection != nil {
		result.Data, result.Meta.SelectMissing = p.selection.Apply(made.JSON)
	}
}

// verify holds the value to the declared schema, or else notes how it departs from the samples.
func (p *plan) verify(result *Result, made attempt) error {
	if declared := p.Template.OutputSchema; declared != nil {
		// The schema is of the rows with their details.
		if p.request.OnPage != nil || p.Template.Follow != nil {
			return nil
		}
		violations, err := schema.Violations(declared, made.JSON)
		return cmp.Or(err, SchemaFailure(p.Template, violations))
	}
	if p.Template.Shape == nil {
		return nil
	}
	for _, change := range shape.Changes(p.Template.Shape, made.tally.Shape()) {
		if !change.Added && len(result.Meta.Drift) < maxDrift {
			result.Meta.Drift = append(result.Meta.Drift, change.String())
		}
	}
	return nil
}

// SchemaFailure is that of data which breaks a template's outputSchema in these ways, or nil for none.
func SchemaFailure(compiled *template.Template, violations []string) error {
	if len(violations) == 0 {
		return nil
	}
	advice := "The page may have changed."
	if compiled.MayWrite() {
		advice = "The run did take place, so check before repeating it."
	}
	return fault.New(fault.NotVerified, "The data breaks the outputSchema. %s. %s", strings.Join(violations, "; "), advice)
}
