package emit

import (
	"cmp"
	"embed"
	"fmt"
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
type features struct {
	Inputs, Steps, Paging, Logins, Calls, HTML, Follows, SignIn, Sessions, InWorker bool

	entry entry
}

// entry is how a program is called.
type entry int

const (
	asCommand entry = iota
	asDetail
	asLibrary
	asWorker
)

// entries have the last modules of each, and the functions that those offer.
var entries = [...]struct {
	modules []string
	offers  string
}{
	asCommand: {[]string{"library.mjs", "output.mjs", "main.mjs"}, "run"},
	asDetail:  {[]string{"detail.mjs"}, "runDetail"},
	asLibrary: {[]string{"library.mjs"}, "run"},
	asWorker:  {[]string{"answer.mjs"}, "answer"},
}

// featuresOf gives those of t in the program of main.
func featuresOf(t, main *template.Template, as entry) features {
	inWorker := as == asWorker
	if t != main {
		as = asDetail
	}
	return features{
		t.InputSchema != nil, len(t.Steps) > 0, t.Paginate != nil && t.Calls == nil, t.TypesLogin(), t.Calls != nil, readsHTML(t), t.Follow != nil,
		t.SignInBy != nil, hasSessions(main), inWorker, as,
	}
}

func hasSessions(t *template.Template) bool {
	return slices.ContainsFunc(slices.Collect(t.WithFollowed()), func(each *template.Template) bool { return each.IsSignIn })
}

// modules are the files of the Node program. They share one scope, in which main.mjs runs last.
func (f features) modules() []string {
	modules := []string{"failure.mjs", "policy.mjs", "proxy.mjs", "options.mjs", "progress.mjs", "judge.mjs", "route.mjs"}
	if f.InWorker {
		modules = append(modules, "fetchroute.mjs")
	}
	if !f.Calls {
		modules = append(modules, "errortext.mjs", "browser.mjs", "calm.mjs", "tab.mjs", "visit.mjs")
	}
	if f.Inputs {
		modules = append(modules, "dates.mjs", "inputs.mjs")
	}
	if f.Steps || f.Paging || f.Calls || f.Follows {
		modules = append(modules, "link.mjs")
	}
	if f.Paging || f.Calls || f.Follows {
		modules = append(modules, "members.mjs")
	}
	if f.Follows {
		modules = append(modules, "pace.mjs", "follow.mjs")
	}
	if f.Steps {
		modules = append(modules, "tabs.mjs", "act.mjs", "replay.mjs")
	}
	if f.Logins {
		modules = append(modules, "login.mjs")
	}
	if f.SignIn {
		modules = append(modules, "signin.mjs")
	}
	if f.Sessions {
		modules = append(modules, "sessions.mjs")
	}
	if f.Paging {
		modules = append(modules, "grown.mjs", "join.mjs", "listing.mjs")
	}
	if f.Calls {
		modules = append(modules, "grown.mjs", "join.mjs", "json.mjs", "fill.mjs", "jar.mjs", "body.mjs", "session.mjs", "reply.mjs", "calls.mjs")
	} else if modules = append(modules, "allowlist.mjs", "run.mjs"); f.entry == asCommand {
		modules = append(modules, "filename.mjs", "download.mjs")
	}
	return append(append(modules, "attempt.mjs"), entries[f.entry].modules...)
}

const fixedOpening = "// What follows is the same for every template that needs the same parts.\n\n"

// assemble returns a template's constants, and the code that runs it. Each followed template's program is a function at the
// end of that, which gives it a scope of its own. place gives the code that stands for a fixed part.
func assemble(t *template.Template, as entry, place func(*fixedPart) []byte) (constants, code []byte, err error) {
	var followed []byte
	for each := range t.WithFollowed() {
		own, err := constantsOf(each)
		if err != nil {
			return nil, nil, err
		}
		fixed, err := fixedPartOf(featuresOf(each, t, as))
		if err != nil {
			return nil, nil, err
		}
		if each == t {
			constants, code = own, slices.Clip(place(fixed))
		} else {
			followed = fmt.Appendf(followed, "\nprograms[%q] = (() => {\n%s%s\nreturn { template, runDetail };\n})();\n", each.ID, own, place(fixed))
		}
	}
	if followed != nil {
		code = fmt.Appendf(code, "\n/** The templates that this one needs. */\n"+
			"function followedPrograms() {\nconst programs = {};\n%s\nreturn programs;\n}\n", followed)
	}
	return constants, code, nil
}

func importLines(imports []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(imports))), "")
}

// nodeProgram returns apis/<id>.mjs.
func nodeProgram(t *template.Template) ([]byte, error) {
	var imports []string
	constants, code, err := assemble(t, asCommand, func(fixed *fixedPart) []byte {
		imports = append(imports, fixed.imports...)
		return fixed.code
	})
	if err != nil {
		return nil, err
	}
	if hasSessions(t) {
		constants = append(constants, "/** The run of each template that signs in, which is made once. */\nconst sessions = new Map();\n\n"...)
	}
	own := fmt.Appendf(constants, "%s%s\n%s\nexport { run };\n", fixedOpening, importLines(imports), code)
	packages := NodePackages(t)
	needs := cmp.Or(strings.Replace(strings.Join(packages, " and "), "playwright", "Playwright", 1), "Node")
	return append(render("head.mjs.tmpl", map[string]string{"ID": t.ID, "Needs": needs, "Packages": strings.Join(packages, " ")}), own...), nil
}

