package schedule

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"apimemcp/runtime/engine"
)

// Lengths in characters.
const (
	longestLabel = 60
	longestValue = 160
	longestLine  = 400
	// longestBody leaves a notice within the 2,000 that Discord takes, so nothing cuts its fence off.
	longestBody = 1200
)

// notice words a message. Whatever a page or a caller chose goes into a code fence that it
// cannot close, where chat services show markup and mentions as text.
func notice(jobID string, meta engine.Meta, headline, body string) string {
	subject := clip(strings.TrimSpace(meta.TemplateID+" "+meta.URL), longestValue)
	fenced := strings.ReplaceAll(fmt.Sprintf("%s\n%s\nschedule %s, run %s at %s", subject, body, clip(jobID, longestLabel), meta.RunID, meta.Timestamp), "`", "ˋ")
	return headline + "\n```\n" + fenced + "\n```"
}

// text is as many of the difference's lines as a notice has room for.
func (d *difference) text() string {
	var lines []string
	room := longestBody
	for _, line := range d.lines {
		line = clip(line, longestLine)
		if room -= len(utf16.Encode([]rune(line))) + 1; room < 0 {
			break
		}
		lines = append(lines, line)
	}
	if rest := d.count() - len(lines); rest > 0 {
		lines = append(lines, fmt.Sprintf("… and %d more", rest))
	}
	return strings.Join(lines, "\n")
}

func clip(text string, longest int) string {
	if short := fmt.Sprintf("%.*s", longest, text); len(short) < len(text) {
		return short + "…"
	}
	return text
}

// show writes a value on one line, an object's name first.
func show(value any) string {
	const mostMembers = 8
	var parts []string
	switch value := value.(type) {
	case nil:
		return "null"
	case string:
		return strconv.QuoteToGraphic(clip(value, longestValue))
	case []any:
		for _, item := range value[:min(len(value), mostMembers)] {
			parts = append(parts, showMember(item))
		}
		return "[" + joinMembers(parts, len(value)) + "]"
	case map[string]any:
		for _, field := range fieldsBy(slices.Concat(nameFields, keyFields), value)[:min(len(value), mostMembers)] {
			quoted := strconv.QuoteToGraphic(clip(field, longestLabel))
			parts = append(parts, quoted[1:len(quoted)-1]+": "+showMember(value[field]))
		}
		return "{" + joinMembers(parts, len(value)) + "}"
	}
	return clip(fmt.Sprint(value), longestValue)
}

func showMember(value any) string {
	switch value.(type) {
	case []any:
		return "[…]"
	case map[string]any:
		return "{…}"
	}
	return show(value)
}

func joinMembers(parts []string, total int) string {
	if len(parts) < total {
		parts = append(parts, "…")
	}
	return strings.Join(parts, ", ")
}

// showChange starts two long texts shortly before they part.
func showChange(before, after any) string {
	const context = 30
	old, wasText := before.(string)
	now, isText := after.(string)
	if wasText && isText && max(len(old), len(now)) > longestValue {
		same := 0
		for same < min(len(old), len(now)) && old[same] == now[same] {
			same++
		}
		if from := same - context; from > 0 {
			for !utf8.RuneStart(old[from]) {
				from--
			}
			before, after = "…"+old[from:], "…"+now[from:]
		}
	}
	return show(before) + " → " + show(after)
}

// label names an item by its key, and by its name if that is another field.
func label(item any, key string) string {
	names := []string{keyOf(item, key)}
	if name := cmp.Or(keyOf(item, nameFields[0]), keyOf(item, nameFields[1])); name != "" && name != names[0] {
		names = []string{name, names[0]}
	}
	for i, name := range names {
		names[i] = strconv.QuoteToGraphic(clip(name, longestLabel))
	}
	return strings.Join(names, " ")
}
