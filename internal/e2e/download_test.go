package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/web"
)

const jpeg = "\xff\xd8\xff\xe0"

// photoSite serves under /photo/ a JPEG that ends in the cookies and the referer that it was asked with.
func photoSite(t *testing.T) *testsite.Site {
	site := testsite.New(t)
	site.Mux.HandleFunc("/photo/", func(w http.ResponseWriter, r *http.Request) {
		cookies := slices.Sorted(strings.SplitSeq(r.Header.Get("Cookie"), "; "))
		_, _ = io.WriteString(w, jpeg+strings.Join(cookies, ";")+"|"+r.Referer())
	})
	return site
}

// holdsPhotos checks a folder of photoSite's files, and then removes it.
func (f *folder) holdsPhotos(dir string, want map[string]string) {
	f.t.Helper()
	entries, _ := os.ReadDir(filepath.Join(f.dir, dir))
	got := map[string]string{}
	for _, entry := range entries {
		got[entry.Name()] = strings.TrimPrefix(f.read(filepath.Join(dir, entry.Name())), jpeg)
	}
	if !maps.Equal(got, want) {
		f.t.Errorf("%s holds %q\nwant %q", dir, got, want)
	}
	_ = os.RemoveAll(filepath.Join(f.dir, dir))
}

func TestDownloadTool(t *testing.T) {
	site, f := photoSite(t), newFolder(t)
	process := f.command(binary, "--workspace", f.dir)
	process.Dir = t.TempDir()
	server := f.connect(process)
	save := func(arguments object, urls ...string) reply {
		arguments["urls"], arguments["outputDir"] = append([]string{}, urls...), "out"
		return server.call("batch_download_assets", arguments)
	}

	f.scenario("each URL has its result", func(t *testing.T) {
		saved := save(object{}, site.URL+"/photo/a.php", site.URL+"/status/404?token=CANARY").ok()
		want := fmt.Sprintf(`[{"url":"%s/photo/a.php","success":true,"path":%q,"bytes":5},`+
			`{"url":"%[1]s/status/404?token=REDACTED","success":false,"error":"HTTP 404","errorCode":"http_error"}]`, site.URL, filepath.Join(f.dir, "out", "a.jpg"))
		if saved.says(`"success":false,"savedCount":1,"failedCount":1`); string(saved.fields["results"]) != want {
			t.Errorf("\n got %s\nwant %s", saved.fields["results"], want)
		}
		f.holdsPhotos("out", map[string]string{"a.jpg": "|"})
		save(object{}).says(`"success":true`, `"results":[]`)
		if failed := save(object{}, "nonsense"); !failed.isError || string(failed.fields["failedCount"]) != "1" {
			t.Error(failed.text)
		}
	}, server)

	shop, other := site.At("shop.localhost"), site.At("other.localhost")
	urls := []string{shop + "/photo/a", site.At("cdn.shop.localhost") + "/photo/b", other + "/photo/c", shop + "/redirect?to=" + other + "/photo/d"}
	f.scenario("cookies, referer and proxy", func(*testing.T) {
		save(object{"cookieString": "a=1", "referer": "http://me:pw@shop.test/list#top"}, urls...).says("not sent to other.localhost")
		const referer = "|http://shop.test/list"
		f.holdsPhotos("out", map[string]string{"a.jpg": "a=1" + referer, "b.jpg": "a=1" + referer, "c.jpg": referer, "redirect.jpg": referer})
		save(object{"cookieString": "a=1", "cookieDomain": "Other.localhost"}, urls[:3]...).ok()
		f.holdsPhotos("out", map[string]string{"a.jpg": "|", "b.jpg": "|", "c.jpg": "a=1|"})
		save(object{"proxyUrl": site.URL}, "http://behind.test/photo/e").ok()
		f.holdsPhotos("out", map[string]string{"e.jpg": "|"})
	}, server)

	f.scenario("refusals", func(*testing.T) {
		save(object{"cookieString": "a=1", "cookieDomain": "absent.test"}, urls...).fails("invalid_input", "None of the URLs")
		save(object{"connectionId": "absent"}, urls...).fails("login_required", "connect_app")
		save(object{"referer": "shop"}, urls...).fails("invalid_input", "referer")
		f.write("out", "a file")
		save(object{}, urls...).fails("invalid_input", "cannot be saved")
	}, server)
}

