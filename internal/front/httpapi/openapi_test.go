package httpapi

import (
	"os/exec"
	"path/filepath"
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
	document := f.get("/openapi.json").is(200).has("servers.0.url", `"`+f.url+`"`).has("security.#", "1")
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
		pointer, operation := "/paths/~1api~1run~1"+id+"/post", gjson.Get(document.body, "paths./api/run/"+id+".post")
		const example = ".content.application/json.examples.verified.value"
		sent, shown := operation.Get("requestBody"+example).Raw, operation.Get("responses.200"+example).Raw
		received := f.send("POST /api/run/"+id, sent).is(200).body
		if !meets(pointer+"/requestBody", sent) || !meets(pointer+"/responses/200", shown) || !meets(pointer+"/responses/200", received) {
			t.Errorf("%s breaks its own schemas:\n%s\n%s\n%.500s", id, sent, shown, received)
		}
		if probe := "[data.0.name,data.count]"; gjson.Get(shown, probe).Raw != gjson.Get(received, probe).Raw {
			t.Errorf("%s shows %s", id, shown)
		}
	}
	const count, meta = "/paths/~1api~1run~1count/post", `"meta": {"url": "", "templateId": ""}`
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
}
