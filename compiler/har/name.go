package har

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"apimemcp/compiler"
	"apimemcp/runtime/template"
)

var (
	// The operation's name, or else its first field.
	graphQLName = pattern(`(?:query|mutation|subscription)\s+(\w+)|\{\s*(\w+)`)
	verb        = pattern(`^(get|list|find|search|query|suggest|autocomplete|login|logout|signin|sign|log|register|create|add|update|edit|set|save|delete|remove|send|submit|check|checkout|cancel|refresh)$`)
)

// nameOf gives an id such as list-users, get-user or create-order.
func nameOf(op *operation, c *call) string {
	const longest = 48
	words := selectorWords(c)
	if len(words) == 0 {
		words = pathWords(op, c)
	}
	// A form's page and its submission often share an address.
	if c.showsForm && len(words) > 0 && words[0] != "get" {
		words = slices.Insert(words, 0, "get")
	}
	id := strings.Join(words, "-")
	if id = strings.Trim(id[:min(len(id), longest)], "-"); compiler.CheckID(id) != nil {
		return strings.Trim("call-"+id, "-")
	}
	return id
}

func selectorWords(c *call) (words []string) {
	for _, f := range c.fields {
		switch {
		case template.IsGraphQL(f.name, f.value) && words == nil:
			if match := graphQLName().FindStringSubmatch(f.value); match != nil {
				words = wordsOf(match[1] + match[2])
			}
		case f.name == "operationName" && f.value != "":
			return wordsOf(f.value)
		case f.selects() && words == nil && f.name != "sha256Hash" && f.name != "_method":
			words = wordsOf(f.value)
		}
	}
	return words
}

func pathWords(op *operation, c *call) []string {
	var nouns []string
	endsInID := false
	for _, segment := range op.segments {
		switch {
		case segment == wildcard && nouns != nil:
			nouns[len(nouns)-1], endsInID = singular(nouns[len(nouns)-1]), true
		case segment != wildcard && segment != "" && !versionWord().MatchString(segment) && !strings.Contains(segment, "%"):
			nouns, endsInID = append(nouns, strings.TrimSuffix(segment, path.Ext(segment))), false
		}
	}
	nouns = nouns[max(0, len(nouns)-2):]
	if len(nouns) == 0 {
		return wordsOf(op.method + " " + op.hostWord())
	}
	last := nouns[len(nouns)-1]
	if own := wordsOf(last); len(own) > 0 && verb().MatchString(own[0]) {
		return wordsOf(last + " " + strings.Join(nouns[:len(nouns)-1], " "))
	}
	action := map[string]string{http.MethodGet: "get", http.MethodPost: "create", http.MethodPut: "update", http.MethodPatch: "update"}[op.method]
	switch isPlural := singular(last) != last && !endsInID; {
	case op.method == http.MethodGet && (isPlural || (!endsInID && strings.HasPrefix(string(c.read().JSON), "["))):
		action = "list"
	case op.method == http.MethodPost && isPlural:
		nouns[len(nouns)-1] = singular(last)
	case op.method == http.MethodPost:
		action = "submit"
	}
	return wordsOf(cmp.Or(action, op.method) + " " + strings.Join(nouns, " "))
}

// hostWord is the first label of the host that says something.
func (op *operation) hostWord() string {
	words := slices.DeleteFunc(wordsOf(op.origin), func(word string) bool {
		return word == "http" || word == "https" || word == "www" || integer().MatchString(word)
	})
	return append(words, "")[0]
}

func describe(op *operation, c *call, made template.Call) string {
	address, _, _ := strings.Cut(strings.TrimPrefix(made.URL, op.origin), "?")
	description := fmt.Sprintf("%s %.300s on %s", op.method, address, c.url.Host)
	if words := selectorWords(c); len(words) > 0 {
		description += fmt.Sprintf(": %.100s", strings.Join(words, " "))
	}
	return description + "."
}

// distinguish makes ids unique: by host where that tells them apart, else by number.
func distinguish(candidates []Candidate) {
	hosts := map[string][]string{}
	for _, candidate := range candidates {
		hosts[candidate.ID] = append(hosts[candidate.ID], candidate.host)
	}
	taken := map[string]bool{}
	for i := range candidates {
		candidate := &candidates[i]
		if slices.ContainsFunc(hosts[candidate.ID], func(host string) bool { return host != candidate.host }) && candidate.host != "" {
			candidate.ID = fmt.Sprintf("%.10s-%s", candidate.host, candidate.ID)
		}
		candidate.ID = numbered(candidate.ID, "-", func(id string) bool { return taken[id] })
		taken[candidate.ID] = true
	}
}
