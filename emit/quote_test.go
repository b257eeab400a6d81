package emit

import (
	"bytes"
	"encoding/json"
	"go/constant"
	"go/format"
	"go/token"
	"go/types"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/dop251/goja"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"golang.org/x/net/html"

	"apimemcp/runtime/template"
)

// awkward lists texts that mean something to one of the languages that we write.
var awkward = []string{
	"plain", "`", "a``b```c", "${x}", `\${x}`, `\`, `\u{`, `\d+\\`, "*/ /* //", "</script><b>", "<!-- -->", `"'`, "‘’‚‛“”„", "$(echo x) $HOME !x %PATH%",
	"a\nb", "a\r\nb\rc", "\x00", "\ufeff", "\u2028\u2029", "\u00a0\u202e\x1b\x7f\U000e0001", "商品😀", "a | b", `\|`, "[a](b) ![c](d) [^1]", "*a* _b_ ~~c~~ &amp;",
	"# a #", "- a", "+ a", "12. a", "1) a", "---", "===", "> a", "    a", "\n```\n~~~\n", "\n//go:generate echo\n//go:build x\n", "{{.ID}} %s",
}

func FuzzQuoting(f *testing.F) {
	for _, text := range append(awkward, "", "\xff\n", strings.Repeat("`a\n", 300)) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		expression := goText(text)
		value, err := types.Eval(token.NewFileSet(), nil, token.NoPos, expression)
		if err != nil || constant.StringVal(value.Value) != text || strings.Contains(expression, "\n//go:") {
			t.Errorf("Go reads %s as %v, %v", expression, value.Value, err)
		}
		if !utf8.ValidString(text) {
			return // Templates come from JSON, and only Go could hold other bytes.
		}
		for _, expression := range []string{jsText(text), jsonText(text)} {
			if value, err := goja.New().RunString(expression); err != nil || value.Export() != text {
				t.Errorf("JavaScript reads %s as %q, %v", expression, value, err)
			}
		}
		if got, ok := readPowerShell(powerShellWord(text)); !ok || got != text {
			t.Errorf("PowerShell reads %s as %q", powerShellWord(text), got)
		}
		if line := oneLine(text); line != "" {
			wantMarkdown(t, markdownProse(text), "p", line)
			wantMarkdown(t, "|"+markdownProse(text)+"|\n|-|", "table thead tr th", line)
			wantMarkdown(t, "a"+markdownSpan(text), "p code", "a"+line)
		}
		wantMarkdown(t, markdownBlock("", text), "pre code", strings.TrimSpace(showHidden(strings.ReplaceAll(text, "\r\n", "\n"))))
	})
}

var (
	powerShellString = regexp.MustCompile(`^'((?:[^'‘’‚‛]|['‘’‚‛]{2})*)'$`)
	powerShellPair   = regexp.MustCompile(`['‘’‚‛](['‘’‚‛])`)
)

// readPowerShell follows the language's grammar for one verbatim string.
func readPowerShell(word string) (text string, ok bool) {
	match := powerShellString.FindStringSubmatch(word)
	if match == nil {
		return "", false
	}
	return powerShellPair.ReplaceAllString(match[1], "$1"), true
}

// rendered is Markdown as GitHub's dialect shows it.
type rendered struct {
	tags, text string
	// blocks has the code blocks of each language.
	blocks map[string][]string
}

func renderMarkdown(t *testing.T, source []byte) rendered {
	t.Helper()
	var page bytes.Buffer
	if err := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.Footnote)).Convert(source, &page); err != nil {
		t.Fatal(err)
	}
	result := rendered{blocks: map[string][]string{}}
	for node := range must(html.Parse(&page)).Descendants() {
		switch {
		case node.Type == html.TextNode:
			result.text += node.Data
			if code := node.Parent; code.Data == "code" && len(code.Attr) > 0 {
				language := strings.TrimPrefix(code.Attr[0].Val, "language-")
				result.blocks[language] = append(result.blocks[language], node.Data)
			}
		case !slices.Contains([]string{"html", "head", "body"}, node.Data):
			result.tags += " " + node.Data
		}
	}
	result.tags, result.text = strings.TrimSpace(result.tags), strings.TrimSpace(result.text)
	return result
}

