package learn_test

import (
	"net/http"
	"strings"
	"testing"

	"apimemcp/compiler/site"
	"apimemcp/internal/access"
	"apimemcp/internal/learn"
	"apimemcp/internal/testsite"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/logins"
)

func TestRescanOfASiteWithASignIn(t *testing.T) {
	t.Parallel()
	f, shop := newFixture(t), testsite.New(t)
	shop.Mux.HandleFunc("POST /session", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "session", Value: "secret-value"})
		http.Redirect(w, r, "/", http.StatusSeeOther)
	})
	shop.Mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		page := `<h1>Log in</h1><form method="post" action="/session"><input name="user"><input name="pass" type="password"><button>Log in</button></form>`
		if len(r.Cookies()) > 0 {
			page = teaPages()["/find"]
		}
		testsite.WriteHTML(w, page)
	})
	if err := f.SignIn.SaveLogin(logins.Login{Origin: shop.URL, Username: "member", Password: "secret-word"}); err != nil {
		t.Fatal(err)
	}
	lesson := learn.SiteLesson{
		SiteCrawl: learn.SiteCrawl{Request: engine.Request{URL: shop.URL}, Settings: site.Settings{MaxPages: 1, SignIn: true}, HostRate: new(0.0)}, MaxTemplates: 1,
	}
	if _, err := f.Learn.LearnSite(t.Context(), lesson); err != nil {
		t.Fatal(err)
	}
	if report := f.rescan(learn.Rescan{}); report.Summary.TotalChanges != 0 || strings.Join(report.Examined, " ") != "login" {
		t.Errorf("an unchanged site gave %+v", report)
	}
}

func TestWhatWasDescribedWithALoginIsNotHealedWithout(t *testing.T) {
	t.Parallel()
	f, shop := newFixture(t), newChangingSite(t, teaPages())
	f.Register("prices", `[...document.querySelectorAll('.price')].map((e) => e.textContent)`, object{"fixedTargetUrl": shop.URL + "/find"})
	f.rescan(learn.Rescan{Request: engine.Request{Cookies: "session=secret-value"}})
	shop.change(`"price"`, `"visitor-price"`)
	report, err := f.Learn.Rescan(t.Context(), learn.Rescan{Write: true})
	if err != nil || report.Healed != 0 || report.Written != nil {
		t.Fatalf("%v %+v", err, report)
	}
	wantText(t, report.Failures, "described with a login")
}

func TestAnEndUserNeitherLearnsNorRescans(t *testing.T) {
	t.Parallel()
	f, shop := newFixture(t), testsite.New(t)
	f.registerSteps("owned", "", `[{"type":"click","selectors":["#go"]}]`, object{"fixedTargetUrl": shop.URL})
	user := f.As(access.Caller{EndUser: "customer"})
	_, _, rescanErr := user.Learn.StartRescan(t.Context(), learn.Rescan{})
	lesson := learn.SiteLesson{
		SiteCrawl: learn.SiteCrawl{Request: engine.Request{URL: shop.URL}, Settings: site.Settings{MaxPages: 1, SignIn: true}},
		Adoption:  learn.Adoption{DryRun: true},
	}
	_, learnErr := user.Learn.StartLearningSite(t.Context(), lesson)
	if fault.CodeOf(rescanErr) != fault.Denied || fault.CodeOf(learnErr) != fault.Denied {
		t.Errorf("got %v and %v", rescanErr, learnErr)
	}
}
