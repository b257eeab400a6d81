package e2e

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"apimemcp/internal/testsite"
)

var update = flag.Bool("update", false, "rewrite docs/tools.md")

const referenceHeading = `<!-- Generated from the tools' declarations by: go test ./internal/e2e -run ToolReference -update -->

# MCP tools

The server speaks MCP on stdio. ` + "`APIMEMCP_TOOLSETS`" + ` lists the toolsets to serve; by default, all on this page.
The toolset ` + "`templates`" + ` is described under [Runners](runners.md#as-an-mcp-server). There is also the resource
` + "`status://server`" + ` and the prompt ` + "`get_environment_context`" + `.

A number may be given as text, and an object or a list as JSON text. An unknown argument is an error. Required ones are in bold.
`

func TestToolReferenceIsCurrent(t *testing.T) {
	f := newFolder(t)
	page := []byte(referenceHeading)
	for _, toolset := range []string{"core", "operations", "logins"} {
		var list struct {
			Tools []struct {
				Name, Description string
				InputSchema       jsonschema.Schema
			}
		}
		if err := json.Unmarshal(f.serve("--toolsets", toolset).request("tools/list", object{}), &list); err != nil {
			t.Fatal(err)
		}
		page = fmt.Appendf(page, "\n## Toolset `%s`\n", toolset)
		for _, tool := range list.Tools {
			page = fmt.Appendf(page, "\n### `%s`\n\n%s\n%s", tool.Name, tool.Description, argumentTable(&tool.InputSchema))
		}
	}
	path := filepath.Join(testsite.Root(), "docs", "tools.md")
	if *update {
		if err := os.WriteFile(path, page, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if stored, _ := os.ReadFile(path); string(stored) != string(page) {
		t.Error("docs/tools.md is out of date; its first line says how to update it")
	}
}

func argumentTable(schema *jsonschema.Schema) string {
	if len(schema.Properties) == 0 {
		return ""
	}
	table := "\n| Argument | Type | Meaning |\n|---|---|---|\n"
	optional := slices.DeleteFunc(slices.Sorted(maps.Keys(schema.Properties)), func(name string) bool { return slices.Contains(schema.Required, name) })
	for i, name := range slices.Concat(schema.Required, optional) {
		property, label := schema.Properties[name], "`"+name+"`"
		if i < len(schema.Required) {
			label = "**" + label + "**"
		}
		kind := property.Type
		if property.Items != nil {
			kind = cmp.Or(property.Items.Type, "any") + "[]"
		}
		table += fmt.Sprintf("| %s | %s | %s |\n", label, kind, strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`).Replace(property.Description))
	}
	return table
}
