package download

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/web"
)

// long does not fit the buffer, so it is saved by way of a temporary file.
var long = strings.Repeat("0123456789", bufferBytes/4)

type fixture struct {
	*testsite.Site
	Options
	t   *testing.T
	via web.Via
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{Site: testsite.New(t), Options: Options{Folder: filepath.Join(t.TempDir(), "new", "folder"), Attempts: 1}, t: t}
	f.Mux.HandleFunc("/echo/", func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.URL.RawQuery) })
	return f
}

func (f *fixture) serve(path, body string, header ...string) {
	f.Mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		if w.Header().Get("Content-Range") != "" {
			w.WriteHeader(http.StatusPartialContent)
		}
		_, _ = io.WriteString(w, body)
	})
}

// hang sends the beginning of a body and then nothing.
func (f *fixture) hang(path, beginning string) {
	f.Mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
		if beginning != "" {
			_, _ = io.WriteString(w, beginning)
			_ = http.NewResponseController(w).Flush()
		}
		<-r.Context().Done()
	})
}

// try takes a URL that starts with a slash to be on the site.
func (f *fixture) try(ctx context.Context, urls ...string) (*Report, error) {
	files := make([]File, len(urls))
	for i, address := range urls {
		if files[i] = (File{URL: address, Via: &f.via}); strings.HasPrefix(address, "/") {
			files[i].URL = f.URL + address
		}
	}
	client := web.NewClient()
	defer client.Close()
	return Save(ctx, client, files, f.Options)
}

func (f *fixture) save(urls ...string) *Report {
	f.t.Helper()
	report, err := f.try(f.t.Context(), urls...)
	if err != nil {
		f.t.Fatal(err)
	}
	return report
}

func (f *fixture) files() map[string]string {
	entries, _ := os.ReadDir(f.Folder)
	files := map[string]string{}
	for _, entry := range entries {
		data, _ := os.ReadFile(filepath.Join(f.Folder, entry.Name()))
		files[entry.Name()] = string(data)
	}
	return files
}

func (f *fixture) holds(want map[string]string) {
	f.t.Helper()
	if got := f.files(); !maps.Equal(got, want) {
		f.t.Errorf("the folder holds %.40q\nwant %.40q", got, want)
	}
}

func gzipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = io.WriteString(writer, text)
	_ = writer.Close()
	return packed.String()
}

func TestOnlyTheBadItemFails(t *testing.T) {
	f := newFixture(t)
	f.MaxBytes = 2 * int64(len(long))
	f.serve("/long.txt", long)
	f.serve("/exact.txt", long[:bufferBytes])
	f.serve("/empty.txt", "")
	f.serve("/packed.csv", gzipped(long), "Content-Encoding", "gzip")
	f.serve("/a.tar.gz", gzipped("tar"), "Content-Type", "application/gzip")
	f.serve("/range.txt", "abc", "Content-Range", "bytes 0-2/3")
	f.serve("/part.txt", "abc", "Content-Range", "bytes 0-2/9")
	f.serve("/cut.txt", "abc", "Content-Length", "9")
	f.serve("/cut-late.txt", long, "Content-Length", fmt.Sprint(len(long)+1))
	f.serve("/cut-packed.txt", gzipped(long)[:99], "Content-Encoding", "gzip")
	f.serve("/announced.txt", "", "Content-Length", "999999999")
	f.serve("/bomb.txt", gzipped(long+long+"!"), "Content-Encoding", "gzip")
	f.serve("/login.png", page, "Content-Type", "text/html")
	cases := []struct {
		url    string
		code   fault.Code
		phrase string
	}{
		{url: "/long.txt"}, {url: "/exact.txt"}, {url: "/empty.txt"}, {url: "/packed.csv"}, {url: "/a.tar.gz"}, {url: "/range.txt"},
		{"/status/404?token=CANARY", fault.HTTP, "HTTP 404"},
		{"/status/401", fault.LoginRequired, "HTTP 401"},
		{"/status/204", fault.HTTP, "HTTP 204"},
		{"/part.txt", fault.HTTP, "only a part"},
		{"/cut.txt", fault.Network, "after 3 bytes"},
		{"/cut-late.txt", fault.Network, "broke off"},
		{"/cut-packed.txt", fault.Network, "broke off"},
		{"/announced.txt", fault.TooLarge, "1.3 MB"},
		{"/bomb.txt", fault.TooLarge, "1.3 MB"},
		{"/login.png", fault.Unsupported, "web page"},
		{"/account", fault.LoginRequired, "sign-in page"},
		{"/redirect?to=ftp://127.0.0.1/a", fault.Denied, "only http"},
		{"ftp://me:CANARY@127.0.0.1/a", fault.InvalidInput, "not an absolute"},
		{"", fault.InvalidInput, "not an absolute"},
	}
	var urls []string
	for _, c := range cases {
		urls = append(urls, c.url)
	}
	report := f.save(urls...)
	for i, c := range cases {
		if got := report.Results[i]; got.Success != (c.code == "") || got.ErrorCode != c.code || !strings.Contains(got.Error, c.phrase) ||
			got.Success != (got.Path != "") {
			t.Errorf("%s: %+v", c.url, got)
		}
	}
	if report.Success || report.SavedCount != 6 || report.FailedCount != len(cases)-6 || strings.Contains(fmt.Sprint(report), "CANARY") {
		t.Errorf("%+v", report)
	}
	f.holds(map[string]string{
		"long.txt": long, "exact.txt": long[:bufferBytes], "empty.txt": "", "packed.csv": long, "a.tar.gz": gzipped("tar"), "range.txt": "abc",
	})
}

