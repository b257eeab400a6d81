package emit

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"strings"

	"apimemcp/runtime/schema"
	"apimemcp/runtime/template"
)

type object = map[string]any

// UsualServer is where `apimemcp serve` answers unless it is told otherwise.
const UsualServer = "http://127.0.0.1:3000"

// Service is the server that an OpenAPI document describes.
type Service struct {
	URL, Version string
	NeedsToken   bool
	// Site, if set, asks for that site's own routes, whose bodies are the inputs.
	Site string
}

// failures are the statuses of a run that gives no data.
var failures = []struct{ status, name, description string }{
	{"202", "InputRequired", "Nothing ran, since inputs are missing. `missing` names them."},
	{"400", "InvalidInput", "The request is wrong."},
	{"502", "SiteFailed", "The site or the script failed. `errorCode` says how."},
	{"504", "Timeout", "The deadline passed."},
	{"default", "Refused", "The call was refused: 401 without the token, 403 denied, 404 no such template, 413 too large, 503 busy."},
}

// OpenAPI returns an OpenAPI 3.1 document with an operation for each template. An API should
// have its Example only if all of its samples succeeded.
func OpenAPI(apis []API, service Service) ([]byte, error) {
	paths, schemas, responses := object{}, commonSchemas(), object{}
	for _, failure := range failures {
		responses[failure.name] = object{"description": failure.description, "content": content(reference("schemas", "Failure"), nil)}
	}
	title, prefix := "apimemcp", "/api/run/"
	if service.Site != "" {
		title, prefix = service.Site, "/api/sites/"+url.PathEscape(service.Site)+"/call/"
	}
	for _, api := range apis {
		operation, err := describeOperation(api, schemas, service.Site != "")
		if err != nil {
			return nil, fmt.Errorf("describe %s: %w", api.Template.ID, err)
		}
		paths[prefix+url.PathEscape(api.Template.ID)] = object{"post": operation}
	}
	security := []object{{"token": []string{}}}
	if !service.NeedsToken {
		security = append(security, object{})
	}
	return template.JSON(struct {
		OpenAPI    string   `json:"openapi"`
		Info       object   `json:"info"`
		Servers    []object `json:"servers"`
		Security   []object `json:"security"`
		Paths      object   `json:"paths"`
		Components object   `json:"components"`
	}{
		"3.1.0", object{"title": title, "version": service.Version, "description": "Each operation runs one template."},
		[]object{{"url": service.URL}}, security, paths,
		object{
			"schemas": schemas, "responses": responses,
			"securitySchemes": object{"token": object{"type": "http", "scheme": "bearer", "description": "The server's MCP_AUTH_TOKEN."}},
			"parameters": object{
				"IdempotencyKey": header("Idempotency-Key", "A second call with the same key gets the first one's result, and does not run again."),
				"EndUser":        header("X-End-User", "The user of yours whose logins and history the run has. Needs the token."),
			},
		},
	}, "  ")
}

