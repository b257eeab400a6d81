package compiler

import (
	"strings"

	"github.com/tidwall/gjson"

	"apimemcp/compiler/diag"
)

var (
	// scriptPair finds a name with a string, or a parameter within one.
	scriptPair = lazy(`([\w-]+)(?:['"]?\s*[:=,]\s*['"\x60](?:Bearer |Basic |Token )?|=)([\w.~+/%-]{16,}=*)['"\x60&]`)
	randomRun  = lazy(`[A-Za-z]\d|\d[A-Za-z]`)
)

// RefuseNewSecrets finds the keys that def adds to earlier in places that cannot read the vault: the script, and the
// defaults and examples of inputs. It takes only what is long and random, since there is no way around a refusal.
func RefuseNewSecrets(def, earlier Definition) Diagnostics {
	var c settingsCheck
	check := func(field, name, value, advice string) {
		isNew := !strings.Contains(earlier.Source+string(earlier.InputSchema), value)
		if isNew && len(value) >= 16 && randomRun().MatchString(value) && isLiteralSecret(name, value) {
			c.refuse(diag.LiteralPassword, field, quote(name)+" holds a credential, and templates are files that get committed.", advice)
		}
	}
	for _, pair := range scriptPair().FindAllStringSubmatch(def.Source, -1) {
		check(diag.ScriptField, pair[1], pair[2], `Take it from an input with "writeOnly": true, or send it from a request template, whose keys go to the vault.`)
	}
	for name, property := range gjson.GetBytes(def.InputSchema, "properties").ForEach {
		for _, value := range append(property.Get("examples").Array(), property.Get("default"), property.Get("const")) {
			check("inputSchema.properties."+diag.Clip([]rune(name.Str), 1), name.Str, value.Str,
				`Write the key where it is sent, from where it goes to the vault. Or remove the value, and declare the input with "writeOnly": true.`)
		}
	}
	return c.diagnostics.Tidy()
}
