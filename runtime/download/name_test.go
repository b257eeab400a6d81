package download

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/web"
)

const (
	jpeg = "\xff\xd8\xff\xe0 a photo"
	png  = "\x89PNG a drawing"
	page = "<!doctype html><title>Sign in</title>"
)

type reply struct{ Path, Final, Type, Disposition, Opening string }

func (r reply) served(t *testing.T) served {
	requested, err := web.ParseURL("http://shop.test/" + r.Path)
	if err != nil {
		t.Fatal(err)
	}
	header := http.Header{"Content-Type": {r.Type}, "Content-Disposition": {r.Disposition}}
	return served{&web.Response{URL: "http://cdn.test/" + r.Final, Redirected: r.Final != "", Header: header}, requested, []byte(r.Opening)}
}

func TestFileNames(t *testing.T) {
	for given, want := range map[reply]string{
		{Path: "a.png", Opening: png}:                            "a.png",
		{Path: "a.b.JPEG?w=1", Opening: jpeg}:                    "a.b.JPEG",
		{Path: "商品.jpg"}:                                         "商品.jpg",
		{Path: "cafe\u0301 (1).pdf"}:                             "café_1.pdf",
		{Path: "..%2Fx", Opening: "\x00\x99"}:                    "x",
		{Path: "a%5C..%5Cb%00%3A%E2%80%AE.gif"}:                  "a_.._b.gif",
		{Path: "%FF%FE.txt"}:                                     "file.txt",
		{Path: "100%.png"}:                                       "100.png",
		{Path: "CON.png"}:                                        "_CON.png",
		{Path: "nul.v1.tar.gz"}:                                  "_nul.v1.tar.gz",
		{Path: "com¹", Opening: "\x00\x99"}:                      "_com¹",
		{Path: "console.png"}:                                    "console.png",
		{Path: ".bashrc", Type: "text/plain"}:                    "bashrc.txt",
		{Path: "a.7z"}:                                           "a.7z",
		{Path: "2401.00001", Type: "application/pdf"}:            "2401.00001.pdf",
		{Path: strings.Repeat("𠮷", 300) + ".png"}:                strings.Repeat("𠮷", 50) + ".png",
		{Path: strings.Repeat("a", 49) + ".bb", Opening: png}:    strings.Repeat("a", 49) + ".png",
		{Path: "", Type: "IMAGE/WEBP; q=1"}:                      "file.webp",
		{Path: "docs/", Type: "text/html", Opening: "plain"}:     "docs.html",
		{Path: "p.php", Type: "text/html", Opening: jpeg}:        "p.jpg",
		{Path: "p.php", Type: "text/html", Opening: "%PDF-1.7"}:  "p.pdf",
		{Path: "export.aspx", Type: "text/csv", Opening: "a"}:    "export.csv",
		{Path: "wrong.gif", Type: "image/gif", Opening: png}:     "wrong.png",
		{Path: "favicon.ico", Opening: png}:                      "favicon.ico",
		{Path: "jo.smith", Opening: jpeg}:                        "jo.smith.jpg",
		{Path: "Node.js", Type: "text/html", Opening: page}:      "Node.js",
		{Path: "a.pdf", Type: "text/html", Opening: "%PDF-1.7"}:  "a.pdf",
		{Path: "a.pdf", Type: "text/html", Opening: page}:        "",
		{Path: "get?id=3", Final: "files/Q3%20report.xlsx?x=1"}:  "Q3_report.xlsx",
		{Path: "latest.zip", Final: "blobs/0a1b.zip"}:            "latest.zip",
		{Path: "x", Disposition: `inline; filename=index.php`}:   "index.php",
		{Path: "x", Disposition: `a; filename="../my cat.png"`}:  "my_cat.png",
		{Path: "x", Disposition: `a; filename="C:\猫.txt:s.exe"`}: "C_猫.txt_s.exe",

		{Path: "x", Disposition: `inline; filename=a.png; filename*=UTF-8''%E7%8C%AB.png`}: "猫.png",
	} {
		if got, err := nameFile(given.served(t)); got.stem+got.extension != want || (err != nil) != (want == "") {
			t.Errorf("%+q is named %q (%v), want %q", given, got.stem+got.extension, err, want)
		}
	}
}

