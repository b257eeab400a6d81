package engine_test

import (
	"strings"
	"testing"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

func TestASignInFormInPlaceIsNotData(t *testing.T) {
	site := testsite.New(t)
	const form, rows = `<form><input name="user"><input type="password"></form>`, `[...document.querySelectorAll(".row")].map((row) => row.id)`
	wall := site.Page("/mine", "<title>Sign in - Shop</title>"+form)
	withBox := site.Page("/find", "<title>Search</title>"+form+strings.Repeat("<p>No tea was found.", 20))
	listing := site.Page("/first", `<p class="row" id="a"><a id="next" href="/mine">Next</a>`)
	inBothEngines(t, func(t *testing.T, settings template.Settings) {
		t.Parallel()
		withCookies := func(url string) *engine.Result {
			return shared().Run(t.Context(), compile(t, settings, "document.title"), engine.Request{URL: url, Cookies: "sid=expired"})
		}
		wantFailure(t, run(t, settings, rows, wall), fault.LoginRequired, "sign-in form")
		wantFailure(t, run(t, settings, `document.querySelector(".row").id`, wall), fault.LoginRequired, "sign-in form")
		wantFailure(t, withCookies(wall), fault.LoginRequired, "sign-in form")
		wantData(t, run(t, settings, "document.title", wall), `"Sign in - Shop"`)
		wantData(t, run(t, settings, rows, withBox), `[]`)
		wantData(t, withCookies(withBox), `"Search"`)
		settings.Paginate = &template.Paginate{Next: "#next"}
		wantFailure(t, run(t, settings, rows, listing), fault.LoginRequired, "Page 2")
		settings.Paginate, settings.AllowStatus = nil, []int{401}
		wantData(t, run(t, settings, rows, wall), `[]`)
	})
}
