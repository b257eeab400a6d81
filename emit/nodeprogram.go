package emit

import (
	"embed"
	"regexp"
	"slices"
	"strings"
	"sync"

	"apimemcp/runtime/chrome"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/script"
	"apimemcp/runtime/template"
)

//go:embed program/*.mjs
var programFiles embed.FS

// modules are the files of the Node program, each after those that it imports.
var modules = []string{
	"failure.mjs", "output.mjs", "policy.mjs", "options.mjs", "browser.mjs", "tab.mjs", "visit.mjs", "run.mjs",
	"filename.mjs", "download.mjs", "main.mjs",
}

// nodeProgram returns apis/<id>.mjs.
func nodeProgram(t *template.Template) ([]byte, error) {
	settings := t.Settings
	settings.SampleURLs = nil
	settings.TimeoutMs = int(t.Timeout().Milliseconds())
	settingsJSON, err := readableJSON(settings)
	if err != nil {
		return nil, err
	}
	fixed, err := fixedPart()
	if err != nil {
		return nil, err
	}
	return append(render("program.mjs.tmpl", struct {
		*template.Template
		JSON string
	}{t, settingsJSON}), fixed...), nil
}

// fixedPart is the end of every Node program: what it shares with the Go runtime, then the modules.
var fixedPart = sync.OnceValues(func() ([]byte, error) {
	exitStatuses := map[fault.Code]int{}
	for _, code := range []fault.Code{fault.InvalidInput, fault.LoginRequired} {
		exitStatuses[code] = code.ExitStatus()
	}
	shared, err := readableJSON(map[string]any{
		"agent":             script.Agent,
		"browserVariable":   chrome.PathVariable,
		"browsers":          slices.Concat(chrome.Shells, chrome.Browsers),
		"challengeHeaders":  script.ChallengeHeaders,
		"exitStatuses":      exitStatuses,
		"fileName":          script.FileName,
		"flags":             chrome.Flags,
		"leanFlags":         chrome.LeanFlags,
		"linkLocalUrls":     chrome.LinkLocalURLs,
		"noSandboxVariable": chrome.NoSandboxVariable,
		"locale":            chrome.Locale,
		"maxResultBytes":    script.MaxResultBytes,
		"maxTimeoutMs":      template.MaxTimeout.Milliseconds(),
		"userAgent":         chrome.UserAgent,
		"viewport":          map[string]int{"width": chrome.ViewportWidth, "height": chrome.ViewportHeight},
	})
	if err != nil {
		return nil, err
	}
	imports, code, err := link(modules)
	return render("fixed.mjs.tmpl", struct{ Imports, Shared, InstallAgent, Code string }{imports, shared, script.InstallAgent, code}), err
})

var (
	nodeImport    = regexp.MustCompile(`(?m)^import .* from "node:.*\n`)
	linkingSyntax = regexp.MustCompile(`(?m)^import .*\n|^/\*\* @import .* from "\./.*\n|^export `)
)

// link joins modules into one scope. Unlike a bundler it keeps their comments; in return
// their top-level names must differ, and each import must be on one line.
func link(names []string) (imports, code string, err error) {
	var lines, bodies []string
	for _, name := range names {
		source, err := programFiles.ReadFile("program/" + name)
		if err != nil {
			return "", "", err
		}
		lines = append(lines, nodeImport.FindAllString(string(source), -1)...)
		bodies = append(bodies, strings.TrimSpace(linkingSyntax.ReplaceAllString(string(source), "")))
	}
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), ""), strings.Join(bodies, "\n\n"), nil
}
