package document

import (
	"strconv"
	"strings"
	"unicode"
)

// privateBase is where Word files the characters of a symbol font.
const privateBase = 0xf000

// symbolFonts has what the fonts that draw signs in place of letters show, by runs of codes.
var symbolFonts = map[string]map[rune]string{
	"symbol": {
		0x20: " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",
		0xa0: "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑",
		0xf1: "⟩∫",
	},
	"wingdings": {
		0x20: " ✏✂", 0x28: "☎✆✉", 0x4a: "☺😐☹", 0x6c: "●❍■□", 0x71: "❑❒", 0x75: "◆❖", 0x78: "☒", 0x9f: "•", 0xa1: "○", 0xa7: "▪☐", 0xab: "★",
		0xd8: "➢", 0xdf: "←→↑↓", 0xe7: "←→↑↓", 0xef: "⇦⇨⇧⇩", 0xfb: "✗✓☒☑",
	},
	"wingdings 2": {0x4f: "✗✓☒☑☒☒", 0xa3: "☐"},
	"wingdings 3": {},
	"webdings":    {0x61: "✓", 0x72: "✗"},
}

// inFont gives what a font shows for a text. A sign that we do not know is marked as such, since its letter would mislead.
func inFont(font, text string) string {
	runs, isSymbolic := symbolFonts[strings.ToLower(font)]
	if !isSymbolic {
		return text
	}
	return strings.Map(func(r rune) rune {
		code := r &^ privateBase
		if code > unicode.MaxLatin1 || (r != code && r < privateBase) {
			return r
		}
		for first, run := range runs {
			if signs := []rune(run); code >= first && int(code-first) < len(signs) {
				return signs[code-first]
			}
		}
		return unicode.ReplacementChar
	}, text)
}

// symbol is the character of a sym element.
func symbol(sym *node) string {
	code, err := strconv.ParseInt(sym.attr("char"), 16, 32)
	if err != nil {
		return ""
	}
	return inFont(sym.attr("font"), string(rune(code)))
}
