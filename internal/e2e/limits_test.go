package e2e

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
)

func nested(levels int) json.RawMessage {
	return json.RawMessage(strings.Repeat("[", levels) + strings.Repeat("]", levels))
}

func many[T any](count int, item T) []T { return slices.Repeat([]T{item}, count) }

func TestArgumentsPastALimitAreRefusedBeforeAnythingIsSent(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	page, long := site.Page("/limits", "<p>"), func(bytes int) string { return strings.Repeat("a", bytes) }
	f.register("t", "({q}) => 1", "--engine", "static", "--url", page, "--input-schema", `{"properties": {"q": {"type": "array"}}}`)
	server := f.serve()
	const run, register = "execute_native_extraction", "register_extraction_template"
	usual := map[string]object{
		run: {"templateId": "t"}, register: {"templateId": "u", "domainPattern": "127.0.0.1", "fixedTargetUrl": page, "executableScript": "[1]"},
		"screenshot": {"url": page}, "map_site": {"url": page}, "fetch_txt": {"url": page}, "learn_site": {"url": page},
		"batch_download_assets": {"outputDir": "files"}, "send_notification": {"endpointUrl": page},
		"schedule_stock_check": {"templateId": "t", "cronExpression": "0 0 1 1 *"},
	}
	for _, c := range []struct {
		tool, argument string
		value          any
		limit          string
	}{
		{run, "input", `{"q":` + string(nested(201)) + `}`, "200 levels"},
		{run, "input", object{"q": many(100_001, 1)}, "100000"},
		{run, "targetUrls", many(10_001, "/"), "10000"},
		{run, "targetUrl", page + long(2<<20), "2 MB"},
		{run, "timeoutMs", 600_001, "10 minutes"},
		{run, "select", []string{long(8193)}, "8"},
		{run, "select", []string{strings.Repeat("a.", 33) + "a"}, "32"},
		{run, "cookieString", "a=" + long(4096), "4,096"},
		{run, "idempotencyKey", long(256), "255"},
		{register, "templateId", long(65), "64"},
		{register, "executableScript", long(100_001), "script_too_long"},
		{register, "description", long(1001), "1000"},
		{register, "readySelector", long(8001), "8000"},
		{register, "sampleUrls", many(21, page), "20"},
		{register, "paginate", object{"param": "p", "maxPages": 1001}, "1000"},
		{register, "outputSchema", object{"const": nested(41)}, "40 levels"},
		{register, "outputSchema", object{"title": long(100_001)}, "100000"},
		{register, "steps", many(501, object{"type": "scroll"}), "500"},
		{register, "steps", []object{{"type": "click", "selectors": many(21, "a")}}, "20"},
		{register, "requests", many(51, object{"url": page}), "50"},
		{register, "requests", []object{{"url": page, "json": nested(66)}}, "64"},
		{"screenshot", "breakpoints", many(11, object{"width": 375}), "10"},
		{"screenshot", "breakpoints", []object{{"width": 4097}}, "4096"},
		{"screenshot", "actions", many(101, object{"type": "wait"}), "100"},
		{"screenshot", "sessionId", long(201), "200"},
		{"map_site", "depth", 101, "100"},
		{"map_site", "limit", 100_001, "100000"},
		{"map_site", "filter", many(1001, "a"), "1000"},
		{"map_site", "exclude", many(1001, "a"), "1000"},
		{"learn_site", "maxPages", 501, "500"},
		{"fetch_txt", "maxRedirects", 101, "100"},
		{"fetch_txt", "headers", object{"X-Long": long(64 << 10)}, "64"},
		{"batch_download_assets", "urls", many(100_001, "/"), "100000"},
		{"send_notification", "message", long(1<<20 + 1), "1 MB"},
		{"schedule_stock_check", "input", object{"q": []string{long(64 << 10)}}, "64 KB"},
	} {
		f.scenario(c.tool+" "+c.argument, func(t *testing.T) {
			arguments := maps.Clone(usual[c.tool])
			arguments[c.argument] = c.value
			if refused := server.call(c.tool, arguments); !refused.isError || !strings.Contains(refused.string("error"), c.limit) {
				t.Errorf("%s, %s: want the limit %s in %.400s", c.tool, c.argument, c.limit, refused.text)
			}
		}, server)
	}
	f.scenario("the message itself", func(t *testing.T) {
		for limit, value := range map[string]any{"200 levels": nested(9000), "16 MB": long(16 << 20)} {
			wantText(t, string(server.request("tools/call", object{"name": run, "arguments": object{"input": value}})), limit)
		}
	}, server)
	if sent := site.Requests("/limits"); len(sent) > 0 {
		t.Errorf("%d requests were sent", len(sent))
	}
	server.call(run, object{"templateId": "t", "input": object{"q": nested(190)}}).gives("1")
}

func TestFilesPastALimitAreRefused(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	f.register("t", "({q}) => 1", "--engine", "static", "--url", site.Page("/limits", "<p>"), "--input-schema", `{"properties": {"q": {}}}`)
	tooDeep := `{"q":` + string(nested(20_000)) + `}`
	for _, c := range []struct{ command, text, limit string }{
		{"run t --inputs", `{"q":` + string(nested(200)) + `}`, "200 levels"},
		{"run t --inputs", "q\n" + strings.Repeat("a", 4<<20+1), "4 MB"},
		{"run t --urls", "[" + tooDeep + "]", "depth"},
		{"run t --cookie-file", strings.Repeat("a", 16<<20+1), "16 MB"},
		{"register u --domain a.test --script", strings.Repeat("a", 16<<20+1), "16 MB"},
		{"register u --domain a.test --steps", tooDeep, "depth"},
		{"from recording --name u", tooDeep, "depth"},
		{"from recording --name u", `{"title":"` + strings.Repeat("a", 10<<20) + `"}`, "10 MB"},
	} {
		f.write("given.json", c.text)
		if refused := f.cli(append(strings.Fields(c.command), "given.json")...); refused.status == 0 || !strings.Contains(refused.stdout+refused.stderr, c.limit) {
			t.Errorf("%s: want the limit %s in %.400s", c.command, c.limit, refused.stdout+refused.stderr)
		}
	}
	site.Mux.HandleFunc("/deep", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(nested(201)) })
	f.cli("register", "deep", "--requests", `[{"url": "`+site.URL+`/deep"}]`)
	f.cli("run", "deep").fails(1, "too_large", "200 levels")
}
