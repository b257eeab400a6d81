package httpapi

import (
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/httpserve"
)

func TestOpenAPIIsValidAndTrue(t *testing.T) {
	f := newAPI(t, httpserve.Guard{Token: testToken})
	f.register("shop", testsite.ShopScript, object{"sampleUrls": []string{f.site.URL + "/shop?n=30"}})
	f.register("count", "(input) => ({count: document.querySelectorAll('.product').length})", object{
		"fixedTargetUrl": f.site.URL + "/shop?n={n}",
		"inputSchema": object{
			"type": "object", "$defs": object{"few": object{"type": "integer", "maximum": 9}},
			"properties": object{"n": object{"$ref": "#/$defs/few", "examples": []int{2}}},
		},
		"outputSchema": object{"type": "object", "$defs": object{"n": object{"type": "integer"}}, "properties": object{"count": object{"$ref": "#/$defs/n"}}},
	})
	f.register("unverified", "document.title", object{
		"domainPattern": "shop.test", "inputSchema": object{"type": "object", "properties": object{"key": object{"type": "string", "writeOnly": true}}},
	})
	const count, meta = "/paths/~1api~1run~1count/post", `"meta": {"url": "", "templateId": ""}`
	meets := f.provesOpenAPI("/openapi.json", "/api/run/")
	if meets(count+"/requestBody", `{"input": {"n": 10}}`) || meets(count+"/requestBody", `{}`) ||
		meets(count+"/responses/200", `{"success": true, "data": {"count": "2"}, `+meta+`}`) ||
		meets("/paths/~1api~1run~1shop/post/responses/200", `{"success": true, "data": [{"price": "1.50"}], `+meta+`}`) {
		t.Error("the schemas are not typed")
	}
	if !meets("/components/responses/InputRequired", f.send("POST /api/run/count", nil).is(202).body) {
		t.Error("a failure breaks its schema")
	}
	f.get("/openapi.json?site=shop.test").has("paths.@keys", `["/api/run/unverified"]`).lacks("examples")
	f.get("/openapi.json?site=other.test").is(404)

	const site, call = "/api/sites/127.0.0.1/", "POST /api/sites/127.0.0.1/call/"
	meets = f.provesOpenAPI(site+"openapi.json", site+"call/")
	if paths := "/paths/~1api~1sites~1127.0.0.1~1call~1"; meets(paths+"count/post/requestBody", `{"n": 10}`) || meets(paths+"shop/post/requestBody", `{}`) {
		t.Error("a site's schemas are not typed")
	}
	f.get(site + "openapi.json").lacks("unverified")
	f.send(call+"shop?select=[].name&timeoutMs=9000&format=jsonl", object{"targetUrl": f.site.URL + "/shop?n=1"}).is(200, `"Café & crème 1"`).lacks("price")
	keyed := f.with("Idempotency-Key", "once")
	keyed.send(call+"count", `{"n": 3}`).has("data.count", "3").has("meta.runId", strconv.Quote(keyed.send(call+"count", `{"n": 3}`).text("meta.runId")))
	f.send(call+"count", nil).is(202, `"missing":["n"]`)
	f.send(call+"count", `{"n": 1, "async": true}`).is(400, "async")
	f.send(call+"count?n=1", nil).is(400, "It takes format, select")
	f.send(call+"unverified", nil).is(404, "It has count, shop")
	f.get("/api/sites/other.test/openapi.json").is(404)
}

// provesOpenAPI validates a document and runs its examples. It returns a check of a text against the body at a pointer.
func (f *api) provesOpenAPI(path, prefix string) func(pointer, text string) bool {
	t := f.t
	document := f.get(path).is(200).has("servers.0.url", `"`+f.url+`"`).has("security.#", "1")
	validator := filepath.Join(testsite.NodeModules(), ".bin", "validate-api")
	if report, err := exec.CommandContext(t.Context(), validator, f.write("openapi.json", document.body)).CombinedOutput(); err != nil ||
		!gjson.GetBytes(report, "valid").Bool() {
		t.Fatalf("%v: %.3000s", err, report)
	}

	parsed, _ := jsonschema.UnmarshalJSON(strings.NewReader(document.body))
	compiler := jsonschema.NewCompiler()
	_ = compiler.AddResource("urn:api", parsed)
	meets := func(pointer, text string) bool {
		schema, err := compiler.Compile("urn:api#" + pointer + "/content/application~1json/schema")
		if err != nil {
			t.Fatal(err)
		}
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		return err == nil && schema.Validate(value) == nil
	}
	for _, id := range []string{"shop", "count"} {
		pointer, operation := "/paths/"+strings.ReplaceAll(prefix, "/", "~1")+id+"/post", gjson.Get(document.body, "paths."+gjson.Escape(prefix)+id+".post")
		const example = ".content.application/json.examples.verified.value"
		sent, shown := operation.Get("requestBody"+example).Raw, operation.Get("responses.200"+example).Raw
		received := f.send("POST "+prefix+id, sent).is(200).body
		if !meets(pointer+"/requestBody", sent) || !meets(pointer+"/responses/200", shown) || !meets(pointer+"/responses/200", received) {
			t.Errorf("%s breaks its own schemas:\n%s\n%s\n%.500s", id, sent, shown, received)
		}
		if probe := "[data.0.name,data.count]"; gjson.Get(shown, probe).Raw != gjson.Get(received, probe).Raw {
			t.Errorf("%s shows %s", id, shown)
		}
	}
	return meets
}
