package engine

import (
	"path/filepath"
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

func (o Options) uploadPath(path string) (string, error) {
	if o.UploadFolder != "" {
		return home.Within(o.UploadFolder, path)
	} else if filepath.IsAbs(path) {
		return path, nil
	}
	return filepath.Join(o.WorkingFolder, path), nil
}

// placeUploads gives the plan's upload steps, whose inputs are filled in, their folder.
func (p *plan) placeUploads(options Options) (err error) {
	if options.UploadFolder == "" && options.WorkingFolder == "" {
		return nil
	}
	steps := slices.Clone(p.Template.Steps)
	for i := range steps {
		step := &steps[i]
		if step.Type != template.Upload {
			continue
		}
		if step.Value != "" {
			if step.Value, err = options.uploadPath(step.Value); err != nil {
				return err
			}
		}
		step.Values = slices.Clone(step.Values)
		for n, path := range step.Values {
			if step.Values[n], err = options.uploadPath(path); err != nil {
				return err
			}
		}
	}
	p.Template.Steps = steps
	return nil
}

// RelativeUpload returns the first path that a run would look for in its process's folder, if any.
func (e *Engine) RelativeUpload(compiled *template.Template, request Request) string {
	p, _ := newPlan(compiled, request, e.options)
	for _, step := range p.Template.Steps {
		for _, path := range append([]string{step.Value}, step.Values...) {
			if step.Type == template.Upload && path != "" && !filepath.IsAbs(path) {
				return path
			}
		}
	}
	return ""
}
