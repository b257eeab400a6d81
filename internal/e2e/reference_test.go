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

The server speaks MCP on stdio and over [HTTP](../how-to/http.md). ` + "`APIMEMCP_TOOLSETS`" + ` lists the toolsets to serve; by default, all on this page.
The toolset ` + "`templates`" + ` is described under [Runners](../how-to/runners.md). There is also the resource
` + "`status://server`" + ` and the prompt ` + "`get_environment_context`" + `; [Reading](reading.md) has three more prompts.

A number may be given as text, and an object or a list as JSON text. An unknown argument is an error. Required ones are in bold.
The list that clients get leaves out the rarer arguments, to stay under 32 KB, but all on this page are accepted.
"As above" refers to the nearest earlier description of an argument.
`

func TestToolReferenceIsCurrent(t *testing.T) {
	f := newFolder(t)
	page, arguments, described := []byte(referenceHeading), mcpserver.Arguments(), map[string]string{}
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
				page = append(page, argumentList(arguments[tool.Name], described)...)
			}
		}
	}
	wantPage(t, "tools.md", page)
}

func TestCommandReferenceIsCurrent(t *testing.T) {
	f := newFolder(t)
	page := []byte("<!-- Generated from the program's help by: make generate -->\n\n# Commands\n\n" +
		"Data goes to stdout and everything else to stderr. Exit statuses: 0 done, 1 failed, 2 input missing or wrong, 3 login needed, 4 not verified.\n" +
		"\"As above\" refers to the nearest earlier description of an option.\n")
	described := map[string]string{}
	var describe func(words []string)
	describe = func(words []string) {
		help := f.cli(append(slices.Clone(words), "--help")...).ok().stdout
		page = append(page, commandSection(words, help, described)...)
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

var (
	helpSection = regexp.MustCompile(`(?m)^(?:GLOBAL )?([A-Z]+):\n((?: .*\n)+)`)
	// helpOption has an option's spellings, and its meaning.
	helpOption = regexp.MustCompile(`(?m)^ +(--.*?)(?: \[ .* \])?  +(.*)$`)
)

// commandSection sets a command's help as Markdown, and only names the options that are already described.
func commandSection(words []string, help string, described map[string]string) string {
	parts := map[string]string{}
	for _, section := range helpSection.FindAllStringSubmatch(help, -1) {
		parts[section[1]] = strings.TrimSpace(section[2])
	}
	_, summary, _ := strings.Cut(parts["NAME"], " - ")
	section := fmt.Sprintf("\n## %s\n\n`%s`\n\n%s\n", strings.Join(append([]string{"apimemcp"}, words...), " "),
		strings.ReplaceAll(parts["USAGE"], " [command options]", ""),
		plainMarkdown(strings.TrimSpace(strings.ToUpper(summary[:1])+summary[1:]+". "+strings.Join(strings.Fields(parts["DESCRIPTION"]), " "))))
	var options []entry
	for _, option := range helpOption.FindAllStringSubmatch(" "+parts["OPTIONS"], -1) {
		if name, _, _ := strings.Cut(strings.ReplaceAll(option[1], ",", " "), " "); name != "--help" {
			options = append(options, entry{name: "`" + name + "`", label: "`" + option[1] + "`", meaning: option[2]})
		}
	}
	return section + entryList(options, described)
}

// entry is an option or an argument.
type entry struct {
	name, label, meaning string
	required             bool
}

// entryList only names an entry whose last description, in described, still holds.
func entryList(entries []entry, described map[string]string) (list string) {
	var shared []string
	for _, e := range entries {
		line := strings.TrimSuffix("- "+e.label+": "+plainMarkdown(e.meaning), ": ") + "\n"
		if described[e.name] == line && !e.required {
			shared = append(shared, e.name)
		} else {
			list += line
		}
		described[e.name] = line
	}
	if len(shared) > 0 {
		list += "- As above: " + strings.Join(shared, ", ") + "\n"
	}
	if list == "" {
		return ""
	}
	return "\n" + list
}

var plainMarkdown = strings.NewReplacer("<", `\<`, "*", `\*`).Replace

func wantPage(t *testing.T, name string, page []byte) {
	t.Helper()
	path := filepath.Join(testsite.Root(), "docs", "reference", name)
	if *update {
		if err := os.WriteFile(path, page, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if stored, _ := os.ReadFile(path); string(stored) != string(page) {
		t.Errorf("docs/reference/%s is out of date: run `make generate`", name)
	}
}

func argumentList(schema *jsonschema.Schema, described map[string]string) string {
	var arguments []entry
	optional := slices.DeleteFunc(slices.Sorted(maps.Keys(schema.Properties)), func(name string) bool { return slices.Contains(schema.Required, name) })
	for i, name := range slices.Concat(schema.Required, optional) {
		property := schema.Properties[name]
		argument := entry{name: "`" + name + "`", meaning: property.Description, required: i < len(schema.Required)}
		if argument.label = argument.name; argument.required {
			argument.label = "**" + argument.name + "**"
		}
		if property.Items != nil {
			argument.label += " (" + cmp.Or(property.Items.Type, "any") + "[])"
		} else if property.Type != "" {
			argument.label += " (" + property.Type + ")"
		}
		arguments = append(arguments, argument)
	}
	return entryList(arguments, described)
}
