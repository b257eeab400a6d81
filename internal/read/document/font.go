package document

import "strings"

// Text that is read as one string, as a cell's is, has these marks where its look changes. Unicode keeps such codes for a program's own use.
const (
	startRaised, endRaised   = "\ufdd0", "\ufdd1"
	startLowered, endLowered = "\ufdd2", "\ufdd3"
	startStruck, endStruck   = "\ufdd4", "\ufdd5"
)

// textToHTML escapes a document's words, and makes tags of their marks.
var textToHTML = strings.NewReplacer("&", "&amp;", "<", "&lt;", "\n", "<br>", endStruck+startStruck, "",
	startRaised, "<sup>", endRaised, "</sup>", startLowered, "<sub>", endLowered, "</sub>", startStruck, "<s>", endStruck, "</s>")

// font is what a workbook's font does to the meaning of a text.
type font struct {
	// symbols is the name of one that draws signs in place of letters.
	symbols                 string
	raised, lowered, struck bool
}

func newFont(name string, raised, lowered, struck bool) font {
	if symbolFonts[strings.ToLower(name)] == nil {
		name = ""
	}
	return font{name, raised, lowered, struck}
}

func (f font) show(text string) string {
	if f == (font{}) || strings.TrimSpace(text) == "" {
		return text
	}
	if text = inFont(f.symbols, text); f.raised {
		text = startRaised + text + endRaised
	} else if f.lowered {
		text = startLowered + text + endLowered
	}
	if f.struck {
		return startStruck + text + endStruck
	}
	return text
}
