package locate

import "strings"

// Fragile is the confidence under which a small change of the page would break a selector.
const Fragile = 0.5

// Judge ranks a selector that someone else wrote, by what its last part relies on.
func Judge(selector string) Selector {
	parts := strings.Split(selector, " >> ")
	last := parts[len(parts)-1]
	has := func(text string) bool { return strings.Contains(last, text) }
	switch {
	case strings.HasPrefix(last, "xpath="):
		return Selector{selector, ByXPath, 0.2}
	case has(":nth-"):
		return Selector{selector, ByCSS, 0.4}
	case has("[data-test"), has("[data-cy"), has("[data-qa"):
		return Selector{selector, ByTestID, 0.95}
	case strings.HasPrefix(last, "role="), strings.HasPrefix(last, "text="), has(":text-is("):
		return Selector{selector, ByRole, 0.7}
	case has("[aria-label"):
		return Selector{selector, ByAriaLabel, 0.85}
	case has("[name="):
		return Selector{selector, ByName, 0.85}
	case has("#") && !strings.ContainsAny(last, " >["):
		return Selector{selector, ByID, 0.9}
	}
	return Selector{selector, ByCSS, 0.4}
}
