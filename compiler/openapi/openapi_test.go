package openapi

import (
	"errors"
	"net/url"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"apimemcp/compiler"
)

func convert(text string, options Options) ([]Operation, error) {
	document, err := Parse([]byte(text), &url.URL{Path: "api.yaml"}, func(*url.URL) ([]byte, error) { return nil, errors.New("no other file") })
	if err != nil {
		return nil, err
	}
	operations, _, err := document.Operations(options)
	return operations, err
}

const (
	version3 = "openapi: 3.1.0\ninfo: {title: T, version: 1.0}\nservers: [{url: 'https://{host}/v1', variables: {host: {default: api.test}}}]\n"
	version2 = "swagger: 2.0\ninfo: {title: T, version: 1}\nhost: api.test\nbasePath: /v1\nschemes: [http, https]\n"
	list     = "responses: {200: {description: d, content: {application/json: {schema: {type: array}}}}}"
	schemes  = `
components: {securitySchemes: {key: {type: apiKey, in: query, name: k}, basic: {type: http, scheme: basic}, oauth: {type: oauth2}}}
security: [{key: []}, {basic: []}, {oauth: []}]
paths: {/a: {get: {parameters: [{name: k, in: query}]}}}`
)

func TestOperations(t *testing.T) {
	for name, c := range map[string]struct {
		document string
		options  Options
		// want has the JSON at each path of the first operation.
		want map[string]string
	}{
		"styles": {document: version3 + `
paths:
  /a/{id}/x{m}:
    parameters: [{name: id, in: path, schema: {type: integer}}, {name: q, in: query, schema: {type: integer}}]
    get:
      operationId: findHTTPThings
      parameters:
      - {name: m, in: path, style: matrix, schema: {type: string}}
      - {name: q, in: query, required: true, schema: {type: string, enum: [2026-01-02, b]}}
      - {name: tag, in: query, schema: {type: array, items: {type: string}}}
      - {name: csv, in: query, explode: false, schema: {type: array}}
      - {name: or, in: query, style: pipeDelimited, schema: {type: array}}
      - {name: f, in: query, style: deepObject, schema: {properties: {min: {type: number}}}}
      - {name: page, in: query, schema: {type: object}}
      - {name: $where, in: query, content: {application/json: {schema: {type: object}}}}
      - {name: ID, in: header, schema: {type: string}}`, want: map[string]string{
			"templateId":            `"find-http-things"`,
			"Requests.0.url":        `"https://api.test/v1/a/{id}/x;m={m}?q={q}&tag={tag}&csv={csv:text}&or={or:pipes}&f={f:deep}&={page:deep}&%24where={where:json}"`,
			"Requests.0.headers.Id": `"{headerId}"`, "inputSchema.required": `["id","m","q"]`, "inputSchema.properties.q.enum": `["2026-01-02","b"]`,
		}},
		"a body's members are inputs, and its defaults are the server's": {document: version3 + `
paths: {'/a/{name}': {patch: {requestBody: {content: {application/merge-patch+json: {schema: {$ref: '#/components/schemas/Node'}}}},
  responses: {200: {description: d, content: {application/json: {schema: {$ref: '#/components/schemas/Node'}}}}}}}}
components: {schemas: {
  Node: {allOf: [{required: [name], properties: {name: {type: string}, id: {type: integer, readOnly: true}}},
    {properties: {public: {type: boolean, default: true, required: true}, password: {type: string}, example: {type: string},
      parent: {$ref: '#/components/schemas/Node'}, lost: {$ref: '#/components/schemas/Lost'}}}]}}}`, want: map[string]string{
			"templateId": `"patch-a-by-name"`,
			"Requests.0.json": `{"example":"{example}","lost":"{lost}","name":"{bodyName}","parent":"{parent}",` +
				`"password":"{password}","public":"{public}"}`,
			"Requests.0.headers.Content-Type": `"application/merge-patch+json"`, "inputSchema.required": `["name","bodyName"]`,
			"inputSchema.properties.public":                  `{"description":"(the server's default: true)","type":"boolean"}`,
			"inputSchema.properties.password.writeOnly":      "true",
			"outputSchema.$defs.Node.properties.parent.$ref": `"#/$defs/Node"`, "outputSchema.$defs.Node.properties.id.type": `["integer","null"]`,
		}},
		"a body that is a list": {document: version3 + `paths: {/a: {put: {requestBody: {content: {application/json: {schema: {type: array}}}}}}}`,
			want: map[string]string{"Requests.0.json": `"{body}"`}},
		"Swagger joins lists by commas": {document: version2 + `
consumes: [application/json]
definitions: {Made: {properties: {id: {type: integer}}}}
paths: {/a: {post: {responses: {201: {$ref: '#/definitions/Made'}}, parameters: [{name: ids, in: query, type: array, items: {type: integer}},
  {name: tag, in: formData, type: array, items: {type: string}, collectionFormat: multi}, {name: doc, in: formData, type: file}]}}}`,
			want: map[string]string{
				"Requests.0.url": `"https://api.test/v1/a?ids={ids:text}"`, "Requests.0.form": `{"doc":"{doc:file}","tag":"{tag}"}`,
				"Requests.0.headers.Content-Type": `"multipart/form-data"`, "outputSchema.$ref": `"#/$defs/Made"`,
			}},
		"a header before a query": {document: version3 + schemes, want: map[string]string{"Requests.0.headers.Authorization": `"Basic {vault:basic}"`}},
		"a chosen scheme and server": {document: version3 + schemes, options: Options{Auth: "key", Server: "http://other.test:81"},
			want: map[string]string{"Requests.0.url": `"http://other.test:81/v1/a?k={vault:key}"`, "inputSchema": ""}},
		"no credentials":     {document: version3 + schemes, options: Options{Auth: NoAuth}, want: map[string]string{"Requests.0.headers": ""}},
		"a GET that acts":    {document: version3 + `paths: {/user/logout: {get: {}}}`, want: map[string]string{"Requests.0.writes": "true"}},
		"a GET that creates": {document: version3 + `paths: {/pad: {get: {operationId: createPad}}}`, want: map[string]string{"Requests.0.writes": "true"}},
		"a GET of a fee":     {document: version3 + `paths: {/cancel_fee: {get: {summary: Gets the fee}}}`, want: map[string]string{"Requests.0.writes": ""}},
		"slips that would cost the whole document": {document: `
openapi: 3.0.0
info: {title: 2026}
servers: [{url: '//api.test:{port}/{version}', variables: {port: {default: 8443, enum: [8443]}, version: {default: v2}}}]
components: {schemas: {Thing: {properties: {id: {type: string, pattern: 1, maxLength: "9"}, tags: {$ref: '#/components/responses/Tags'}}}},
  responses: {Tags: {description: d}}, requestBodies: {links: {content: {application/x-ndjson: {schema: {type: array}}}}}}
paths: {'/a?page={page}': {post: {summary: 404, tags: [1], parameters: [{name: page, in: query}, {name: "", in: header}],
  requestBody: {$ref: '#/components/requestBodies/links'}, responses: {200: {$ref: '#/components/schemas/Thing'}}}}}`, want: map[string]string{
			"Requests.0.url": `"https://api.test:8443/v2/a?page={page}"`, "Requests.0.body": `"{body}"`, "description": `"404"`,
		}},
		"an offset from one": {options: Options{MaxPages: 3}, want: map[string]string{"paginate.param": `"offset"`, "inputSchema.properties.offset.default": "1"},
			document: version3 + `paths: {/a: {get: {parameters: [{name: page, in: query, schema: {type: object}},
  {name: offset, in: query, schema: {type: integer, minimum: 1}}], ` + list + `}}}`},
		"pages from zero": {document: version3 + `paths: {/a: {get: {parameters: [{name: page, in: query, schema: {type: integer, default: 0}}], ` + list + `}}}`,
			options: Options{MaxPages: 3}, want: map[string]string{"paginate": `{"param":"page","maxPages":3}`, "inputSchema.properties.page.default": "0"}},
		"a cursor": {document: version3 + `paths: {/a: {get: {parameters: [{name: page_token, in: query}], responses: {200: {description: d, content: {
  application/json: {schema: {properties: {rows: {type: array}, meta: {properties: {nextPageToken: {type: string}}}}}}}}}}}}`,
			options: Options{MaxPages: 3}, want: map[string]string{"paginate": `{"param":"page_token","cursor":"meta.nextPageToken","maxPages":3}`}},
	} {
		t.Run(name, func(t *testing.T) {
			operations, err := convert(c.document, c.options)
			if err != nil {
				t.Fatal(err)
			}
			if _, diagnostics := compiler.Compile(operations[0].Definition); len(diagnostics) > 0 {
				t.Error(diagnostics.Format(""))
			}
			for path, want := range c.want {
				if got := gjson.GetBytes(encode(operations[0]), path).Raw; got != want {
					t.Errorf("%s:\n got %s\nwant %s", path, got, want)
				}
			}
		})
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	for document, want := range map[string]string{
		version3 + "paths: {/a: {post: {parameters: [{name: f, in: body, required: true}]}}}": `f is to go in "body"`,
		"":                                       "not an object",
		`{"name": "package"}`:                    "says neither",
		"openapi: 3.0.0\npaths:\n  - a\n b:":     "line",
		"openapi: 3.0.0\npaths: {/a: {get: {}}}": "--server",
		version3 + "paths: {/a: {get: {parameters: [$ref: 'other.yaml#/p']}}}":                                                        "no other file",
		version3 + "paths: {/a: {get: {parameters: [{name: f, in: query, required: true, explode: false, schema: {type: object}}]}}}": "in which f is",
	} {
		if _, err := convert(document, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", document, err, want)
		}
	}
}
