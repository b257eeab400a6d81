package emit

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"apimemcp/internal/testsite"
)

const jpegBytes = "\xff\xd8\xff\xe0 a photo"

func TestImageNames(t *testing.T) {
	cases := []struct{ Path, Type, Disposition, Opening, Want string }{
		{Path: "a.png", Want: "a.png"},
		{Path: "a.b.JPEG?w=1", Want: "a.b.jpg"},
		{Path: "商品.jpg", Want: "商品.jpg"},
		{Path: "..%2Fx", Want: "x.img"},
		{Path: "a%5C..%5Cb%00%3A%E2%80%AE.gif", Want: "a_.._b.gif"},
		{Path: ".bashrc", Type: "image/svg+xml", Want: "bashrc.svg"},
		{Path: "100%.png", Want: "100.png"},
		{Path: strings.Repeat("𠮷", 300) + ".png", Want: strings.Repeat("𠮷", 50) + ".png"},
		{Path: "", Type: "IMAGE/WEBP; q=1", Want: "file.webp"},
		{Path: "p.php", Type: "image/jpeg", Want: "p.jpg"},
		{Path: "wrong.gif", Type: "image/jpeg", Opening: "\u0089PNG", Want: "wrong.png"},
		{Path: "run.exe", Want: "run.img"},
		{Path: "x", Disposition: `attachment; filename="../my cat.png"`, Want: "my_cat.png"},
		{Path: "x", Disposition: `inline; filename=a.png; filename*=UTF-8''%E7%8C%AB.png`, Want: "猫.png"},
	}
	names := callEach(t, "filename.mjs", `(c) => {
		const headers = { "content-type": c.Type, "content-disposition": c.Disposition };
		const { stem, extension } = m.nameImage(new URL("http://shop.test/" + c.Path), headers, Buffer.from(c.Opening, "latin1"));
		return stem + "." + extension;
	}`, cases)
	for i, c := range cases {
		if names[i] != c.Want {
			t.Errorf("%+v is named %q", c, names[i])
		}
	}
}

func TestDownload(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	// The photos are held until five are asked for at once.
	var open, most atomic.Int32
	full := make(chan struct{})
	site.Mux.HandleFunc("/photo/", func(w http.ResponseWriter, r *http.Request) {
		if now := open.Add(1); now > most.Load() && most.Swap(now) < 5 && now >= 5 {
			close(full)
		}
		select {
		case <-full:
		case <-r.Context().Done():
		}
		open.Add(-1)
		w.Header().Set("Content-Encoding", "gzip")
		packed := gzip.NewWriter(w)
		_, _ = io.WriteString(packed, jpegBytes)
		_ = packed.Close()
	})
	site.Mux.HandleFunc("/cut.png", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "1000")
		_, _ = io.WriteString(w, "\x89PNG")
	})
	var photos []string
	want := map[string]string{"0000-0.jpg": "mine", "0000-0-2.jpg": jpegBytes, "0007-CON.jpg": jpegBytes, "0008-redirect.jpg": jpegBytes}
	for i := range 7 {
		photos = append(photos, fmt.Sprintf("%s/photo/%d.php", site.URL, i))
		if i > 0 {
			want[fmt.Sprintf("%04d-%d.jpg", i, i)] = jpegBytes
		}
	}
	data := string(must(json.Marshal([]any{
		map[string]any{"Photos": photos, "link": site.URL + "/shop"},
		site.URL + "/photo/CON.png", site.URL + "/photo/CON.png",
		map[string]any{"cover": map[string]string{"src": site.URL + "/redirect?to=" + site.At("localhost") + "/photo/elsewhere"}},
		site.URL + "/absent.png?token=CANARY", site.URL + "/cut.png",
		map[string]string{"avatar": site.URL + "/login", "image": "data:image/png,x"},
	})))
	p := install(t, local("return "+data))
	folder := filepath.Join(p.dir, "api-images")
	writeFiles(t, folder, map[string]string{"0000-0.jpg": "mine"})

	got := p.run("--download", site.URL+"/shop", "--cookie", "a=茶")
	got.wantData(t, data)
	t.Run("names and contents", func(t *testing.T) {
		if files := readFiles(t, folder); !maps.Equal(files, want) {
			t.Errorf("saved %q\nwant  %q", files, want)
		}
	})
	t.Run("failures are reported", func(t *testing.T) {
		for _, phrase := range []string{"absent.png?token=REDACTED was not saved: HTTP 404", "cut.png was not saved", "login was not saved", "saved: 9 of 12"} {
			if !strings.Contains(got.stderr, phrase) {
				t.Errorf("stderr lacks %q:\n%s", phrase, got.stderr)
			}
		}
	})
	t.Run("five at once", func(t *testing.T) {
		if most.Load() != 5 {
			t.Errorf("%d were fetched at once", most.Load())
		}
	})
	t.Run("cookies stay on their host", func(t *testing.T) {
		for path, cookie := range map[string]string{"/photo/CON.png": "a=茶", "/photo/elsewhere": ""} {
			if asked := site.Requests(path); len(asked) != 1 || asked[0].Header.Get("Cookie") != cookie {
				t.Errorf("%s was asked for as %v, want once with the cookie %q", path, asked, cookie)
			}
		}
	})
}

func TestInterruptedDownloadLeavesNoPartialFile(t *testing.T) {
	t.Parallel()
	site := testsite.New(t)
	sent := make(chan struct{})
	site.Mux.HandleFunc("/endless.jpg", func(w http.ResponseWriter, r *http.Request) {
		// More than the sockets hold, so the program is saving by the time that it is written.
		_, _ = w.Write(make([]byte, 32<<20))
		close(sent)
		<-r.Context().Done()
	})
	p := install(t, local(`return location.origin + "/endless.jpg"`))
	process, wait := p.start("--download", site.URL+"/shop")
	go func() {
		select {
		case <-sent:
			_ = process.Signal(os.Interrupt)
		case <-t.Context().Done():
		}
	}()
	if got := wait(); got.status != 1 || !strings.Contains(got.stderr, "cancelled") {
		t.Errorf("got %+v", got)
	}
	if left := must(os.ReadDir(filepath.Join(p.dir, "api-images"))); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestPageAndImagesGoThroughTheProxy(t *testing.T) {
	t.Parallel()
	site, twin := testsite.New(t), testsite.New(t)
	// The proxy passes everything to the twin, so any request that the site sees went past it.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			twin.Mux.ServeHTTP(w, r)
			return
		}
		client, _, _ := http.NewResponseController(w).Hijack()
		defer client.Close()
		upstream := must(net.Dial("tcp", twin.Listener.Addr().String()))
		defer upstream.Close()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, upstream) }()
		_, _ = io.Copy(upstream, client)
	}))
	defer proxy.Close()
	api := local(`return [document.images[0].src, document.images[0].naturalWidth]`)
	api.Script.ReadsImages = true
	p := install(t, api)
	p.run(site.URL+"/shop?n=1", "--download", "--proxy", proxy.Listener.Addr().String()).wantData(t, `["`+site.URL+`/img/1.png",3]`)
	if names := slices.Collect(maps.Keys(readFiles(t, filepath.Join(p.dir, "api-images")))); !slices.Equal(names, []string{"0000-1.png"}) {
		t.Errorf("saved %q", names)
	}
	if direct := slices.Concat(site.Requests("/shop"), site.Requests("/img/1.png")); len(direct) > 0 {
		t.Errorf("sent past the proxy: %v", direct)
	}
}
