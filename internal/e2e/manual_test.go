package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"apimemcp/internal/testsite"
)

func TestTheReadmesExampleRuns(t *testing.T) {
	readme, err := os.ReadFile(filepath.Join(testsite.Root(), "README.md"))
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(readme), "## Use it")
	block := func(language string) string {
		_, text, _ := strings.Cut(example, "```"+language+"\n")
		text, _, _ = strings.Cut(text, "```")
		return text
	}
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, filepath.Join(testsite.Root(), "scripts", "demo", "shop.html"))
	}))
	defer shop.Close()

	f := &folder{t: t, dir: t.TempDir(), env: []string{"PATH=" + filepath.Dir(binary) + string(os.PathListSeparator) + os.Getenv("PATH")}}
	commands := strings.NewReplacer("https://shop.example", shop.URL, "shop.example", "127.0.0.1").Replace(block("sh"))
	printed := f.run(f.command("sh", "-ec", commands)).ok().stdout
	if got, want := compact(printed[strings.LastIndex(printed, "\n[")+1:]), compact(block("json")); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	top, _ := filepath.Glob(filepath.Join(testsite.Root(), "*.md"))
	pages, _ := filepath.Glob(filepath.Join(testsite.Root(), "docs", "*.md"))
	if len(top) == 0 || len(pages) == 0 {
		t.Fatal("no pages found")
	}
	link, punctuation := regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`), regexp.MustCompile(`[^\w #\n-]`)
	code := regexp.MustCompile("(?s)```.*?```")
	for _, page := range append(top, pages...) {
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
