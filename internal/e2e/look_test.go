package e2e

import (
	"bytes"
	"encoding/json"
	"image"
	_ "image/jpeg"
	"net/http"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
)

func TestTallPageComesAsImageBlocks(t *testing.T) {
	t.Parallel()
	address := testsite.New(t).Page("/tall", `<body style="margin: 0; height: 20000px">`)
	raw := newFolder(t).serve().request("tools/call", object{"name": "screenshot", "arguments": object{"url": address, "breakpoints": []object{{"width": 375}}}})
	var reply struct {
		Content []struct {
			MIMEType string
			Data     []byte
		}
	}
	if err := json.Unmarshal(raw, &reply); err != nil || len(reply.Content) != 7 {
		t.Fatalf("got %.500s", raw)
	}
	for i, want := range []int{8000, 8000, 4000} {
		block := reply.Content[2+2*i]
		if size, _, err := image.DecodeConfig(bytes.NewReader(block.Data)); err != nil || block.MIMEType != "image/jpeg" || size.Width != 375 || size.Height != want {
			t.Errorf("image %d is %s of %+v: %v", i, block.MIMEType, size, err)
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
