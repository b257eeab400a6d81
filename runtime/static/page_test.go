package static

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"apimemcp/runtime/fault"
)

func TestPagesAreReadAsInChromiumOrDeclined(t *testing.T) {
	padding := "<!--" + strings.Repeat(" ", 1100) + "-->"
	pages := []struct{ contentType, body, refusal string }{
		{"text/html; charset=shift_jis", "<title>\x8f\xa4\x95\x69</title>", ""},
		{"text/html", `<meta http-equiv=Content-Type content="text/html; charset=GBK"><title>` + "\xc9\xcc\xc6\xb7</title>", ""},
		{"text/html", "<meta charset=latin1><title>\x80\xe9</title>", ""},
		{"text/html; charset=latin1", "\ufeff<!doctype html><title>é</title>", ""},
		{"text/html", "\xff\xfe<\x00p\x00>\x00\xe9\x00", ""},
		{"TEXT/HTML; charset=utf-8", "<meta charset=latin1><p>é\xff\xe2\x82 \r\n", ""},
		{"text/html", "<title>é</title>" + padding + "<meta charset=utf-8>", ""},
		{"text/html; charset=utf-8", "", ""},
		{"text/html; charset=utf-8", `<meta http-equiv=refresh content="0300"><noscript><meta http-equiv=refresh content="0;url=/x"></noscript>`, ""},
		{"text/html; charset=utf-8", `<meta http-equiv=refresh content="5; url=#top">`, ""},
		{"text/html; charset=utf-8", `<img name=title><form name=links></form>`, ""},
		{"text/plain; charset=utf-8", "\n<b> &amp; é\r\nx", ""},
		{"application/json", `{"a": "<é>&"}`, ""},
		{"application/json; charset=utf-8", `[1]`, ""},

		{"text/html", "<p>é", "does not declare"},
		{"text/html", "<p>\xcf\xf0\xe8\xe2\xe5\xf2", "does not declare"},
		{"text/html", padding + "<meta charset=utf-8><p>é", "too late"},
		{"text/html", "<title>é</title><body>" + padding + "<meta charset=utf-8>", "does not declare"},
		{"text/html; charset=shift_jis", "<p>\x81", "not valid shift_jis"},
		{"text/html", "<p>plain", "does not declare it"},
		{"text/html", `<meta http-equiv=Refresh content=" 0; url=/next">`, "redirects"},
		{"text/html; charset=utf-8", `<meta http-equiv=refresh content="3; URL='/next'">`, "redirects"},
		{"text/html; charset=utf-8", `<div><template shadowrootmode=open>x</template></div>`, "shadow"},
		{"application/xml", "<a/>", `"application/xml"`},
	}
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if i, err := strconv.Atoi(r.URL.Path[1:]); err == nil {
			w.Header().Set("Content-Type", pages[i].contentType)
			_, _ = io.WriteString(w, pages[i].body)
		}
	})
	code := function(`return [document.documentElement.outerHTML, document.compatMode, document.contentType, document.characterSet, document.body.shadowRoot]`)
	var loads []pageLoad
	for i, page := range pages {
		url := site + "/" + strconv.Itoa(i)
		if page.refusal == "" {
			loads = append(loads, pageLoad{url, []string{code}})
		} else if answer := askStatic(t, url)(code); !declined(answer) || !strings.Contains(answer, page.refusal) {
			t.Errorf("%.60q: got %s, want a refusal with %q", page.body, answer, page.refusal)
		}
	}
	for i, theirs := range askChromium(t, loads...) {
		if diff := difference(askStatic(t, loads[i].URL)(code), theirs[0]); diff != "" {
			t.Errorf("%.60q: %s", pages[i].body, diff)
		}
	}
}

func TestVerdictComesBeforeRefusal(t *testing.T) {
	for _, contentType := range []string{"text/html", "application/problem+json", "image/png"} {
		response := served("<p>\xcf\xf0\xe8")
		response.Status = http.StatusNotFound
		response.Header.Set("Content-Type", contentType)
		job := jobFor(response, "return 1")
		_, err := runJob(t.Context(), response, job)
		wantFault(t, err, fault.HTTP, "404")

		job.Visit.AllowStatus = []int{http.StatusNotFound}
		_, err = runJob(t.Context(), response, job)
		wantFault(t, err, fault.Unsupported, "")
	}
}

func TestPageThatRefreshesByHeaderIsDeclined(t *testing.T) {
	response := served(shop)
	response.Header.Set("Refresh", "0; url=/next")
	_, err := Load(t.Context(), response)
	wantFault(t, err, fault.Unsupported, "refreshes")
}

func TestLinkInAnOldEncodingIsDeclined(t *testing.T) {
	response := served("<a href='/\xe9#\xe9'></a><a href='?\xe9'></a>")
	response.Header.Set("Content-Type", "text/html; charset=latin1")
	outcome, err := runJob(t.Context(), response, jobFor(response, "return document.links[0].href"))
	if err != nil || string(outcome.JSON) != `"http://shop.test/%C3%A9#%C3%A9"` {
		t.Errorf("got %+v, %v", outcome, err)
	}
	_, err = runJob(t.Context(), response, jobFor(response, "return document.links[1].href"))
	wantFault(t, err, fault.Unsupported, "query")
}

func TestFetchOnlyReadsItsOwnOrigin(t *testing.T) {
	other := serve(t, func(http.ResponseWriter, *http.Request) {})
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method != http.MethodGet:
			t.Errorf("a %s request was sent", r.Method)
		case r.URL.Path == "/away":
			http.Redirect(w, r, other, http.StatusFound)
		case r.URL.Path == "/strict":
			w.Header().Set("Content-Security-Policy", "default-src 'none'")
		}
	})
	for call, want := range map[string]string{
		`fetch("/", { method: "POST" })`:     "this method",
		`fetch("/", { body: "x" })`:          "this body",
		`fetch("/", { redirect: "manual" })`: "this redirect",
		`fetch("/away")`:                     "redirected to another origin",
		`fetch("` + other + `")`:             "another origin",
	} {
		if answer := askStatic(t, site)(function("return " + call + ".then(() => 1, () => 2)")); !declined(answer) || !strings.Contains(answer, want) {
			t.Errorf("%s: %s", call, answer)
		}
	}
	if answer := askStatic(t, site+"/strict")(function(`return fetch("/")`)); !strings.Contains(answer, "Content Security Policy") {
		t.Error(answer)
	}
}
