package site

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"apimemcp/runtime/template"
)

// takeSubjects makes inputs of the things in the first page's URL, with an example from each page of its route, and returns the URL with their places.
func (l *Learned) takeSubjects(things *Things, pages kind) string {
	route, model := things.Route(pages[0].URL), things.Subjects(pages[0].URL)
	examples, seen := make([][]string, len(model)), map[string]bool{}
	for _, page := range pages {
		own, key := things.Subjects(page.URL), ""
		for _, subject := range own {
			key += subject.Value + "/"
		}
		if things.Route(page.URL) == route && !seen[key] && len(seen) < maxSamples {
			for i, subject := range own {
				examples[i], seen[key] = append(examples[i], subject.Value), true
			}
		}
	}
	for i, subject := range model {
		model[i].Name = l.inputs.add(subject.Name, property{Description: subject.Description(), Examples: examples[i]})
	}
	l.Subjects = model
	return WithSubjects(pages[0].URL, model)
}

// takeGuesses makes inputs of what else may tie a write to the crawled thing: a number in its page's query, or the Ann of /Special:Block/Ann.
func (l *Learned) takeGuesses(pageURL string) string {
	parts := parseAddress(pageURL).parts
	for i, p := range parts {
		isNumber := p.parameter() != "" && isID(p.text()) && p.text() != "0"
		isBelowTool := i > 0 && p.lead == "/" && p.value != "" && parts[i-1].prefix != ""
		if (isNumber || isBelowTool) && !slices.ContainsFunc(l.Subjects, func(subject Subject) bool { return subject.part == i }) {
			guess := Subject{Name: "id", Value: p.text(), Place: p.lead, IsGuess: true, part: i}
			if isBelowTool {
				guess.Name = "name"
			} else if len(p.parameter()) > 1 {
				guess.Name = cmp.Or(camel(p.parameter()), guess.Name)
			}
			guess.Name = l.inputs.add(guess.Name, property{Description: guess.Description(), Examples: []string{guess.Value}})
			l.Subjects = append([]Subject{guess}, l.Subjects...)
		}
	}
	return WithSubjects(pageURL, l.Subjects)
}

var (
	choiceParameter = lazy(`(?i)^(state|status|sort|order|category)$`)
	searchParameter = lazy(`(?i)^(q|query|search|filter)$`)
)

// takeFilters makes inputs of an empty search in a list's URL, and of the choices that the links of its page offer.
func (l *Learned) takeFilters(page *Page) {
	const mostChoices = 12
	own := parseAddress(page.URL)
	choices := map[string][]string{}
	for _, variant := range page.Variants {
		for _, p := range parseAddress(variant).parts {
			if name := p.parameter(); choiceParameter().MatchString(name) && kebab(p.text()) != "" && !slices.Contains(choices[name], p.text()) {
				choices[name] = append(choices[name], p.text())
			}
		}
	}
	for _, p := range own.parts {
		if delete(choices, p.parameter()); p.value == "" && searchParameter().MatchString(p.parameter()) && l.FixedTargetURL != "" {
			name := l.inputs.add(p.parameter(), property{Description: "Words to search for", Default: ""})
			l.FixedTargetURL, l.Filters = strings.Replace(l.FixedTargetURL, p.lead, p.lead+"{"+name+"}", 1), append(l.Filters, Subject{Name: name, Value: Nonsense})
		}
	}
	for _, parameter := range slices.Sorted(maps.Keys(choices)) {
		if values := choices[parameter]; len(values) > 1 && len(values) <= mostChoices && l.FixedTargetURL != "" && !strings.Contains(page.URL, "#") {
			name := l.inputs.add(parameter, property{Enum: append([]string{""}, values...), Default: ""})
			l.FixedTargetURL += map[bool]string{true: "&", false: "?"}[strings.Contains(l.FixedTargetURL, "?")] + parameter + "={" + name + "}"
			// The first is mostly the one that the page starts with.
			l.Filters = append(l.Filters, Subject{Name: name, Value: values[1]})
		}
	}
	if l.InputSchema = l.inputs.schema(); l.Filters != nil {
		l.SampleURLs = nil
	}
}

// Fix puts a subject's value in the place of its input, which was not seen to choose the page.
func (l *Learned) Fix(subject Subject) {
	value := map[string]string{subject.Name: subject.Value}
	l.Subjects = slices.DeleteFunc(slices.Clone(l.Subjects), func(other Subject) bool { return other == subject })
	l.FixedTargetURL, l.Description = template.FillURL(l.FixedTargetURL, value), template.FillText(l.Description, value)
	if l.Requests != nil {
		l.Requests = []byte(template.FillURL(string(l.Requests), value))
	}
	l.inputs.remove(subject.Name)
	l.InputSchema = l.inputs.schema()
}
