package document

import (
	"html"
	"regexp"
	"strconv"
	"strings"
)

// wordField is one whose code and result are spread over runs.
type wordField struct {
	code strings.Builder
	// isLink is set once a link has been opened for its result, and hasResult once that begins.
	isLink, hasResult bool
}

var (
	linkCode   = regexp.MustCompile(`(?i)^\s*HYPERLINK\s+"([^"]+)"`)
	symbolCode = regexp.MustCompile(`(?i)^\s*SYMBOL\s+(\w+)(?:.*\\f\s*"([^"]*)")?`)
	// drawnCode matches the fields that Word draws from their code: old equations, and buttons.
	drawnCode = regexp.MustCompile(`(?is)^\s*(?:(EQ\s.*)|(?:MACRO|GOTO)BUTTON\s+\S+\s(.*))`)
)

// fieldPart takes the start, a piece of the code, the start of the result or the end of a field.
func (w *wordWriter) fieldPart(part *node) {
	kind := part.attr("fldCharType")
	if w.children(part, w.write); kind == "begin" {
		w.fields = append(w.fields, &wordField{})
	}
	if len(w.fields) == 0 {
		return
	}
	switch field := w.fields[len(w.fields)-1]; kind {
	case "":
		field.code.WriteString(part.Text)
	case "separate":
		link := linkCode.FindStringSubmatch(field.code.String())
		if field.hasResult, field.isLink = true, link != nil; field.isLink {
			w.WriteString(`<a href="` + html.EscapeString(link[1]) + `">`)
		}
	case "end":
		if w.fields = w.fields[:len(w.fields)-1]; field.isLink {
			w.WriteString("</a>")
		} else if !field.hasResult {
			w.text(drawnField(field.code.String()))
		}
	}
}

// drawnField is what a field without a saved result shows.
func drawnField(code string) string {
	if parts := symbolCode.FindStringSubmatch(code); parts != nil {
		if number, err := strconv.ParseInt(parts[1], 0, 32); err == nil {
			return inFont(parts[2], string(rune(number)))
		}
	}
	if parts := drawnCode.FindStringSubmatch(code); parts != nil {
		return strings.TrimSpace(parts[1] + parts[2])
	}
	return ""
}
