package markup

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
)

// formula writes MathML on one line, as in (1+√x)/2.
func formula(node *html.Node) string {
	var parts []string
	operands := slices.DeleteFunc(slices.Collect(node.ChildNodes()), func(child *html.Node) bool {
		return child.Type != html.ElementNode && strings.TrimSpace(textOf(child)) == ""
	})
	for _, operand := range operands {
		parts = append(parts, formula(operand))
	}
	part := func(i int) string {
		if i < len(parts) {
			return parts[i]
		}
		return ""
	}
	if node.Type == html.TextNode {
		return invisibleOperators.Replace(node.Data)
	}
	switch localName(node) {
	case "annotation", "annotation-xml", "mphantom":
		return ""
	case "semantics", "maction":
		return part(0)
	case "mspace":
		return " "
	case "mi", "mn", "mo":
		return oneLine(strings.Join(parts, ""))
	case "mfrac":
		if isZero(keyword(node, "linethickness")) {
			return part(0) + "; " + part(1)
		}
		return group(part(0)) + "/" + group(part(1))
	case "msqrt":
		return "√" + group(row(parts, operands))
	case "mroot":
		if sign := map[string]string{"": "√", "2": "√", "3": "∛", "4": "∜"}[part(1)]; sign != "" {
			return sign + group(part(0))
		}
		return group(part(0)) + "^(1/" + group(part(1)) + ")"
	case "msub", "munder":
		return scripted(part(0), part(1), "")
	case "msup", "mover":
		if mark := accents[part(1)]; mark != "" && localName(node) == "mover" {
			return group(part(0)) + mark
		}
		return scripted(part(0), "", part(1))
	case "msubsup", "munderover":
		return scripted(part(0), part(1), part(2))
	case "mmultiscripts":
		text := part(0)
		for i, isBefore := 1, false; i < len(parts); i += 2 {
			if localName(operands[i]) == "mprescripts" {
				i, isBefore = i+1, true
			}
			if scripts := scripted("", part(i), part(i+1)); isBefore {
				text = scripts + " " + text
			} else {
				text += scripts
			}
		}
		return text
	case "mfenced":
		setting := func(name, otherwise string) string {
			if has(node, name) {
				return attr(node, name)
			}
			return otherwise
		}
		separator := fmt.Sprintf("%.1s", oneLine(setting("separators", ",")))
		return setting("open", "(") + strings.Join(parts, separator) + setting("close", ")")
	case "mtable":
		return strings.Join(parts, "; ")
	case "mtr", "mlabeledtr":
		return strings.Join(parts, ", ")
	case "menclose":
		if notation := attr(node, "notation"); strings.Contains(notation, "strike") {
			return "~~" + row(parts, operands) + "~~"
		} else if strings.Contains(notation, "radical") {
			return "√" + group(row(parts, operands))
		} else if notation == "top" {
			return group(row(parts, operands)) + accents["¯"]
		}
	}
	return cmp.Or(row(parts, operands), attr(node, "alttext"))
}

// localName drops the prefix that XHTML gives MathML's tags.
func localName(node *html.Node) string {
	return node.Data[strings.IndexByte(node.Data, ':')+1:]
}

var (
	invisibleOperators = strings.NewReplacer("\u2061", "", "\u2062", "", "\u2063", ",", "\u2064", "")
	// accents has the combining form of a sign above a letter.
	accents = map[string]string{
		"¯": "\u0305", "‾": "\u0305", "\u0305": "\u0305", "^": "\u0302", "ˆ": "\u0302", "\u0302": "\u0302", "~": "\u0303", "˜": "\u0303", "\u0303": "\u0303",
		"˙": "\u0307", "\u0307": "\u0307", "¨": "\u0308", "\u0308": "\u0308", "→": "\u20d7", "\u20d7": "\u20d7",
	}
	// single matches what needs no brackets: a number, one character, or what is in brackets already.
	single = regexp.MustCompile(`^(\d+([.,]\d+)?|.\pM*|\([^()]*\)|\[[^\[\]]*\])?$`)
	word   = regexp.MustCompile(`^\pL+$`)
)

func group(text string) string {
	if text = strings.TrimSpace(text); single.MatchString(text) {
		return text
	}
	return "(" + text + ")"
}

func scripted(base, below, above string) string {
	if base = strings.TrimSpace(base); !word.MatchString(base) {
		base = group(base)
	}
	if below != "" {
		base += "_" + group(below)
	}
	if strings.Trim(above, "′″‴'°") == "" {
		return base + above
	}
	return base + "^" + group(above)
}

// row joins the parts of a formula that stand side by side.
func row(parts []string, operands []*html.Node) string {
	var text strings.Builder
	previous := ""
	for i, part := range parts {
		// On one line, 1/2x and 6÷1/2 would say something else.
		if isFraction(operands[i]) && (strings.HasSuffix(previous, "/") || strings.HasSuffix(previous, "÷") || startsFactor(parts[i+1:])) {
			part = "(" + part + ")"
		}
		if runsOn(previous, part) {
			text.WriteByte(' ')
		}
		text.WriteString(part)
		previous = cmp.Or(part, previous)
	}
	return text.String()
}

func isFraction(node *html.Node) bool {
	for localName(node) != "mfrac" && node.FirstChild != nil && node.FirstChild == node.LastChild {
		node = node.FirstChild
	}
	return localName(node) == "mfrac"
}

func startsFactor(parts []string) bool {
	first, _ := utf8.DecodeRuneInString(cmp.Or(parts...))
	return isAlphanumeric(first) || strings.ContainsRune("([√∛∜!", first)
}

// runsOn reports whether one part would seem to go on in the next: 2½ is not 21/2, nor is sin x one word.
func runsOn(left, right string) bool {
	last, _ := utf8.DecodeLastRuneInString(left)
	first, _ := utf8.DecodeRuneInString(right)
	switch {
	case !isAlphanumeric(first) && !strings.ContainsRune("√∛∜", first):
		return false
	case !single.MatchString(left) && strings.ContainsAny(left, "/^_√∛∜"):
		return isAlphanumeric(last) || last == ')'
	}
	isName := word.MatchString(left) && !isLetter(left)
	return isAlphanumeric(first) && (isName || (isAlphanumeric(last) && strings.Contains(right, "/")) || (unicode.IsDigit(last) && unicode.IsDigit(first)))
}
