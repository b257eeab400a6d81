package markup

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	stream "github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/css"
	"golang.org/x/net/html"

	"apimemcp/runtime/chrome"
)

// emPixels is the default size of a font.
const emPixels = 16

// properties are those that bear on a page's text. copy.js reports the same ones.
var properties = strings.Fields(`display visibility content-visibility opacity font-size transition animation transform float position flex-direction
	margin-left margin-right padding-left padding-right text-decoration-line vertical-align white-space list-style-type content`)

// style has a value for each property that is set.
type style map[string]string

type declaration struct {
	property, value string
	important       bool
}

// styleOf reads an element's style attribute.
func styleOf(node *html.Node) style {
	return resolve(parseInline(attr(node, "style")))
}

// resolve lets a later declaration replace an earlier one, unless only that is important.
func resolve(declarations []declaration) style {
	if declarations == nil {
		return nil
	}
	resolved := style{}
	for _, important := range []bool{false, true} {
		for _, d := range declarations {
			if d.important == important {
				resolved[d.property] = d.value
			}
		}
	}
	return resolved
}

func (s style) is(property string, values ...string) bool {
	return slices.Contains(values, s[property])
}

// String is the text of a style attribute.
func (s style) String() string {
	var text strings.Builder
	for _, property := range properties {
		if value, ok := s[property]; ok {
			text.WriteString(property + ":" + value + ";")
		}
	}
	return text.String()
}

func parseInline(text string) (declarations []declaration) {
	if text == "" {
		return nil
	}
	for parser := css.NewParser(stream.NewInputString(text), true); ; {
		switch kind, _, name := parser.Next(); {
		case kind == css.DeclarationGrammar:
			declarations = append(declarations, longhands(string(name), parser.Values())...)
		case kind == css.ErrorGrammar && !parser.HasParseError():
			return declarations
		}
	}
}

// longhands gives what a declaration says of our properties.
func longhands(property string, tokens []css.Token) []declaration {
	value, important := joinTokens(tokens), false
	if at := strings.LastIndexByte(value, '!'); at >= 0 && strings.EqualFold(value[at:], "!important") {
		value, important = value[:at], true
	}
	if property != "content" {
		value = strings.ToLower(value)
	}
	switch parts := strings.Fields(value); {
	case len(parts) == 0:
		return nil
	case property == "margin" || property == "padding":
		right := parts[min(1, len(parts)-1)]
		left := right
		if len(parts) == 4 {
			left = parts[3]
		}
		return []declaration{{property + "-left", left, important}, {property + "-right", right, important}}
	}
	if longhand, ok := aliases[property]; ok {
		property = longhand
	}
	if !slices.Contains(properties, property) {
		return nil
	}
	return []declaration{{property, value, important}}
}

// aliases name the property that another one sets, as far as we care.
var aliases = map[string]string{
	"text-decoration": "text-decoration-line", "list-style": "list-style-type", "flex-flow": "flex-direction", "font": "font-size",
	"margin-inline-start": "margin-left", "margin-inline-end": "margin-right", "padding-inline-start": "padding-left", "padding-inline-end": "padding-right",
}

func joinTokens(tokens []css.Token) string {
	var text strings.Builder
	for _, token := range tokens {
		text.Write(token.Data)
	}
	return text.String()
}

// ruleset has its selectors as they were written.
type ruleset struct {
	selectors    []css.Token
	declarations []declaration
}

// parseSheet gives the rulesets that apply in our browser's window, without nested ones.
func parseSheet(text string) (rulesets []ruleset) {
	// applies has, for each block around the parser, whether its content counts.
	applies, inRuleset := []bool{true}, 0
	for parser := css.NewParser(stream.NewInputString(text), false); ; {
		kind, _, name := parser.Next()
		switch counts := applies[len(applies)-1]; kind {
		case css.BeginAtRuleGrammar:
			condition := joinTokens(parser.Values())
			holds := string(name) == "@layer" || (string(name) == "@media" && mediaMatches(condition)) ||
				(string(name) == "@supports" && !strings.HasPrefix(strings.TrimSpace(condition), "not"))
			applies = append(applies, counts && holds)
		case css.BeginRulesetGrammar:
			inRuleset++
			if applies = append(applies, counts && inRuleset == 1); counts && inRuleset == 1 {
				rulesets = append(rulesets, ruleset{selectors: slices.Clone(parser.Values())})
			}
		case css.EndRulesetGrammar:
			inRuleset--
			fallthrough
		case css.EndAtRuleGrammar:
			applies = applies[:max(len(applies)-1, 1)]
		case css.DeclarationGrammar:
			if counts && inRuleset == 1 {
				last := &rulesets[len(rulesets)-1]
				last.declarations = append(last.declarations, longhands(string(name), parser.Values())...)
			}
		case css.ErrorGrammar:
			if !parser.HasParseError() {
				return rulesets
			}
		default:
		}
	}
}

var widthFeature = regexp.MustCompile(`^\((min-width:|max-width:|width[<>]=?)([\d.]+)(px|r?em)?\)$`)

// mediaMatches knows media types and widths, and takes any other feature to be absent.
func mediaMatches(queries string) bool {
	fails := func(term string) bool {
		feature := widthFeature.FindStringSubmatch(term)
		if feature == nil {
			return !slices.Contains([]string{"", "all", "screen"}, term)
		}
		width, _ := strconv.ParseFloat(feature[2], 64)
		if strings.HasSuffix(feature[3], "em") {
			width *= emPixels
		}
		if width == chrome.ViewportWidth {
			return feature[1] == "width<" || feature[1] == "width>"
		}
		return (width > chrome.ViewportWidth) == (feature[1] == "min-width:" || strings.Contains(feature[1], ">"))
	}
	for query := range strings.SplitSeq(strings.ToLower(strings.Join(strings.Fields(queries), "")), ",") {
		query, negated := strings.CutPrefix(strings.TrimPrefix(query, "only"), "not")
		if slices.ContainsFunc(strings.Split(query, "and"), fails) == negated {
			return true
		}
	}
	return false
}

var (
	cssEscape   = regexp.MustCompile(`(?s)\\([[:xdigit:]]{1,6}\s?|.)`)
	contentPart = regexp.MustCompile(`^\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|attr\(([\w-]+)\))`)
)

func unescape(text string) string {
	return cssEscape.ReplaceAllStringFunc(text, func(escape string) string {
		if code, err := strconv.ParseInt(strings.TrimSpace(escape[1:]), 16, 32); err == nil {
			return string(rune(code))
		}
		return escape[1:]
	})
}

// generatedText is what the content property writes beside an element. It is empty if that takes a counter or a picture.
func generatedText(content string, owner *html.Node) string {
	var text strings.Builder
	// What follows a slash is for screen readers.
	for content != "" && !strings.HasPrefix(content, "/") {
		part := contentPart.FindStringSubmatch(content)
		if part == nil {
			return ""
		}
		text.WriteString(unescape(part[1]+part[2]) + attr(owner, part[3]))
		content = content[len(part[0]):]
	}
	return text.String()
}

// isPositive reports whether a value starts with a number above zero.
func isPositive(value string) bool {
	value = strings.TrimLeft(value, "0.")
	return value != "" && value[0] >= '1' && value[0] <= '9'
}

func isZero(value string) bool {
	return strings.HasPrefix(value, "0") && !isPositive(value)
}
