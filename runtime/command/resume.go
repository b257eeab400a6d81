package command

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"apimemcp/runtime/template"
)

// argsKey is where an App's Metadata has the command line as it was typed.
const argsKey = "args"

// resumeCommand is the command line with --resume, and without its secrets.
func (call *invocation) resumeCommand() string {
	args, _ := call.c.App.Metadata[argsKey].([]string)
	var words []string
	for i, word := range args {
		switch flag, value, hasValue := strings.Cut(word, "="); {
		case isFlag(flag, "resume") || isFlag(flag, "overwrite"):
			continue
		case hasValue && strings.HasPrefix(flag, "-"):
			word = flag + "=" + call.shown(flag, value)
		case i > 0:
			word = call.shown(args[i-1], word)
		}
		words = append(words, shellWord(word))
	}
	at := len(words)
	if end := slices.Index(words, "--"); end >= 0 {
		at = end
	}
	return strings.Join(slices.Insert(words, at, "--resume"), " ")
}

func isFlag(word, name string) bool { return word == "--"+name || word == "-"+name }

func (call *invocation) shown(flag, value string) string {
	const hidden = "REDACTED"
	name, _, _ := strings.Cut(value, "=")
	isSecret := func(name string) bool {
		return call.inputs.Schema != nil && call.inputs.IsSecret(name) || template.IsPasswordName(name)
	}
	var given map[string]json.RawMessage
	switch {
	case isFlag(flag, "cookie"):
		return hidden
	case isFlag(flag, "set") && isSecret(name):
		return name + "=" + hidden
	case isFlag(flag, "input") && json.Unmarshal([]byte(value), &given) == nil && slices.ContainsFunc(slices.Collect(maps.Keys(given)), isSecret):
		return hidden
	case strings.Contains(value, "://") || isFlag(flag, "proxy"):
		return template.RedactURL(value)
	}
	return value
}

func shellWord(word string) string {
	isPlain := func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_./:=+", r) || r == filepath.Separator
	}
	switch {
	case word != "" && strings.TrimFunc(word, isPlain) == "":
		return word
	case runtime.GOOS == "windows":
		return `"` + strings.ReplaceAll(word, `"`, `""`) + `"`
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
