package compiler

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"apimemcp/compiler/diag"
	"apimemcp/runtime/schema"
	"apimemcp/runtime/shape"
	"apimemcp/runtime/template"
)

// MaxFollows bounds the follow entries of a template and of all that it leads to.
const MaxFollows = 32

func followField(index int, follows template.Follows) string {
	if len(follows) == 1 {
		return "follow"
	}
	return fmt.Sprintf("follow[%d]", index)
}

// follow checks what can be without the followed templates.
func (c *settingsCheck) follow(given template.Follows) (follows template.Follows) {
	for i, follow := range given {
		field := followField(i, given)
		follow.Field, follow.Into = c.text(field+".field", follow.Field, maxSettingLength), c.text(field+".into", follow.Into, maxSettingLength)
		if follow.Template = strings.TrimSpace(follow.Template); CheckID(follow.Template) != nil {
			c.refuse(diag.InvalidFollow, field+".template", quote(follow.Template)+" is not the id of a template.", `Write {"field": "url", "template": "product"}.`)
		}
		for _, name := range slices.Sorted(maps.Keys(follow.Input)) {
			passed, isPassed := template.PassedInput(follow.Input[name])
			if _, declared := c.inputs[passed]; isPassed && !declared && !c.inputsUnknown {
				c.refuse(diag.UndeclaredInput, field+".input", fmt.Sprintf("{%s} is not an input of this template.", passed),
					"Declare it in inputSchema, or write a field of the row without braces.")
			}
		}
		switch {
		case follow.Fields() == nil || slices.Contains(follow.Fields(), ""):
			c.refuse(diag.InvalidFollow, field, "follow does not say which field of a row leads to the details.",
				`Give "field" for a URL, or "input" for the other template's inputs, such as {"id": "productId"}.`)
		case follow.Into != "" && slices.ContainsFunc(follows, func(other template.Follow) bool { return other.Into == follow.Into }):
			c.refuse(diag.InvalidFollow, field+".into", "Two details would be put under "+quote(follow.Into)+".", "Give each its own into.")
		}
		follows = append(follows, follow)
	}
	return follows
}

// Link returns a copy of a template with all those that it follows or is signed in by, which load gives as they were compiled.
// The template is nil exactly when there are diagnostics.
func Link(compiled *template.Template, load func(id string) (*template.Template, error)) (*template.Template, Diagnostics) {
	l := linker{load: load}
	if linked := l.link(compiled, nil); l.diagnostics == nil {
		return linked, nil
	}
	return nil, l.diagnostics.Tidy()
}

type linker struct {
	settingsCheck
	load    func(id string) (*template.Template, error)
	entries int
}

// link is given the ids of the templates that led to this one.
func (l *linker) link(compiled *template.Template, path []string) *template.Template {
	if compiled.Follow == nil && compiled.SignIn == "" {
		return compiled
	}
	linked := *compiled
	if compiled.SignIn != "" {
		linked.SignInBy = l.linkSignIn(compiled)
	}
	linked.Follow, linked.Followed, path = slices.Clone(compiled.Follow), nil, append(slices.Clip(path), compiled.ID)
	for i := range linked.Follow {
		follow := &linked.Follow[i]
		refuse := func(member, message, suggestion string) {
			field := followField(i, linked.Follow) + member
			if len(path) > 1 {
				field, message = "follow", fmt.Sprintf("In %q, which it follows: %s", compiled.ID, message)
			}
			l.refuse(diag.InvalidFollow, field, message, suggestion)
		}
		if l.entries++; l.entries > MaxFollows {
			refuse("", fmt.Sprintf("The templates follow more than %d others in all.", MaxFollows), "Split the job.")
			return nil
		}
		if slices.Contains(path, follow.Template) {
			l.refuse(diag.InvalidFollow, "follow", "The templates follow each other in a circle: "+strings.Join(append(path, follow.Template), " → ")+".",
				"To go on from page to page use paginate, or crawl the site.")
			continue
		}
		followed, err := l.load(follow.Template)
		if err != nil {
			refuse(".template", err.Error(), "")
			continue
		}
		if followed = l.link(followed, path); followed == nil {
			return nil
		}
		checkFollowed(follow, compiled, followed, refuse)
		checkFields(*follow, compiled, refuse)
		linked.Followed = append(linked.Followed, followed)
	}
	return &linked
}

