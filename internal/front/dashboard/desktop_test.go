//go:build slow

package dashboard_test

import (
	"net/http"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
)

func TestWindowsOpenOnTheServersDesktop(t *testing.T) {
	for _, variable := range testsite.Desktop(t) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	u := newUser(t)
	members := u.membersPage()
	// This page plays the person at the window.
	person := u.site.Page("/person", `<form method="post" action="/enter"><input name="password" type="password"></form>
		<script>document.forms[0].password.value = "open sesame"; document.forms[0].submit()</script>`)
	u.site.Mux.HandleFunc("POST /enter", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("password") == "open sesame" {
			http.SetCookie(w, &http.Cookie{Name: "sid", Value: "a-session", HttpOnly: true})
		}
		http.Redirect(w, r, "/members", http.StatusSeeOther)
	})
	// Only a browser that is shown has a frame around the page.
	u.register("members", "[document.title, outerHeight > innerHeight ? 'in a window' : 'unseen'].join(', ')",
		object{"engine": "browser", "fixedTargetUrl": members})

	u.open("/#/connections/new", "Connect an app")
	u.fill("Name", "club")
	u.fill("Sign-in page", person)
	u.press("Open the window")
	testsite.Eventually(t, "the person signs in", func() bool { return len(u.site.Requests("/members")) > 0 })
	u.press("Confirm")
	u.sees(".list", "Confirmed")

	u.open("/#/templates/members", "members")
	u.press("Run")
	u.press("Run with the connection club")
	u.sees("pre", "Members only, unseen")
	u.press("Watch")
	u.sees("pre", "Members only, in a window")

	u.open("/#/templates/+page", "New template")
	u.fill("Page URL", members)
	u.choose("Connection", "club")
	u.press("Show the page")
	u.press("One record")
	u.pointAndName("Welcome", "greeting")
	u.press("Save")
	u.press("Run")
	u.press("Run with the connection club")
	u.sees(".data", "Welcome.")
}
