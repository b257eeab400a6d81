package learn

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	"apimemcp/compiler/site"
	"apimemcp/internal/catalog"
	"apimemcp/internal/learn/probe"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

type runner func(*template.Template, engine.Request) *engine.Result

// proof is a sample, and the data that it gave.
type proof struct {
	sample engine.Request
	data   json.RawMessage
}

// checkData refuses a run that gave nothing, or a list whose rows repeat, as the parts of rows do when they are taken for rows.
func checkData(result *engine.Result) error {
	var rows []json.RawMessage
	switch {
	case !result.Success:
		return result.Err()
	case result.Lesson == nil || result.Empty:
		return fault.New(fault.NotVerified, "On %s it found nothing.", result.Meta.URL)
	case json.Unmarshal(result.Data, &rows) == nil && !probe.AreMostlyDistinct(rows):
		return fault.New(fault.NotVerified, "On %s many of its rows are the same.", result.Meta.URL)
	}
	return nil
}

// dependsOn reports whether another value of an input gives other data. Two samples that differ only in it show that, or else a value that no site has.
func dependsOn(compiled *template.Template, proved []proof, name, unknown string, run runner) bool {
	values := map[string]any{}
	_ = json.Unmarshal(proved[0].sample.Input, &values) // A sample may have no input.
	with := func(value any) engine.Request {
		sample := proved[0].sample
		values[name] = value
		sample.Input, _ = json.Marshal(values)
		return sample
	}
	if slices.ContainsFunc(proved[1:], func(other proof) bool {
		same := with(gjson.GetBytes(other.sample.Input, gjson.Escape(name)).Value())
		return bytes.Equal(same.Input, other.sample.Input) && !bytes.Equal(other.data, proved[0].data)
	}) {
		return true
	}
	result := run(compiled, with(unknown))
	if !result.Success {
		return slices.Contains([]fault.Code{fault.HTTP, fault.NotVerified, fault.Script, fault.InvalidInput}, result.ErrorCode)
	}
	return !bytes.Equal(result.Data, proved[0].data)
}

// checkInputs fails if a stored template that has passed its check gives the same data whatever a required text is.
func (s *Service) checkInputs(ctx context.Context, id string, checked catalog.Checked) error {
	compiled, err := s.Catalog.Load(id)
	if err != nil || checked.Err != nil {
		return err
	}
	run := func(compiled *template.Template, sample engine.Request) *engine.Result {
		return s.Engine.Run(ctx, compiled, sample)
	}
	samples := catalog.SamplesOf(compiled, nil)
	for _, sample := range samples[:min(1, len(samples))] {
		for _, name := range gjson.GetBytes(compiled.InputSchema, "required").Array() {
			declared, value := gjson.GetBytes(compiled.InputSchema, "properties."+gjson.Escape(name.Str)), gjson.GetBytes(sample.Input, gjson.Escape(name.Str))
			if value.Type == gjson.String && !declared.Get("enum").Exists() && !declared.Get("pattern").Exists() && !declared.Get("format").Exists() &&
				!dependsOn(compiled, []proof{{sample, checked.Samples[0].Data}}, name.Str, site.Subject{Value: value.Str}.Unknown(), run) {
				return fault.New(fault.NotVerified, "It gave the same data for another %s.", name.Str)
			}
		}
	}
	return nil
}