type refusal = func(member, message, suggestion string)

func checkFollowed(follow *template.Follow, list, followed *template.Template, refuse refusal) {
	id := quote(followed.ID)
	switch {
	case followed.MayWrite():
		refuse(".template", id+" may write, and only a template that reads is followed.", "If it changes nothing on the site, register it with readOnly.")
	case followed.Calls != nil && follow.Field != "":
		refuse(".field", id+" makes its own requests, so it takes no URL.", `Give its inputs instead, as in "input": {"id": "productId"}.`)
	case followed.FixedTargetURL == "" && follow.Field == "":
		refuse("", id+" has no fixedTargetUrl, so it needs a URL.", `Name the row's in "field".`)
	}
	isList := gjson.GetBytes(followed.OutputSchema, "type").Str == "array" || (followed.Shape != nil && followed.Shape.Is == "array")
	if isList && follow.Into == "" {
		refuse("", id+" gives a list, which cannot be merged into a row.", `Name a member for it in "into".`)
	}
	inputs, _ := schema.ParseInputs(followed.InputSchema)
	own, _ := schema.ParseInputs(list.InputSchema)
	follow.Input = keyedByInput(follow.Input, inputs)
	for _, name := range slices.Sorted(maps.Keys(follow.Input)) {
		passed, isPassed := template.PassedInput(follow.Input[name])
		switch {
		case inputs.Properties[name] == nil:
			refuse(".input", fmt.Sprintf("%s has no input %s.", id, quote(name)), "Its inputs are: "+namesOf(inputs.Properties)+".")
		case !followed.UsesInput(name, follow.Field == ""):
			refuse(".input", fmt.Sprintf("The input %s of %s would change nothing.", name, id), `If it fills that template's own URL, leave out "field".`)
		case isPassed && own.IsSecret(passed) && (!inputs.IsSecret(name) || followed.Allowlist != nil || !template.Covers(list.Domain, followed.Domain)):
			refuse(".input", fmt.Sprintf("The secret {%s} goes only to a secret input of your own template on %s.", passed, list.Domain), "")
		}
	}
	for _, name := range inputs.Required {
		isNeeded := inputs.Properties[name] != nil && inputs.Properties[name].Default == nil && !inputs.IsSecret(name) && followed.UsesInput(name, follow.Field == "")
		if isNeeded && follow.Input[name] == "" {
			refuse(".input", fmt.Sprintf("%s needs the input %s.", id, name), fmt.Sprintf(`Name the row's field for it, as in "input": {"%s": "%[1]s"}.`, name))
		}
	}
}

// keyedByInput turns round a mapping that can only have been written as {field: input}.
func keyedByInput(mapping map[string]string, inputs schema.Inputs) map[string]string {
	turned, isAsWritten := map[string]string{}, true
	for field, name := range mapping {
		if inputs.Properties[name] == nil || turned[name] != "" {
			return mapping
		}
		turned[name], isAsWritten = field, isAsWritten && inputs.Properties[field] != nil
	}
	if isAsWritten {
		return mapping
	}
	return turned
}

// checkFields goes by the samples' rows, or else by those of the outputSchema.
func checkFields(follow template.Follow, list *template.Template, refuse refusal) {
	whole := cmp.Or(list.Shape, declaredShape(gjson.ParseBytes(list.OutputSchema)))
	row := shape.Row(whole, list.Follow)
	if row == nil || (row.Fields == nil && !strings.Contains(row.Is, "string")) {
		return
	}
	for _, field := range follow.Fields() {
		if shape.FieldOf(row, field) == nil {
			refuse("", "The rows have no field "+quote(field)+".", "They have: "+namesOf(row.Fields)+".")
		}
	}
}

// declaredShape has the members that a JSON Schema names, as far as it does so without references.
func declaredShape(declared gjson.Result) *template.Shape {
	if !declared.IsObject() {
		return nil
	}
	outline := &template.Shape{Items: declaredShape(declared.Get("items"))}
	if properties := declared.Get("properties").Map(); len(properties) > 0 {
		outline.Fields = map[string]*template.Shape{}
		for name, property := range properties {
			outline.Fields[name] = cmp.Or(declaredShape(property), &template.Shape{})
		}
	}
	return outline
}

func namesOf[T any](members map[string]T) string {
	return cmp.Or(strings.Join(slices.Sorted(maps.Keys(members)), ", "), "none")
}
