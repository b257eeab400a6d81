package openapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"

	"apimemcp/compiler/words"
	"apimemcp/runtime/template"
)

const maxDescription = 300

var readingVerbs = strings.Fields("get list find fetch search retrieve return read show check")

// afterAcronym finds where a word follows one, as in getHTTPStatus, but not the plural in listIDs.
var afterAcronym = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([A-Z]{2})([A-Z][a-z]{2})`) })

// builder makes the template of one operation.
type builder struct {
	*openapi3.Operation
	document *Document
	options  Options
	item     *openapi3.PathItem
	// path gains the slots of its parameters.
	base, path string

	call     template.Call
	query    []string
	inputs   object
	required []string
	// nodesLeft is how many more schemas the inputs may have within them.
	nodesLeft int
	// variables has those of the inputs, which must differ too.
	variables map[string]bool
	// queried has the input of each plain query parameter.
	queried []queried
	// sent has the place and lower-case name of what carries a credential.
	sent    []string
	isPaged bool
	notes   []string
}

func newBuilder(document *Document, options Options, method, path string, item *openapi3.PathItem, operation *openapi3.Operation) *builder {
	return &builder{
		Operation: operation, document: document, options: options, item: item, path: "/" + strings.TrimPrefix(path, "/"),
		call: template.Call{Method: method, Headers: map[string]string{}}, inputs: object{}, variables: map[string]bool{}, nodesLeft: maxNodes,
	}
}

func (b *builder) servers() openapi3.Servers {
	switch {
	case b.Servers != nil && len(*b.Servers) > 0:
		return *b.Servers
	case len(b.item.Servers) > 0:
		return b.item.Servers
	}
	return b.document.Servers
}

func (b *builder) note(format string, args ...any) {
	b.notes = append(b.notes, fmt.Sprintf(format, args...))
}

// build gives the operation its Key even if it fails.
func (b *builder) build() (made Operation, err error) {
	made.Key = b.call.Method + " " + b.path
	made.ID = strings.Join(words.ASCII(afterAcronym().ReplaceAllString(b.OperationID, "$1 $2")), "-")
	if made.ID == "" {
		made.ID = strings.Join(words.ASCII(strings.ReplaceAll(made.Key, "/{", " by ")), "-")
	}
	if made.Description = oneLine(cmp.Or(strings.TrimSpace(b.Summary), strings.TrimSpace(b.Description), made.Key), maxDescription); b.Deprecated {
		made.Description = "Deprecated. " + made.Description
	}
	b.call.Writes = !b.call.MayWrite() && b.namesWrite()
	b.authenticate()
	if err := b.parameters(); err != nil {
		return made, err
	}
	if err := b.body(); err != nil {
		return made, err
	}
	reply := b.reply(&made)
	made.Paginate = b.paginate(reply)
	// The document vouches for the reply's form, so an empty one is no sign of a broken template.
	made.AllowEmpty, made.Notes = true, b.notes
	if b.call.URL, _, _ = strings.Cut(b.base+b.path, "#"); b.query != nil {
		b.call.URL += map[bool]string{false: "?", true: "&"}[strings.Contains(b.call.URL, "?")] + strings.Join(b.query, "&")
	}
	if len(b.inputs) > 0 {
		inputs := object{"type": "object", "properties": b.inputs}
		if b.required != nil {
			inputs["required"] = b.required
		}
		made.InputSchema = encode(inputs)
	}
	made.Requests = encode([]template.Call{b.call})
	return made, nil
}

// namesWrite finds a GET that changes something, such as createPad. Its words may also be nouns, as in the operation cancelFee,
// so one name that says "get" or "list" speaks against the others.
func (b *builder) namesWrite() bool {
	names := []string{b.OperationID, b.Summary, path.Base(b.path)}
	if slices.ContainsFunc([]string{b.OperationID, path.Base(b.path)}, words.Destroys) {
		return true
	}
	var verbs []string
	for _, name := range names {
		if parts := words.Split(name); len(parts) > 0 && !strings.HasPrefix(name, "{") {
			verbs = append(verbs, parts[0])
		}
	}
	isRead := func(verb string) bool { return slices.Contains(readingVerbs, words.Singular(verb)) }
	// These two mostly begin names such as follow_requests.
	isWrite := func(verb string) bool {
		return verb == "set" || (words.NamesWrite(verb) && verb != "follow" && verb != "like")
	}
	return !slices.ContainsFunc(verbs, isRead) && slices.ContainsFunc(verbs, isWrite)
}

// encode is for values that came from JSON.
func encode(value any) json.RawMessage {
	text, _ := template.JSON(value, "")
	return text
}

// reply sets what the template expects of a good reply, and returns the schema of its JSON, if it has just one.
func (b *builder) reply(made *Operation) *openapi3.Schema {
	responses := b.Responses.Map()
	statuses := slices.DeleteFunc(slices.Sorted(maps.Keys(responses)), func(status string) bool { return !strings.HasPrefix(status, "2") })
	var schemas []*openapi3.SchemaRef
	isTyped := true
	for _, status := range statuses {
		content := cmp.Or(cmp.Or(responses[status], &openapi3.ResponseRef{}).Value, &openapi3.Response{}).Content
		mediaType, media := choose(content, isJSON)
		switch {
		case media == nil && len(content) == 1 && content["text/html"] != nil && len(statuses) == 1:
			made.Source = "document.body.innerHTML"
		case media != nil && b.call.Headers["Accept"] == "" && !strings.Contains(mediaType, "*"):
			b.call.Headers["Accept"] = mediaType
		}
		// Whatever the document says, a text or a file is read as it comes.
		if media == nil || !slices.Contains([]string{"object", "array"}, kindOf(merged(media.Schema))) {
			isTyped = false
		} else if !slices.ContainsFunc(schemas, func(known *openapi3.SchemaRef) bool { return known.Value == media.Schema.Value }) {
			schemas = append(schemas, media.Schema)
		}
	}
	if !isTyped || schemas == nil || b.call.Method == http.MethodHead {
		return nil
	}
	if made.OutputSchema = encode(outputSchema(schemas)); len(schemas) > 1 {
		return nil
	}
	return merged(schemas[0])
}

func isJSON(mediaType string) bool {
	return (strings.HasSuffix(mediaType, "json") && namesJSON(mediaType)) || mediaType == "*/*"
}

// namesJSON is false of the types that have a value on each line.
func namesJSON(mediaType string) bool {
	isInType := func(part string) bool { return strings.Contains(mediaType, part) }
	return isInType("json") && !slices.ContainsFunc([]string{"ndjson", "jsonl", "json-seq"}, isInType)
}

// choose gives the shortest media type that fits, and so application/json before its variants.
func choose(content openapi3.Content, fits func(mediaType string) bool) (string, *openapi3.MediaType) {
	for _, name := range slices.SortedFunc(maps.Keys(content), func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }) {
		if bare, _, _ := strings.Cut(strings.ToLower(name), ";"); fits(strings.TrimSpace(bare)) {
			return name, cmp.Or(content[name], &openapi3.MediaType{})
		}
	}
	return "", nil
}
