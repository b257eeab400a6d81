package emit

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/andybalholm/brotli"

	"apimemcp/runtime/chrome"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// visitors asks for the same URL in each way. The server is the proxy of all, so a name needs no look-up.
type visitors struct {
	t      *testing.T
	runs   *engine.Engine
	server *httptest.Server
	// replies holds the raw reply for a path.
	replies sync.Map
}

const readJSON = `JSON.parse(document.body.textContent)`

func newVisitors(t *testing.T) *visitors {
	v := &visitors{t: t, runs: newEngine(t)}
	v.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		contentType := "application/json"
		if strings.HasPrefix(r.Header.Get("Accept"), "text/html") {
			contentType = "text/html"
		}
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Access-Control-Allow-Origin", "*")
		if raw, found := v.replies.Load(r.URL.Path); found {
			conn, _, _ := http.NewResponseController(w).Hijack()
			defer conn.Close()
			_, _ = io.WriteString(conn, strings.Replace(raw.(string), "TYPE", "Connection: close\r\nContent-Type: "+contentType, 1))
		} else if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
		} else if r.URL.Path == "/headers" {
			_ = json.NewEncoder(w).Encode(describeVisitor(r.Header))
		} else {
			fmt.Fprintf(w, `["%s"]`, strings.NewReplacer("%3D", "=", "%3B", ";", "+", " ").Replace(url.QueryEscape(r.Header.Get("Cookie"))))
		}
	}))
	t.Cleanup(v.server.Close)
	return v
}

func describeVisitor(header http.Header) (lines []string) {
	// Another browser than the one of chrome.ClientHints has other brands.
	if brands := header.Get("Sec-Ch-Ua"); strings.Contains(brands, `"Chromium"`) && !strings.Contains(brands, `"HeadlessChrome";v="156"`) {
		header.Set("Sec-Ch-Ua", chrome.ClientHints["Sec-Ch-Ua"])
	}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		if !slices.Contains([]string{"Connection", "Proxy-Connection", "Referer", "Origin"}, name) {
			// Node 20 cannot read zstd.
			lines = append(lines, name+": "+strings.TrimSuffix(header.Get(name), ", zstd"))
		}
	}
	return lines
}

func (v *visitors) page(t *testing.T, kind template.Engine, address, source string) *engine.Result {
	api := define(t, address, fmt.Sprintf(`"allowEmpty": true, "engine": %q, "domainPattern": %q`, kind, domainOf(address)), source)
	return v.runs.Run(t.Context(), api, engine.Request{Proxy: v.server.URL})
}

func domainOf(address string) string {
	return strings.TrimPrefix(must(url.Parse(address)).Hostname(), "www.")
}

// calls gives the results of a request template, in Go and in the program.
func (v *visitors) calls(t *testing.T, address string) map[string]*engine.Result {
	api := define(t, "", fmt.Sprintf(`"allowEmpty": true, "domainPattern": %q, "requests": [{"url": %q}]`, domainOf(address), address), "")
	return map[string]*engine.Result{
		"request": v.runs.Run(t.Context(), api, engine.Request{Proxy: v.server.URL}),
		"program": install(t, api).run("--meta", "--proxy", v.server.URL).envelope(t),
	}
}

func (v *visitors) withoutBrowser(t *testing.T, address string) map[string]*engine.Result {
	results := v.calls(t, address)
	results["static"] = v.page(t, template.Static, address, readJSON)
	return results
}

func wantAlike(t *testing.T, chromium *engine.Result, others map[string]*engine.Result) {
	t.Helper()
	if !chromium.Success {
		t.Fatalf("Chromium: %s", chromium.Error)
	}
	for way, got := range others {
		if data := strings.Join(strings.Fields(string(got.Data)), ""); data != strings.Join(strings.Fields(string(chromium.Data)), "") {
			t.Errorf("%s gave %.900s %s\nChromium gave %.900s", way, got.Data, got.Error, chromium.Data)
		}
	}
}

