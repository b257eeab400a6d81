package engine

import (
	"strings"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/schema"
	"apimemcp/runtime/script"
	"apimemcp/runtime/shape"
)

const maxDrift = 10

// deliver verifies a script's value and makes it the result's data.
func (p *plan) deliver(result *Result, value script.Value) {
	result.Success, result.Empty = true, value.Empty
	if err := p.verify(result, value); err != nil {
		result.fail(err)
	} else if value.Empty && p.Template.Script.Code == "" {
		result.Meta.Warnings = append(result.Meta.Warnings, "The reply holds no data.")
	} else if value.Empty {
		result.Meta.Warnings = append(result.Meta.Warnings, "The script found nothing. If the page should have data, check the selectors or set a readySelector.")
	}
	result.Data = value.JSON
	if p.selection != nil {
		result.Data, result.Meta.SelectMissing = p.selection.Apply(value.JSON)
	}
}

// verify holds the value to the declared schema, or else notes how it departs from the samples.
func (p *plan) verify(result *Result, value script.Value) error {
	if declared := p.Template.OutputSchema; declared != nil {
		violations, err := schema.Violations(declared, value.JSON)
		if violations == nil {
			return err
		}
		advice := "The page may have changed."
		if p.Template.MayWrite() {
			advice = "The run did take place, so check before repeating it."
		}
		return fault.New(fault.NotVerified, "The data breaks the outputSchema. %s. %s", strings.Join(violations, "; "), advice)
	}
	if p.Template.Shape == nil {
		return nil
	}
	for _, change := range shape.Changes(p.Template.Shape, shape.Of(value.JSON)) {
		if !change.Added && len(result.Meta.Drift) < maxDrift {
			result.Meta.Drift = append(result.Meta.Drift, change.String())
		}
	}
	return nil
}
