package recording_test

import (
	"os"
	"strings"
	"testing"

	"apimemcp/compiler"
	"apimemcp/compiler/recording"
	"apimemcp/runtime/template"
)

func FuzzImport(f *testing.F) {
	text, err := os.ReadFile("testdata/recordings.json")
	if err != nil {
		f.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		f.Add(flow(list(change("#pw", "hunter2"), strings.Trim(line, ", \n"))))
	}
	f.Add(`{"startUrl": "https://a.test/", "steps": [{"type": "fill", "selectors": ["#a"], "value": "x"}, {"type": "click", "selectors": ["#a"]}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		imported, err := recording.Import(text)
		if err != nil {
			return
		}
		settings := template.Settings{ID: "a", Domain: "a.test", FixedTargetURL: imported.StartURL, InputSchema: imported.InputSchema}
		_, diagnostics := compiler.Compile(compiler.Definition{Settings: settings, Steps: imported.Steps})
		for _, found := range diagnostics {
			if found.Code == "literal_password" || found.Code == "secret_input" {
				t.Fatal(diagnostics.Format(""))
			}
		}
	})
}
