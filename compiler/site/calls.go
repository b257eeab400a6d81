package site

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"apimemcp/compiler/har"
	"apimemcp/compiler/words"
	"apimemcp/runtime/template"
)

// endpoint is the calls that differ only in their things and their filters.
type endpoint struct {
	role string
	// path is that of the data in the first call's reply, and subjects are the things that this call names.
	path     string
	subjects []Subject
	// keyMember is the member of a record that holds what it is asked for by.
	keyMember string
	calls     []Call
	pages     kind
}

// callTemplates repeat the calls by which pages fetch their data. They give all of a record's members, and need no browser.
func callTemplates(d *Descriptor, pages []*Page) (all []Learned) {
	var endpoints []*endpoint
	byKey := map[string]*endpoint{}
	for _, page := range pages {
		for _, found := range endpointsOf(&d.Things, page) {
			if known := byKey[found.key()]; known != nil {
				// A dashboard shows a few rows of what a list shows in full.
				if known.calls[0].isUnseen = known.calls[0].isUnseen && found.calls[0].isUnseen; found.calls[0].rows > known.calls[0].rows && known.role == asList {
					found.calls[0].isUnseen = known.calls[0].isUnseen
					*known, *found = *found, *known
				}
				for _, c := range found.calls {
					known.calls = append(known.calls, c.about(found.subjects, known.subjects))
				}
				known.pages = append(known.pages, found.pages...)
			} else {
				byKey[found.key()], endpoints = found, append(endpoints, found)
			}
		}
	}
	for _, e := range endpoints {
		// A body that was made for one thing may name it in ways that we cannot see, so it must have served for two, or be the only one.
		isTailored := e.calls[0].Body != nil && d.Things.Subjects(e.pages[0].URL) != nil && len(e.pages) == 1 &&
			slices.ContainsFunc(endpoints, func(other *endpoint) bool { return other != e && other.operation() == e.operation() })
		isSpare := e.role == asList && e.calls[0].isUnseen && slices.ContainsFunc(endpoints, func(other *endpoint) bool {
			return other.role == asList && !other.calls[0].isUnseen && d.Things.callNoun(other.calls[0].URL) == d.Things.callNoun(e.calls[0].URL)
		})
		if isTailored || isSpare {
			continue
		}
		if l, err := e.learn(d); err == nil {
			all = append(all, l)
		}
	}
	return all
}

// endpointsOf has a page's lists, and the fullest record of its thing.
func endpointsOf(things *Things, page *Page) (found []*endpoint) {
	own := things.Subjects(page.URL)
	var record *endpoint
	for _, c := range page.Calls {
		e := &endpoint{role: asList, path: c.listPath, calls: []Call{c}, pages: kind{page}}
		e.subjects = slices.DeleteFunc(slices.Clone(own), func(subject Subject) bool { return !c.names(subject.Value) })
		if c.Query != "" {
			e.role = asResults
		} else if len(e.subjects) > 0 && e.subjects[len(e.subjects)-1] == own[len(own)-1] {
			innermost := &e.subjects[len(e.subjects)-1]
			address, _, _ := strings.Cut(c.URL, "?")
			path, keyMember := c.recordPath(*innermost)
			isLast := strings.HasSuffix(strings.TrimSuffix(strings.TrimSuffix(address, "/"), ".json"), "/"+innermost.Value)
			if (keyMember != "" && (isLast || !HasPart(address, innermost.Value))) || (isLast && c.rows == 0 && gjson.ParseBytes(c.Reply).IsObject()) {
				// The page's address may say what it shows of the thing, and the call's says what the thing is.
				if isLast {
					innermost.Name = cmp.Or(camel(words.Singular(things.callNoun(c.URL))), innermost.Name)
				}
				if e.role, e.path, e.keyMember = asRecord, path, keyMember; record == nil || len(c.Reply) > len(record.calls[0].Reply) {
					record = e
				}
				continue
			}
		}
		if c.rows > 0 {
			found = append(found, e)
		}
	}
	if record != nil {
		found = append(found, record)
	}
	return found
}

