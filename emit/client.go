package emit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"apimemcp/runtime/template"
)

// client is what the typed clients of all languages are written from.
type client struct {
	*typeSet
	Functions []function
}

// function calls one template.
type function struct {
	*template.Template
	Name string
	// Doc has the guide's words, as lines of plain text.
	Doc []string
	// NeedsURL is set if each call must name a page.
	NeedsURL bool
	// Input is nil if there are no inputs.
	Input *record
	Data  valueType
}

// language has what differs in the names of clients. The reserved ones are separated by spaces.
type language struct {
	functionName                     func(id string) string
	reservedFunctions, reservedTypes string
}

func newClient(templates []*template.Template, in language) (*client, error) {
	made := &client{typeSet: &typeSet{names: newScope(in.reservedTypes), defined: map[string]valueType{}}}
	names := newScope(in.reservedFunctions)
	for _, t := range templates {
		t, err := publish(t)
		if err != nil {
			return nil, err
		}
		inputs, err := inputsOf(t)
		if err != nil {
			return nil, fmt.Errorf("export %s: %w", t.ID, err)
		}
		made.Functions = append(made.Functions, function{
			Template: t, Name: names.take(in.functionName(t.ID)), Doc: docOf(t, inputs), NeedsURL: t.FixedTargetURL == "" && t.Calls == nil,
			Input: made.inputOf(t, inputs), Data: made.dataOf(t),
		})
	}
	return made, nil
}

func (c *client) inputOf(t *template.Template, inputs []input) (made *record) {
	reader := c.reader(t.InputSchema)
	properties := reader.root.Get("properties").Map()
	for _, in := range inputs {
		if in.unused {
			continue
		} else if made == nil {
			made = c.newRecord(pascalCase(t.ID)+"Input", "The inputs of "+t.ID+".")
			made.IsInput = true
		}
		// A secret may come from the environment.
		reader.addMember(made, in.Name, properties[in.Name], in.Required && in.Variable == "")
		added := &made.Members[len(made.Members)-1]
		if in.Variable != "" && t.Allowlist == nil {
			added.Doc = strings.TrimSpace(added.Doc + " (secret; default $" + in.Variable + ")")
		} else if in.Default != "" {
			added.Doc = strings.TrimSpace(added.Doc + " (default " + oneLine(in.Default) + ")")
		}
	}
	return made
}

func (c *client) dataOf(t *template.Template) valueType {
	schema := t.OutputSchema
	if schema == nil {
		schema, _ = json.Marshal(dataSchema(t, "")) // It has only maps, lists and texts.
	}
	return c.reader(schema).typeOf(gjson.ParseBytes(schema), pascalCase(t.ID)+"Data")
}

// guideMarkup is the bold text and the links to other guides.
var guideMarkup = regexp.MustCompile(`\*\*|\[([^\]]*)\]\([\w.-]+\.md\)`)

// docOf is the description, and then the guide's opening paragraph.
func docOf(t *template.Template, inputs []input) []string {
	lines := []string{oneLine(cmp.Or(t.Description, "Get data from "+t.Domain+".")), ""}
	for line := range strings.Lines(string(render("summary", summaryOf(t, inputs)))) {
		lines = append(lines, oneLine(guideMarkup.ReplaceAllString(line, "$1")))
	}
	for _, secret := range savedSecrets(t) {
		lines = append(lines, oneLine(fmt.Sprintf("It sends the saved %s for %s, or takes that from %s.", secret.Name, secret.Origin, secret.Variable)))
	}
	return lines
}

// NeedsInput reports whether a call cannot do without inputs.
func (f function) NeedsInput() bool {
	return f.Input != nil && slices.ContainsFunc(f.Input.Members, func(m member) bool { return m.IsRequired })
}

// union joins the types that a value may have, as both TypeScript and Python do.
func (v valueType) union(typeOf func(valueType) string, null string) string {
	var names []string
	for _, choice := range v.choices {
		names = append(names, typeOf(choice))
	}
	if v.kind != "union" {
		bare := v
		bare.nullable = false
		names = []string{typeOf(bare)}
	}
	if v.nullable {
		names = append(names, null)
	}
	return strings.Join(names, " | ")
}

func quoteEach(texts []string, quote func(string) string, separator string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return strings.Join(quoted, separator)
}