func wantMarkdown(t *testing.T, source, tags, text string) {
	t.Helper()
	if got := renderMarkdown(t, []byte(source)); got.tags != tags || got.text != text {
		t.Errorf("%q shows as <%s> %q, want <%s> %q", source, got.tags, got.text, tags, text)
	}
}

// filledWith is an API that has text in every field but its id.
func filledWith(text string) API {
	url := "https://shop.test/" + text
	return API{
		Template: &template.Template{
			Settings: template.Settings{
				ID: "shop", Domain: text, Description: text, URLPattern: text, FixedTargetURL: url,
				Engine: template.Engine(text), WaitStrategy: template.Wait(text), ReadySelector: text, TimeoutMs: 1, SampleURLs: []string{url},
				InputSchema: must(json.Marshal(map[string]any{"properties": map[string]any{
					"q": map[string]any{"description": text, "default": text, "enum": []string{text}}, "pin": map[string]any{"writeOnly": true},
				}})),
				OutputSchema: must(json.Marshal(map[string]string{"title": text})),
				Paginate:     &template.Paginate{Next: text},
			},
			Steps: []template.Step{
				{Type: template.Fill, Selectors: []string{text}, Value: text, Frame: []string{text}, Tab: new(0), Dialog: text, DialogText: text},
				{Type: template.Select, Selectors: []string{text}, Values: []string{text, "{q}" + text}},
				{Type: template.Click, Selectors: []string{text}, Button: text},
				{Type: template.WaitForElement, State: text},
				{Type: template.Press, Key: text},
				{Type: template.Navigate, URL: text},
			},
			Shape:   &template.Shape{Is: text, Fields: map[string]*template.Shape{text: {Is: text}}},
			Profile: &template.Profile{Pages: []string{text}, Demoted: &template.Disagreement{URL: text}},
			Script:  template.Script{Code: text, NeedsBrowser: text},
		},
		Example: &template.Example{URL: url, Output: text},
	}
}

func TestTextNeverChangesTheStructureOfMarkdown(t *testing.T) {
	show := func(text string) string {
		// A double quote makes the input one that the reader must replace, whatever follows it.
		api := filledWith(`"` + text)
		api.Template.Description = text + "x"
		// A quote in the URL adds the PowerShell block.
		api.Example.URL, api.Template.FixedTargetURL = api.Example.URL+"'", ""
		guide := renderMarkdown(t, must(Files(api, Layout{}))["apis/shop.md"])
		api.Template.ID = "x" + text
		return guide.tags + renderMarkdown(t, Index([]*template.Settings{&api.Template.Settings}, Layout{})).tags
	}
	want := show("plain")
	for _, text := range awkward {
		if got := show(text); got != want {
			t.Errorf("%q gives the elements\n%s\nwant\n%s", text, got, want)
		}
	}
}

func TestCommandsOfTheGuidePassTheURLAsOneArgument(t *testing.T) {
	api := filledWith(strings.Join(awkward, ""))
	api.Template.InputSchema, api.Template.Steps = nil, nil
	url := pasteableURL(api.Example.URL)
	if strings.ContainsFunc(url, func(r rune) bool { return !strconv.IsGraphic(r) || r == '"' }) {
		t.Errorf("%q cannot be pasted", url)
	}
	blocks := renderMarkdown(t, must(Files(api, Layout{}))["apis/shop.md"]).blocks

	const echoes = `show() { printf '%s\n' "$@"; }; apimemcp() { show "$@"; }; go() { show "$@"; }; node() { show "$@"; };`
	got := output(t, t.TempDir(), "sh", "-c", echoes+blocks["sh"][0])
	if want := strings.Join([]string{"run", "shop", url, "run", "./apis/shop", url, "apis/shop.mjs", url, ""}, "\n"); got != want {
		t.Errorf("sh passes\n%s\nwant\n%s", got, want)
	}
	for line := range strings.Lines(blocks["powershell"][0]) {
		words := strings.Fields(line)
		if got, _ := readPowerShell(words[len(words)-1]); got != url {
			t.Errorf("PowerShell passes %q, want %q", got, url)
		}
	}
	var call struct{ TargetURL string }
	if err := json.Unmarshal([]byte(blocks["json"][0]), &call); err != nil || call.TargetURL != url {
		t.Errorf("the tool call has %q, %v", call.TargetURL, err)
	}
}

