package synth

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// reading is a value that was read, with what is wanted of it.
type reading struct {
	value any
	want  *want
}

// finishes are the cheapest ways to turn each reading into what is wanted: as it is, by a cast, or from a part of its text.
func finishes(readings []reading) []rule {
	w := readings[0].want
	casts := []rule{identity}
	switch {
	case w.kind == numberValue:
		casts = append(casts, numberCasts(w.page)...)
	case w.kind == dateValue && slices.ContainsFunc(readings, func(r reading) bool { return len(textOf(r.want.value)) > len("2024-01-31") }):
		casts = append(casts, mapped(dateCasts(w.page), withTime)...)
	case w.kind == dateValue:
		casts = append(casts, dateCasts(w.page)...)
	}
	fits := func(r rule) bool {
		return !slices.ContainsFunc(readings, func(read reading) bool { return read.want.misfit(r.apply(read.value)) >= unfit })
	}
	if fits(identity) {
		return []rule{identity}
	}
	// A date is known by its form wherever it stands, but the first number of a longer text may be another on the next page.
	slack := w.slackIn(readings[0].value)
	if w.kind == dateValue {
		slack /= 3
	}
	found := mapped(filtered(casts[1:], fits), func(r rule) rule { return r.plus(slack) })
	if len(found) > 0 && slack < 1 {
		return cheapest(found, 2)
	}
	var cuts []rule
	for _, read := range first(readings, 3) {
		text, _ := read.value.(string)
		for _, s := range read.want.spans(text) {
			cuts = append(cuts, cutsAround(text, s, w.kind != textValue)...)
		}
	}
	for _, cut := range cheapest(cuts, 250) {
		if len(found) >= 6 {
			break
		}
		if part := cut.apply(readings[0].value); w.misfit(part) < unfit || (w.kind != textValue && w.isIn(part)) {
			found = append(found, first(filtered(mapped(cheapest(casts, len(casts)), cut.then), fits), 2)...)
		}
	}
	return cheapest(found, 6)
}

// edge is a pattern for one side of a part, with its cost.
type edge struct {
	source string
	cost   float64
}

func cutBy(source string, cost float64) rule {
	return step("part("+hole+", "+patternCode(source)+")", cost, func(text string) any {
		if found := pattern(source).FindStringSubmatch(text); found != nil {
			return orNil(tidy(found[1]))
		}
		return nil
	}, partHelper)
}

// cutsAround are the patterns that may give a span of a text. A cast takes the first value that it meets, so for one the end does not matter.
func cutsAround(text string, s span, isCast bool) (cuts []rule) {
	before, part, after := text[:s.start], text[s.start:s.end], text[s.end:]
	base := 1.1 + min(1.5, float64(len(before)+len(after))/120)
	starts, ends := startsAfter(before), endsBefore(after)
	if isCast {
		ends = []edge{{"$", 0}}
	} else if sign := strings.TrimSpace(before[len(strings.TrimRightFunc(before, isSeparator)):]); after == "" && pattern(`^[|;·•]$`).MatchString(sign) {
		// Another text may have one more part.
		ends = append(ends, edge{"(?:" + literal(sign) + "|$)", 0.1})
	} else if strings.HasSuffix(before, "(") && strings.HasPrefix(after, ")") {
		cuts = append(cuts, cutBy(`\(([^(]*?)\)`, base))
	}
	for _, start := range starts {
		for _, end := range ends {
			if source := strings.Replace(start.source+"(.*?)"+end.source, "(.*?)$", "(.*)", 1); source != "^(.*)" {
				cuts = append(cuts, cutBy(source, base+start.cost+end.cost))
			}
		}
	}
	// A value with digits is often known by its own shape, as a date or a time is.
	for _, shape := range shapesOf(part) {
		if !hasDigit(part) {
			shape.cost += 1.5
		}
		cuts = append(cuts, cutBy("("+shape.source+")", base+shape.cost))
		for _, start := range starts {
			cuts = append(cuts, cutBy(start.source+" ?("+shape.source+")", base+shape.cost+0.1+start.cost/2))
		}
		for _, end := range endsBefore(after) {
			cuts = append(cuts, cutBy("("+shape.source+") ?"+end.source, base+shape.cost+0.1+end.cost/2))
		}
	}
	return cuts
}

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// separatorOf matches a run of punctuation. The spaces around it count only where the sign could be inside a word or a number.
func separatorOf(run string) string {
	signs := strings.TrimSpace(run)
	if signs == "" || strings.ContainsAny(signs, "-.:/'") {
		return strings.NewReplacer("-", "[-–—]", "–", "[-–—]", "—", "[-–—]").Replace(literal(run))
	}
	return strings.NewReplacer("–", "[-–—] ", "—", "[-–—] ").Replace(literal(signs))
}

