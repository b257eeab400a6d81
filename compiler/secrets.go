package compiler

import (
	"cmp"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"apimemcp/compiler/words"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Secret is a credential that a definition spelled out, and the token of Origin that takes its place.
type Secret struct{ Origin, Name, Value string }

// ExtractSecrets writes {vault:NAME} for each credential in a definition's URLs, requests and steps. rename
// may give a secret another name than the one proposed. What Compile would refuse is left for it to explain.
func ExtractSecrets(def Definition, rename func(Secret) string) (Definition, []Secret) {
	x := extraction{rename: rename}
	if absent(def.Requests) {
		start := originOf(def.FixedTargetURL, "")
		def.FixedTargetURL, def.SampleURLs = x.url(start, def.FixedTargetURL), slices.Clone(def.SampleURLs)
		for i, sample := range def.SampleURLs {
			def.SampleURLs[i] = x.url(originOf(sample, ""), sample)
		}
		def.Steps = x.steps(start, def)
	} else {
		def.Requests = eachMember(def.Requests, func(_ string, call gjson.Result) string { return x.call(call) })
	}
	def.Description = Conceal(def.Description, x.found)
	return def, x.found
}

// Conceal hides secrets in a text that only quotes them.
func Conceal(text string, secrets []Secret) string {
	const shortest = 4
	for _, secret := range secrets {
		if len(secret.Value) >= shortest {
			quoted := jsonString(secret.Value)
			for _, spelling := range []string{secret.Value, url.QueryEscape(secret.Value), quoted[1 : len(quoted)-1]} {
				text = strings.ReplaceAll(text, spelling, template.Redacted)
			}
		}
	}
	return text
}

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// The first two have a name, what joins it to its value, and the value.
var (
	queryPair = lazy(`([^?&#=]+)(=)([^?&#]*)`)
	// textPair is for a form, JSON or XML as text. Its values have no character that any of these would escape.
	textPair   = lazy(`([A-Za-z][\w.-]*)(=["']?|\\?["']\s*:\s*\\?["']|>)([\w.~+/%:{}-]+=*)`)
	authScheme = lazy(`(?i)^(Bearer|Basic|Token|Api-?Key|Key|Bot|OAuth|Client-ID) +`)
	// fieldName is the last name in a selector such as #api-key or input[name="token"].
	fieldName = lazy(`([\w -]+)\W*$`)
)

type extraction struct {
	rename func(Secret) string
	found  []Secret
}

func hasSlot(text string) bool {
	return template.FillSlots(text, func(template.Slot) (string, bool) { return "", true }) != text
}

func isLiteralSecret(name, value string) bool {
	return value != template.Redacted && template.HoldsSecret(name, value) && !hasSlot(value)
}

// slot gives each secret a name of its own within the template, since the environment has one variable for a name.
func (x *extraction) slot(origin, name, value string) string {
	if origin == "" {
		return ""
	}
	at := slices.IndexFunc(x.found, func(s Secret) bool { return s.Origin == origin && s.Value == value })
	if at < 0 {
		base := strings.TrimLeft(strings.TrimPrefix(template.SnakeCase(name), "x_"), "0123456789_")
		if base = cmp.Or(base, "token"); base == "origin" || !template.VaultField(base).IsToken() {
			base = "site_" + base
		}
		isTaken := func(name string) bool {
			return slices.ContainsFunc(x.found, func(s Secret) bool { return s.Name == name })
		}
		secret := Secret{origin, words.Numbered(base, "_", isTaken), value}
		secret.Name = x.rename(secret)
		at, x.found = len(x.found), append(x.found, secret)
	}
	return "{vault:" + x.found[at].Name + "}"
}

// pairs replaces each secret value that a pattern finds. decode gives the value that a slot there would encode.
func (x *extraction) pairs(origin, text string, pattern *regexp.Regexp, decode func(string) string) string {
	return pattern.ReplaceAllStringFunc(text, func(pair string) string {
		parts := pattern.FindStringSubmatch(pair)
		if name, value := decode(parts[1]), decode(parts[3]); isLiteralSecret(name, value) {
			return parts[1] + parts[2] + cmp.Or(x.slot(origin, name, value), parts[3])
		}
		return pair
	})
}

func (x *extraction) url(origin, raw string) string {
	at := strings.IndexAny(raw, "?#")
	if at < 0 {
		return raw
	}
	return raw[:at] + x.pairs(origin, strings.TrimSpace(raw[at:]), queryPair(), func(text string) string {
		if decoded, err := url.QueryUnescape(text); err == nil {
			return decoded
		}
		return text
	})
}

// field is for a header, a form's field or a JSON member, which is a secret as a whole or may quote one.
func (x *extraction) field(origin, name, value string) string {
	scheme := authScheme().FindString(strings.TrimSpace(value))
	secret := strings.TrimPrefix(strings.TrimSpace(value), scheme)
	switch {
	case template.IsPasswordName(name) || template.IsGraphQL(name, value):
		return value
	case isLiteralSecret(name, secret) || (strings.EqualFold(scheme, "Bearer ") && isLiteralSecret("bearer", secret)):
		return scheme + cmp.Or(x.slot(origin, name, secret), secret)
	}
	return x.pairs(origin, value, textPair(), func(text string) string { return text })
}

func (x *extraction) call(call gjson.Result) string {
	var origin string
	for name, value := range call.ForEach {
		if strings.EqualFold(name.Str, "url") {
			origin = originOf(value.Str, "")
		}
	}
	return string(eachMember([]byte(call.Raw), func(name string, value gjson.Result) string {
		switch strings.ToLower(name) {
		case "url":
			return eachText(name, value, func(_, text string) string { return x.url(origin, text) })
		case "headers", "form", "json", "body":
			return eachText(name, value, func(name, text string) string { return x.field(origin, name, text) })
		}
		return value.Raw
	}))
}

// steps also takes a password that an older recording types. In new steps that is refused, in favour of a saved login.
func (x *extraction) steps(start string, def Definition) json.RawMessage {
	var c settingsCheck
	typed := map[string]string{}
	decode := func(item gjson.Result) template.Step { return c.decodeStep("", []byte(item.Raw)) }
	for _, item := range gjson.ParseBytes(def.Steps).Array() {
		step := decode(item)
		isInput := func(name string) bool { return gjson.GetBytes(def.InputSchema, "properties."+name).Exists() }
		if def.AllowLiteralPasswords && step.SpellsOutPassword(isInput) && !strings.HasPrefix(step.Value, "{vault:") {
			typed[step.Value] = x.slot(start, "password", step.Value)
		}
		for _, selector := range step.Selectors {
			name := fieldName().FindStringSubmatch(selector)
			if name != nil && step.Types() && !step.TypesPassword() && isLiteralSecret(name[1], step.Value) {
				typed[step.Value] = x.slot(start, name[1], step.Value)
			}
		}
	}
	return eachMember(def.Steps, func(_ string, item gjson.Result) string {
		step := decode(item)
		return string(eachMember([]byte(item.Raw), func(name string, value gjson.Result) string {
			switch {
			// The same value may be typed again, into a field whose selectors do not say what it is.
			case step.Types() && typed[step.Value] != "" && value.String() == step.Value && name != "type" && name != "selector":
				return jsonString(typed[step.Value])
			case strings.EqualFold(name, "url"):
				return eachText(name, value, func(_, text string) string { return x.url(originOf(text, start), text) })
			}
			return value.Raw
		}))
	})
}

// originOf is empty for a URL that Compile would refuse.
func originOf(raw, base string) string {
	site, err := web.ParseURL(template.SiteOf(strings.TrimSpace(raw), base))
	if err != nil {
		return ""
	}
	return web.Origin(site)
}

// eachMember rewrites the members of an object or array. If none changes, neither does the text.
func eachMember(text json.RawMessage, rewrite func(name string, value gjson.Result) string) json.RawMessage {
	container := gjson.ParseBytes(text)
	if container.Type != gjson.JSON || !json.Valid(text) {
		return text
	}
	var members []string
	changed := false
	for name, value := range container.ForEach {
		member := rewrite(name.Str, value)
		if changed = changed || member != value.Raw; container.IsObject() {
			member = name.Raw + ":" + member
		}
		members = append(members, member)
	}
	if !changed {
		return text
	}
	raw := strings.TrimSpace(container.Raw)
	return json.RawMessage(raw[:1] + strings.Join(members, ",") + raw[len(raw)-1:])
}

// eachText rewrites the strings within a value, each under the name of its nearest member.
func eachText(name string, value gjson.Result, rewrite func(name, text string) string) string {
	if value.Type == gjson.String {
		if text := rewrite(name, value.Str); text != value.Str {
			return jsonString(text)
		}
	}
	return string(eachMember([]byte(value.Raw), func(inner string, member gjson.Result) string { return eachText(cmp.Or(inner, name), member, rewrite) }))
}

func jsonString(text string) string {
	quoted, _ := template.JSON(text, "") // A string always encodes.
	return string(quoted)
}
