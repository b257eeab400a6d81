package openapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/go-openapi/jsonpointer"
	"go.yaml.in/yaml/v4"
)

// decode reads JSON or YAML as the values of JSON.
func decode(text []byte) (root object, err error) {
	if err = json.Unmarshal(text, &root); err == nil {
		return root, nil
	}
	var node yaml.Node
	if err = yaml.Unmarshal(text, &node); err == nil {
		likeJSON(&node)
		if len(node.Content) == 0 || node.Content[0].Kind != yaml.MappingNode {
			return nil, errors.New("it is not an object of JSON or YAML")
		}
		err = node.Decode(&root)
	}
	return root, err
}

// likeJSON keeps a date, and a key such as 200, as text.
// Of a repeated key it keeps the last, as in JSON.
func likeJSON(node *yaml.Node) {
	seen := map[string]bool{}
	for i := len(node.Content) - 2; node.Kind == yaml.MappingNode && i >= 0; i -= 2 {
		key := node.Content[i].Value
		if seen[key] {
			node.Content = slices.Delete(node.Content, i, i+2)
		}
		seen[key] = true
	}
	for i, child := range node.Content {
		if isKey := node.Kind == yaml.MappingNode && i%2 == 0; child.Kind == yaml.ScalarNode && (child.Tag == "!!timestamp" || (isKey && child.Tag != "!!merge")) {
			child.Tag = "!!str"
		}
		likeJSON(child)
	}
}

// repairer mends the slips that published documents often have, for which the parser would refuse the whole.
type repairer struct {
	root object
	// dangling are the references that lead nowhere, or to the wrong kind of thing.
	dangling []string
}

var (
	// namedParts hold the author's names and not keywords.
	namedParts = strings.Fields(`properties patternProperties definitions $defs schemas parameters responses requestBodies paths headers content encoding
		variables securitySchemes securityDefinitions`)
	// unusedKeywords reach no template, so a slip in them should cost nothing.
	unusedKeywords = strings.Fields(`example examples callbacks links webhooks tags externalDocs contact license version xml discriminator
		minLength maxLength minItems maxItems uniqueItems multipleOf exclusiveMinimum exclusiveMaximum`)
	textKeywords = strings.Fields(`swagger openapi title summary description operationId name pattern format`)
	// holders says what a keyword holds, of the things that references confuse.
	holders = map[string]string{
		"responses": "response", "parameters": "parameter", "definitions": "schema", "schemas": "schema", "schema": "schema", "items": "schema",
		"properties": "schema", "allOf": "schema", "anyOf": "schema", "oneOf": "schema",
	}
)

// mend is given the keyword under which a value stands. isPart is set for one of the items or named parts there.
func (r *repairer) mend(value any, keyword string, isPart bool) {
	if items, ok := value.([]any); ok {
		for _, item := range items {
			r.mend(item, keyword, true)
		}
	}
	members, ok := value.(object)
	if !ok {
		return
	}
	if ref, ok := members["$ref"].(string); ok {
		r.mendReference(members, ref, holders[keyword])
	}
	for key, member := range members {
		switch _, isBool := member.(bool); {
		case !isPart && keyword == "paths" && strings.HasPrefix(key, "x-"):
			delete(members, key)
		case !isPart && slices.Contains(namedParts, keyword):
			r.mend(member, keyword, true)
		case keyword == "security" || keyword == "scopes":
		case slices.Contains(unusedKeywords, key), key == "required" && isBool && holders[keyword] == "schema", keyword == "variables" && key == "enum":
			delete(members, key)
		case slices.Contains(textKeywords, key), keyword == "variables" && key == "default":
			switch member.(type) {
			case object, []any, nil:
				delete(members, key)
			default:
				members[key] = fmt.Sprint(member)
			}
		case key != "default" && key != "enum" && key != "const" && !strings.HasPrefix(key, "x-"):
			r.mend(member, key, false)
		}
	}
}

// mendReference is told what the reference should lead to, if that is known.
func (r *repairer) mendReference(members object, ref, wanted string) {
	fragment, isLocal := strings.CutPrefix(ref, "#/")
	if !isLocal {
		return
	}
	fragment, _ = url.PathUnescape("/" + fragment)
	pointer, err := jsonpointer.New(fragment)
	if err == nil {
		_, _, err = pointer.Get(r.root)
	}
	// A schema or a property may itself be named "parameters".
	found := holders[path.Base(path.Dir(fragment))]
	if slices.Contains(namedParts, path.Base(path.Dir(path.Dir(fragment)))) {
		found = ""
	}
	switch {
	case err == nil && wanted == "response" && found == "schema":
		delete(members, "$ref")
		members["schema"] = object{"$ref": ref}
	case err != nil || (wanted != "" && found != "" && found != wanted):
		delete(members, "$ref")
		r.dangling = append(r.dangling, ref)
	}
}