func TestDownloadCommand(t *testing.T) {
	site, f := photoSite(t), newFolder(t)
	if got := f.cli("download", site.URL+"/photo/a.jpg", "-o", "out", "--cookie", "a=1").ok(); got.stdout != filepath.Join("out", "a.jpg")+"\n" {
		t.Errorf("%+v", got)
	}
	f.write("list.csv", "\ufeffName,URL\r\ncat,"+site.URL+"/photo/a.jpg\r\ndog,ftp://127.0.0.1/b\r\n")
	f.cli("download", "--urls", "list.csv", "-o", "out").fails(1, "ftp://127.0.0.1/b was not saved", "saved: 1 of 2 files in out")
	piped := f.command(binary, "download", "-o", "out", "--json")
	piped.Stdin = strings.NewReader(site.URL + "/photo/b\n")
	if got := f.run(piped).ok(); !json.Valid([]byte(got.stdout)) {
		t.Errorf("%+v", got)
	}
	f.cli("download", site.URL+"/photo/c", "-o", "out", "--max-size", "4b").fails(1, "size limit of 4 B")
	f.holdsPhotos("out", map[string]string{"a.jpg": "a=1|", "a-2.jpg": "|", "b.jpg": "|"})
	f.cli("download").fails(2, "Give URLs")
	f.cli("download", site.URL, "--max-size", "big").fails(2, "--max-size")
}

func TestDownloadingWithAConnection(t *testing.T) {
	site, f := photoSite(t), newFolder(t)
	site.Mux.HandleFunc("/renew", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "sid=2; Path=/")
		http.Redirect(w, r, "/photo/renewed", http.StatusFound)
	})
	signedIn := web.State{Cookies: []web.Cookie{{Name: "sid", Value: "1", Domain: "127.0.0.1", Path: "/"}}}
	if err := logins.InWorkspace(f.dir).Connections.Put("club", logins.Connection{ID: "club", Domain: "127.0.0.1", State: signedIn, Confirmed: true}); err != nil {
		t.Fatal(err)
	}
	save := func(args ...string) exited {
		return f.cli(append([]string{"download", "-o", "out", "--connection", "club"}, args...)...)
	}
	save(site.URL+"/photo/a", site.At("localhost")+"/photo/b").ok()
	save(site.URL + "/renew").ok()
	f.serve().call("batch_download_assets", object{"urls": []string{site.URL + "/photo/c"}, "outputDir": "out", "connectionId": "club"}).ok()
	f.holdsPhotos("out", map[string]string{"a.jpg": "sid=1|", "b.jpg": "|", "renew.jpg": "sid=2|", "c.jpg": "sid=2|"})
	save(site.URL+"/status/401").fails(1, "no longer signed in")
	save(site.At("localhost")+"/photo/b").fails(2, "is for 127.0.0.1")
	save(site.URL+"/photo/a", "--cookie", "a=1").fails(2, "invalid_input")
}

func TestNotifications(t *testing.T) {
	site, f := testsite.New(t), newFolder(t)
	messages := make(chan string, 9)
	site.Mux.HandleFunc("POST /hook/CANARY", func(_ http.ResponseWriter, r *http.Request) {
		var body struct{ Message, Timestamp string }
		if err := json.NewDecoder(r.Body).Decode(&body); err == nil && body.Timestamp != "" {
			messages <- body.Message
		}
	})
	hook, server := site.URL+"/hook/CANARY", f.serve()
	if sent := server.call("send_notification", object{"endpointUrl": hook, "message": "one"}); compact(sent.text) != `{"success":true}` {
		t.Error(sent.text)
	}
	refused := server.call("send_notification", object{"endpointUrl": site.URL + "/redirect?to=/hook/CANARY", "message": "lost"})
	refused.fails("http_error", "HTTP 302")
	f.cli("notify", hook, "two").ok()
	f.cli("notify", "lost").fails(2, "webhook's URL")
	f.env = []string{"APIMEMCP_WEBHOOK=" + hook}
	piped := f.command(binary, "notify", "-", "--debug")
	piped.Stdin = strings.NewReader("\ufeffthree\r\nlines\r\n")
	shown := fmt.Sprint(f.run(piped).ok().stderr, f.cli("notify", "--help").ok().stdout, refused.text,
		string(server.request("resources/read", object{"uri": "status://server"})))
	if wantText(t, shown, "notification failed"); strings.Contains(shown, "CANARY") {
		t.Errorf("the webhook's path is shown:\n%s", shown)
	}
	close(messages)
	var got []string
	for message := range messages {
		got = append(got, message)
	}
	if !slices.Equal(got, []string{"one", "two", "three\nlines"}) {
		t.Errorf("got %q", got)
	}
}
