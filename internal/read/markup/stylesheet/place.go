package stylesheet

import (
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/html"
)

// place is what :nth-child and its like ask for: the positions step×n + first. Cascadia would count an element's siblings anew for each.
type place struct {
	step, first     int
	fromEnd, ofType bool
}

// position counts from 1 among an element's siblings, and among those with its tag.
type position struct{ fromStart, fromEnd, typeFromStart, typeFromEnd int }

var series = regexp.MustCompile(`^(?:([+-]?\d*)n)?([+-]?\d+)?$`)

func parsePlace(name, argument string) (wanted place, isValid bool) {
	argument = strings.NewReplacer(" ", "", "odd", "2n+1", "even", "2n").Replace(strings.ToLower(argument))
	parts := series.FindStringSubmatch(argument)
	if parts == nil {
		return place{}, false
	}
	if strings.Trim(parts[1], "+-") == "" && strings.Contains(argument, "n") {
		parts[1] += "1"
	}
	step, _ := strconv.Atoi(parts[1])
	first, _ := strconv.Atoi(parts[2])
	return place{step, first, strings.Contains(name, "last"), strings.HasSuffix(name, "type")}, true
}

func (p place) includes(at position) bool {
	fromStart, fromEnd := at.fromStart, at.fromEnd
	if p.ofType {
		fromStart, fromEnd = at.typeFromStart, at.typeFromEnd
	}
	distance := fromStart - p.first
	if p.fromEnd {
		distance = fromEnd - p.first
	}
	return distance == 0 || (p.step != 0 && distance%p.step == 0 && distance/p.step > 0)
}

func (m *Matcher) positionOf(node *html.Node) position {
	if _, known := m.positions[node]; !known && node.Parent != nil {
		var siblings []*html.Node
		totals, seen := map[string]int{}, map[string]int{}
		for sibling := range node.Parent.ChildNodes() {
			if sibling.Type == html.ElementNode {
				siblings = append(siblings, sibling)
				totals[sibling.Data]++
			}
		}
		for i, sibling := range siblings {
			seen[sibling.Data]++
			m.positions[sibling] = position{i + 1, len(siblings) - i, seen[sibling.Data], totals[sibling.Data] - seen[sibling.Data] + 1}
		}
	}
	return m.positions[node]
}