func TestCookiesAreChromiums(t *testing.T) {
	t.Parallel()
	v := newVisitors(t)
	expiring := func(dates ...string) (headers []string) {
		for i, date := range dates {
			headers = append(headers, fmt.Sprintf("c%d=old", i), fmt.Sprintf("c%d=new; %s", i, date))
		}
		return headers
	}
	var many []string
	for i := range 190 {
		many = append(many, fmt.Sprintf("c%d=1", i))
	}
	const plain, local = "www.shop.test", "www.shop.localhost"
	attributes := []string{
		"a=1; Secure", "b=1; SameSite=None", "c=1; SameSite=None; Secure", "d=1; SameSite=Strict", "e=1; SameSite=odd", "f=1; Partitioned",
		"g=1; Partitioned; Secure",
		"__Secure-a=1", "__secure-b=1; Secure", "__Host-a=1; Secure", "__Host-b=1; Secure; Path=/", "__Host-c=1; Secure; Path=/; Domain=shop.localhost",
		"__Http-a=1; Secure", "__Http-b=1; Secure; HttpOnly", "__Host-Http-a=1; Secure; Path=/", "h=1; secure=no", "kept=1",
	}
	for name, c := range map[string]struct {
		host, also string
		headers    []string
		want       string
	}{
		"values": {plain, "", []string{`json={"cur":"EUR"}`, "city=München", "last=voilà", "latin=M\xfcnchen", `q="a b"`, `half="a`, `s=a\b`,
			"c=a,b c", "e=", "eq=a=b", "  pad  =  1  "},
			"json=%7B%22cur%22%3A%22EUR%22%7D; city=M%C3%BCnchen; last=voil%C3%A0"},
		"names": {plain, "", []string{"cart[id]=7", "a b=1", "ü=1", "a:b@c=1", `"q"=1`, "A=1", "a=2", "$v=1", "t=a\tb", "path=1"},
			"cart%5Bid%5D=7; a b=1"},
		"no name": {plain, "", []string{"a=1", "first", "second", "", "=", "=b=c", "=__Host-x"}, "a=1; second"},
		"sizes": {plain, "", []string{"a=" + strings.Repeat("x", 4096), "b=1; Path=/" + strings.Repeat("x", 1024),
			"c=" + strings.Repeat("x", 4095)}, "b=1; c=x"},
		"order": {plain, "", []string{"root=1; Path=/", "a=1", "b=1", "c=1", "a=2", "b=1", "deep=1; Path=/dir/echo"}, "deep=1; b=1; c=1; a=2; root=1"},
		"paths": {plain, "", []string{"a=1; Path=/di", "b=1; Path=/dir/", "c=1; Path=dir", "d=1; Path=/x; Path=/", "e=1; Path=/DIR",
			`f=1; Path="/"`, "g=1; Path=/dir/echo/"}, "b=1; c=1"},
		"domains": {plain, "", []string{"a=host", "a=wide; Domain=www.shop.test", "b=1; Domain=.SHOP.test", "c=1; Domain=test",
			"d=1; Domain=other.test", "e=1; Domain=", "f=1; Domain=shop.test:80", "g=1; Domain=shop.test."}, "a=host; a=wide; b=1"},
		"address":          {"127.0.0.1", "", []string{"a=1", "a=2; Domain=127.0.0.1", "b=1; Domain=0.0.1", "c=1; Domain=.127.0.0.1"}, "a=2"},
		"secure context":   {local, "", attributes, "a=1; c=1"},
		"insecure context": {plain, "", attributes, `"d=1; e=1; kept=1"`},
		"past dates": {plain, "", append(expiring("expires=Thu, 01-Jan-70 00:00:01 GMT", "Expires=Thursday, 01-Jan-1970 00:00:00 UTC",
			"expires=Thu Jan  1 00:00:00 1970",
			"expires=1 January 2001 1:2:3 +0100", `expires="Mon, 01 Jan 0001 00:00:00 GMT"`, "expires=Sat, 01-Jan-00 00:00:00", "Max-Age=0",
			"max-age=-1", "Max-Age=00",
			"Max-Age=x; expires=01 Jan 1999 00:00:00", "expires=01 Jan 2999 00:00:00; Max-Age=0", "expires=1999 Jan 01 00:00:00"), "kept=1"), `"kept=1"`},
		"dates that do not delete": {plain, "", expiring("expires=0", "expires=-1", "expires=01 Jan 1970", "expires=1970-01-01T00:00:00Z",
			"expires=31 Feb 1999 00:00:00",
			"expires=01-Jan-68 00:00:00", "expires=01 Jan 1999 00:00:00; Max-Age=60", "Max-Age=99999999999999999999", "Max-Age=0.0", "Max-Age=",
			"expires=01 Jan 1999 25:00:00"), "c0=new; c1=new"},
		"slow clock": {plain, "Date: Sat, 01 Jan 2000 00:00:00 GMT\r\n", expiring("expires=Sat, 01 Jan 2000 01:00:00 GMT",
			"expires=Fri, 31 Dec 1999 00:00:00 GMT"), `"c0=new"`},
		"fast clock": {plain, "Date: " + time.Now().Add(48*time.Hour).UTC().Format(http.TimeFormat) + "\r\n",
			append(expiring("expires="+time.Now().Add(24*time.Hour).UTC().Format(http.TimeFormat)), "kept=1"), `"kept=1"`},
		"cleared":  {local, "Clear-Site-Data: \"cookies\"\r\n", []string{"a=1"}, `""`},
		"too many": {plain, "", many, `"c31=1;`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := "/dir/" + strings.ReplaceAll(name, " ", "-")
			v.replies.Store(path, "HTTP/1.1 302 Found\r\nTYPE\r\nLocation: echo\r\n"+c.also+"Set-Cookie: "+strings.Join(c.headers, "\r\nSet-Cookie: ")+"\r\n\r\n")
			address := "http://" + c.host + path
			chromium := v.page(t, template.Browser, address, readJSON)
			if wantAlike(t, chromium, v.withoutBrowser(t, address)); !strings.Contains(string(chromium.Data), c.want) {
				t.Errorf("Chromium gave %.900s, want %s", chromium.Data, c.want)
			}
		})
	}
}

