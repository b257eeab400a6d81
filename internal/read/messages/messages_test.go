package messages

import (
	"encoding/json"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"apimemcp/runtime/fault"
)

func TestEveryMessageIsTranslatedWithItsValues(t *testing.T) {
	read := func(name string) (texts map[string]string) {
		data, _ := files.ReadFile(name)
		if err := json.Unmarshal(data, &texts); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		return texts
	}
	values := func(text string) []string {
		return slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`\{\{\.\w+\}\}`).FindAllString(text, -1))))
	}
	names, _ := fs.Glob(files, "*.en.json")
	for _, name := range names {
		chinese := read(strings.Replace(name, ".en.", ".zh.", 1))
		for id, text := range read(name) {
			if chinese[id] == "" || !slices.Equal(values(text), values(chinese[id])) {
				t.Errorf("%s: %q is %q", id, text, chinese[id])
			}
		}
	}
}

func TestLanguage(t *testing.T) {
	for _, c := range []struct{ chosen, locale, want string }{
		{"", "C", "cleared"}, {"", "zh_CN.UTF-8", "已清空"}, {"en", "zh_CN.UTF-8", "cleared"}, {"ZH", "en_US", "已清空"}, {"fr", "", "cleared"},
	} {
		t.Setenv("MCP_LANG", c.chosen)
		t.Setenv("LC_ALL", c.locale)
		if got := Text("debug.cleared", nil); !strings.Contains(got, c.want) {
			t.Errorf("%+v: %s", c, got)
		}
	}
}

func TestOnlyTheRuntimesFailuresAreExplained(t *testing.T) {
	t.Setenv("MCP_LANG", "zh")
	if err := Explain(fault.New(fault.Network, "No route.")); err.Error() != "网络请求失败：No route." || fault.CodeOf(err) != fault.Network {
		t.Error(err)
	}
	if err := Explain(Fault(fault.Cancelled, "fetch.cancelled", nil)); err.Error() != "调用已取消。" {
		t.Error(err)
	}
}
