package httpapi_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"apimemcp/internal/access"
	"apimemcp/internal/app"
	"apimemcp/internal/catalog"
	"apimemcp/internal/front/httpapi"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/httpserve"
	"apimemcp/runtime/template"
)

func TestPostedRecordings(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	site.Page("/paid", "Thank you.")
	start := site.Page("/till", `<input id="password" type="password"><button id="go" onclick="fetch('/paid', {method: 'POST'})">Pay</button>`)
	a := app.New(access.Config{Workspace: t.TempDir(), Log: io.Discard})
	defer a.Close()
	api := httpapi.New(a, nil, httpserve.Guard{Token: "server-token"})
	pair := func(renew bool) string {
		if err := a.Learn.WriteExtension(t.TempDir(), httpserve.DefaultAddress, renew); err != nil {
			t.Fatal(err)
		}
		token, _ := a.Learn.RecorderToken()
		return string(token)
	}
	post := func(t *testing.T, path, origin, token, body string, status int, text string) {
		t.Helper()
		request, reply := httptest.NewRequest(http.MethodPost, "http://127.0.0.1"+path, strings.NewReader(body)), httptest.NewRecorder()
		request.Header.Set("Origin", origin)
		request.Header.Set("Authorization", "Bearer "+token)
		api.ServeHTTP(reply, request)
		if got := reply.Body.String(); reply.Code != status || !strings.Contains(got, text) || strings.Contains(got, "hunter2") {
			t.Errorf("%s %.60s: got %d %s, want %d %s", path, body, reply.Code, got, status, text)
		}
	}
	recording := func(more string) string {
		return `{"name": "My Order!", "startUrl": "` + start + `", "cookies": [{"name": "sid", "domain": "127.0.0.1", "value": "cookie-hunter2"}],
			"steps": [{"type": "fill", "selectors": ["#password"], "value": "my-hunter2"}, {"type": "click", "selectors": ["#go"]}]` + more + `}`
	}
	const route, extension = "/api/recordings", "chrome-extension://abc"

	t.Run("before pairing", func(t *testing.T) {
		post(t, route, extension, "", recording(""), 403, "not paired")
	})
	old := pair(false)
	if pair(false) != old {
		t.Error("a second copy unpaired the first")
	}
	token := pair(true)
	t.Run("who may post", func(t *testing.T) {
		post(t, route, extension, old, recording(""), 403, "not paired")
		post(t, route, "http://shop.test", token, recording(""), 403, "denied")
		post(t, route, "", token, recording(""), 401, "denied")
		post(t, "/mcp", extension, token, "{}", 403, "denied")
	})

	t.Run("malformed recordings", func(t *testing.T) {
		for more, text := range map[string]string{
			`, "name": " "`: "needs a name", `, "startUrl": "file:///a"`: "startUrl", `, "steps": []`: "no steps", `, "steps": 3`: "cannot be read",
			`, "format": "extension", "steps": [{"type": "drag"}]`:                         "no step type",
			`, "format": "extension", "steps": [{"type": "navigate", "url": "file:///a"}]`: "not http",
		} {
			post(t, route, extension, token, recording(more), 400, text)
		}
	})

	t.Run("storing replays nothing", func(t *testing.T) {
		script := "1"
		if _, err := a.Catalog.Register(t.Context(),
			catalog.Registration{ID: "prices", Source: &script, Settings: template.Settings{Domain: "127.0.0.1"}}); err != nil {
			t.Fatal(err)
		}
		post(t, route, "", "server-token", recording(""), 200, `"cookiesBridgedTo":["prices"]`)
		post(t, route, extension, token, recording(""), 409, `"templateId":"my-order"`)
		post(t, route, extension, token, recording(`, "name": "注文"`), 200, `"templateId":"recording-`)
		post(t, route+"/prices/verify", extension, token, "", 400, "not a recording")
		if len(site.Requests("/till")) > 0 {
			t.Error("a recording was replayed unasked")
		}
	})
	t.Run("verifying", func(t *testing.T) {
		post(t, route, extension, token, recording(`, "force": true, "verify": true, "cookies": []`), 200, `"verified":true`)
		if paid := site.Requests("/paid"); len(paid) != 1 || paid[0].Header.Get("Cookie") != "" {
			t.Errorf("want one payment, without the cookies of the recording that was replaced; got %v", paid)
		}
		post(t, route, extension, token, recording(`, "force": true, "verify": true, "startUrl": "`+site.URL+`/status/500"`), 200,
			`"success":true,"templateId":"my-order","verified":false,"error"`)
	})
}
