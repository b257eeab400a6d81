package dashboard_test

import (
	"net/http"

	"apimemcp/internal/testsite"
)

func keepsEdits(u *user) {
	elsewhere := func(change object) { u.call(http.MethodPut, "/api/templates/shared", change) }
	u.register("shared", "'first'", nil)
	u.open("/#/templates/shared/edit", "Edit shared")
	u.fill("Script", "'mine'")
	u.press("Cancel")
	u.press("Go on editing")
	u.holds("Script", "'mine'")

	// The edits outlast a visit to another screen, and so does what they were made to.
	u.open("/#/runs", "History")
	stale := u.stored("shared", "revision")
	elsewhere(object{"executableScript": "'theirs'"})
	elsewhere(object{"executableScript": "'late'", "revision": stale})
	u.open("/#/templates/shared/edit", "Edit shared")
	u.press("Save")
	u.sees("dialog pre", "'theirs'")
	u.press("Go on editing")
	u.lacks("[aria-disabled]", "Save")
	u.press("Save")
	u.press("Overwrite")
	u.press("Edit")

	u.fill("Description", "Mine")
	elsewhere(object{"timeoutMs": 5000})
	u.press("Save")
	u.sees(".heading", "Mine")
	if got := u.stored("shared", "[executableScript,timeoutMs]"); got != `["'mine'",5000]` {
		u.t.Error(got)
	}
}

func savesWithSamples(u *user) {
	u.register("sampled", "[...document.querySelectorAll('.gone')].map((each) => each.id)", nil)
	u.open("/#/templates/sampled/edit", "Edit sampled")
	u.fill("Sample URLs", u.site.URL+"/shop")
	u.press("Save")
	u.sees(".notice", "found nothing")
	u.lacks(".badge", "verified")
	u.finds(`/apimemcp |_site|allowEmpty/.test(document.querySelector("main").innerText)`, "false")
	u.finds(`document.querySelector("#toast span").textContent`, `"Saved sampled."`)
	u.press("×")
	u.lacks("#toast", "Saved")

	held, _, abandoned := u.heldPage("/held-sample")
	u.press("Edit")
	u.fill("Sample URLs", held)
	u.press("Save")
	u.sees(".saving:has(progress)", "Trying the samples")
	testsite.Eventually(u.t, "the sample is asked for", func() bool { return len(u.site.Requests("/held-sample")) > 0 })
	u.press("Cancel")
	<-abandoned
	u.press("Discard")
	u.sees(".card", "Request")
	if got := u.stored("sampled", "sampleUrls.0"); got != u.site.URL+"/shop" {
		u.t.Error("saved", got)
	}
}
