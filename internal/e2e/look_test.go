package e2e

import (
	"bytes"
	"encoding/json"
	"image"
	_ "image/jpeg"
	"net/http"
	"os"
	"strings"
	"testing"

	"apimemcp/internal/read/screenshot"
	"apimemcp/internal/testsite"
)

func TestAScreenshotFitsTheClients(t *testing.T) {
	t.Parallel()
	address := testsite.New(t).Page("/tall", `<body style="margin: 0; height: 4900px; overflow: clip; contain: paint">`+
		strings.Repeat("Lorem ipsum dolor sit amet. ", 2500)+
		`<script>for (let n = 0; n < 50; n++) for (const level of ["error", "warn", "info"]) console[level](n + " noise".repeat(100))</script>`)
	raw := newFolder(t).serve().request("tools/call", object{"name": "screenshot", "arguments": object{"url": address}})
	var reply struct {
		StructuredContent any
		Content           []struct {
			Text string
			Data []byte
		}
	}
	if err := json.Unmarshal(raw, &reply); err != nil || len(raw) >= 1_000_000 || reply.StructuredContent != nil {
		t.Fatalf("%d bytes: %.500s", len(raw), raw)
	}
	var result screenshot.Result
	if err := json.Unmarshal([]byte(reply.Content[0].Text), &result); err != nil || len(result.Screenshots) != 3 || len(reply.Content[0].Text) > claudeCodeLimit {
		t.Fatal(reply.Content[0].Text)
	}
	wantText(t, reply.Content[0].Text, `"omitted":{"diagnostics":"The last `)
	blocks := reply.Content[1:]
	for _, shot := range result.Screenshots {
		covered := 0
		for _, tile := range shot.Tiles {
			picture, _ := os.ReadFile(tile.File)
			if tile.File == "" {
				picture, blocks = blocks[1].Data, blocks[2:]
			}
			size, _, err := image.DecodeConfig(bytes.NewReader(picture))
			if covered += size.Height; err != nil || size.Height > 1568 || size.Width*size.Height > 1_150_000 {
				t.Errorf("%+v is %+v: %v", tile, size, err)
			}
		}
		if covered != 4900 || shot.Tiles[0].File != "" {
			t.Errorf("at %d px the tiles cover %d px, and the first is in the file %q", shot.Viewport.Width, covered, shot.Tiles[0].File)
		}
	}
}

func TestMapOfThePythonDocs(t *testing.T) {
	t.Parallel()
	site, f := testsite.New(t), newFolder(t)
	site.Mux.Handle("/python/", http.StripPrefix("/python/", http.FileServer(http.Dir(testsite.PythonDocs()))))
	listed := f.cli("map", site.URL+"/python/", "--filter", "/library/", "--host-rate", "0").ok().stdout
	wantText(t, listed, "/library/os.html\n", "/library/calendar.html\n")
	if count := strings.Count(listed, "\n"); count < 300 || count != strings.Count(listed, "/library/") {
		t.Errorf("%d URLs: %.500s", count, listed)
	}
	f.serve().call("map_site", object{"url": site.URL + "/python/", "limit": 3}).says(`"count":3`, `"stoppedReason":"limit"`, `"source":"start"`)
}
