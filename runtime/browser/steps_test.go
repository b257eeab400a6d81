package browser_test

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/job"
	"apimemcp/runtime/template"
)

type step = template.Step

func on(kind template.StepType, selector, value string) step {
	return step{Type: kind, Selectors: []string{selector}, Value: value}
}

func click(selectors ...string) step {
	return step{Type: template.Click, Selectors: selectors}
}

func with(s step, change func(*step)) step {
	change(&s)
	return s
}

func briefly(s step) step {
	s.TimeoutMs = 1500
	return s
}

var navigation = step{Type: template.WaitForNavigation}

func TestFormControls(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "a.txt")
	if err := os.WriteFile(file, []byte("tea"), 0o600); err != nil {
		t.Fatal(err)
	}
	run(t, newJob(t, newSite(t).URL+"/steps/form", testsite.OutScript,
		on(template.Type, "#email", "shop.test"),
		on(template.Clear, "#city", ""),
		on(template.Select, "#size", "Large"),
		step{Type: template.Select, Selectors: []string{"#teas"}, Values: []string{"green", "white"}},
		on(template.Check, "#terms", ""),
		on(template.Check, "#news", "false"),
		on(template.Check, "#courier", ""),
		on(template.Fill, "#bio", "Hello"),
		on(template.Upload, "#file", file),
		on(template.Type, "#bio", "!"),
		on(template.Fill, "#name", "Zoë"),
		step{Type: template.Press, Key: "Enter"},
	)).wantData(t, `"bio=Hello! email=ann@shop.test name=Zoë size=l teas=green,white terms=on via=courier a.txt:tea"`)
}

func TestReplay(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	inFrames := func(s *step) { s.Frame = []string{"#outer", "#inner"} }
	for name, c := range map[string]struct {
		path, want string
		steps      []step
	}{
		"pointer": {"widgets", "item twice right icon shadow ", []step{
			on(template.Hover, "#menu", ""), click("#item"),
			with(click("#twice"), func(s *step) { s.Clicks = 2 }), with(click("#twice"), func(s *step) { s.Button = "right" }),
			click("#icon"), click("#inner"),
		}},
		"dialogs": {"widgets", "true Bo false ", []step{
			with(click("#confirm"), func(s *step) { s.Dialog = "accept" }),
			with(click("#prompt"), func(s *step) { s.Dialog, s.DialogText = "accept", "Bo" }),
			click("#confirm"),
		}},
		"waits": {"widgets", "loaded box70 ", []step{
			click("#load"), on(template.WaitForElement, "#spinner", ""),
			{Type: template.WaitForElement, Selectors: []string{"#dead", "#spinner"}, State: "hidden"},
			{Type: template.WaitForElement, Selectors: []string{"#spinner"}, State: "hidden"},
			{Type: template.Pause, DurationMs: 10},
			{Type: template.Scroll, Selectors: []string{"#box"}, Y: new(70)},
		}},
		"styled checkbox": {
			"widgets", "styledtrue styledfalse ", []step{
				on(template.Check, "#styled", ""), on(template.Check, "#styled", "true"), on(template.Check, "#styled", "false"),
			},
		},
		"slow navigation": {"links", "tab clicked", []step{with(click("#slow"), func(s *step) { s.TimeoutMs = 2000 }), click("h1")}},
		"fill on a list": {
			"form", "bio=x city=Oslo email=a@b news=on size=l via=post",
			[]step{on(template.Fill, "#size", "l"), on(template.Fill, "#bio", "x"), on(template.Fill, "#email", "a@b"), click("#send")},
		},
		"frames":               {"frames", "paid 42", []step{with(on(template.Fill, "#card", "42"), inFrames), with(click("#dead", "#pay"), inFrames)}},
		"swap by timer":        {"swap", "old new", []step{click("#go"), click("#finish", "main > button")}},
		"swap by request":      {"swap?fetch", "old new", []step{click("#go"), click("#finish", "main > button")}},
		"swap, fallback alone": {"swap", "old new", []step{click("#go"), click("#dead", "main > button")}},
		"new tab":              {"links", "tab clicked", []step{click("#tab"), click("h1")}},
		"new tab at the end":   {"links", "tab", []step{with(click("#tab"), func(s *step) { s.Tab = new(0) })}},
		"back to the first":    {"links", "links", []step{click("#tab"), click("h1"), with(click("h1"), func(s *step) { s.Tab = new(0) })}},
		"popup that closes":    {"links", "signed in", []step{click("#popup"), click("#done")}},
		"navigation past":      {"links", "tab clicked", []step{click("#now"), {Type: template.Pause, DurationMs: 100}, navigation, click("h1")}},
		"navigation to come":   {"links", "tab clicked", []step{click("#soon"), navigation, click("h1")}},
		"navigation last":      {"links", "tab", []step{click("#soon")}},
		"navigate":             {"links", "tab clicked", []step{{Type: template.Navigate, URL: "tab"}, navigation, click("h1")}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(t, newJob(t, site.URL+"/steps/"+c.path, testsite.OutScript, c.steps...)).wantData(t, fmt.Sprintf("%q", c.want))
		})
	}
}

