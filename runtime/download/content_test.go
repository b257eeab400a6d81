package download

import (
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/web"
)

func TestAReplyThatIsNotOfItsFormatIsNotSaved(t *testing.T) {
	const failure, drawing = `{"error": "quota exceeded"}`, "\ufeff<?xml version=\"1.0\"?>\n<!-- a logo -->\n<svg\nwidth=\"1\"/>"
	cases := []struct {
		name, path, mediaType, body, want string
		isImage                           bool
	}{
		{"JSON for an image", "a.png", "application/json", failure, "it is JSON, not an image", true},
		{"JSON labelled as an image", "photo", "image/png", failure, "it is JSON, not an image", true},
		{"an empty image", "b.png", "image/png", "", "it is empty", true},
		{"words for an image", "c.jpg", "image/jpeg", "Nicht gefunden: Gr\xf6\xdfe", "it is text, not an image", true},
		{"XML for an image", "d.svg", "application/xml", "<Error><Code>AccessDenied</Code></Error>", "it is text, not an image", true},
		{"a page with an icon for an image", "e.webp", "image/webp", "<!DOCTYPE html><svg ></svg>", "it is text, not an image", true},
		{"a drawing", "f.svg", "text/plain", drawing, "", true},
		{"an image labelled as JSON", "g.png", "application/json", png, "", true},
		{"an image of another format", "h.bmp", "image/bmp", "BM\x00\x00", "", true},
		{"JSON for a document", "a.pdf", "application/pdf", failure, "it is JSON, not a .pdf file", false},
		{"a document that is all text", "b.pdf", "application/pdf", "%PDF-1.4\n", "", false},
		{"words for an archive", "a.tar.gz", "text/plain", "Slow down", "it is text, not a .tar.gz file", false},
		{"an empty archive", "a.zip", "application/zip", "", "it is empty", false},
		{"JSON for a table", "a.csv", "application/json", failure, "it is JSON, not a .csv file", false},
		{"a table exported as text", "a.xls", "application/vnd.ms-excel", "a\tb\n", "", false},
		{"an empty table", "b.csv", "text/csv", "", "", false},
		{"JSON that was asked for", "a.json", "application/json", failure, "", false},
	}
	site, client := testsite.New(t), web.NewClient()
	defer client.Close()
	var bodies [][]byte
	var wanted []string
	for _, c := range cases {
		site.Mux.HandleFunc("/"+c.path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.mediaType)
			_, _ = io.WriteString(w, c.body)
		})
		ways := map[string]bool{"as a file": false}
		if c.isImage {
			ways["as a result's image"], bodies, wanted = true, append(bodies, []byte(c.body)), append(wanted, c.want)
		}
		for way, images := range ways {
			t.Run(c.name+" "+way, func(t *testing.T) {
				folder := t.TempDir()
				report, err := Save(t.Context(), client, Files([]string{site.URL + "/" + c.path}, &web.Via{}), Options{Folder: folder, Images: images})
				if err != nil {
					t.Fatal(err)
				}
				if saved, _ := os.ReadDir(folder); report.Results[0].Error != c.want || (len(saved) == 1) != (c.want == "") {
					t.Errorf("saved %v with %q, want %q", saved, report.Results[0].Error, c.want)
				}
			})
		}
	}
	t.Run("in the .mjs", func(t *testing.T) {
		got := inNode[string](t, "filename.mjs", `(body) => whyNoImage(Buffer.from(body, "base64"))`, bodies)
		if strings.Join(got, "|") != strings.Join(wanted, "|") {
			t.Errorf("got %q, want %q", got, wanted)
		}
	})
}
