package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"

	"apimemcp/internal/testsite/workerd"
)

// resourceForm has five operations, and their schema.
const resourceForm = `
  /things#:
    get: {operationId: listThing#, parameters: [{name: q, in: query, schema: {type: string}}],
      responses: {200: {description: ok, content: {application/json: {schema: {type: array, items: &thing# {properties: {
        id: {type: integer, readOnly: true}, name: {type: string}, price: {type: number}, tags: {type: array, items: {type: string}}}}}}}}}}
    post: {operationId: addThing#, requestBody: &body# {content: {application/json: {schema: *thing#}}},
      responses: &one# {200: {description: ok, content: {application/json: {schema: *thing#}}}}}
  /things#/{id}:
    parameters: [{name: id, in: path, schema: {type: integer}}]
    get: {operationId: getThing#, responses: *one#}
    put: {operationId: putThing#, requestBody: *body#, responses: *one#}
    delete: {operationId: deleteThing#}`

// callers each make as many calls as their argument says, and print the last result.
var callers = map[string]string{
	"main.go": `package main
import ("context"; "encoding/json"; "os"; "strconv"; "user/go/api")
func main() {
	client := api.New(api.Config{})
	var thing *api.GetThing0Data
	for n, _ := strconv.Atoi(os.Args[1]); n > 0; n-- { thing, _ = client.GetThing0(context.Background(), api.GetThing0Input{ID: 1}) }
	json.NewEncoder(os.Stdout).Encode(thing)
}`,
	"main.mjs": `import { getThing0 } from "./typescript/api/index.mjs";
let thing;
for (let n = process.argv[2]; n > 0; n--) thing = await getThing0({ id: 1 });
console.log(JSON.stringify(thing));`,
	"python/main.py": `import api, json, sys
print(json.dumps([api.get_thing0(id=1) for _ in range(int(sys.argv[1]))][-1]))`,
}

// exports imports a document, and calls one of its operations through each export.
func exports(l *lab) {
	const thing = `{"id":1,"name":"Sencha"}`
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, thing) }))
	defer site.Close()
	heading("An OpenAPI document and its exports: milliseconds", "Operations", "Way", "The command", "A process with one call", "Each further call")
	for _, operations := range []int{5, 1000} {
		if !strings.Contains(fmt.Sprint(operations, " operations"), l.feature) {
			continue
		}
		project := l.path(fmt.Sprint("project", operations))
		in := func(name string) string { return filepath.Join(project, name) }
		document := []string{"openapi: 3.1.0\ninfo: {title: Things}\npaths:"}
		for i := range operations / 5 {
			document = append(document, strings.ReplaceAll(resourceForm, "#", fmt.Sprint(i)))
		}
		check(os.MkdirAll(in("python"), 0o700))
		callers["api.yaml"], callers["go.mod"] = strings.Join(document, ""), "module user\n"
		for name, text := range callers {
			check(os.WriteFile(in(name), []byte(text), 0o600))
		}
		cli := func(args ...string) string {
			return figure(l.exec(append([]string{l.path("apimemcp"), "--workspace", in("workspace")}, args...)...).MS)
		}
		export := func(target string) string {
			return cli("export", "--site", "127.0.0.1", "--target", target, "-o", in(target+"/api"))
		}
		// calls gives the time of the first, and of each after it.
		calls := func(further int, perform func(count int) measured) (string, string) {
			var one, many turns
			for range l.fewRounds() {
				one, many = append(one, perform(1)), append(many, perform(1+further))
				if last := many[len(many)-1].Data; !bytes.Contains(must(json.Marshal(last)), []byte(thing)) {
					check(fmt.Errorf("a client gave %s", last))
				}
			}
			return figure(one.median()), figure((many.median() - one.median()) / float64(further))
		}
		library := func(name, exported string, further int, words ...string) {
			first, next := calls(further, func(count int) measured { return l.exec(append(words, fmt.Sprint(count))...) })
			row(fmt.Sprint(operations), name, exported, first, next)
		}
		for _, name := range []string{"`from openapi`", "`from openapi` again"} {
			row(fmt.Sprint(operations), name, cli("from", "openapi", in("api.yaml"), "--server", site.URL), "-", "-")
		}
		exported := export("go")
		l.exec("go", "-C", project, "mod", "tidy")
		l.exec("go", "-C", project, "build", "-o", "caller", ".")
		library("Go", exported, 200, in("caller"))
		library("TypeScript", export("typescript"), 200, "node", in("main.mjs"))
		library("Python", export("python"), 10, "python3", in("python/main.py"))

		exported = export("cloudflare")
		url, stop, err := workerd.Serve(in("cloudflare/api"), map[string]string{"MCP_AUTH_TOKEN": "open"})
		check(err)
		_, next := calls(50, func(count int) (turn measured) {
			began := time.Now()
			for range count {
				request := must(http.NewRequest(http.MethodPost, url+"/call/get-thing0", strings.NewReader(`{"id": 1}`)))
				request.Header.Set("Authorization", "Bearer open")
				response, err := http.DefaultClient.Do(request)
				check(err)
				turn.Data = must(io.ReadAll(response.Body))
				check(response.Body.Close())
			}
			turn.MS = since(began)
			return turn
		})
		stop()
		row(fmt.Sprint(operations), "Worker, over REST", exported, "-", next)
	}
}
