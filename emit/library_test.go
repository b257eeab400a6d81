package emit

import (
	"fmt"
	"net/http"
	"testing"

	"apimemcp/internal/testsite"
)

// imported runs JavaScript that has the program's run, and that must end by itself. failure gives a rejection's code.
func (p *program) imported(source string) string {
	p.t.Helper()
	writeFiles(p.t, p.dir, map[string][]byte{"user.mjs": []byte(`import { run } from "./api.mjs";
const failure = (options) => run(options).then(() => "none", (error) => error.code + (/CANARY/.test(error.stack) ? " with a secret" : ""));
const print = (...values) => console.log(JSON.stringify(values));
` + source)})
	return output(p.t, p.dir, "node", "user.mjs", "--help")
}

func TestImportedRunsOfAPageAreApart(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	page := site.Page("/page", "<p>Tea</p>")
	p := install(t, define(t, page, `"timeoutMs": 600000, "inputSchema": {"properties": {"say": {"type": "string"}}, "required": ["say"]}`,
		`async ({say}) => { if (say === "throw") throw new Error(document.cookie); while (say === "loop"); return say + document.cookie }`))
	got := p.imported(`
print(...await Promise.all([run({input: {say: "a"}, cookie: "n=1"}), run({input: {say: "b"}}), failure({input: {say: "throw"}, cookie: "n=CANARY"})]));
print(await failure({input: {say: "loop"}, signal: AbortSignal.timeout(1000)}), await run({input: {say: "c"}}), await failure(), await failure({say: "a"}));`)
	if want := `["an=1","b","script_error"]` + "\n" + `["cancelled","c","input_required","invalid_input"]` + "\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestImportedRequestsKeepDigitsAndEndWithTheirRun(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	site.Mux.HandleFunc("/id/{id}", func(w http.ResponseWriter, r *http.Request) {
		if r.PathValue("id") == "0" {
			<-r.Context().Done()
		}
		fmt.Fprintf(w, `{"id":%s,"text":"\" 9007199254740993"}`, r.PathValue("id"))
	})
	p := install(t, define(t, "", `"inputSchema": {"properties": {"id": {"type": "integer"}, "constructor": {}}},
		"requests": [{"url": "`+site.URL+`/id/{id}?c={constructor}"}]`, ""))
	got := p.imported(`print(await run({input: {id: 9007199254740993n}}), await failure({input: {id: 0}, timeoutMs: 300}), await failure({input: {id: NaN}}));`)
	if want := `[{"id":"9007199254740993","text":"\" 9007199254740993"},"timeout","invalid_input"]` + "\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}
