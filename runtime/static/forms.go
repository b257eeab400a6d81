package static

import (
	"cmp"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/dop251/goja"
	"golang.org/x/net/html/atom"

	"apimemcp/runtime/static/dom"
)

func isControl(element *dom.Node) bool {
	switch element.Tag {
	case atom.Button, atom.Fieldset, atom.Input, atom.Object, atom.Output, atom.Select, atom.Textarea:
		return true
	}
	return false
}

func (r *realm) formOf(control *dom.Node) *dom.Node {
	form, err := control.FormOwner()
	r.check(err)
	return form
}

// controlsOf is form.elements. One pass serves all forms, of which a page may have thousands.
func (r *realm) controlsOf(form *dom.Node) []*dom.Node {
	type controlsKey struct{ root *dom.Node }
	root := form.Root()
	return dom.Memo(form.Doc, controlsKey{root}, func() map[*dom.Node][]*dom.Node {
		controls := map[*dom.Node][]*dom.Node{}
		for control := range filter(root.Elements(), isControl) {
			if control.Tag != atom.Input || control.InputType() != "image" {
				owner := r.formOf(control)
				controls[owner] = append(controls[owner], control)
			}
		}
		return controls
	})[form]
}

func hasName(name string) func(*dom.Node) bool {
	return func(element *dom.Node) bool {
		return name != "" && (attr(element, "id") == name || attr(element, "name") == name)
	}
}

func controlsNamed(o *object, name string) goja.Value {
	return o.oneOrMany("RadioNodeList", filter(o.state.(*nodeList).source, hasName(name)))
}

func formModel() model {
	controls := func(o *object) iter.Seq[*dom.Node] {
		return func(yield func(*dom.Node) bool) { slices.Values(o.controlsOf(o.node))(yield) }
	}
	encoding := reflectKeyword("enctype", "application/x-www-form-urlencoded", "multipart/form-data text/plain")
	return model{
		length:     func(o *object) int { return len(o.controlsOf(o.node)) },
		item:       func(o *object, index int) any { return o.controlsOf(o.node)[index] },
		namesFirst: true,
		named: func(o *object, name string) goja.Value {
			if !o.names[name] {
				return nil
			}
			found := o.oneOrMany("RadioNodeList", filter(controls(o), hasName(name)))
			if found == nil && first(filter(withTag(o.node.Elements(), atom.Img), hasName(name))) != nil {
				o.decline("form."+name+", which on this page names an image", useBrowser)
			}
			return found
		},
		members: reflections("name target rel acceptCharset=accept-charset", "", "noValidate").with(members{
			"elements": collection("HTMLFormControlsCollection", controls),
			"length":   indexedMembers()["length"],
			"method":   reflectKeyword("method", "get", "post dialog"),
			"enctype":  encoding, "encoding": encoding,
			"autocomplete": reflectKeyword("autocomplete", "on", "off"),
			"action": getter(func(o *object) any {
				if action := attr(o.node, "action"); strings.Trim(action, asciiSpace) != "" {
					return o.resolve(o.node, action).href
				} else if action != "" {
					o.decline("a form's action that is only spaces", `Use getAttribute("action").`)
				}
				return o.urlOf(o.node.Doc).href
			}),
		}),
	}
}

func radioValue(o *object) any {
	for _, control := range o.nodes() {
		if control.Tag == atom.Input && control.InputType() == "radio" && o.known(control.Checked()) {
			return inputValue(o.wrap(control))
		}
	}
	return ""
}

// known returns a control's state, unless the DOM declines to tell it.
func (r *realm) known(state bool, err error) bool {
	r.check(err)
	return state
}

func fieldMembers() members {
	return reflections("name", "", "disabled").with(members{
		"form": getter(func(o *object) any { return o.formOf(o.node) }),
		"labels": getter(func(o *object) any {
			if !isLabelable(o.node) {
				return nil
			}
			return o.part("NodeList", &nodeList{source: func(yield func(*dom.Node) bool) {
				slices.Values(labelsOf(o.node))(yield)
			}})
		}),
	})
}