// NodePackages lists those of npm that the templates' Node programs need.
func NodePackages(templates ...*template.Template) (packages []string) {
	var all []*template.Template
	for _, t := range templates {
		all = slices.AppendSeq(all, t.WithFollowed())
	}
	if slices.ContainsFunc(all, func(each *template.Template) bool { return each.Calls == nil }) {
		packages = append(packages, "playwright")
	}
	if slices.ContainsFunc(all, readsHTML) {
		packages = append(packages, "jsdom")
	}
	return packages
}

// followObjects has each entry of follow with its inputs told apart.
func followObjects(follows template.Follows) (string, error) {
	if follows == nil {
		return "", nil
	}
	type object struct {
		template.Follow
		Passed map[string]string `json:"passed,omitempty"`
		Fields []string          `json:"fields"`
	}
	objects := make([]object, len(follows))
	for i, follow := range follows {
		objects[i] = object{follow, map[string]string{}, follow.Fields()}
		objects[i].Input = maps.Clone(follow.Input)
		for name, source := range follow.Input {
			if passed, ok := template.PassedInput(source); ok {
				objects[i].Passed[name] = passed
				delete(objects[i].Input, name)
			}
		}
	}
	return readableJSON(objects)
}

// constantsOf is the part of a Node program that is the template's own.
func constantsOf(t *template.Template) ([]byte, error) {
	inputs, err := inputsOf(t)
	if err != nil {
		return nil, err
	}
	settings := struct {
		template.Settings
		MayWrite  bool     `json:"mayWrite"`
		Allowlist []string `json:"allowlist,omitempty"`
		IsSignIn  bool     `json:"isSignIn,omitempty"`
	}{t.Settings, t.MayWrite(), t.Allowlist, t.IsSignIn}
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
	follows, err := followObjects(t.Follow)
	if err != nil {
		return nil, err
	}
	requests, err := callObjects(t, inputs)
	if err != nil {
		return nil, err
	}
	calls, usesInput := stepCalls(t.Steps, inputs)
	return render("program.mjs.tmpl", struct {
		*template.Template
		JSON, SchemaJSON, KnownJSON, Requests, Follows string
		Inputs, StepCalls                              []string
		UsesInput                                      bool
	}{t, settingsJSON, schemaJSON, knownJSON, requests, follows, inputObjects(inputs), calls, usesInput}), nil
}

// fixedParts holds each fixedPart that was made, by its features.
var fixedParts sync.Map

// fixedPart is the end of a Node program: what it shares with the Go runtime, then the modules.
type fixedPart struct {
	imports []string
	code    []byte
	entry   entry
}

func fixedPartOf(needed features) (*fixedPart, error) {
	if known, ok := fixedParts.Load(needed); ok {
		return known.(*fixedPart), nil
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
		"attempts":          template.DefaultAttempts,
		"hostConcurrency":   template.DefaultHostConcurrency,
		"hostRate":          template.DefaultHostRate,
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
		"futileMs":          template.FutileFor.Milliseconds(),
		"nobodySignedIn":    script.NobodySignedIn,
		"leanFlags":         chrome.LeanFlags,
		"cutBodyErrors":     chrome.CutBodyErrors,
		"linkLocalUrls":     chrome.LinkLocalURLs,
		"noSandboxVariable": chrome.NoSandboxVariable,
		"sandboxAdvice":     chrome.SandboxAdvice,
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
	fixed := &fixedPart{imports: imports, entry: needed.entry}
	fixed.code = render("fixed.mjs.tmpl", map[string]any{
		"Needs": needed, "Shared": shared, "Code": code, "InstallAgent": script.InstallAgent,
		"ActionSent": script.ActionSent, "ActionDone": script.ActionDone, "ActionFailures": failures,
		"Slot": template.SlotPattern, "GraphQL": template.GraphQLPattern, "Verdict": script.Verdict, "Wrapper": script.Wrapper,
		"Judge": script.JudgeCore + "\n" + script.JudgeRequests + script.JudgeList, "Lookups": script.Lookups, "Summary": script.Summary,
		"ElementStep": script.ElementStep, "Pager": script.Pager(), "Scroller": script.Scroller(), "Storage": script.Storage,
	})
	fixedParts.Store(needed, fixed)
	return fixed, nil
}

var (
	nodeImport    = regexp.MustCompile(`(?m)^import [^;]* from "node:.*\n`)
	linkingSyntax = regexp.MustCompile(`(?m)^import [^;]*;\n|^/\*\* @import .* from "\./.*\n|^export `)
)

// link joins modules into one scope. Unlike a bundler it keeps their comments; in return
// their top-level names must differ.
func link(names []string) (imports []string, code string, err error) {
	var bodies []string
	for _, name := range names {
		source, err := programFiles.ReadFile("program/" + name)
		if err != nil {
			return nil, "", err
		}
		imports = append(imports, nodeImport.FindAllString(string(source), -1)...)
		bodies = append(bodies, strings.TrimSpace(linkingSyntax.ReplaceAllString(string(source), "")))
	}
	return imports, strings.Join(bodies, "\n\n"), nil
}