func TestLimitsOnTime(t *testing.T) {
	f := newFixture(t)
	f.hang("/mute", "")
	f.hang("/stuck", long)
	for phrase, limits := range map[string][2]time.Duration{"silent for 200ms": {200 * time.Millisecond, 0}, "time limit of 200ms": {0, 200 * time.Millisecond}} {
		f.Stall, f.Timeout = limits[0], limits[1]
		for _, got := range f.save("/mute", "/stuck").Results {
			if got.ErrorCode != fault.Timeout || !strings.Contains(got.Error, phrase) {
				t.Errorf("got %+v, want %q", got, phrase)
			}
		}
	}
	f.holds(nil)
}

func TestCancellingLeavesOnlyWholeFiles(t *testing.T) {
	f := newFixture(t)
	f.hang("/stuck", long)
	ctx, cancel := context.WithCancel(t.Context())
	var received atomic.Int64
	f.Concurrency, f.OnBytes = 1, func(count int) {
		if received.Add(int64(count)) > int64(len(long)) {
			cancel()
		}
	}
	report, err := f.try(ctx, "/echo/a.txt?first", "/stuck", "/echo/never.txt")
	if fault.CodeOf(err) != fault.Cancelled || report.Success || report.SavedCount != 1 || report.Results[1].ErrorCode != fault.Cancelled {
		t.Errorf("%+v, %v", report, err)
	}
	f.holds(map[string]string{"a.txt": "first"})
}

func TestCopiesAreNumberedInListOrder(t *testing.T) {
	f := newFixture(t)
	f.Mux.HandleFunc("/late/a.txt", func(w http.ResponseWriter, _ *http.Request) {
		testsite.Eventually(t, "the later files are saved", func() bool { return len(f.files()) == 3 })
		_, _ = io.WriteString(w, "1")
	})
	f.serve("/b.tar.gz", "\x00"+long[1:])
	f.serve("/first/b.tar.gz", "\x00")
	f.save("/late/a.txt", "/echo/a.txt?2", "/echo/A.txt?3", "/first/b.tar.gz")
	if got := f.save("/echo/a.txt?4", "/b.tar.gz").Results[1]; got.Path != filepath.Join(f.Folder, "b-2.tar.gz") || got.Bytes != int64(len(long)) {
		t.Errorf("%+v", got)
	}
	if got := slices.Sorted(maps.Values(f.files())); len(got) != 6 || f.files()["a.txt"] != "1" || f.files()["a-2.txt"] != "2" || f.files()["A-3.txt"] != "3" {
		t.Errorf("%.20q", f.files())
	}
}

// Calls share nothing but the folder, just as processes do.
func TestCallsAtOnceOverwriteNothing(t *testing.T) {
	f := newFixture(t)
	f.Mux.HandleFunc("/long/", func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.URL.RawQuery+long) })
	outside := filepath.Join(t.TempDir(), "outside")
	if f.save(); os.Symlink(outside, filepath.Join(f.Folder, "a.txt")) != nil || os.Mkdir(filepath.Join(f.Folder, "a-2.txt"), 0o755) != nil {
		t.Fatal("cannot prepare the folder")
	}
	var calls sync.WaitGroup
	for call := range 4 {
		calls.Go(func() {
			var urls []string
			for i := range 20 {
				urls = append(urls, fmt.Sprintf("/%s/a.txt?<%d-%d>", []string{"echo", "long"}[i%2], call, i))
			}
			for i, result := range f.save(urls...).Results {
				if data, _ := os.ReadFile(result.Path); !bytes.HasPrefix(data, fmt.Appendf(nil, "%%3C%d-%d%%3E", call, i)) {
					t.Errorf("%+v holds %.20q", result, data)
				}
			}
		})
	}
	calls.Wait()
	if _, err := os.Stat(outside); err == nil || len(f.files()) != 82 {
		t.Errorf("%d files; the link's target: %v", len(f.files()), err)
	}
}

func TestFiveAtATime(t *testing.T) {
	f := newFixture(t)
	var open, most atomic.Int32
	f.Mux.HandleFunc("/held", func(http.ResponseWriter, *http.Request) {
		now := open.Add(1)
		defer open.Add(-1)
		for seen := most.Load(); now > seen && !most.CompareAndSwap(seen, now); {
			seen = most.Load()
		}
		testsite.Eventually(t, "five are open", func() bool { return most.Load() >= 5 })
	})
	if report := f.save(slices.Repeat([]string{"/held"}, 20)...); !report.Success || most.Load() != 5 {
		t.Errorf("%d at once: %+v", most.Load(), report)
	}
}