// describeOperation adds the template's own schemas to schemas.
func describeOperation(api API, schemas object, inputsAreBody bool) (object, error) {
	t := api.Template
	inputName, dataName := t.ID+".input", t.ID+".data"
	properties, required := runOptions(), []string{}
	switch {
	case t.Calls != nil:
	case t.FixedTargetURL == "":
		properties["url"], required = typed("string", "A page on "+t.Domain+"."), append(required, "url")
	default:
		properties["url"] = typed("string", "Another page than the usual one.")
	}
	inputs, err := inputsOf(t)
	if err != nil {
		return nil, err
	}
	if t.InputSchema != nil {
		input := inputSchema(t, inputs, inputName)
		schemas[inputName], properties["input"] = input, reference("schemas", inputName)
		if input["required"] != nil {
			required = append(required, "input")
		}
	}
	schemas[dataName] = dataSchema(t, dataName)

	request := object{"type": "object", "properties": properties}
	if len(required) > 0 {
		request["required"] = required
	}
	result := object{"type": "object", "required": []string{"success", "data", "meta"}, "properties": object{
		"success": object{"type": "boolean"}, "data": reference("schemas", dataName), "meta": reference("schemas", "Meta"),
	}}
	sent, received := verifiedExample(api)
	parameters, isRequired := []object{reference("parameters", "IdempotencyKey"), reference("parameters", "EndUser")}, len(required) > 0
	if inputsAreBody {
		input, _ := schemas[inputName].(object)
		input, sent = withPage(t, input, sent)
		schemas[inputName], request, isRequired = input, reference("schemas", inputName), input["required"] != nil
		for name := range strings.FieldsSeq("select timeoutMs connectionId useSavedCookies") {
			parameters = append(parameters, object{"name": name, "in": "query", "schema": properties[name]})
		}
	}
	responses := object{"200": object{"description": "The data. With `select` it has only the paths named.", "content": content(result, received)}}
	for _, failure := range failures {
		responses[failure.status] = reference("responses", failure.name)
	}
	operation := object{
		"operationId": t.ID, "tags": []string{t.Domain}, "summary": oneLine(cmp.Or(t.Description, "Get data from "+t.Domain)),
		"parameters":  parameters,
		"requestBody": object{"required": isRequired, "content": content(request, sent)},
		"responses":   responses,
	}
	if t.MayWrite() {
		operation["description"] = "A run can change things on the site. Send an Idempotency-Key if you may repeat the call."
	}
	return operation, nil
}

// withPage puts the page's URL among the inputs, in their schema and in a run's example. Either may be nil.
func withPage(t *template.Template, input, run object) (_, example object) {
	if input == nil {
		input = object{"type": "object"}
	}
	if run != nil {
		example = object{}
		values, _ := run["input"].(object)
		maps.Copy(example, values)
	}
	declared, _ := schema.ParseInputs(t.InputSchema) // The compiler found it valid.
	page, isRequired := declared.URLArgument(t)
	if page == nil {
		return input, example
	}
	properties := object{schema.URLArgument: page}
	own, _ := input["properties"].(object)
	maps.Copy(properties, own)
	if input["properties"] = properties; isRequired {
		required, _ := input["required"].([]string)
		input["required"] = append(required, schema.URLArgument)
	}
	if run["url"] != nil {
		example[schema.URLArgument] = run["url"]
	}
	return input, example
}

func runOptions() object {
	return object{
		"select": object{
			"type": "array", "items": object{"type": "string"}, "description": "Return only these paths of the data, such as results[].{id,title}.",
		},
		"timeoutMs":       object{"type": "integer", "minimum": 1, "maximum": template.MaxTimeout.Milliseconds(), "description": "The deadline."},
		"cookieString":    typed("string", "Cookies as in a Cookie header. Sent only to the site."),
		"useSavedCookies": typed("boolean", "Use the template's saved cookies."),
		"connectionId":    typed("string", "Sign in with this app connection."),
		"proxyUrl":        typed("string", "An http, https or socks5 proxy."),
	}
}

func commonSchemas() object {
	text, whole := object{"type": "string"}, object{"type": "integer"}
	texts := object{"type": "array", "items": text}
	return object{
		"Meta": object{"type": "object", "required": strings.Fields("url templateId"), "properties": object{
			"url": text, "templateId": text, "domainMatched": text, "durationMs": whole, "timestamp": text, "finalUrl": text,
			"status": whole, "engine": text, "runId": text, "warnings": texts, "drift": texts,
		}},
		"Failure": object{"type": "object", "required": strings.Fields("success error"), "properties": object{
			"success": object{"type": "boolean"}, "error": typed("string", "What happened, and what to do next."), "errorCode": text,
			"missing": texts, "meta": reference("schemas", "Meta"),
		}},
	}
}

func typed(kind, description string) object {
	return object{"type": kind, "description": description}
}

func header(name, description string) object {
	return object{"name": name, "in": "header", "description": description, "schema": object{"type": "string"}}
}

func reference(section, name string) object {
	return object{"$ref": "#/components/" + section + "/" + name}
}

func content(schema, example object) object {
	media := object{"schema": schema}
	if example != nil {
		media["examples"] = object{"verified": object{"summary": "From a real run, shortened", "value": example}}
	}
	return object{"application/json": media}
}
