package har

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"apimemcp/compiler"
	"apimemcp/compiler/words"
	"apimemcp/runtime/template"
)

var (
	// The operation's name, or else its first field.
	graphQLName = pattern(`(?:query|mutation|subscription)\s+(\w+)|\{\s*(\w+)`)
	verb        = pattern(`^(get|list|find|search|query|suggest|autocomplete|login|logout|signin|sign|log|register|create|add|update|edit|set|save|delete|` +
		`remove|send|submit|check|checkout|cancel|refresh)$`)
)

// nameOf gives an id such as list-users, get-user or create-order.
func nameOf(op *operation, c *call) string {
	const longest = 48
	terms := selectorWords(c)
	if len(terms) == 0 {
		terms = pathWords(op, c)
	}
	// A form's page and its submission often share an address.
	if c.showsForm && len(terms) > 0 && terms[0] != "get" {
		terms = slices.Insert(terms, 0, "get")
	}
	id := strings.Join(terms, "-")
	if id = strings.Trim(id[:min(len(id), longest)], "-"); compiler.CheckID(id) != nil {
		return strings.Trim("call-"+id, "-")
	}
	return id
}

func selectorWords(c *call) (terms []string) {
	for _, f := range c.fields {
		switch {
		case template.IsGraphQL(f.name, f.value) && terms == nil:
			if match := graphQLName().FindStringSubmatch(f.value); match != nil {
				terms = words.ASCII(match[1] + match[2])
			}
		case f.name == "operationName" && f.value != "":
			return words.ASCII(f.value)
		case f.selects() && terms == nil && f.name != "sha256Hash" && f.name != "_method":
			terms = words.ASCII(f.value)
		}
	}
	return terms
}

func pathWords(op *operation, c *call) []string {
	var nouns []string
	endsInID := false
	for _, segment := range op.segments {
		switch {
		case segment == wildcard && nouns != nil:
			nouns[len(nouns)-1], endsInID = words.Singular(nouns[len(nouns)-1]), true
		case segment != wildcard && segment != "" && !versionWord().MatchString(segment) && !strings.Contains(segment, "%"):
			nouns, endsInID = append(nouns, strings.TrimSuffix(segment, path.Ext(segment))), false
		}
	}
	nouns = nouns[max(0, len(nouns)-2):]
	if len(nouns) == 0 {
		return words.ASCII(op.method + " " + op.hostWord())
	}
	last := nouns[len(nouns)-1]
	if own := words.ASCII(last); len(own) > 0 && verb().MatchString(own[0]) {
		return words.ASCII(last + " " + strings.Join(nouns[:len(nouns)-1], " "))
	}
	action := map[string]string{http.MethodGet: "get", http.MethodPost: "create", http.MethodPut: "update", http.MethodPatch: "update"}[op.method]
	switch isPlural := words.Singular(last) != last && !endsInID; {
	case op.method == http.MethodGet && (isPlural || (!endsInID && strings.HasPrefix(string(c.read().JSON), "["))):
		action = "list"
	case op.method == http.MethodPost && isPlural:
		nouns[len(nouns)-1] = words.Singular(last)
	case op.method == http.MethodPost:
		action = "submit"
	}
	return words.ASCII(cmp.Or(action, op.method) + " " + strings.Join(nouns, " "))
}

// hostWord is the first label of the host that says something.
func (op *operation) hostWord() string {
	terms := slices.DeleteFunc(words.ASCII(op.origin), func(word string) bool {
		return word == "http" || word == "https" || word == "www" || integer().MatchString(word)
	})
	return append(terms, "")[0]
}

func describe(op *operation, c *call, made template.Call) string {
	address, _, _ := strings.Cut(strings.TrimPrefix(made.URL, op.origin), "?")
	description := fmt.Sprintf("%s %.300s on %s", op.method, address, c.url.Host)
	if terms := selectorWords(c); len(terms) > 0 {
		description += fmt.Sprintf(": %.100s", strings.Join(terms, " "))
	}
	return description + "."
}

// distinguish makes ids unique: by host or by a word of the path where that tells them apart, else by number.
func distinguish(candidates []Candidate) {
	hosts := map[string][]string{}
	for _, candidate := range candidates {
		hosts[candidate.ID] = append(hosts[candidate.ID], candidate.host)
	}
	taken, pathWords := map[string]bool{}, map[string][]string{}
	for i := range candidates {
		candidate := &candidates[i]
		if slices.ContainsFunc(hosts[candidate.ID], func(host string) bool { return host != candidate.host }) && candidate.host != "" {
			candidate.ID = fmt.Sprintf("%.10s-%s", candidate.host, candidate.ID)
		}
		if others, clashes := pathWords[candidate.ID]; !clashes {
			pathWords[candidate.ID] = candidate.words
		} else if at := slices.IndexFunc(candidate.words, func(word string) bool { return !slices.Contains(others, word) }); at >= 0 {
			candidate.ID += fmt.Sprintf("-%.12s", candidate.words[at])
		}
		candidate.ID = words.Numbered(candidate.ID, "-", func(id string) bool { return taken[id] })
		taken[candidate.ID] = true
	}
}
