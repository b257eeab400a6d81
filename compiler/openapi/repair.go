package openapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"reflect"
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
	// dangling are the references that lead nowhere.
	dangling []string
}

// mend is given the names under which a value and its parent stand.
func (r *repairer) mend(value any, parent, name string) {
	if items, ok := value.([]any); ok {
		for _, item := range items {
			r.mend(item, name, "")
		}
	}
	members, ok := value.(object)
	if !ok {
		return
	}
	if ref, ok := members["$ref"].(string); ok {
		r.mendReference(members, ref, parent == "responses")
	}
	// In these, a name is the author's and not a keyword.
	hasOwnNames := parent != "properties" && slices.Contains([]string{"properties", "definitions", "schemas", "parameters", "responses", "paths", "headers"}, name)
	for key, member := range members {
		switch _, isBool := member.(bool); {
		case name == "paths" && parent == "" && strings.HasPrefix(key, "x-"):
			delete(members, key)
		case hasOwnNames:
			r.mend(member, name, key)
		case slices.Contains([]string{"example", "examples", "callbacks", "links", "webhooks"}, key):
			delete(members, key)
		case key == "description" && reflect.TypeOf(member) != reflect.TypeFor[string](),
			key == "required" && isBool && (parent == "properties" || name == "schema" || name == "items"):
			delete(members, key)
		case slices.Contains([]string{"swagger", "openapi", "version"}, key):
			members[key] = fmt.Sprint(member)
		case key != "default" && key != "enum" && !strings.HasPrefix(key, "x-"):
			r.mend(member, "", key)
		}
	}
}

func (r *repairer) mendReference(members object, ref string, isResponse bool) {
	fragment, isLocal := strings.CutPrefix(ref, "#/")
	if !isLocal {
		return
	}
	fragment, _ = url.PathUnescape("/" + fragment)
	pointer, err := jsonpointer.New(fragment)
	if err == nil {
		_, _, err = pointer.Get(r.root)
	}
	switch {
	case err != nil:
		delete(members, "$ref")
		r.dangling = append(r.dangling, ref)
	case isResponse && strings.HasPrefix(ref, "#/definitions/"):
		delete(members, "$ref")
		members["schema"] = object{"$ref": ref}
	}
}