func TestRetries(t *testing.T) {
	f := newFixture(t)
	f.Attempts = 2
	f.Mux.HandleFunc("/flaky.txt", func(w http.ResponseWriter, _ *http.Request) {
		if len(f.Requests("/flaky.txt")) == 1 {
			w.Header().Set("Content-Length", fmt.Sprint(2*len(long)))
		}
		_, _ = io.WriteString(w, long)
	})
	results := f.save("/flaky.txt", "/status/503", "/status/404").Results
	if results[1].Error != "HTTP 503 (tried 2 times)" || len(f.Requests("/status/404")) != 1 {
		t.Errorf("%+v", results)
	}
	f.holds(map[string]string{"flaky.txt": long})
}

func TestAHostThatSendsUsAwayIsLeftAlone(t *testing.T) {
	f := newFixture(t)
	f.Concurrency = 1
	f.Mux.HandleFunc("/busy", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "300")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	results := f.save("/busy", "/busy", f.At("localhost")+"/echo/a.txt").Results
	if len(f.Requests("/busy")) != 1 || !strings.Contains(results[1].Error, "stay away") || !results[2].Success {
		t.Errorf("%+v", results)
	}
}

func TestALoginInAURLStaysOnItsOrigin(t *testing.T) {
	f := newFixture(t)
	f.save(f.At("me:p%40ss@127.0.0.1")+"/redirect?to="+f.At("localhost")+"/echo/there", "/echo/next")
	user, password, _ := (&http.Request{Header: f.Requests("/redirect")[0].Header}).BasicAuth()
	if user != "me" || password != "p@ss" {
		t.Errorf("got %q and %q", user, password)
	}
	for _, path := range []string{"/echo/there", "/echo/next"} {
		if sent := f.Requests(path)[0].Header.Get("Authorization"); sent != "" {
			t.Errorf("%s got %q", path, sent)
		}
	}
}

func TestOnlyAPublicPageIsKeptFromPrivateFiles(t *testing.T) {
	f := newFixture(t)
	// The site plays the proxy, behind which a name counts as public.
	f.Concurrency = 1
	f.via.Access.Proxy, _ = url.Parse(f.URL)
	results := f.save("http://public.test/echo/a.txt?a", "/echo/b.txt?b", "http://public.test/redirect?to="+f.URL+"/echo/c.txt").Results
	f.via = web.Via{}
	f.via.Trail.Pass(nil, netip.MustParseAddr("203.0.113.1"))
	if results = append(results, f.save("/echo/c.txt").Results...); results[2].ErrorCode != fault.Denied || results[3].ErrorCode != fault.Denied {
		t.Errorf("%+v", results)
	}
	f.holds(map[string]string{"a.txt": "a", "b.txt": "b"})
}

func TestImages(t *testing.T) {
	f := newFixture(t)
	f.Images = true
	f.serve("/p.php", jpeg)
	f.save("/shop", "/echo/empty.png", "/p.php")
	f.save("/shop", "/echo/empty.png", "/p.php")
	f.holds(map[string]string{"0002-p.jpg": jpeg, "0002-p-2.jpg": jpeg})
}

func TestRefusals(t *testing.T) {
	f := newFixture(t)
	f.save("/echo/a.txt")
	for phrase, options := range map[string]Options{
		"Name a folder":   {},
		"not a directory": {Folder: filepath.Join(f.Folder, "a.txt")},
		"concurrency":     {Folder: f.Folder, Concurrency: -1},
		"positive":        {Folder: f.Folder, MaxBytes: -1},
	} {
		f.Options = options
		if _, err := f.try(t.Context(), "/echo/b.txt"); fault.CodeOf(err) != fault.InvalidInput || !strings.Contains(err.Error(), phrase) {
			t.Errorf("got %v, want %q", err, phrase)
		}
	}
	if _, err := Save(t.Context(), nil, make([]File, MaxFiles+1), Options{Folder: t.TempDir()}); fault.CodeOf(err) != fault.TooLarge {
		t.Error(err)
	}
}

// It is not parallel, since it counts the allocations of the whole process.
func TestALargeFileIsStreamed(t *testing.T) {
	f := &fixture{Site: testsite.New(t), Options: Options{Folder: t.TempDir()}, t: t}
	piece := []byte(long)
	f.Mux.HandleFunc("/large.bin", func(w http.ResponseWriter, _ *http.Request) {
		for range 100 {
			_, _ = w.Write(piece)
		}
	})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	size := f.save("/large.bin").Results[0].Bytes
	runtime.ReadMemStats(&after)
	if allocated := int64(after.TotalAlloc - before.TotalAlloc); size != int64(100*len(long)) || allocated > size/10 {
		t.Errorf("%d bytes were allocated to save %d", allocated, size)
	}
}
