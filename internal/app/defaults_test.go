package app

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"apimemcp/internal/jobs/schedule"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/mcpserve"
)

func TestAKeyCoversTheEnvironmentsSecrets(t *testing.T) {
	f := newFixture(t, Config{})
	f.register("account", "({pin}) => pin.length", object{"engine": "static", "inputSchema": object{"properties": object{"pin": object{"type": "string", "writeOnly": true}}}})
	request := engine.Request{URL: f.site.Page("/me", "<p>")}
	for _, c := range [][2]string{{"first", `"data":5`}, {"first", `"data":5`}, {"second", "belongs to run"}} {
		t.Setenv("APIMEMCP_INPUT_PIN", c[0])
		wantText(t, f.RunOnce(t.Context(), "account", request, "key"), c[1])
	}
	if _, err := f.RunAsync(t.Context(), Async{ID: "account", Request: request, Key: "key"}); fault.CodeOf(err) != fault.InvalidInput {
		t.Errorf("queued with another secret: %v", err)
	}
}

func TestASchedulesUploadStartsInTheWorkspace(t *testing.T) {
	f := newFixture(t, Config{})
	f.site.AddStepPages()
	_, err := f.Register(t.Context(), Registration{
		ID: "send", Source: new("document.querySelector('#file').files[0].text()"), Steps: []byte(`[{"type": "upload", "selector": "#file", "value": "a.txt"}]`),
		Settings: map[string]json.RawMessage{"domainPattern": []byte(`"127.0.0.1"`), "fixedTargetUrl": []byte(`"` + f.site.URL + `/steps/form"`)},
	})
	if err != nil {
		t.Fatal(err)
	}
	elsewhere := t.TempDir()
	for folder, text := range map[string]string{f.Workspace.Root(): "ours", elsewhere: "another"} {
		if err := os.WriteFile(filepath.Join(folder, "a.txt"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(f.Workspace.Root())
	f.schedule(f.App, schedule.Spec{TemplateID: "send"})
	t.Chdir(elsewhere)
	if _, err := f.Schedule(t.Context(), schedule.Spec{TemplateID: "send", Cron: "0 0 1 1 *"}); fault.CodeOf(err) != fault.InvalidInput {
		t.Errorf("scheduled from another folder: %v", err)
	}
	wantText(t, startNightShift(f).nextDay(f.App), `"data":"ours"`)
}

func TestLongRepliesExpire(t *testing.T) {
	f := newFixture(t, Config{})
	old, _ := f.SaveResult("old.json", nil)
	fresh, _ := f.SaveResult("fresh.json", nil)
	theirs, _ := f.As(Caller{EndUser: "user"}).SaveResult("old.json", nil)
	own := f.OutputDir("results", "own.json")
	_ = os.WriteFile(own, nil, 0o600)
	for _, file := range []string{old, theirs, own} {
		if err := os.Chtimes(file, time.Time{}, time.Now().Add(-mcpserve.SpillLifetime-time.Minute)); err != nil {
			t.Fatal(err)
		}
	}
	f.expireReplies()
	for file, stays := range map[string]bool{old: false, theirs: false, fresh: true, own: true} {
		if _, err := os.Stat(file); (err == nil) != stays {
			t.Errorf("%s: %v", file, err)
		}
	}
}

func TestADemotionDoesNotNameAnEndUsersPage(t *testing.T) {
	f := newFixture(t, Config{})
	good := f.plain("c", 2)
	f.register("p", priceScript, object{"engine": "auto", "sampleUrls": []string{good}})
	compiled, _ := f.load("p")
	f.As(Caller{EndUser: "user"}).engine.Demote(compiled, engine.Comparison{URL: f.site.URL + "/orders/private", Field: "price"})
	if demoted := f.demotion(compiled).Demoted; demoted.URL != "" {
		t.Errorf("the profile names %s", demoted.URL)
	}
	if optimized, err := f.Optimize(t.Context(), "p", []string{good}); err != nil || optimized.Optimized {
		t.Errorf("good samples undid the demotion: %+v, %v", optimized, err)
	}
}

func TestIdleEndUsersAreForgotten(t *testing.T) {
	f := newFixture(t, Config{})
	for _, name := range []string{"", "idle", "signing in"} {
		f.As(Caller{EndUser: name}).usedAt.Store(0)
	}
	f.As(Caller{EndUser: "active"})
	signingIn, _ := f.accounts.Load("signing in")
	signingIn.(*account).openLinks.Add(1)
	f.forgetIdleAccounts()
	for name, stays := range map[string]bool{"": true, "idle": false, "signing in": true, "active": true} {
		if _, known := f.accounts.Load(name); known != stays {
			t.Errorf("%q is known: %v", name, known)
		}
	}
}

func TestTheManifestQuotesNoPageThatTookASecret(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{})
	page := f.site.Page("/me", "<title>Balance 1234</title>")
	pin := object{"type": "string", "writeOnly": true}
	f.register("account", "({pin}) => { throw new Error(document.title) }", object{"engine": "static", "inputSchema": object{"properties": object{"pin": pin}}})
	result := f.Run(t.Context(), "account", engine.Request{URL: page, Input: []byte(`{"pin":"secret"}`)})
	if verified := verificationOf(result); !strings.Contains(result.Error, "Balance") || verified.Success || verified.Error != string(fault.Script) {
		t.Errorf("%+v of %s", verified, result.Error)
	}
}

func TestARemovedTemplateLeavesNoURLToTheNext(t *testing.T) {
	t.Parallel()
	f := newQueueFixture(t, "")
	wantText(t, f.Run(t.Context(), "title", engine.Request{URL: f.site.Page("/former", "<title>Tea</title>")}), `"data":"Tea"`)
	if err := f.Remove("title"); err != nil {
		t.Fatal(err)
	}
	f.register("title", "1", object{"engine": "static"})
	_, err := f.Generate(true)
	if guide, _ := f.Generated("title.md"); err != nil || strings.Contains(string(guide), "/former") {
		t.Errorf("%v: %s", err, guide)
	}
}

func TestANegativeRateLiftsNoLimit(t *testing.T) {
	t.Parallel()
	f := newQueueFixture(t, "")
	_, batchErr := f.RunAll(t.Context(), Batch{ID: "title", URLs: []string{f.site.URL}, HostRate: new(-1.0)})
	_, asyncErr := f.RunAsync(t.Context(), Async{ID: "title", Request: engine.Request{URL: f.site.URL}, HostRate: new(-1.0)})
	_, crawlErr := f.crawlSite(Crawl{Request: engine.Request{URL: f.site.URL}, HostRate: new(-1.0)})
	_, rescanErr := f.Rescan(t.Context(), Rescan{HostRate: new(-1.0)})
	for _, err := range []error{batchErr, asyncErr, crawlErr, rescanErr} {
		if fault.CodeOf(err) != fault.InvalidInput || !strings.Contains(err.Error(), "host rate") {
			t.Error(err)
		}
	}
}

func TestATaskThatPanicsOnlyFails(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{})
	_, done, err := f.StartTask(t.Context(), "test", "", false, func(context.Context, func(any)) (any, error) { panic("slipped") })
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, <-done, `"success":false`, "slipped")
}
