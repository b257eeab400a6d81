// Package messages holds what the reading tools say, in English and Chinese. Each part has
// a pair of files, <part>.en.json and <part>.zh.json, of ids and text/template texts.
package messages

import (
	"cmp"
	"embed"
	"errors"
	"os"
	"strings"
	"sync"

	"github.com/nicksnyder/go-i18n/v2/i18n"
	"golang.org/x/text/language"

	"apimemcp/runtime/fault"
)

//go:embed *.json
var files embed.FS

// Values fill a message's {{.Name}} places.
type Values map[string]any

var catalogue = sync.OnceValue(func() *i18n.Bundle {
	bundle := i18n.NewBundle(language.English)
	entries, _ := files.ReadDir(".")
	for _, entry := range entries {
		if _, err := bundle.LoadMessageFileFS(files, entry.Name()); err != nil {
			panic(err)
		}
	}
	return bundle
})

// chosenLanguage follows MCP_LANG, and then the locale in the order that POSIX gives.
func chosenLanguage() string {
	chosen := cmp.Or(os.Getenv("MCP_LANG"), os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG"))
	if strings.HasPrefix(strings.ToLower(strings.TrimSpace(chosen)), "zh") {
		return "zh"
	}
	return "en"
}

// Text is a message in the user's language. values may be nil.
func Text(id string, values Values) string {
	return i18n.NewLocalizer(catalogue(), chosenLanguage()).MustLocalize(&i18n.LocalizeConfig{MessageID: id, TemplateData: values})
}

// Fault is a failure whose text is a message.
func Fault(code fault.Code, id string, values Values) error {
	return fault.New(code, "%w", Translated(Text(id, values)))
}

// Translated is the text of a failure that is in the user's language already.
type Translated string

func (t Translated) Error() string { return string(t) }

// Explain puts the meaning of a failure from the runtime, whose details are in English, before it
// in the user's language.
func Explain(err error) error {
	code := fault.CodeOf(err)
	if _, done := errors.AsType[Translated](err); done || code == "" || chosenLanguage() == "en" {
		return err
	}
	meaning, missing := i18n.NewLocalizer(catalogue(), chosenLanguage()).Localize(&i18n.LocalizeConfig{MessageID: "code." + string(code)})
	if missing != nil {
		return err
	}
	return fault.New(code, "%s%w", meaning, err)
}