func TestScrollStepLoadsMore(t *testing.T) {
	t.Parallel()
	run(t, newJob(t, newSite(t).URL+"/list/feed", `document.querySelectorAll('.row').length`,
		on(template.WaitForElement, ".row", ""), step{Type: template.Scroll}, on(template.WaitForElement, "text=row 6", ""), on(template.Scroll, "#end", ""),
	)).wantData(t, "9")
}

func TestDeadSelectorsAreNotWaitedFor(t *testing.T) {
	t.Parallel()
	// The page never rests, and waiting out even half of the step's time would end the run.
	patient := with(click("#dead", "a[", "p, button", "xpath=//main/button"), func(s *step) { s.TimeoutMs = 600_000 })
	got := run(t, newJob(t, newSite(t).URL+"/steps/swap", "", patient, click("#finish")))
	got.wantData(t, `{"completedSteps":2}`)
	want := []job.StepReport{
		{Step: 1, Type: template.Click, Selector: "xpath=//main/button", Fallback: true},
		{Step: 2, Type: template.Click, Selector: "#finish"},
	}
	if !slices.Equal(got.Steps, want) {
		t.Errorf("got %v", got.Steps)
	}
}

func TestFailuresNameTheStepButNoValue(t *testing.T) {
	t.Parallel()
	const secret = "hunter2"
	site := newSite(t)
	for reason, failing := range map[string]step{
		`click "#dead" or "input". No element was found within 1.5s. "input" matches`: click("#dead", "input"),
		"No selector is valid":  click("a[", "xpath=//["),
		"is not visible":        on(template.Fill, "#ghost", secret),
		"not visible. It was":   on(template.Type, "#ghost", secret),
		"is disabled":           click("#off"),
		"takes only a number":   on(template.Fill, "#age", secret),
		"has no option":         on(template.Select, "#size", secret),
		"not of a kind":         on(template.Fill, "#send", secret),
		"not a checkbox":        on(template.Check, "#name", ""),
		"does not exist":        on(template.Upload, "#file", secret),
		"no key of that name":   {Type: template.Press, Key: secret},
		"did not navigate":      navigation,
		"was still visible":     {Type: template.WaitForElement, Selectors: []string{"#name"}, State: "hidden"},
		"Tab 1 was not open":    with(click("#send"), func(s *step) { s.Tab = new(1) }),
		`in the frame "iframe"`: with(click("#send"), func(s *step) { s.Frame = []string{"iframe"} }),
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			got := run(t, newJob(t, site.URL+"/steps/form", "", on(template.Fill, "#password", secret), briefly(failing)))
			got.wantFailure(t, fault.StepFailed, "Action sequence failed at step 2: ", reason)
			if strings.Contains(got.err.Error(), secret) || len(got.Steps) != 1 {
				t.Errorf("%v after %v", got.err, got.Steps)
			}
		})
	}
}

func TestWhereStepsLandIsJudged(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	for name, c := range map[string]struct {
		path  string
		steps []step
		code  fault.Code
		text  string
	}{
		"start page":        {"/status/404", []step{click("h1")}, fault.HTTP, "HTTP 404"},
		"expired session":   {"/account", []step{click("form")}, fault.LoginRequired, "sign-in form"},
		"last step":         {"/steps/links", []step{click("h1"), click("#broken")}, fault.HTTP, "at step 2: "},
		"earlier step":      {"/steps/links", []step{click("#broken"), click("h1")}, fault.HTTP, "at step 1: "},
		"error without one": {"/steps/links", []step{click("#bare"), click("h1")}, fault.HTTP, "HTTP 503"},
		"link to sign-in":   {"/steps/links", []step{click("#account")}, fault.LoginRequired, "sign-in form"},
		"navigate":          {"/steps/links", []step{{Type: template.Navigate, URL: "/challenge"}}, fault.Blocked, "at step 1: navigate."},
		"navigate to file":  {"/steps/links", []step{{Type: template.Navigate, URL: "file:///nothing"}}, fault.Denied, "only http and https"},
		"blob":              {"/steps/links", []step{click("#blob"), navigation, click("h1")}, fault.Denied, "not http or https"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(t, newJob(t, site.URL+c.path, "document.title", c.steps...)).wantFailure(t, c.code, c.text)
		})
	}
}