func TestCommandsOfTheGuidePassAnInputAsOneArgument(t *testing.T) {
	api := local("")
	api.FixedTargetURL = "http://127.0.0.1/?key={q}"
	api.InputSchema = []byte(`{"properties": {"q": {"examples": ["it's $HOME; *"]}, "format": {"enum": ["a b"]}, "n": {}}, "required": ["format"]}`)
	guide := must(Files(API{Template: api}, Layout{}))["apis/api.md"]
	blocks := renderMarkdown(t, guide).blocks
	got := output(t, t.TempDir(), "sh", "-c", `show() { printf '%s|' "$@"; }; alias apimemcp=show go=show node=show`+"\n"+blocks["sh"][0])
	const flags = "--set|format=a b|--q|it's $HOME; *|"
	if want := "run|api|--set|format=a b|--set|q=it's $HOME; *|run|./apis/api|" + flags + "apis/api.mjs|" + flags; got != want {
		t.Errorf("sh passes\n%s\nwant\n%s", got, want)
	}
	if !json.Valid([]byte(blocks["json"][0])) || !bytes.Contains(guide, []byte("?key={q}")) {
		t.Errorf("got\n%s", guide)
	}
}

func TestGoProgramHoldsTheSameTemplate(t *testing.T) {
	t.Parallel()
	api := filledWith(strings.Join(awkward, ""))
	api.Template.Steps = append(api.Template.Steps, template.Step{})
	for _, part := range []any{api.Template, &api.Template.Steps[len(api.Template.Steps)-1], api.Template.Paginate, api.Template.Profile} {
		fillAll(reflect.ValueOf(part).Elem(), 3)
	}
	source := must(goProgram(api.Template))
	if !bytes.Equal(source, must(format.Source(source))) {
		t.Error("gofmt would change main.go")
	}
	const dump = `package main; import ("encoding/json"; "os"); func init() { json.NewEncoder(os.Stdout).Encode(api); os.Exit(0) }`
	got := runGo(t, map[string]string{"main.go": string(source), "dump.go": dump})
	if want := string(must(json.Marshal(api.Template))) + "\n"; got != want {
		t.Errorf("main.go holds\n%s\nwant\n%s", got, want)
	}
}

func TestNodeProgramHoldsTheSameTemplate(t *testing.T) {
	text := strings.Join(awkward, "")
	for _, code := range []string{text, `/\d\u{1}\x/`} {
		api := filledWith(text)
		api.Template.Script.Code = code
		opening, _, _ := bytes.Cut(must(Files(api, Layout{}))["apis/shop.mjs"], []byte(fixedOpening))
		dir := t.TempDir()
		writeFiles(t, dir, map[string]string{"shop.mjs": string(opening) + `const list = [];
			await steps((step) => list.push(step), { texts: String });
			console.log(JSON.stringify({ ...template, script, steps: list, inputSchema: JSON.parse(inputs.schema) }))`})

		var got template.Template
		if err := json.Unmarshal([]byte(output(t, dir, "node", "shop.mjs")), &got); err != nil {
			t.Fatal(err)
		}
		if got.Script.Code != code || got.Steps[0].Selectors[0] != text || got.Steps[5].URL != text || must(inputsOf(&got))[1].Description != text ||
			got.Domain != text || got.ReadySelector != text || got.FixedTargetURL != api.Template.FixedTargetURL {
			t.Errorf("the program holds %+v", got)
		}
	}
}
