package httpapi

import (
	"testing"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/httpserve"
)

func TestRunsAreListedExportedAndResumed(t *testing.T) {
	owner := newAPI(t, httpserve.Guard{Token: testToken})
	owner.register("shop", testsite.ShopScript, object{
		"fixedTargetUrl": owner.site.URL + "/shop?n={n}", "inputSchema": object{"type": "object", "properties": object{"n": object{"type": "integer"}}},
	})
	f, other := owner.with("X-End-User", "u1"), owner.with("X-End-User", "u2")
	run := "/api/runs/" + f.send("POST /api/run/shop", nil).is(202).text("meta.runId")
	f.get(run).is(200).has("state", `"input_required"`)
	f.get(run + "/data").is(404)
	answers := object{"input": object{"n": 2}}
	for _, line := range []string{"GET " + run, "GET " + run + "/data", "POST " + run + "/cancel", "POST " + run + "/resume"} {
		other.send(line, answers).is(404)
	}
	f.send("POST "+run+"/resume", object{"n": 2}).is(400)
	f.send("POST "+run+"/resume", answers).is(200).has("data.#.id", `["p1","p2"]`)
	f.get(run+"/data?format=csv&select=[].{id,price}").is(200, "id,price", "p2,2.5").sends("Content-Type", "text/csv")

	f.send("POST /api/run/shop", answers).is(200)
	page := f.get("/api/runs?limit=1&templateId=shop&state=succeeded").has("runs.#", "1")
	f.get("/api/runs?cursor="+page.text("next")).has("runs.#", "1").has("next", "").lacks(page.text("runs.0.runId"))
	f.get("/api/runs?limit=many").is(400, "limit")
	f.get("/api/stats").has("totalImages", "4")
	f.get("/api/series?hours=24&points=3").has("#", "3").is(200, `"succeeded":`)
	other.get("/api/runs").has("runs", "[]")
	owner.get("/api/runs").has("runs", "[]")
}

func TestAKeyMakesOneRun(t *testing.T) {
	f := newAPI(t, httpserve.Guard{})
	f.register("order", "document.title", object{"fixedTargetUrl": f.site.URL + "/orders"})
	keyed := f.with("Idempotency-Key", "order-1")
	first := keyed.send("POST /api/run/order", object{"timeoutMs": 60_000}).is(200)
	keyed.send("POST /api/run/order", object{"timeoutMs": 50_000}).has("meta.runId", `"`+first.text("meta.runId")+`"`).has("data", `"Ordered"`)
	keyed.send("POST /api/run/order", object{"url": f.site.URL + "/shop"}).is(400)
	if asked := f.site.Requests("/orders"); len(asked) != 1 {
		t.Errorf("the site was asked %d times", len(asked))
	}
}

func TestARunCanBeQueued(t *testing.T) {
	f := newAPI(t, httpserve.Guard{})
	f.register("title", "document.title", nil)
	run := f.send("POST /api/run/title", object{"url": f.site.URL + "/shop", "async": true}).is(202).has("state", `"queued"`).header.Get("Location")
	f.get(run).has("state", `"queued"`)
	f.send("POST "+run+"/cancel", nil).has("state", `"cancelled"`)
}

func TestARunIsCancelled(t *testing.T) {
	f := newAPI(t, httpserve.Guard{})
	f.register("title", "document.title", nil)
	held, _ := f.hold("/held")
	replies := make(chan response)
	go func() { replies <- f.send("POST /api/run/title", object{"url": held}) }()
	testsite.Eventually(t, "the run works", func() bool { return len(f.site.Requests("/held")) > 0 })
	f.send("POST /api/runs/"+f.get("/api/progress").text("id")+"/cancel", nil).is(200).has("state", `"cancelled"`)
	(<-replies).is(409, `"cancelled"`)
}

func TestJobsAreTheirMakersOwn(t *testing.T) {
	owner := newAPI(t, httpserve.Guard{Token: testToken})
	owner.register("title", "document.title", nil)
	f, job := owner.with("X-End-User", "u1"), object{"targetUrl": owner.site.URL + "/shop", "cronExpression": "0 0 31 2 *"}
	f.send("POST /api/jobs", job).is(400).has("success", "false")
	job["cronExpression"] = "0 9 * * *"
	id := f.send("POST /api/jobs", job).is(200).text("jobId")
	f.get("/api/jobs").has("#.jobId", `["`+id+`"]`).is(200, "nextRun")
	owner.get("/api/jobs").is(200, "[]").lacks(id)
	owner.with("X-End-User", "u2").send("DELETE /api/jobs/"+id, nil).has("success", "false")
	f.send("DELETE /api/jobs/"+id, nil).is(200)
	f.get("/api/jobs").has("#", "0")
}