func TestHeadersAreChromiums(t *testing.T) {
	t.Parallel()
	v := newVisitors(t)
	const local, plain = "http://www.shop.localhost", "http://www.shop.test"
	fetching := func(arguments string) string { return "fetch(" + arguments + ").then((reply) => reply.json())" }
	for name, c := range map[string]struct{ address, source, want string }{
		"navigation":             {local + "/headers", readJSON, "Sec-Fetch-Mode: navigate"},
		"insecure navigation":    {plain + "/headers", readJSON, `gzip, deflate"`},
		"redirected navigation":  {local + "/?to=http://other.localhost/?to=" + local + "/headers", readJSON, "Sec-Fetch-Site: none"},
		"fetch":                  {local, fetching(`"/headers"`), "Sec-Fetch-Site: same-origin"},
		"fetch with a mode":      {local, fetching(`"/headers", {mode: "same-origin", cache: "no-store"}`), "Sec-Fetch-Mode: same-origin"},
		"insecure fetch":         {plain, fetching(`"/headers", {mode: "cors", cache: "no-cache"}`), "max-age=0"},
		"fetch by another's way": {local, fetching(`"/?to=http://api.shop.localhost/?to=` + local + `/headers"`), "Sec-Fetch-Site: same-site"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			chromium := v.page(t, template.Browser, c.address, c.source)
			if wantAlike(t, chromium, map[string]*engine.Result{"static": v.page(t, template.Static, c.address,
				c.source)}); !strings.Contains(string(chromium.Data), c.want) {
				t.Errorf("Chromium gave %s, want %s", chromium.Data, c.want)
			}
		})
	}
	for name, c := range map[string]struct{ site, path string }{
		"request":            {local, "/headers"},
		"insecure request":   {plain, "/headers"},
		"same-site request":  {local, "/?to=http://api.shop.localhost/headers"},
		"cross-site request": {local, "/?to=http://other.localhost/?to=" + local + "/headers"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wantAlike(t, v.page(t, template.Browser, c.site, fetching(jsonText(c.path))), v.calls(t, c.site+c.path))
		})
	}
}

func compressed[W io.WriteCloser](text string, open func(io.Writer) W) string {
	var out bytes.Buffer
	writer := open(&out)
	_, _ = io.WriteString(writer, text)
	_ = writer.Close()
	return out.String()
}