func isLabelable(element *dom.Node) bool {
	switch element.Tag {
	case atom.Button, atom.Meter, atom.Output, atom.Progress, atom.Select, atom.Textarea:
		return true
	}
	return element.Tag == atom.Input && element.InputType() != "hidden"
}

func labelledBy(label *dom.Node) *dom.Node {
	id, ok := label.Attr("for")
	if !ok {
		return first(filter(label.Elements(), isLabelable))
	}
	if root := label.Root(); root.Type == dom.DocumentNode {
		if control := root.ElementByID(id); control != nil && isLabelable(control) {
			return control
		}
	}
	return nil
}

func labelsOf(control *dom.Node) []*dom.Node {
	type labelsKey struct{ root *dom.Node }
	root := control.Root()
	return dom.Memo(control.Doc, labelsKey{root}, func() map[*dom.Node][]*dom.Node {
		labels := map[*dom.Node][]*dom.Node{}
		for node := root; node != nil; node = node.Next(root) {
			if node.Tag == atom.Label {
				labelled := labelledBy(node)
				labels[labelled] = append(labels[labelled], node)
			}
		}
		return labels
	})[control]
}

func controlMembers(name string) members {
	lengths := members{"maxLength": reflectInteger("maxlength", -1, 0), "minLength": reflectInteger("minlength", -1, 0)}
	switch name {
	case "HTMLInputElement":
		return fieldMembers().with(lengths,
			reflections("accept alt max min pattern placeholder step defaultValue=value", "src", "multiple readOnly required defaultChecked=checked"), members{
				"type":    getter(func(o *object) any { return o.node.InputType() }),
				"value":   getter(inputValue),
				"checked": getter(func(o *object) any { return o.known(o.node.Checked()) }),
				"size":    reflectInteger("size", 20, 1),
			})
	case "HTMLTextAreaElement":
		return fieldMembers().with(lengths, reflections("placeholder", "", "readOnly required"), members{
			"type":         getter(func(*object) any { return "textarea" }),
			"rows":         reflectInteger("rows", 2, 1),
			"cols":         reflectInteger("cols", 20, 1),
			"defaultValue": getter(func(o *object) any { return childText(o.node) }),
			"value": getter(func(o *object) any {
				return strings.ReplaceAll(strings.ReplaceAll(childText(o.node), "\r\n", "\n"), "\r", "\n")
			}),
		})
	case "HTMLButtonElement":
		return fieldMembers().with(reflections("value", "", ""), members{"type": getter(func(o *object) any {
			kind := keyword(o.node, "type", "", "submit reset button")
			if kind == "" && (o.node.HasAttr("command") || o.node.HasAttr("commandfor") || o.node.Ancestor(atom.Select) != nil) {
				o.declineMember(o.class.name, "type")
			}
			return cmp.Or(kind, "submit")
		})})
	case "HTMLFieldSetElement":
		return reflections("name", "", "disabled").with(members{
			"type":     getter(func(*object) any { return "fieldset" }),
			"form":     fieldMembers()["form"],
			"elements": collection("HTMLCollection", func(o *object) iter.Seq[*dom.Node] { return filter(o.node.Elements(), isControl) }),
		})
	case "HTMLOutputElement":
		return reflections("name", "", "").with(members{
			"type":  getter(func(*object) any { return "output" }),
			"value": getter(textContentMember().get),
		})
	case "HTMLLabelElement":
		return reflections("htmlFor=for", "", "").with(members{"control": getter(func(o *object) any { return labelledBy(o.node) })})
	case "HTMLDataListElement":
		return members{"options": collection("HTMLCollection", func(o *object) iter.Seq[*dom.Node] { return withTag(o.node.Elements(), atom.Option) })}
	case "HTMLOptGroupElement":
		return reflections("label", "", "disabled")
	case "HTMLOptionElement":
		return optionMembers()
	}
	return nil
}

var validNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^-?(\d+|\d*\.\d+)([eE][-+]?\d+)?$`) })

// inputValue is the value attribute after the sanitising that each type asks for.
func inputValue(o *object) any {
	value, present := o.node.Attr("value")
	oneLine := strings.ReplaceAll(strings.ReplaceAll(value, "\r", ""), "\n", "")
	kind := o.node.InputType()
	switch kind {
	case "hidden", "submit", "image", "reset", "button":
		return value
	case "checkbox", "radio":
		if !present {
			return "on"
		}
		return value
	case "text", "search", "tel", "password":
		return oneLine
	case "url", "email":
		if kind == "url" || !o.node.HasAttr("multiple") && isASCII(value) {
			return strings.Trim(oneLine, asciiSpace)
		}
	case "file":
		return ""
	case "number":
		if _, err := strconv.ParseFloat(value, 32); err == nil && validNumber().MatchString(value) {
			return value
		} else if !strings.ContainsAny(value, "0123456789") {
			return ""
		}
	case "date", "time", "month", "week", "datetime-local":
		layout := map[string]string{"date": time.DateOnly, "time": "15:04", "month": "2006-01"}[kind]
		if parsed, err := time.Parse(layout, value); value == "" || err == nil && parsed.Format(layout) == value && !strings.HasPrefix(value, "0000") {
			return value
		}
	}
	o.decline("this value of an <input type="+kind+">", `Use getAttribute("value").`)
	return nil
}

func optionText(option *dom.Node) string {
	var text strings.Builder
	for node := option; node != nil; {
		if node.Name == "script" && isElement(node) && node.Namespace != dom.MathML {
			node = node.NextSkippingChildren(option)
			continue
		}
		if node.Type == dom.TextNode {
			text.WriteString(node.Data)
		}
		node = node.Next(option)
	}
	return collapseSpace(text.String())
}

func attrOrText(option *dom.Node, key string) string {
	if value, ok := option.Attr(key); ok {
		return value
	}
	return optionText(option)
}

func optionMembers() members {
	return reflections("", "", "disabled defaultSelected=selected").with(members{
		"text":     getter(func(o *object) any { return optionText(o.node) }),
		"value":    getter(func(o *object) any { return attrOrText(o.node, "value") }),
		"label":    getter(func(o *object) any { return attrOrText(o.node, "label") }),
		"selected": getter(func(o *object) any { return o.known(o.node.Selected()) }),
		"index": getter(func(o *object) any {
			if owner := o.node.OwnerSelect(); owner != nil {
				return slices.Index(owner.Options(), o.node)
			}
			return 0
		}),
	})
}

func selectedIndex(o *object) any {
	return slices.IndexFunc(o.node.Options(), func(option *dom.Node) bool { return o.known(option.Selected()) })
}

func optionsModel() model {
	return model{members: members{"length": indexedMembers()["length"], "selectedIndex": getter(selectedIndex)}}
}

func selectModel() model {
	options := func(o *object) iter.Seq[*dom.Node] { return slices.Values(o.node.Options()) }
	return model{
		length: func(o *object) int { return len(o.node.Options()) },
		item:   func(o *object, index int) any { return o.node.Options()[index] },
		members: fieldMembers().with(indexedMembers(), reflections("", "", "multiple required"), members{
			"size":    reflectInteger("size", 0, 0),
			"options": collection("HTMLOptionsCollection", options),
			"selectedOptions": collection("HTMLCollection", func(o *object) iter.Seq[*dom.Node] {
				return filter(options(o), func(option *dom.Node) bool { return o.known(option.Selected()) })
			}),
			"selectedIndex": getter(selectedIndex),
			"type": getter(func(o *object) any {
				if o.node.HasAttr("multiple") {
					return "select-multiple"
				}
				return "select-one"
			}),
			"value": getter(func(o *object) any {
				if index := selectedIndex(o).(int); index >= 0 {
					return attrOrText(o.node.Options()[index], "value")
				}
				return ""
			}),
		}),
	}
}