// inNode calls a function on each input, with one of the .mjs's source files in scope.
func inNode[T any](t *testing.T, file, function string, inputs any) (outputs []T) {
	t.Helper()
	const driver = `
		const fs = require("node:fs"), path = require("node:path"), querystring = require("node:querystring");
		const read = (file) => fs.readFileSync(file, "utf8").replace(/^import .*$|^export /gm, "");
		const call = eval([...new Set(["filename.mjs", process.argv[1]])].map(read).join("") + ";" + process.argv[2]);
		console.log(JSON.stringify(JSON.parse(fs.readFileSync(0, "utf8")).map(call)));`
	encoded, _ := json.Marshal(inputs)
	node := exec.Command("node", "-e", driver, file, function)
	node.Dir, node.Stdin = filepath.Join(testsite.Root(), "emit", "program"), bytes.NewReader(encoded)
	printed, err := node.CombinedOutput()
	if err != nil || json.Unmarshal(printed, &outputs) != nil {
		t.Fatalf("%v\n%.2000s", err, printed)
	}
	return outputs
}

func pick(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

func oddName(random *rand.Rand) (text string) {
	for range random.IntN(5) {
		text += pick(random, "a", "B", "7", ".", "..", "_", "-", " ", "/", "%", "%2F", "%2e", "%FF", "%0A", "%E7%8C", "+", "|", "[", "'", "猫",
			"à", "e\u0301", "²", "🍵",
			"CON", ".tar", strings.Repeat("x", 48))
	}
	return text + pick(random, "", "", ".png", ".JPEG", ".svg", ".php", ".7z", ".toolong", ".gif/")
}

func TestImagesAreNamedAsInTheMJS(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var replies []reply
	var inputs [][]any
	for range 3000 {
		r := reply{
			Path: oddName(random),
			Type: pick(random, "", "image/jpeg", "Image/SVG+xml; q=1", "image/x-icon", "image/vnd.microsoft.icon", "image/tiff", "text/plain"),
			Disposition: pick(random, "", "", "inline", `a; filename="`+oddName(random)+`"`, "a;FILENAME = "+oddName(random),
				"a; filename=b; filename*=UTF-8'en'"+oddName(random)),
			Opening: pick(random, "text", jpeg, png, "GIF87a", "GIF88a", "RIFF\n\x00\x00\x00WEBP", "RIFF", "\x00\x00\x00\x1cftypavis"),
		}
		replies, inputs = append(replies, r), append(inputs, []any{r.Path, r.Type, []byte(r.Disposition), []byte(r.Opening)})
	}
	for i, want := range inNode[string](t, "filename.mjs", `([path, type, disposition, opening]) => {
		const headers = { "content-type": type, "content-disposition": atob(disposition) };
		const { stem, extension } = nameImage(new URL("http://shop.test/" + path), headers, Buffer.from(opening, "base64"));
		return "0012-" + stem + "." + extension;
	}`, inputs) {
		if got, _ := nameImage(12, replies[i].served(t)); got.stem+got.extension != want {
			t.Errorf("%+q is named %q, but %q in the .mjs", replies[i], got.stem+got.extension, want)
		}
	}
}

func TestImagesAreChosenAsInTheMJS(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var value func(depth int) string
	value = func(depth int) string {
		var parts []string
		switch kind := random.IntN(4); {
		case depth == 0 || kind == 0:
			text, _ := json.Marshal(pick(random, "http://a.test/", "HTTPS://A.test:443/", " http://a.test/", "//a.test/", "data:", "http://") +
				pick(random, "1", "2", "猫 3", ".") + pick(random, "", ".png", ".JPEG?w=1", ".svg#top", "?f=.gif", "%2Epng", ".png/", ".pngx"))
			return pick(random, string(text), string(text), "null", "7")
		case kind == 1:
			for range random.IntN(4) {
				parts = append(parts, value(depth-1))
			}
			return "[" + strings.Join(parts, ",") + "]"
		}
		keys := []string{"link", "Photos", "coverUrl", `\u0069mg`, "src", "URL", "href", "alt", "10", "2", "02", "-1"}
		for _, at := range random.Perm(len(keys))[:random.IntN(5)] {
			parts = append(parts, `"`+keys[at]+`":`+value(depth-1))
		}
		return "{" + strings.Join(parts, ",") + "}"
	}
	var documents []string
	for range 1000 {
		documents = append(documents, value(4))
	}
	found := 0
	for i, want := range inNode[[]string](t, "download.mjs", `(text) => [...new Set(imageUrls(JSON.parse(text)))]`, documents) {
		if got := ImageURLs([]byte(documents[i])); !slices.Equal(got, want) {
			t.Errorf("%s\n got %q\nwant %q", documents[i], got, want)
		}
		found += len(want)
	}
	if found < 500 {
		t.Errorf("the documents hold only %d images", found)
	}
}