// startsAfter are the patterns that end where a text does.
func startsAfter(before string) []edge {
	if before == "" {
		return []edge{{"^", 0}}
	}
	lead := strings.TrimRightFunc(before, isSeparator)
	run := before[len(lead):]
	var starts []edge
	// A text that lacks the label is taken whole.
	if len(before) < 40 && !hasDigit(before) {
		starts = append(starts, edge{"^(?:" + literal(strings.TrimSpace(before)) + ")?", 0.1 + 0.1*float64(strings.Count(lead, " "))})
	}
	if word := pattern(`\p{L}+$`).FindString(lead); word != "" {
		source := literal(word + run)
		if word[0] < unicode.MaxASCII {
			source = `\b` + source
		}
		starts = append(starts, edge{source, 0.6})
	}
	if separator := separatorOf(run); run != "" {
		cost, count := 0.4, len(pattern(separator).FindAllString(before, -1))
		if run == " " {
			cost = 1.1
		}
		// Counting further is both unlikely to hold and slow to match.
		if count > 1 && count <= 8 {
			starts = append(starts, edge{fmt.Sprintf("^(?:.*?%s){%d}", separator, count), cost + 0.25*float64(count)})
		} else if count <= 1 {
			starts = append(starts, edge{separator, cost}, edge{"^(?:.*?" + separator + ")?", cost + 0.3})
		}
		starts = append(starts, edge{".*" + separator, cost + 0.35})
	}
	if tail := pattern(`\d[^0-9]{0,8}$`).FindString(before); tail != "" {
		for _, shape := range shapesOf(strings.TrimSpace(pattern(`[\d:/.,-]*\d[^0-9]{0,8}$`).FindString(before))) {
			starts = append(starts, edge{shape.source, shape.cost + 0.5})
		}
	}
	for _, shape := range shapesOf(strings.TrimSpace(before)) {
		starts = append(starts, edge{"^" + shape.source, shape.cost + 0.6}, edge{"^(?:" + shape.source + ")?", shape.cost + 0.8})
	}
	return starts
}

// endsBefore are the patterns that begin where a text does.
func endsBefore(after string) []edge {
	if after == "" {
		return []edge{{"$", 0}}
	}
	rest := strings.TrimLeftFunc(after, isSeparator)
	run := after[:len(after)-len(rest)]
	var ends []edge
	if len(after) < 60 && !hasDigit(after) {
		ends = append(ends, edge{"(?:" + literal(after) + ")?$", 0.35 + 0.05*float64(strings.Count(rest, " "))})
	}
	if word := pattern(`^\p{L}+`).FindString(rest); word != "" {
		ends = append(ends, edge{"(?:" + literal(run+word) + `\b|$)`, 0.6})
	}
	if separator := separatorOf(run); run != "" {
		cost := 0.4
		if run == " " {
			cost = 1.1
		}
		ends = append(ends, edge{"(?:" + separator + "|$)", cost})
		// The last separator, or the last but one.
		if sign := strings.TrimSpace(run); len(sign) <= 1 && sign != "-" {
			others := "[^" + literal((sign + " ")[:1]) + "]*"
			ends = append(ends, edge{"(?:" + separator + others + ")?$", cost + 0.3}, edge{"(?:" + separator + others + "){2}$", cost + 0.7})
		} else {
			ends = append(ends, edge{separator + "[^-–—|]*$", cost + 0.4})
		}
	}
	if head := pattern(`^[^0-9]{0,12}\d[\d:/.,-]*`).FindString(rest); head != "" {
		for _, shape := range shapesOf(strings.TrimRight(head, ":/.,-")) {
			ends = append(ends, edge{"(?:" + literal(run) + shape.source + "|$)", shape.cost + 0.3})
		}
	}
	return ends
}

// shapesOf are patterns for texts that are built like this one, of words, numbers and signs: a close one, and one that forgives signs.
func shapesOf(text string) []edge {
	tokens := pattern(`\d+|\p{L}+| |[^0-9 \p{L}]`).FindAllString(text, 16)
	if len(tokens) == 0 || len(tokens) > 14 {
		return nil
	}
	var exact, loose strings.Builder
	for i, token := range tokens {
		source := literal(token)
		switch {
		case hasDigit(token):
			source = `\d+`
			if len(token) == 4 {
				source = `\d{4}`
			}
		case hasLetter(token) && len(token) == len([]rune(token)):
			source = "[A-Za-z]+"
		case hasLetter(token):
			source = `\p{L}+`
		}
		exact.WriteString(source)
		switch {
		case token == "," || token == "." || (token == " " && i > 0 && (tokens[i-1] == "," || tokens[i-1] == ".")):
			loose.WriteString(source + "?")
		case token == " ":
			loose.WriteString("[., ]*")
		default:
			loose.WriteString(source)
		}
	}
	// The more parts a shape has, the less likely it is to be met by chance. But the number of words in a text varies.
	cost := max(
		0.2,
		1-0.2*float64(len(tokens)),
	) + 0.5*float64(
		max(0, len(filtered(tokens, func(token string) bool { return len(token) > 2 && hasLetter(token) }))-2),
	)
	return distinct([]edge{{exact.String(), cost}, {loose.String(), cost + 0.1}}, func(e edge) string { return e.source })
}

// splits are the ways to divide a text into a list.
var splits = mapped([]string{"\n", ",", ";", "|", "/", "·", "•", ">", " - ", " "}, func(separator string) rule {
	return listStep("split("+hole+", "+strings.ReplaceAll(quote(separator), `\u000a`, `\n`)+")", 0.6, func(text string) []any {
		return values(filtered(mapped(strings.Split(text, separator), tidy), func(part string) bool { return part != "" }))
	}, splitHelper)
})