// names reports whether a text is a whole value of the call, and not its page number.
func (c *Call) names(text string) bool {
	return slices.ContainsFunc(parseAddress(c.URL).parts, func(p part) bool { return p.text() == text && !isPaging(p.parameter()) }) ||
		strings.Contains(string(c.Body), `:"`+text+`"`) ||
		slices.ContainsFunc(gjson.GetBytes(c.Body, "variables.@values").Array(), func(value gjson.Result) bool { return value.Raw == text })
}

func isPaging(parameter string) bool {
	return slices.ContainsFunc(words.Split(parameter), func(word string) bool { return isAmong(word, "page offset limit skip size") })
}

// about is the call as it would be for other things.
func (c Call) about(own, others []Subject) Call {
	a := parseAddress(c.URL)
	for n, subject := range own {
		for i, p := range a.parts {
			if p.text() == subject.Value && !isPaging(p.parameter()) {
				a.parts[i].value = template.FillURL("/{thing}", map[string]string{"thing": others[n].Value})[1:]
			}
		}
		asValue := regexp.MustCompile(`(:\s*"?)` + regexp.QuoteMeta(subject.Value) + `([",}])`)
		c.Body = asValue.ReplaceAll(c.Body, []byte("${1}"+strings.ReplaceAll(others[n].Value, "$", "$$")+"${2}"))
	}
	c.URL = a.String()
	return c
}

// operation is the same for the endpoints that differ only in their bodies' values.
func (e *endpoint) operation() string {
	path, _, _ := strings.Cut(e.calls[0].URL, "?")
	return e.role + path + gjson.GetBytes(e.calls[0].Body, "[operationName,query]").Raw
}

func (e *endpoint) key() string {
	places := slices.Repeat([]Subject{{Value: "-"}}, len(e.subjects))
	c := e.calls[0].about(e.subjects, places)
	key := []string{fmt.Sprint(e.role, len(places), c.Method), strings.ReplaceAll(string(c.Body), cmp.Or(c.Query, "\x00"), "")}
	for _, p := range parseAddress(c.URL).parts {
		if p.parameter() == "" || p.isOwn() || p.value == "-" {
			key = append(key, p.lead, map[bool]string{true: "*", false: p.value}[isID(p.value) || p.value == c.Query])
		}
	}
	return strings.Join(key, " ")
}

// recording ends with the first call. It has no cookie and no stored token, which tokens has by header, with a place for it.
func (e *endpoint) recording(stored map[string]string) (_ har.Recording, tokens map[string]string) {
	recording, tokens := har.Recording{Typed: []har.Typed{}}, map[string]string{}
	for _, c := range slices.Backward(e.calls) {
		c.Header, c.ReplyHeader = c.Header.Clone(), c.ReplyHeader.Clone()
		c.Header.Del("Cookie")
		c.ReplyHeader.Del("Set-Cookie")
		for name, values := range c.Header {
			scheme, value := values[0][:strings.LastIndex(values[0], " ")+1], values[0][strings.LastIndex(values[0], " ")+1:]
			if stored[value] != "" {
				tokens[name] = scheme + "{vault:" + stored[value] + "}"
				c.Header.Del(name)
			}
		}
		recording.Exchanges = append(recording.Exchanges, c.Exchange)
	}
	for _, subject := range e.subjects {
		recording.Typed = append(recording.Typed, har.Typed{Name: subject.Name, Value: subject.Value})
	}
	if query := e.calls[0].Query; query != "" {
		recording.Typed = append(recording.Typed, har.Typed{Name: "query", Value: query})
	}
	return recording, tokens
}

