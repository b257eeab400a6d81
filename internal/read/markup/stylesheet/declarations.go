package stylesheet

import "strings"

// Declaration gives one of our properties a value, which is in lower case unless it may have text or a variable's name.
type Declaration struct {
	Property, Value string
	Important       bool
}

// maxValueBytes leaves out pictures in data URLs, which every element that they style would get a copy of.
const maxValueBytes = 2000

// properties has those that bear on a page's text, by each name that sets them as far as we care. The reader's copy.js reports the same ones.
var properties = map[string]string{
	"text-decoration": "text-decoration-line", "list-style": "list-style-type", "flex-flow": "flex-direction", "font": "font-size",
	"margin-inline-start": "margin-left", "margin-inline-end": "margin-right", "padding-inline-start": "padding-left", "padding-inline-end": "padding-right",
	"transition-duration": "transition", "animation-name": "animation",
}

func init() {
	for name := range strings.FieldsSeq(`display visibility content-visibility opacity font-size font-family transition animation transform float position top
		flex-direction margin-left margin-right padding-left padding-right text-decoration-line vertical-align white-space list-style-type direction unicode-bidi
		content counter-reset counter-increment`) {
		properties[name] = name
	}
}

// declare adds what a declaration says of our properties, and reports whether that is anything.
func (r *Rule) declare(text string) bool {
	name, value, _ := strings.Cut(text, ":")
	name, important := strings.TrimSpace(name), false
	if at := strings.LastIndexByte(value, '!'); at >= 0 && strings.EqualFold(strings.TrimSpace(value[at+1:]), "important") {
		value, important = value[:at], true
	}
	if value = strings.TrimSpace(value); strings.HasPrefix(name, "--") {
		if r.Variables == nil {
			r.Variables = map[string]string{}
		}
		r.Variables[name] = value
		return true
	}
	name = strings.ToLower(name)
	box, isInline := strings.CutSuffix(name, "-inline")
	property, isBox := properties[name], box == "margin" || box == "padding"
	if value == "" || len(value) > maxValueBytes || (property == "" && !isBox) {
		return false
	}
	if name != "content" && !strings.HasPrefix(name, "counter") && !strings.Contains(value, "var(") {
		// These are meant for other browsers.
		if value = strings.ToLower(value); strings.HasPrefix(value, "-m") || strings.Contains(value, `\`) {
			return false
		}
	}
	if !isBox {
		r.Declarations = append(r.Declarations, Declaration{property, value, important})
		return true
	}
	sides := Split(value, Spaces)
	right := sides[min(1, len(sides)-1)]
	left := right
	if isInline {
		left = sides[0]
	} else if len(sides) == 4 {
		left = sides[3]
	}
	r.Declarations = append(r.Declarations, Declaration{properties[box+"-left"], left, important}, Declaration{properties[box+"-right"], right, important})
	return true
}

// Substitute replaces each var() of a value. lookUp gives a custom property, or nothing if it is not set.
func Substitute(value string, lookUp func(name string) string) string {
	// Variables may name each other in a circle.
	const maxSubstitutions = 20
	for range maxSubstitutions {
		at := strings.Index(value, "var(")
		if at < 0 {
			break
		}
		within, after := CutBrackets(value[at+len("var"):])
		name, replacement, _ := strings.Cut(within, ",")
		if set := lookUp(strings.TrimSpace(name)); set != "" && set != "initial" && len(set) <= maxValueBytes {
			replacement = set
		}
		value = value[:at] + replacement + after
	}
	return strings.TrimSpace(value)
}
