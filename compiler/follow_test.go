package compiler

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"apimemcp/runtime/shape"
	"apimemcp/runtime/template"
)

func compileMembers(t *testing.T, id, members string) (*template.Template, Diagnostics) {
	t.Helper()
	definition := Definition{Settings: template.Settings{ID: id, Domain: "shop.test"}, Source: "(input) => ({ input })"}
	if err := json.Unmarshal([]byte("{"+members+"}"), &definition); err != nil {
		t.Fatal(err)
	}
	return Compile(definition)
}

func linkMembers(t *testing.T, members, sample string) (*template.Template, Diagnostics) {
	t.Helper()
	const byID = `"inputSchema": {"properties": {"id": {}, "key": {"writeOnly": true}}, "required": ["id", "key"]}`
	stored := map[string]string{
		"product": ``,
		"reviews": `"outputSchema": {"type": "array"}`,
		"buy":     `"source": "document.forms[0].submit()"`,
		"api":     byID + `, "source": "", "requests": [{"url": "https://shop.test/{id}", "headers": {"x-key": "{key}"}}]`,
		"away":    byID + `, "domainPattern": "other.test"`,
		"back":    `"follow": {"field": "url", "template": "list"}`,
		"broken":  `"follow": {"field": "url", "template": "gone"}`,
	}
	compiled, diagnostics := compileMembers(t, "list", members)
	if compiled == nil {
		return nil, diagnostics
	}
	if sample != "" {
		compiled.Shape = shape.Of(json.RawMessage(sample))
	}
	return Link(compiled, func(id string) (*template.Template, error) {
		if _, ok := stored[id]; !ok {
			return nil, errors.New("no " + id)
		}
		followed, diagnostics := compileMembers(t, id, stored[id])
		if followed == nil {
			t.Fatal(diagnostics.Format(id))
		}
		followed.Shape = shape.Of(json.RawMessage(`{"price":1,"url":2}`))
		return followed, nil
	})
}

func TestAFollowThatCannotWorkIsRefused(t *testing.T) {
	const rows, secret = `{"total":1,"items":[{"url":"/a","by":{"id":1}}]}`, `, "inputSchema": {"properties": {"token": {"writeOnly": true}}}`
	for follow, want := range map[string]string{
		`{"template": "product"}`:                                                                   "does not say which field",
		`{"field": "url"}`:                                                                          "is not the id of a template",
		`{"field": "url", "template": "gone"}`:                                                      "no gone",
		`{"field": "url", "template": "broken"}`:                                                    `In "broken", which it follows: no gone`,
		`{"field": "url", "template": "back"}`:                                                      "list → back → list",
		`{"field": "url", "template": "list"}`:                                                      "list → list",
		`{"field": "url", "template": "buy"}`:                                                       "may write",
		`{"field": "url", "template": "reviews"}`:                                                   "gives a list",
		`{"field": "link", "template": "product"}`:                                                  "They have: by, url",
		`{"field": "by.url", "template": "product"}`:                                                `no field "by.url"`,
		`{"field": "url", "template": "api"}`:                                                       "takes no URL",
		`{"field": "url", "template": "away"}`:                                                      "needs the input id",
		`{"input": {"id": "by.id"}, "template": "away"}`:                                            "needs a URL",
		`{"input": {"sku": "by.id"}, "template": "api"}`:                                            "Its inputs are: id, key",
		`{"input": {"id": "{id}"}, "field": "url", "template": "away"}`:                             "{id} is not an input",
		`{"input": {"id": "by.id", "key": "{token}"}, "field": "url", "template": "away"}` + secret: "The secret {token}",
		`[{"field": "url", "template": "product", "into": "a"}, {"field": "url", "template": "reviews", "into": "a"}]`:            "Two details",
		"[" + strings.Repeat(`{"field": "url", "template": "product"},`, MaxFollows) + `{"field": "url", "template": "product"}]`: "more than 32",
	} {
		if linked, diagnostics := linkMembers(t, `"follow": `+follow, rows); linked != nil || !strings.Contains(diagnostics.Format(""), want) {
			t.Errorf("%.100s: want %q, got %s", follow, want, diagnostics.Format(""))
		}
	}
	declared := `"follow": {"field": "link", "template": "product"}, "outputSchema": {"type": "array", "items": {"properties": {"url": {}}}}`
	if linked, diagnostics := linkMembers(t, declared, ""); linked != nil || !strings.Contains(diagnostics.Format(""), "They have: url") {
		t.Errorf("got %s", diagnostics.Format(""))
	}
}

func TestALinkedTemplateKnowsItsWholeShape(t *testing.T) {
	linked, diagnostics := linkMembers(t, `"follow": [{"field": "url", "template": "product"}, {"input": {"sku": "id"}, "template": "api", "into": "stock"}]`,
		`[{"url":"/a","sku":1}]`)
	if linked == nil {
		t.Fatal(diagnostics.Format(""))
	}
	// The mapping can only be meant from the row's field to the input.
	if got := linked.Follow[1].Input; got["id"] != "sku" || len(got) != 1 {
		t.Errorf("the inputs are %v", got)
	}
	whole := shape.Of(json.RawMessage(`[{"url":"/a","sku":1,"price":1,"stock":{"price":1,"url":2}}]`))
	if changes := shape.Changes(whole, shape.WithDetails(linked)); changes != nil {
		t.Errorf("got %v", changes)
	}
}
