package emit

import (
	"go/format"
	"maps"
	"reflect"
	"slices"
	"strings"

	"apimemcp/runtime/template"
)

// goProgram returns apis/<id>/main.go.
func goProgram(t *template.Template) ([]byte, error) {
	public := *t
	public.SampleURLs = slices.Clone(t.SampleURLs)
	for i, sample := range public.SampleURLs {
		public.SampleURLs[i] = template.RedactURL(sample)
	}

	printer := literalPrinter{imports: map[string]bool{ModulePath + "/runtime/runner": true}}
	literal := printer.print(reflect.ValueOf(public), unknownType)
	if printer.err != nil {
		return nil, printer.err
	}
	var standard, ours []string
	for _, path := range slices.Sorted(maps.Keys(printer.imports)) {
		if strings.HasPrefix(path, ModulePath+"/") {
			ours = append(ours, path)
		} else {
			standard = append(standard, path)
		}
	}
	return format.Source(render("main.go.tmpl", struct {
		ID, Literal string
		Imports     [][]string
	}{t.ID, literal, [][]string{standard, ours}}))
}
