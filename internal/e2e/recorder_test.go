package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"apimemcp/internal/learn/recorder"
	"apimemcp/internal/testsite"
)

const (
	recordedPassword = "c0rrect-horse"
	recordedSession  = "s3ssion-value"
)

// journal is what the pages of testdata/recorder have reported, each time with the session that they had.
type journal struct {
	mu    sync.Mutex
	lines []string
}

func (j *journal) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lines = append(j.lines, r.FormValue("text")+" "+r.Header.Get("Cookie"))
	w.WriteHeader(http.StatusNoContent)
}

func (j *journal) take() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	defer func() { j.lines = nil }()
	return strings.Join(slices.Sorted(slices.Values(j.lines)), "\n")
}

func TestTheExtensionRecordsWhatARunnerReplays(t *testing.T) {
	t.Parallel()
	f, site, otherPort, done := newFolder(t), testsite.New(t), testsite.New(t), &journal{}
	for _, server := range []*testsite.Site{site, otherPort} {
		server.Mux.Handle("/task/", http.StripPrefix("/task/", http.FileServer(http.Dir("testdata/recorder"))))
		server.Mux.Handle("/done", done)
	}
	// Another program has the port.
	stranger := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet || r.Header.Get("Authorization") != "" {
			t.Errorf("a program that is not the server got %s %s", r.Method, r.URL)
		}
		fmt.Fprint(w, `{"port": 3000, "proof": "AAAA"}`)
	}))
	defer stranger.Close()
	taken := stranger.Listener.Addr().String()
	server := strings.TrimSuffix(f.serve("--listen", taken).dashboard(), "/")

	f.cli("extension", ".", "--listen", taken).fails(2, "holds other files")
	f.cli("extension", "../extension", "--listen", taken).ok().says("Load unpacked")
	var pairing recorder.Pairing
	if err := json.Unmarshal([]byte(f.read("../extension/pairing.json")), &pairing); err != nil || pairing.Servers[0] != stranger.URL ||
		!slices.Contains(pairing.Servers, server) {
		t.Fatalf("the extension looks at %v for %s: %v", pairing.Servers, server, err)
	}
	// The other ports may be another test's.
	pairing.Servers = []string{stranger.URL, server}
	narrowed, _ := json.Marshal(pairing)
	f.write("../extension/pairing.json", string(narrowed))
	f.register("order-tea", "1")
	f.write("output/note.txt", "No sugar")

	program, _ := os.ReadFile("testdata/recorder/person.mjs")
	f.write("../person.mjs", string(program))
	start := site.At("shop.test") + "/task/form.html?" + otherPort.At("shop.test")
	person := f.command("node", "../person.mjs", start, site.At("other.test"), recordedPassword, recordedSession)
	person.Env = append(person.Env, testsite.Desktop(t)...)
	f.run(person).ok()

	want := func(name, teas string) string {
		lines := []string{
			"card 12 Main St", "confirmed true", "double", "editor Dear Ann", "link tab", "menu", "rated", "search oolong 42", "shadow gift", "tag hot", "typed address",
			fmt.Sprintf("form name=%s&code=%s&note=one\ntwo&size=l&%s&terms=on&via=courier&styled=on&file=No sugar", name, recordedPassword, teas),
		}
		for i := range lines {
			lines[i] += " sid=" + recordedSession
		}
		return strings.Join(slices.Sorted(slices.Values(lines)), "\n")
	}
	// The task was done by hand and by the one replay that was asked for.
	if got, once := done.take(), want("Ann", "teas=green&teas=white"); !sameLines(got, once+"\n"+once) {
		t.Fatalf("got:\n%s\nwant twice:\n%s\n%s", got, once, f.read("templates/order-tea.steps.json"))
	}
	wantText(t, compact(f.read("templates/manifest.json")), `"lastVerified":{"success":true`, `"title":"Your name"`, `"timeoutMs":108000`)
	runner := strings.TrimSpace(f.cli("build", "order-tea").ok().stdout)
	f.by([]string{runner}, "--input", `{"name": "Bo", "teas": ["black"], "file": "output/note.txt"}`).ok()
	if got, want := done.take(), want("Bo", "teas=black"); got != want {
		t.Errorf("the runner did:\n%s\nwant:\n%s", got, want)
	}

	_ = filepath.WalkDir(f.dir, func(path string, _ fs.DirEntry, _ error) error {
		data, _ := os.ReadFile(path)
		for _, secret := range []string{recordedPassword, recordedSession, string(pairing.Token)} {
			if strings.Contains(string(data), secret) {
				t.Errorf("%s holds %s", path, secret)
			}
		}
		return nil
	})
}

func sameLines(a, b string) bool {
	return slices.Equal(slices.Sorted(strings.SplitSeq(a, "\n")), slices.Sorted(strings.SplitSeq(b, "\n")))
}
