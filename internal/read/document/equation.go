package document

import (
	"cmp"
	"fmt"
	"html"
	"strings"
)

// equationForms has, for each structure of Office Math that differs from MathML only in name, that name and its arguments in order.
var equationForms = map[string][]string{
	"oMath":   {"math"},
	"f":       {"mfrac", "num", "den"},
	"sSup":    {"msup", "e", "sup"},
	"sSub":    {"msub", "e", "sub"},
	"sSubSup": {"msubsup", "e", "sub", "sup"},
	"rad":     {"mroot", "e", "deg"},
	"limLow":  {"munder", "e", "lim"},
	"limUpp":  {"mover", "e", "lim"},
	"m":       {"mtable"},
	"eqArr":   {"mtable"},
	"mr":      {"mtr"},
}

// equation writes Office Math as MathML, for markup to put on one line.
func (w *wordWriter) equation(n *node) {
	name := n.XMLName.Local
	// A sign that is absent is the usual one, and one that is empty is none.
	sign := func(property, usual string) string {
		if setting := n.find(name+"Pr", property); setting != nil {
			return html.EscapeString(setting.attr("val"))
		}
		return usual
	}
	// write takes the markup around each argument, and the arguments' names between.
	write := func(parts ...string) {
		for i, part := range parts {
			if i%2 == 0 {
				w.WriteString(part)
			} else {
				w.equation(cmp.Or(n.find(part), &node{}))
			}
		}
	}
	switch form := equationForms[name]; {
	case name == "del" || name == "moveFrom" || strings.HasSuffix(name, "Pr"):
	case name == "phant" && n.find("phantPr", "show") != nil && !isOn(n.find("phantPr", "show")):
	case name == "r":
		// Word may split a number into runs, so they get no elements of their own.
		w.children(n, w.write)
	case name == "f" && n.value("fPr", "type") == "noBar":
		write(`<mfrac linethickness="0">`, "num", "", "den", "</mfrac>")
	case name == "nary":
		write("<mrow><munderover><mo>"+sign("chr", "∫")+"</mo>", "sub", "", "sup", "</munderover>", "e", "</mrow>")
	case name == "acc":
		write("<mover>", "e", "<mo>"+sign("chr", "\u0302")+"</mo></mover>")
	case name == "bar" && n.value("barPr", "pos") == "top":
		write("<mover>", "e", "<mo>¯</mo></mover>")
	case name == "sPre":
		write("<mmultiscripts>", "e", "<mprescripts></mprescripts>", "sub", "", "sup", "</mmultiscripts>")
	case name == "func":
		write("<mrow>", "fName", "<mspace></mspace>", "e", "</mrow>")
	case name == "d":
		fmt.Fprintf(w, `<mfenced open="%s" close="%s" separators="%s">`, sign("begChr", "("), sign("endChr", ")"), sign("sepChr", "|"))
		w.children(n, w.equation)
		w.WriteString("</mfenced>")
	default:
		if form == nil {
			form = []string{"mrow"}
		}
		w.WriteString("<" + form[0] + ">")
		for _, argument := range form[1:] {
			write("", argument)
		}
		if len(form) == 1 {
			w.children(n, w.equation)
		}
		w.WriteString("</" + form[0] + ">")
	}
}
