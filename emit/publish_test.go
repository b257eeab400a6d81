package emit

import (
	"encoding/json"
	"strings"
	"testing"

	"apimemcp/compiler"
	"apimemcp/runtime/template"
)

func TestPasswordsThatTheCompilerRefusesAreWithheld(t *testing.T) {
	for selector, isPassword := range map[string]bool{
		"#password": true, "#pw": true, "#pass": true, "input[type='password']:nth-of-type(2)": true, `[name="user_pwd"]`: true, "#loginPass": true,
		`role=textbox[name="Password"i]`: true, `//*[@id="passwordInput"]`: true, "#password-confirm": true, "#password > input": true,
		"#passport": false, "#boarding-pass": false, "#password-reset-email": false, "#upward": false, "#name": false,
	} {
		definition := compiler.Definition{
			Settings: template.Settings{ID: "old", Domain: "a.test", FixedTargetURL: "https://a.test/", InputSchema: []byte(`{"properties": {"Password": {}}}`)},
			Steps: must(json.Marshal([]template.Step{
				{Type: template.Fill, Selectors: []string{"#f1", selector}, Value: "CANARY"}, {Type: template.Type, Selectors: []string{"#f2"}, Value: "CANARY"},
			})),
		}
		if refused, _ := compiler.Compile(definition); (refused == nil) != isPassword {
			t.Errorf("the compiler is wrong about %s", selector)
		}
		definition.AllowLiteralPasswords = true
		stored, _ := compiler.Compile(definition)
		files := must(Files(API{Template: stored}, Layout{}))
		files["bundle"] = must(Bundle([]API{{Template: stored}}))
		for path, content := range files {
			if text := string(content); strings.Contains(text, "CANARY") == isPassword || strings.Contains(text, "{password2}") != isPassword {
				t.Errorf("%s is wrong about %s", path, selector)
			}
		}
		if stored.Steps[0].Value != "CANARY" {
			t.Error("the caller's template was changed")
		}
	}
}

func TestBundleRunsEachTemplate(t *testing.T) {
	t.Parallel()
	api := func(id string) API {
		return API{Template: compiled(template.Settings{ID: id, Domain: "a.test", Description: "About " + id}, "return 1")}
	}
	source := string(must(Bundle([]API{api("main"), api("7-a"), api("main")})))
	if again := string(must(Bundle([]API{api("7-a"), api("main")}))); again != source || !IsGenerated([]byte(source)) {
		t.Errorf("got\n%s\nand\n%s", source, again)
	}
	help := runGo(t, map[string]string{"main.go": source, "help.go": `package main; import "os"; func init() { os.Args = []string{"x", "--help"} }`})
	if !strings.Contains(help, "About main") || !strings.Contains(help, "About 7-a") {
		t.Errorf("got %s", help)
	}
}
