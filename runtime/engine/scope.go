package engine

import (
	"slices"

	"apimemcp/runtime/home"
	"apimemcp/runtime/template"
)

// With returns an engine that shares this one's Chromium and connections, and has other options
// for its runs. It is how a server keeps its callers apart.
func (e *Engine) With(change func(*Options)) *Engine {
	view := *e
	change(&view.options)
	return &view
}

// confineUploads holds the plan's upload steps, whose inputs are filled in, to one folder.
func (p *plan) confineUploads(folder string) (err error) {
	if folder == "" {
		return nil
	}
	steps := slices.Clone(p.Template.Steps)
	for i := range steps {
		step := &steps[i]
		if step.Type != template.Upload {
			continue
		}
		if step.Value != "" {
			if step.Value, err = home.Within(folder, step.Value); err != nil {
				return err
			}
		}
		step.Values = slices.Clone(step.Values)
		for n, path := range step.Values {
			if step.Values[n], err = home.Within(folder, path); err != nil {
				return err
			}
		}
	}
	p.Template.Steps = steps
	return nil
}
