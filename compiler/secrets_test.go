package compiler

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestSecretsAreTakenOutOfDefinitions(t *testing.T) {
	call := func(members string) Definition {
		return Definition{Requests: json.RawMessage(`[{"url":"https://a.test/x",` + members + `}]`)}
	}
	address := func(url string) Definition { return Definition{Requests: json.RawMessage(`[{"url":"` + url + `"}]`)} }
	page := func(url, steps string, isStored bool) Definition {
		def := Definition{Source: "1", AllowLiteralPasswords: isStored}
		if def.FixedTargetURL = url; steps != "" {
			def.Steps = json.RawMessage(steps)
		}
		return def
	}
	for _, c := range []struct {
		name          string
		given         Definition
		text, secrets string
	}{
		{"a query", address("https://a.test/?q={q}&api_key=a%2Bb&n=1"), "?q={q}&api_key={vault:api_key}&n=1", "https://a.test api_key a+b"},
		{"a doubtful name", address("https://a.test:8/?appid=0a1b2c3d4e"), "appid={vault:appid}", "https://a.test:8 appid 0a1b2c3d4e"},
		{"a known form", address("https://a.test/?t=eyJh.eyJi.c"), "t={vault:t}", "https://a.test t eyJh.eyJi.c"},
		{"a header", call(`"headers":{"X-Api-Key":"k"}`), `"X-Api-Key":"{vault:api_key}"`, "https://a.test api_key k"},
		{"a scheme", call(`"headers":{"authorization":"Basic dTpw"}`), `"Basic {vault:authorization}"`, "https://a.test authorization dTpw"},
		{"a URL in a header", call(`"headers":{"Referer":"https://a.test/?token=hunter2&a=1"}`), "?token={vault:token}&a=1", "https://a.test token hunter2"},
		{"JSON", call(`"json":{"n":1.50,"in":[{"appKey":"s"}]}`), `{"n":1.50,"in":[{"appKey":"{vault:app_key}"}]}`, "https://a.test app_key s"},
		{"two of a name", call(`"form":{"apikey":["a","b","a"]}`), `"{vault:apikey_2}","{vault:apikey}"]`, "https://a.test apikey a, https://a.test apikey_2 b"},
		{"XML", call(`"body":"<a><ApiKey>k1</ApiKey></a>"`), "<ApiKey>{vault:api_key}</ApiKey>", "https://a.test api_key k1"},
		{"a form as text", call(`"body":"a=1&password=p%21"`), "password={vault:site_password}", "https://a.test site_password p%21"},
		{"no secrets", address("https://a.test/?key=price&sort_key=created_at_desc&pageToken=CAoQAA12345&token=ETH&auth=true&api_key={k}"), "api_key={k}", ""},
		{"a fixed target", page("https://a.test/#access_token=t", "", false), "#access_token={vault:access_token}", "https://a.test access_token t"},
		{"a relative link", page("https://a.test/", `[{"type":"navigate","url":"/x?secret=s"}]`, false), "/x?secret={vault:secret}", "https://a.test secret s"},
		{"another site", page("https://a.test/", `[{"type":"navigate","url":"//b.test/?secret=s"}]`, false), "{vault:secret}", "https://b.test secret s"},
		{"a typed key", page("https://a.test/", `[{"type":"type","selector":"#api-key","text":"k"}]`, false), `"{vault:api_key}"`, "https://a.test api_key k"},
		{
			"a stored password", page("https://a.test/", `[{"type":"fill","selector":"#pw","value":"a{b}"},{"type":"fill","selector":"#b","value":"a{b}"}]`, true),
			`"#b","value":"{vault:site_password}"`, "https://a.test site_password a{b}",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.given.ID = "a"
			proposed := func(secret Secret) string { return secret.Name }
			def, secrets := ExtractSecrets(c.given, proposed)
			var found []string
			for _, secret := range secrets {
				found = append(found, fmt.Sprint(secret.Origin, " ", secret.Name, " ", secret.Value))
			}
			if text := def.FixedTargetURL + string(def.Steps) + string(def.Requests); !strings.Contains(text, c.text) || strings.Join(found, ", ") != c.secrets {
				t.Errorf("got %s with %q", text, found)
			}
			if compiled, diagnostics := Compile(def); compiled == nil || compiled.TypesLogin() != (secrets != nil) {
				t.Errorf("it does not read the vault: %s", diagnostics.Format(""))
			}
			if _, again := ExtractSecrets(def, proposed); again != nil {
				t.Errorf("a second pass finds %v", again)
			}
		})
	}
}

func TestNewKeysThatCannotBeMovedAreRefused(t *testing.T) {
	const key = "a1b2c3d4e5f6a7b8c9"
	for _, c := range []struct {
		name, source, schema string
		isRefused            bool
	}{
		{"a header", `fetch("/a", {headers: {"X-Api-Key": "` + key + `"}})`, "", true},
		{"a query", "fetch(`/a?api_key=" + key + "&q=1`)", "", true},
		{"a constant", `const accessToken = '` + key + `'`, "", true},
		{"a default", "", `{"properties": {"apiKey": {"default": "` + key + `"}}}`, true},
		{"an id", `const id = "` + key + `", tokenKey = "csrf_token_storage_key"`, `{"properties": {"sku": {"default": "` + key + `"}}}`, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			def := Definition{Source: c.source}
			def.InputSchema = json.RawMessage(c.schema)
			if got := RefuseNewSecrets(def, Definition{}); got.HasErrors() != c.isRefused || strings.Contains(got.Format(""), key) {
				t.Errorf("got %q", got.Format(""))
			}
			if RefuseNewSecrets(def, def).HasErrors() {
				t.Error("a stored one is refused")
			}
		})
	}
}
