package emit

import (
	"fmt"
	"slices"
	"strings"

	"apimemcp/runtime/template"
)

// constantNames are all that assemble may declare for a fixed part.
const constantNames = "template, known, inputs, calls, follows, steps, script, followedPrograms"

// sharedPrograms returns a module that has the Node programs of many templates, and each fixed part only once.
func sharedPrograms(templates []*template.Template, as entry) ([]byte, error) {
	var parts []*fixedPart
	place := func(fixed *fixedPart) []byte {
		if !slices.Contains(parts, fixed) {
			parts = append(parts, fixed)
		}
		return fmt.Appendf(nil, "const { %s } = program%d({ %s });", entries[fixed.entry].offers, slices.Index(parts, fixed), constantNames)
	}
	var makers strings.Builder
	for _, t := range templates {
		t, err := publish(t)
		if err != nil {
			return nil, err
		}
		constants, code, err := assemble(t, as, place)
		if err != nil {
			return nil, fmt.Errorf("export %s: %w", t.ID, err)
		}
		fmt.Fprintf(&makers, "\nmakers.set(%q, () => {\n%s%s\nreturn { %s };\n});\n", t.ID, constants, code, entries[as].offers)
	}
	var imports []string
	var functions strings.Builder
	for i, fixed := range parts {
		imports = append(imports, fixed.imports...)
		fmt.Fprintf(&functions, "\nfunction program%d({ %s }) {\n%s\nreturn { %s };\n}\n", i, constantNames, fixed.code, entries[fixed.entry].offers)
	}
	return render("programs.mjs.tmpl", map[string]string{
		"Imports": importLines(imports), "Constants": constantNames, "Makers": makers.String(), "Functions": functions.String(),
	}), nil
}