func TestRepliesAreReadAsChromiumReadsThem(t *testing.T) {
	t.Parallel()
	v := newVisitors(t)
	const head, body = "HTTP/1.1 200 OK\r\nTYPE\r\n", `["tea","tea","tea","tea","tea","tea","coffee"]`
	gz, wrapped, br := compressed(body, gzip.NewWriter), compressed(body, zlib.NewWriter), compressed(body, brotli.NewWriter)
	raw := compressed(body, func(w io.Writer) *flate.Writer { return must(flate.NewWriter(w, flate.BestCompression)) })
	named := compressed(body, func(w io.Writer) *gzip.Writer {
		writer := gzip.NewWriter(w)
		writer.Name, writer.Comment, writer.Extra = "a.json", "b", []byte{0, 1}
		return writer
	})
	serve := func(name, reply string) string {
		path := "/" + strings.ReplaceAll(name, " ", "-")
		v.replies.Store(path, reply)
		return "http://shop.localhost" + path
	}
	encoded := func(encoding, data string) string { return head + "Content-Encoding: " + encoding + "\r\n\r\n" + data }
	for name, reply := range map[string]string{
		"raw deflate":               encoded("deflate", raw),
		"deflate and more":          encoded("deflate", wrapped+"junk"),
		"deflate without checksum":  encoded("deflate", wrapped[:len(wrapped)-4]),
		"gzip and a line break":     encoded("gzip", gz+"\n"),
		"gzip and a comment":        encoded("X-GZIP", named+"<!-- served in 12 ms -->"),
		"gzip without footer":       encoded("gzip", gz[:len(gz)-8]),
		"gzip with a wrong footer":  encoded("gzip", gz[:len(gz)-8]+"12345678"),
		"brotli and more":           encoded("br", br+"junk"),
		"two layers":                encoded("br\r\nContent-Encoding: gzip", compressed(br, gzip.NewWriter)),
		"unknown beside a known":    encoded("gzip, utf-8", body),
		"space in a name of header": head + "X Y: 1\r\n\r\n" + body,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			address := serve(name, reply)
			others := v.withoutBrowser(t, address)
			// Node's parser is stricter than Go's here.
			if strings.HasSuffix(name, "header") && others["program"].ErrorCode == fault.Unsupported {
				delete(others, "program")
			}
			wantAlike(t, v.page(t, template.Browser, address, readJSON), others)
		})
	}
	t.Run("second gzip member", func(t *testing.T) {
		t.Parallel()
		address := serve("members", encoded("gzip", compressed("[1,", gzip.NewWriter)+compressed("2]", gzip.NewWriter)))
		const text = "document.body.textContent"
		wantAlike(t, v.page(t, template.Browser, address, text), map[string]*engine.Result{"static": v.page(t, template.Static, address, text)})
		wantAlike(t, &engine.Result{Success: true, Data: []byte("[1,2]")}, v.calls(t, address))
	})
	for name, reply := range map[string]string{
		"cut gzip": encoded("gzip", gz[:len(gz)-14]), "cut deflate": encoded("deflate", raw[:len(raw)-8]), "cut brotli": encoded("br", br[:len(br)-4]),
		"no gzip": encoded("gzip", body), "cut after the data": encoded("gzip\r\nContent-Length: 999", gz),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for way, got := range v.withoutBrowser(t, serve(name, reply)) {
				if got.ErrorCode != fault.Network {
					t.Errorf("%s gave %s %s", way, got.Data, got.Error)
				}
			}
		})
	}
	for name, reply := range map[string]string{
		"line without a colon": head + "Set-Cookie CANARY\r\n\r\n" + body,
		"control character":    head + "X: a\x01b\r\n\r\n" + body,
		"no status":            "HTTP/1.1 OK\r\nTYPE\r\n\r\n" + body,
		"blank first line":     "\r\n" + head + "\r\n" + body,
		"length in words":      head + "Content-Length: long\r\n\r\n" + body,
		"identity transfer":    head + "Transfer-Encoding: identity\r\n\r\n" + body,
		"chunks with bare LF":  fmt.Sprintf("%sTransfer-Encoding: chunked\r\n\r\n%x\n%s\n0\n\n", head, len(body), body),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			address := serve(name, reply)
			others := v.withoutBrowser(t, address)
			maps.DeleteFunc(others, func(_ string, got *engine.Result) bool {
				return got.ErrorCode == fault.Unsupported && strings.Contains(got.Error, "only Chromium") && !strings.Contains(got.Error, "CANARY")
			})
			others["auto"] = v.page(t, template.Auto, address, readJSON)
			wantAlike(t, &engine.Result{Success: true, Data: []byte(body)}, others)
		})
	}
}
