package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
)

func screenshots(l *lab) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The pages' own scripts and styles run. The others are on hosts that a benchmark may not ask.
		w.Header().Set("Content-Security-Policy", "default-src 'unsafe-inline' 'unsafe-eval' data:")
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		http.ServeFileFS(w, r, os.DirFS(corpusDir()), path.Base(r.URL.Path))
	}))
	defer site.Close()
	urls := realPages("news", "News pages", corpusDir(), site.URL+"/", l.rounds).paths
	// The first page is taken once more, to warm both browsers.
	words := append([]string{"node", benchFile("screenshots.mjs"), l.path("apimemcp"), l.dir, urls[0]}, urls...)
	var pages [][2]measured
	check(json.Unmarshal(l.exec(words...).Data, &pages))
	var plain, ours turns
	alike := 0
	for _, page := range pages[1:] {
		plain, ours = append(plain, page[0]), append(ours, page[1])
		if bytes.Equal(page[0].Data, page[1].Data) {
			alike++
		}
	}
	heading("Three screenshots of a news page", "Way", "Milliseconds (times faster)", "Pages with the rival's three heights")
	row("Plain Playwright, one load for each width", against(plain, plain), "")
	row("apimemcp `screenshot`, through MCP", against(plain, ours), fmt.Sprintf("%d of %d", alike, len(ours)))
}
