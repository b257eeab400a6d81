package e2e

import (
	"fmt"
	"io"
	"net/http"
	"testing"

	"apimemcp/internal/testsite"
)

// publish serves a registry from site, with a template for shop.localhost, and returns its URL.
func publish(site *testsite.Site, id, source string) string {
	manifest := fmt.Sprintf(`{%q: {"domainPattern": "shop.localhost", "description": "Teas",
		"inputSchema": {"type": "object", "properties": {"token": {"type": "string", "writeOnly": true}}}}, "absent": {"domainPattern": "shop.localhost"}}`, id)
	for name, text := range map[string]string{"manifest.json": manifest, id + ".js": source} {
		site.Mux.HandleFunc("/registry/"+name, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) })
	}
	return site.URL + "/registry/"
}

func TestAddingFromTheRegistry(t *testing.T) {
	f := &folder{t: t, dir: t.TempDir()}
	registry := publish(testsite.New(t), "shop", "document.title")
	f.env = []string{"APIMEMCP_WORKSPACE=" + f.dir, "APIMEMCP_BROWSER=no-browser", "APIMEMCP_REGISTRY=http://127.0.0.1:1"}
	f.cli("add", "shop.localhost").fails(1, "network_error", "127.0.0.1:1")
	f.cli("--registry", registry, "list", "--registry", "tea").ok().says("shop.localhost", "Teas")
	f.cli("add", "other.localhost", "--registry", registry).fails(2, "no_template")
	f.cli("add", "http://shop.localhost/tea", "--registry", registry).ok().says("Registered shop", "confined", "absent")
	f.cli("register", "shop", "--description", "Mine").ok().says("stays confined")

	server := f.serve("--registry", registry)
	server.call("list_templates", object{"registry": true, "query": "teas"}).ok().says(`"total":1`)
	server.call("register_extraction_template", object{"templateId": "shop", "trust": true}).ok()
	server.call("add_community_template", object{"domain": "shop.localhost"}).fails("invalid_input", `"registered":false`, "force")
	server.call("add_community_template", object{"domain": "shop.localhost", "templateId": "absent"}).fails("http_error", `"templateId":"absent"`)
	server.call("add_community_template", object{"domain": "other.localhost"}).fails("no_template", `"templateId":""`, `"registered":false`)
	server.call("add_community_template", object{"domain": "shop.localhost", "force": true}).ok().says(`"templateId":"shop"`, `"registered":true`)
}
