package emit

import (
	"cmp"
	"embed"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"apimemcp/runtime/chrome"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/schema"
	"apimemcp/runtime/script"
	"apimemcp/runtime/shape"
	"apimemcp/runtime/template"
)

//go:embed program/*.mjs
var programFiles embed.FS

// features are the optional parts of the Node program.
type features struct{ Inputs, Steps, Paging, Logins, Calls, HTML bool }

func featuresOf(t *template.Template) features {
	return features{t.InputSchema != nil, len(t.Steps) > 0, t.Paginate != nil && t.Calls == nil, t.TypesLogin(), t.Calls != nil, readsHTML(t)}
}

// modules are the files of the Node program. They share one scope, in which main.mjs runs last.
func (f features) modules() []string {
	modules := []string{"failure.mjs", "output.mjs", "policy.mjs", "proxy.mjs", "options.mjs", "progress.mjs", "judge.mjs", "route.mjs"}
	if !f.Calls {
		modules = append(modules, "errortext.mjs", "browser.mjs", "calm.mjs", "tab.mjs", "visit.mjs")
	}
	if f.Inputs {
		modules = append(modules, "dates.mjs", "inputs.mjs")
	}
	if f.Steps || f.Paging || f.Calls {
		modules = append(modules, "link.mjs")
	}
	if f.Steps {
		modules = append(modules, "tabs.mjs", "act.mjs", "replay.mjs")
	}
	if f.Logins {
		modules = append(modules, "login.mjs")
	}
	if f.Paging {
		modules = append(modules, "members.mjs", "grown.mjs", "join.mjs", "listing.mjs")
	}
	if f.Calls {
		return append(modules, "grown.mjs", "join.mjs", "members.mjs", "json.mjs", "fill.mjs", "jar.mjs", "body.mjs", "session.mjs", "reply.mjs",
			"calls.mjs", "main.mjs")
	}
	return append(modules, "allowlist.mjs", "run.mjs", "filename.mjs", "download.mjs", "main.mjs")
}

// nodeProgram returns apis/<id>.mjs.
func nodeProgram(t *template.Template, inputs []input) ([]byte, error) {
	settings := struct {
		template.Settings
		MayWrite  bool     `json:"mayWrite"`
		Allowlist []string `json:"allowlist,omitempty"`
	}{t.Settings, t.MayWrite(), t.Allowlist}
	settings.SampleURLs, settings.InputSchema = nil, nil
	settings.TimeoutMs = int(t.Timeout().Milliseconds())
	if t.Paginate != nil {
		settings.Paginate = new(*t.Paginate)
		settings.Paginate.MaxPages = cmp.Or(t.Paginate.MaxPages, template.DefaultMaxPages)
	}
	settingsJSON, err := readableJSON(settings)
	if err != nil {
		return nil, err
	}
	schemaJSON, err := readableJSON(t.InputSchema)
	if err != nil {
		return nil, err
	}
	knownJSON, err := readableJSON(cmp.Or(t.Known, &template.Knowledge{}))
	if err != nil {
		return nil, err
	}
	fixed, err := fixedPart(featuresOf(t))
	if err != nil {
		return nil, err
	}
	requests, err := callObjects(t, inputs)
	if err != nil {
		return nil, err
	}
	calls, usesInput := stepCalls(t.Steps, inputs)
	return append(render("program.mjs.tmpl", struct {
		*template.Template
		JSON, SchemaJSON, KnownJSON, Requests string
		Inputs, StepCalls                     []string
		UsesInput, ReadsHTML                  bool
	}{t, settingsJSON, schemaJSON, knownJSON, requests, inputObjects(inputs), calls, usesInput, readsHTML(t)}), fixed...), nil
}

// fixedParts holds each fixedPart that was made, by its features.
var fixedParts sync.Map

// fixedPart is the end of a Node program: what it shares with the Go runtime, then the modules.
func fixedPart(needed features) ([]byte, error) {
	if known, ok := fixedParts.Load(needed); ok {
		return known.([]byte), nil
	}
	exitStatuses := map[fault.Code]int{}
	for _, code := range []fault.Code{fault.InvalidInput, fault.InputRequired, fault.LoginRequired, fault.NotVerified} {
		exitStatuses[code] = code.ExitStatus()
	}
	advice := maps.Clone(fault.UsualAdvice)
	advice[fault.HTTP] = fault.StatusAdvice(http.StatusNotFound, true)
	shared, err := readableJSON(map[string]any{
		"advice":            advice,
		"busyAdvice":        fault.StatusAdvice(http.StatusTooManyRequests, true),
		"agent":             script.Agent,
		"browserVariable":   chrome.PathVariable,
		"browsers":          chrome.Browsers,
		"shells":            chrome.Shells,
		"stepTimeoutMs":     template.DefaultStepTimeoutMs,
		"watchPauseMs":      chrome.WatchPauseMs,
		"challengeHeaders":  script.ChallengeHeaders,
		"clientHints":       chrome.ClientHints,
		"clockPattern":      schema.ClockPattern,
		"dayPattern":        schema.DayPattern,
		"secretNamePattern": template.SecretNamePattern,
		"confinedFlags":     chrome.ConfinedFlags,
		"proxyEverything":   chrome.ProxyEverything,
		"exitStatuses":      exitStatuses,
		"fileName":          script.FileName,
		"flags":             chrome.Flags,
		"leanFlags":         chrome.LeanFlags,
		"cutBodyErrors":     chrome.CutBodyErrors,
		"linkLocalUrls":     chrome.LinkLocalURLs,
		"noSandboxVariable": chrome.NoSandboxVariable,
		"maxExampleBytes":   shape.MaxExampleBytes,
		"maxExamples":       shape.MaxExamples,
		"maxPaths":          shape.MaxPaths,
		"locale":            chrome.Locale,
		"maxResultBytes":    script.MaxResultBytes,
		"maxTimeoutMs":      template.MaxTimeout.Milliseconds(),
		"userAgent":         chrome.UserAgent,
		"viewport":          map[string]int{"width": chrome.ViewportWidth, "height": chrome.ViewportHeight},
	})
	if err != nil {
		return nil, err
	}
	imports, code, err := link(needed.modules())
	if err != nil {
		return nil, err
	}
	failures := make([]string, len(script.ActionFailures))
	for i, failure := range script.ActionFailures {
		failures[i] = jsList(failure[:])
	}
	fixed := render("fixed.mjs.tmpl", map[string]any{
		"Needs": needed, "Imports": imports, "Shared": shared, "Code": code, "InstallAgent": script.InstallAgent,
		"ActionSent": script.ActionSent, "ActionDone": script.ActionDone, "ActionFailures": failures,
		"Slot": template.SlotPattern, "GraphQL": template.GraphQLPattern, "Verdict": script.Verdict, "Wrapper": script.Wrapper,
		"Judge": script.JudgeCore + "\n" + script.JudgeRequests + script.JudgeList, "Lookups": script.Lookups, "Summary": script.Summary,
		"ElementStep": script.ElementStep, "Pager": script.Pager(), "Scroller": script.Scroller(),
	})
	fixedParts.Store(needed, fixed)
	return fixed, nil
}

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
