package recording_test

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/job"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

var pages = map[string]string{
	"/order": `<form method="post" action="/submit"><label>Your name <input id="name" name="name"></label>
		<input name="password" type="password" aria-label="Password"><textarea name="note" placeholder="Note">old</textarea>
		<label for="size">Size</label><select id="size" name="size"><option value="s">Small<option value="l">Large</select>
		<select name="colour"><option>red<option>blue</select><label><input type="checkbox" name="gift">Gift</label>
		<label><input type="radio" name="via" value="sea" checked>By sea</label><label><input type="radio" name="via" value="air">By air</label>
		<button>Send "it"</button></form>`,
	"/gestures": `<p onmouseenter="setTimeout(() => (menu.innerHTML ||= '<li>one<li>two'), 50)">Open the menu</p>
		<ul id="menu" ondblclick="log('twice ' + event.target.textContent)" oncontextmenu="log('right ' + event.target.textContent); return false"></ul>
		<section id="first" aria-label="First card"></section><section id="second"></section>
		<div id="box" style="height: 50px; overflow: auto"><div style="height: 500px"></div></div>
		<form method="post" action="/submit" style="position: fixed; top: 0; right: 0" onsubmit="log(box.scrollTop + ' ' + scrollY)">
		<input type="hidden" name="seen"><input id="last" name="last"></form><div style="height: 3000px"></div><script>
		function log(what) { document.forms[0].seen.value += what + '; ' }
		for (const card of [first, second]) {
			card.attachShadow({mode: 'open'}).innerHTML = '<button onclick="log(getRootNode().host.id)">Pick</button>' +
				'<input id="' + card.id + '-note" onkeydown="if (event.ctrlKey && event.key === \'Enter\') log(value)">';
		}</script>`,
	"/outer": `<a href="/order?tab" target="_blank">New tab</a><iframe src="/gestures"></iframe><iframe src="/order" width="900"></iframe>`,
}

// replayOn has play replay the recordings on a site of its own, and returns the forms that the site was sent.
func replayOn(t *testing.T, play func(recordings string)) []string {
	t.Helper()
	site := testsite.New(t)
	for path, body := range pages {
		site.Page(path, body)
	}
	var mu sync.Mutex
	var submissions []string
	site.Mux.HandleFunc("POST /submit", func(w http.ResponseWriter, r *http.Request) {
		if err := r.ParseForm(); err != nil {
			t.Error(err)
		}
		mu.Lock()
		defer mu.Unlock()
		submissions = append(submissions, r.PostForm.Encode())
		testsite.WriteHTML(w, "<p>Thanks")
	})
	text, err := os.ReadFile("testdata/recordings.json")
	if err != nil {
		t.Fatal(err)
	}
	play(strings.ReplaceAll(string(text), "SITE", site.URL))
	mu.Lock()
	defer mu.Unlock()
	return submissions
}

func TestReplayAgreesWithPuppeteer(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	theirs := replayOn(t, func(recordings string) {
		command := exec.CommandContext(ctx, "node", "testdata/replay.mjs", testsite.NodeModules())
		command.Stdin = strings.NewReader(recordings)
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
	})
	pool := browser.NewPool(browser.Options{Executable: os.Getenv(chrome.PathVariable)})
	defer pool.Close()
	ours := replayOn(t, func(recordings string) {
		var texts []json.RawMessage
		if err := json.Unmarshal([]byte(recordings), &texts); err != nil {
			t.Fatal(err)
		}
		for _, text := range texts {
			imported, compiled := compile(t, string(text))
			fillDefaults(t, compiled, map[string]string{"password": "hunter2"})
			login := func(string, template.VaultField) (string, error) { return imported.Login.Password, nil }
			start, _ := web.ParseURL(imported.StartURL)
			if _, err := pool.Run(ctx, job.Job{Template: compiled, URL: start, Access: web.Access{Site: start}, Login: login}); err != nil {
				t.Errorf("%s: %v", imported.Title, err)
			}
		}
	})
	if len(theirs) != 5 || !slices.Equal(ours, theirs) || !strings.Contains(theirs[1], "twice+two%3B+right+one%3B+second%3B+first%3B+deep%3B+70+300") {
		t.Errorf("we sent\n%s\nPuppeteer sent\n%s", strings.Join(ours, "\n"), strings.Join(theirs, "\n"))
	}
}

func fillDefaults(t *testing.T, compiled *template.Template, values map[string]string) {
	t.Helper()
	var schema struct {
		Properties map[string]struct{ Default *string }
	}
	if err := json.Unmarshal(compiled.InputSchema, &schema); err != nil {
		t.Fatal(err)
	}
	for name, property := range schema.Properties {
		if property.Default != nil {
			values[name] = *property.Default
		}
	}
	for i := range compiled.Steps {
		compiled.Steps[i].Value = template.FillText(compiled.Steps[i].Value, values)
	}
}
