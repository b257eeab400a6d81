package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
)

func TestTheReadmesExampleRuns(t *testing.T) {
	_, example, _ := strings.Cut(manualPage(t, "README.md"), "## Use it")
	followInstructions(t, example, "https://shop.example")
}

func TestTheTutorialRuns(t *testing.T) {
	f := followInstructions(t, manualPage(t, "docs/tutorial.md"), "http://127.0.0.1:8000")
	wantText(t, f.cli("schedule", "list").ok().stdout, "teas", "0 9 * * *")
}

// instruction is a block of commands, with the block that shows the end of their output if one comes next.
var instruction = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```(?:text|json)\n(.*?)```)?")

// followInstructions runs a page's commands in an empty folder, with the demo's shop in place of the given address.
func followInstructions(t *testing.T, page, address string) *folder {
	t.Helper()
	shop := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(testsite.Root(), "scripts", "demo", "shop"))))
	t.Cleanup(shop.Close)
	f := &folder{t: t, dir: t.TempDir(), env: []string{"PATH=" + filepath.Dir(binary) + string(os.PathListSeparator) + os.Getenv("PATH")}}
	blocks := instruction.FindAllStringSubmatch(strings.ReplaceAll(page, address, shop.URL), -1)
	if !slices.ContainsFunc(blocks, func(block []string) bool { return block[2] != "" }) {
		t.Fatal("the page shows no output")
	}
	for _, block := range blocks {
		got, want := f.run(f.command("sh", "-ec", block[1])).ok().stdout, block[2]
		if json.Valid([]byte(want)) {
			got, want = compact(got[strings.LastIndex(got, "\n[")+1:]), compact(want)
		}
		if !strings.HasSuffix(strings.ReplaceAll(got, "\r\n", "\n"), want) {
			t.Errorf("%sprinted\n%s\nwant at its end\n%s", block[1], got, want)
		}
	}
	return f
}

func manualPage(t *testing.T, name string) string {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(testsite.Root(), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	top, _ := filepath.Glob(filepath.Join(testsite.Root(), "*.md"))
	pages, _ := filepath.Glob(filepath.Join(testsite.Root(), "docs", "*.md"))
	nested, _ := filepath.Glob(filepath.Join(testsite.Root(), "docs", "*", "*.md"))
	if len(top) == 0 || len(pages) == 0 || len(nested) == 0 {
		t.Fatal("no pages found")
	}
	link, punctuation := regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`), regexp.MustCompile(`[^\w #\n-]`)
	code := regexp.MustCompile("(?s)```.*?```")
	for _, page := range slices.Concat(top, pages, nested) {
		text, _ := os.ReadFile(page)
		for _, found := range link.FindAllStringSubmatch(code.ReplaceAllString(string(text), ""), -1) {
			path, heading := page, found[2]
			if found[1] != "" {
				path = filepath.Join(filepath.Dir(page), found[1])
			}
			target, err := os.ReadFile(path)
			anchors := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(string(target)), ""), " ", "-")
			if err != nil || (heading != "" && !strings.Contains(anchors, "#-"+heading+"\n")) {
				t.Errorf("%s: %s leads nowhere", filepath.Base(page), found[0])
			}
		}
	}
}

func TestTheSkillNamesOnlyRealTools(t *testing.T) {
	f := newFolder(t)
	f.cli("skill", "skills").ok()
	tools := string(f.serve().request("tools/list", object{}))
	codes := " outcome_unknown input_required login_required "
	for _, named := range regexp.MustCompile("`([a-z]+_[a-z_]+)`").FindAllStringSubmatch(f.read("skills/using-apimemcp/SKILL.md"), -1) {
		if name := named[1]; !strings.Contains(tools, `"name":"`+name+`"`) && !strings.Contains(codes, " "+name+" ") {
			t.Errorf("there is no tool %s", name)
		}
	}
}
