package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"apimemcp/internal/testsite"
)

// newCatalog has a form, and a page of results whose script calls an API with the visitor's cookie.
func newCatalog(t *testing.T) *testsite.Site {
	site := testsite.New(t)
	const form = `<form action=/results><input name=q aria-label=Tea></form>`
	site.Page("/catalog", form)
	site.Page("/person", form+`<script>document.cookie = "sid=`+canary+
		`"; onload = () => { document.forms[0].q.value = "assam"; document.forms[0].submit() }</script>`)
	site.Mux.HandleFunc("/results", func(w http.ResponseWriter, r *http.Request) {
		testsite.WriteHTML(w, fmt.Sprintf(
			`<h1>%d letters</h1><script>fetch("/api/basket").then((reply) => reply.json()).then(() => new Image().src = "/seen.png")</script>`, len(r.FormValue("q"))))
	})
	site.Mux.HandleFunc("/api/basket", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"known":%v}`, r.Header.Get("Cookie") == "sid="+canary)
	})
	return site
}

func TestAnAgentTeachesASearchInThreeCalls(t *testing.T) {
	t.Parallel()
	site, server := newCatalog(t), newFolder(t).serve()
	opened := server.call("browse_open", object{"url": site.URL + "/catalog"})
	opened.says("[e1 textbox: Tea]")
	id := opened.string("sessionId")
	server.call("browse_act", object{
		"sessionId": id, "actions": []object{{"type": "fill", "ref": "e1", "value": "assam", "name": "tea"}, {"type": "press", "key": "enter"}},
	}).says("# 5 letters")
	server.call("browse_finish", object{"sessionId": id}).fails("invalid_input", "templateId")
	server.call("browse_finish", object{"sessionId": id, "templateId": "count", "script": "document.querySelector('h1').textContent"}).says(`"kind":"request"`,
		`"verified":true`)
	server.call("execute_native_extraction", object{"templateId": "count", "input": object{"tea": "oolong"}}).gives(`"6 letters"`)
	server.call("browse_snapshot", object{"sessionId": id}).fails("invalid_input", "no open session")
}

func TestAHeadlessVisitStaysOnItsOrigin(t *testing.T) {
	t.Parallel()
	site := newCatalog(t)
	newFolder(t).cli("from", "url", site.URL+"/catalog", "--headless", "--dry-run", "--navigate",
		site.At("localhost")+"/other,/results").ok().says("get-basket()", "/other was skipped")
	if len(site.Requests("/other")) > 0 {
		t.Error("the other origin was visited")
	}
}

func TestAPersonsVisitIsLearnedWhenItEnds(t *testing.T) {
	t.Parallel()
	for ending, end := range map[string]func(*testing.T, *os.Process) error{
		"the browser quits": func(t *testing.T, program *os.Process) error {
			return syscall.Kill(testsite.Descendants(t, program.Pid, "--remote-debugging-pipe")[0].PID, syscall.SIGTERM)
		},
		"an interrupt": func(_ *testing.T, program *os.Process) error { return program.Signal(os.Interrupt) },
	} {
		t.Run(ending, func(t *testing.T) {
			t.Parallel()
			site, f := newCatalog(t), newFolder(t)
			f.env = testsite.Desktop(t)
			var output bytes.Buffer
			program := f.command(binary, "from", "url", site.URL+"/person")
			program.Stdout, program.Stderr = &output, &output
			if err := program.Start(); err != nil {
				t.Fatal(err)
			}
			defer func() { _ = program.Process.Kill() }()
			testsite.Eventually(t, "the person has searched", func() bool { return len(site.Requests("/seen.png")) > 0 })
			// The site hears of a call before the recorder does, and a person takes a moment to stop.
			time.Sleep(2 * time.Second)
			if err := end(t, program.Process); err != nil {
				t.Fatal(err)
			}
			if err := program.Wait(); err != nil {
				t.Fatal(err, output.String())
			}
			wantText(t, output.String(), "list-results(q)", "cookies for 127.0.0.1 are in the vault")
			f.cli("run", "get-basket").prints(`{"known":true}`)
			f.cli("run", "list-results", "--input", `{"q": "oolong"}`).ok().says("6 letters")
			if strings.Contains(output.String()+f.read("templates/get-basket.request.json"), canary) {
				t.Error("the cookie is in clear")
			}
		})
	}
}
