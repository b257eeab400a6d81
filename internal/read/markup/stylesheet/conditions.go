package stylesheet

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"apimemcp/runtime/chrome"
)

// MediaMatches reports whether a list of media queries holds in our browser's window.
func MediaMatches(queries string) bool {
	list := Split(strings.ToLower(queries), ",")
	return list == nil || slices.ContainsFunc(list, func(query string) bool { return holds(query, hasFeature) })
}

var spaceOut = strings.NewReplacer("and(", "and (", "not(", "not (", ")and", ") and")

// holds evaluates terms that are joined by not, and and or.
func holds(condition string, test func(term string) bool) bool {
	const maxBytes = 1000
	if len(condition) > maxBytes {
		return false
	}
	all, some, isChoice, negated := true, false, false, false
	for _, term := range Split(spaceOut.Replace(condition), Spaces) {
		switch term {
		case "and", "only":
		case "or":
			isChoice = true
		case "not":
			negated = true
		default:
			if term[0] == '(' {
				term, _ = CutBrackets(term)
			}
			var isTrue bool
			if term = strings.TrimSpace(term); strings.HasPrefix(term, "(") || strings.HasPrefix(term, "not ") {
				isTrue = holds(term, test)
			} else {
				isTrue = test(strings.Join(strings.Fields(term), ""))
			}
			all, some = all && isTrue, some || isTrue
		}
	}
	return (all || (isChoice && some)) != negated
}

// isSupported takes Chromium to know all but what sheets ask to tell other browsers by.
func isSupported(term string) bool {
	return !slices.ContainsFunc([]string{"-moz-", "-ms-", "-webkit-touch-callout", "-webkit-hyphens", "-webkit-overflow-scrolling"},
		func(foreign string) bool { return strings.Contains(term, foreign) })
}

var (
	features = strings.Fields(`all screen color hover hover:hover any-hover any-hover:hover pointer pointer:fine any-pointer any-pointer:fine
		orientation:landscape prefers-color-scheme:light prefers-reduced-motion:no-preference prefers-contrast:no-preference forced-colors:none
		scripting:enabled display-mode:browser -webkit-min-device-pixel-ratio:0 -webkit-min-device-pixel-ratio:1`)
	bound      = regexp.MustCompile(`^(min|max)-(?:device-)?([a-z-]+):(.*)`)
	comparison = regexp.MustCompile(`[<>]=?|[=:]`)
	length     = regexp.MustCompile(`([+-]?[\d.]+)(r?em)?`)
)

// hasFeature takes a term without spaces.
func hasFeature(term string) bool {
	if slices.Contains(features, term) {
		return true
	}
	if parts := bound.FindStringSubmatch(term); parts != nil {
		term = parts[2] + map[string]string{"min": ">=", "max": "<="}[parts[1]] + parts[3]
	}
	operands, operators := comparison.Split(term, -1), comparison.FindAllString(term, -1)
	for i, operator := range operators {
		left, isLeftKnown := pixels(operands[i])
		right, isRightKnown := pixels(operands[i+1])
		if sign := []string{"<", "=:", ">"}[cmp.Compare(left, right)+1]; !isLeftKnown || !isRightKnown || !strings.ContainsAny(operator, sign) {
			return false
		}
	}
	return operators != nil
}

// pixels reads a size of the window, a length, or a sum of lengths in calc().
func pixels(operand string) (sum float64, known bool) {
	const perEm = 16
	switch operand {
	case "width", "inline-size":
		return chrome.ViewportWidth, true
	case "height":
		return chrome.ViewportHeight, true
	}
	for _, parts := range length.FindAllStringSubmatch(operand, -1) {
		number, _ := strconv.ParseFloat(parts[1], 64)
		if parts[2] != "" {
			number *= perEm
		}
		sum, known = sum+number, true
	}
	return sum, known
}
