package e2e

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"apimemcp/internal/front/mcpserver"
	"apimemcp/internal/testsite"
)

var update = flag.Bool("update", false, "rewrite the reference pages")

const referenceHeading = `<!-- Generated from the tools' declarations by: make generate -->

# MCP tools

The server speaks MCP on stdio and over [HTTP](http.md#remote-mcp). ` + "`APIMEMCP_TOOLSETS`" + ` lists the toolsets to serve; by default, all on this page.
The toolset ` + "`templates`" + ` is described under [Runners](runners.md#as-an-mcp-server). There is also the resource
` + "`status://server`" + ` and the prompt ` + "`get_environment_context`" + `; [Reading](reading.md) has three more prompts.

A number may be given as text, and an object or a list as JSON text. An unknown argument is an error. Required ones are in bold.
The list that clients get leaves out the rarer arguments, to stay under 32 KB. All on this page are accepted.
`

func TestToolReferenceIsCurrent(t *testing.T) {
	f := newFolder(t)
	page, arguments := []byte(referenceHeading), mcpserver.Arguments()
	for _, toolset := range []string{"core", "operations", "logins", "read", "learn"} {
		var list struct {
			Tools []struct{ Name, Description string }
		}
		if err := json.Unmarshal(f.serve("--toolsets", toolset).request("tools/list", object{}), &list); err != nil {
			t.Fatal(err)
		}
		page = fmt.Appendf(page, "\n## Toolset `%s`\n", toolset)
		for _, tool := range list.Tools {
			page = fmt.Appendf(page, "\n### `%s`\n\n%s\n", tool.Name, tool.Description)
			if !strings.Contains(tool.Description, "Takes all of") {
				page = append(page, argumentTable(arguments[tool.Name])...)
			}
		}
	}
	wantPage(t, "tools.md", page)
}

func TestCommandReferenceIsCurrent(t *testing.T) {
	f := newFolder(t)
	page := []byte("<!-- Generated from the program's help by: make generate -->\n\n# Commands\n\n" +
		"Data goes to stdout and everything else to stderr. Exit statuses: 0 done, 1 failed, 2 input missing or wrong, 3 login needed, 4 not verified.\n")
	var describe func(words []string)
	describe = func(words []string) {
		help := f.cli(append(slices.Clone(words), "--help")...).ok().stdout
		page = fmt.Appendf(page, "\n## %s\n\n```text\n%s\n```\n", strings.TrimSpace("apimemcp "+strings.Join(words, " ")),
			strings.TrimSpace(helpNoise.ReplaceAllString(help, "")))
		_, commands, _ := strings.Cut(help, "COMMANDS:\n")
		commands, _, _ = strings.Cut(commands, "OPTIONS:\n")
		for _, listed := range listedCommand.FindAllStringSubmatch(commands, -1) {
			if listed[1] != "help" {
				describe(append(slices.Clone(words), listed[1]))
			}
		}
	}
	describe(nil)
	wantPage(t, "commands.md", page)
}

var listedCommand = regexp.MustCompile(`(?m)^ +([a-z][\w-]*)[ ,]`)

// helpNoise is what every command's help repeats, and the version, which changes with each commit.
var helpNoise = regexp.MustCompile(`(?m)^(NAME:\n|VERSION:\n.*\n\n|OPTIONS:\n +--help, -h .*\n| +(--help|help), -?h .*\n)`)

func wantPage(t *testing.T, name string, page []byte) {
	t.Helper()
	path := filepath.Join(testsite.Root(), "docs", name)
	if *update {
		if err := os.WriteFile(path, page, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if stored, _ := os.ReadFile(path); string(stored) != string(page) {
		t.Errorf("docs/%s is out of date: run `make generate`", name)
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