func (e *endpoint) learn(d *Descriptor) (l Learned, err error) {
	// The filters of a search are those of one try, and a parameter with the page's number cannot be left out.
	if e.role != asList || innerPage().MatchString(e.calls[0].URL) {
		e.calls = e.calls[:1]
	}
	first := e.calls[0]
	recording, tokens := e.recording(d.Tokens)
	candidate, err := har.LearnOne([]har.Recording{recording}, har.Goal{Whole: true, Path: e.path})
	var calls []template.Call
	if err = cmp.Or(err, json.Unmarshal(candidate.Requests, &calls)); err != nil {
		return l, err
	}
	// A credential that no page has stored would be the crawl's own. The trial shows whether the call does without.
	maps.DeleteFunc(calls[0].Headers, func(_, value string) bool { return strings.Contains(value, "{vault:") })
	if text := string(encode(calls)) + string(candidate.InputSchema); len(calls) > 1 || strings.Contains(text, "{vault:") || holdsToken(text, d.Tokens) {
		return l, fmt.Errorf("%s needs a credential", candidate.ID)
	} else if calls[0].Headers == nil {
		calls[0].Headers = map[string]string{}
	}
	maps.Copy(calls[0].Headers, tokens)
	l = Learned{Definition: candidate.Definition, Subjects: e.subjects, inputs: newInputs(), Query: first.Query}
	l.Requests, l.ReadOnly, l.Origin.Pages = encode(calls), first.Method == http.MethodPost, []string{e.pages[0].ID}
	for _, page := range e.pages {
		if !first.isUnseen {
			l.standsFor = append(l.standsFor, e.role+page.ID)
		}
	}
	if e.role != asRecord {
		l.Pagers, l.MayGoOn = e.pagers(l.Paginate), e.mayGoOn()
	}
	l.Paginate = nil
	if e.describe(&l, &d.Things, calls[0]); first.dated != nil {
		l.Description += " It leaves out the page's " + quoted(strings.Join(first.dated, ", ")) + ", which held a date."
	}
	return l, nil
}

// holdsToken reports whether a text has a stored value, other than the id or the name of something.
func holdsToken(text string, stored map[string]string) bool {
	for value, name := range stored {
		if !isAmong(last(words.Split(name)), "id uuid slug name") && (strings.Contains(text, value) || strings.Contains(text, url.QueryEscape(value))) {
			return true
		}
	}
	return false
}

// callNoun is the last word of a call's path that says what it is about, or "".
func (t *Things) callNoun(rawURL string) string {
	path, _, _ := strings.Cut(rawURL, "?")
	for _, word := range slices.Backward(t.ownWords(parseAddress(path))) {
		terms := slices.DeleteFunc(words.Split(word), func(term string) bool {
			return isAmong(term, "api rest graphql gql ajax json rpc list all get find search query fetch slug by id data create update save add new")
		})
		if len(terms) > 0 {
			return kebab(strings.Join(terms, " "))
		}
	}
	return ""
}

func (e *endpoint) describe(l *Learned, things *Things, made template.Call) {
	const mostNames = 12
	noun, sample := things.callNoun(e.calls[0].URL), at(e.calls[0].Reply, e.path)
	if made.GraphQL() != nil || noun == "" {
		noun = cmp.Or(kebab(last(strings.Split(e.path, "."))), l.ID)
	}
	if e.role != asRecord {
		noun, sample = words.Plural(noun), sample.Get("0")
		l.Leads = asRecord + noun
	}
	names := gjson.Get(sample.Raw, "@keys").Array()
	members := strings.Join(mappedStrings(names[:min(len(names), mostNames)]), ", ") + map[bool]string{true: " and more"}[len(names) > mostNames]
	address, _, _ := strings.Cut(PathOf(made.URL), "?")
	switch e.role {
	case asRecord:
		l.ID = cmp.Or(kebab(e.subjects[len(e.subjects)-1].noun()), words.Singular(noun))
		if len(e.subjects) == 1 && e.keyMember != "" {
			l.Reads, l.LinkField = asRecord+words.Plural(noun), e.keyMember
		}
		l.Description = fmt.Sprintf("Read one %s, from %s. Returns %.300s.", l.ID, address, members)
	case asResults:
		l.ID, l.Description = "search-"+noun, fmt.Sprintf("Search the %s, at %s. Each has %.300s.", noun, address, members)
		if e.calls[0].IsSiteWide {
			l.ID, l.Description = string(ForSearch), fmt.Sprintf("Search the site. Each result has %.300s.", members)
		}
	default:
		if l.ID = noun; len(e.subjects) > 0 && words.Plural(kebab(e.subjects[len(e.subjects)-1].noun())) != noun {
			l.ID = cmp.Or(kebab(e.subjects[len(e.subjects)-1].noun()+" "+noun), noun)
		}
		l.Description = fmt.Sprintf("List the %s, from %s. Each has %.300s.", noun, address, members)
	}
}

func mappedStrings(values []gjson.Result) (texts []string) {
	for _, value := range values {
		texts = append(texts, value.String())
	}
	return texts
}