func TestStepsMaySignIn(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	for _, path := range []string{"/login", "/account"} {
		run(t, newJob(t, site.URL+path, "", on(template.Fill, "[name=password]", "x"))).wantData(t, `{"completedSteps":1}`)
	}
}

func TestPolicyCoversNewTabs(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	site.Page("/public", `<h1>Public</h1><a href="`+site.URL+`/steps/tab" target="_blank">Tab</a>`)
	// Behind a proxy, which the site plays too, a name counts as public.
	work := newJob(t, "http://shop.test/public", "", click("a"), click("#done"))
	work.Access.Proxy, _ = url.Parse(site.URL)
	run(t, work).wantFailure(t, fault.Denied, "private address")
}

func TestLastRequestIsAnswered(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	run(t, newJob(t, site.URL+"/steps/links", "", click("#save"))).wantData(t, `{"completedSteps":1}`)
	if orders := site.Requests("/orders"); len(orders) != 1 || orders[0].Method != http.MethodPost {
		t.Errorf("got %v", orders)
	}
}

func TestATimerThatFiresLateIsAwaited(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	page := site.Page("/late", `<button onclick="
		setTimeout(() => fetch('/orders', {method: 'POST'}), 100);
		setTimeout(() => { for (const end = Date.now() + 300; Date.now() < end; ); }, 60)">Save</button>`)
	run(t, newJob(t, page, "", click("button"))).wantData(t, `{"completedSteps":1}`)
	if orders := site.Requests("/orders"); len(orders) != 1 {
		t.Errorf("got %v", orders)
	}
}

func TestASharedWorkerIsNotWaitedFor(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	site.Mux.HandleFunc("/shared.js", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Type", "text/javascript") })
	page := site.Page("/shared", `<button onclick="new SharedWorker('/shared.js')">Start</button>`)
	ran := run(t, newJob(t, page, "", click("button")))
	ran.wantData(t, `{"completedSteps":1}`)
	for _, exchange := range ran.Evidence.Requests {
		if exchange.Open {
			t.Errorf("%s never ended", exchange.URL)
		}
	}
}

func TestStartedOnlyOnceAStepHasActed(t *testing.T) {
	address := newSite(t).URL + "/steps/links"
	if got := run(t, newJob(t, address, "", on(template.WaitForElement, "h1", ""), briefly(click("#dead", "#gone")))); got.Started || got.err == nil {
		t.Errorf("without an action: %+v", got)
	}
	// The first run has started Chromium, so this one spends its time on the steps.
	work := newJob(t, address, "", on(template.Hover, "h1", ""), click("#dead"))
	work.Template.TimeoutMs = 3000
	got := run(t, work)
	if got.wantFailure(t, fault.Timeout); !got.Started || got.Stage != "at step 2 (click)" {
		t.Errorf("after an action: %+v", got)
	}
}

func TestClickThatNeverEndsHasAnUnknownOutcome(t *testing.T) {
	address := newSite(t).URL + "/steps/widgets"
	run(t, newJob(t, address, "", briefly(click("#freeze")))).wantFailure(t, fault.OutcomeUnknown, "at step 1: ")
	run(t, newJob(t, address, "", click("#hog"))).wantFailure(t, fault.OutcomeUnknown, "may have taken effect")
}

func TestRepeatSendsNoForm(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	work := newJob(t, site.URL+"/form", "document.title", click("button"))
	work.Template.ReadOnly = true
	run(t, work).wantData(t, `"Ordered"`)
	work.Repeat = true
	if got := run(t, work); got.err == nil || len(site.Requests("/orders")) != 1 {
		t.Errorf("got %s and %v", got.JSON, site.Requests("/orders"))
	}
}

func BenchmarkTenSteps(b *testing.B) {
	work := newJob(b, newSite(b).URL+"/steps/form", testsite.OutScript,
		on(template.Fill, "#name", "Ann"), on(template.Fill, "#email", "ann@shop.test"), on(template.Fill, "#city", "Rome"),
		on(template.Fill, "#password", "x"), on(template.Fill, "#age", "30"), on(template.Fill, "#note", "Hello"),
		on(template.Select, "#size", "l"), on(template.Check, "#terms", ""), on(template.Check, "#courier", ""), click("#send"))
	run(b, work)
	for b.Loop() {
		if got := run(b, work); got.err != nil {
			b.Fatal(got.err)
		}
	}
}
