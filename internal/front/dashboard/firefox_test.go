//go:build slow

package dashboard_test

import (
	"net/http"
	"os/exec"
	"testing"

	"apimemcp/internal/testsite"
)

func TestFirefoxShowsExactDataAndPoints(t *testing.T) {
	firefox, err := exec.LookPath("firefox-esr")
	if err != nil {
		t.Fatal(err, ": run `make test-slow`")
	}
	u := &user{t: t, site: testsite.New(t), server: newServer(t, "")}
	u.site.Mux.HandleFunc("/exact", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(`[{"price":"1.005,13 €","2021":1.10,"2020":12345678901234567890},{"price":"12,50 €","2021":1e3,"2020":0}]`))
	})
	u.call(http.MethodPut, "/api/templates/exact", object{"requests": []object{{"url": u.site.URL + "/exact"}}})
	u.site.Page("/list", "<ul><li>Ash<li>Elm<li>Oak</ul>")
	seen, err := exec.CommandContext(t.Context(), "node", "testdata/firefox.mjs", testsite.NodeModules(), firefox, u.url, u.site.URL).CombinedOutput()
	const want = "price|2021|2020|12,50 €|1e3|0|1.005,13 €|1.10|12345678901234567890\nAsh|Elm|Oak\ndone\n"
	if err != nil || string(seen) != want {
		t.Errorf("%v\ngot:\n%s\nwant:\n%s", err, seen, want)
	}
}
