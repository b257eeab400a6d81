package catalog_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"apimemcp/internal/access"
	"apimemcp/internal/catalog"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/template"
)

func TestStoredSchemaThatChecksNothingStillRuns(t *testing.T) {
	f := newFixture(t, access.Config{})
	page := f.Site.Page("/tea", "<title>Tea</title>")
	f.Register("tea", "[document.title]", object{"engine": "static", "outputSchema": object{"minItems": 1}})
	manifest := filepath.Join(f.Workspace.Root(), "templates", "manifest.json")
	stored, err := os.ReadFile(manifest)
	if err != nil || !strings.Contains(string(stored), "minItems") {
		t.Fatal(string(stored), err)
	}
	if err := os.WriteFile(manifest, []byte(strings.Replace(string(stored), "minItems", "min_items", 1)), 0o644); err != nil {
		t.Fatal(err)
	}
	f.Answers("tea", page, `["Tea"]`, template.Static, "")
	wantText(t, f.Register("tea", "[document.title]", object{"description": "Tea"}), "min_items", "not a keyword")
	_, err = f.Catalog.Register(t.Context(), catalog.Registration{ID: "tea", Settings: template.Settings{OutputSchema: []byte(`{"name": "string"}`)}})
	if err == nil || !strings.Contains(err.Error(), "Fields go under properties") {
		t.Errorf("got %v", err)
	}
}

func TestSampleURLIsNotGivenTheInputThatItReplaces(t *testing.T) {
	f := newFixture(t, access.Config{})
	page := f.Site.Page("/find", "<title>Tea</title>")
	f.Register("find", "[document.title]", object{
		"engine": "static", "fixedTargetUrl": page + "?q={query}", "sampleUrls": []string{page + "?q=green"},
		"inputSchema": object{"required": []string{"query"}, "properties": object{"query": object{"examples": []string{"tea"}}}},
	})
	if len(f.Site.Requests("/find")) == 0 {
		t.Error("the sample was not run")
	}
	wantText(t, f.Run(t.Context(), "find", engine.Request{URL: page, Input: []byte(`{"query": "tea"}`)}), "Give one or the other")
}
