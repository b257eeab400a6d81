package emit

import (
	_ "embed"
	"maps"
	"regexp"
	"slices"
	"strings"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

//go:embed worker/worker.mjs
var workerSource []byte

// Worker describes a Cloudflare Worker. What it shares with our own servers is handed in.
type Worker struct {
	Name         string
	Tools        []WorkerTool
	Statuses     map[fault.Code]int
	MaxBodyBytes int
}

// WorkerTool is a template with the JSON of its MCP tool.
type WorkerTool struct {
	Template *template.Template
	JSON     string
}

var notAlphanumeric = regexp.MustCompile(`[^A-Za-z0-9]+`)

// CookieBinding names the secret with the cookies of the template's site.
func (w WorkerTool) CookieBinding() string {
	// A hyphen is doubled, so that a-b.com is not sent the cookies of a.b.com.
	return "APIMEMCP_COOKIE_" + strings.ToUpper(strings.NewReplacer("-", "__", ".", "_", ":", "_").Replace(w.Template.Domain))
}

// WorkerObstacle says why a template cannot run in a Worker, or is empty.
func WorkerObstacle(t *template.Template) string {
	for each := range t.WithFollowed() {
		subject := "it"
		if each != t {
			subject = "it uses " + each.ID + ", which"
		}
		switch {
		case each.Calls == nil && each.Engine != template.Static:
			return subject + " needs a browser"
		case each.Calls == nil || readsHTML(each):
			return subject + " reads a page with a script or a selector, and a Worker has no browser's DOM"
		}
	}
	return ""
}

// Secrets lists the bindings in which the Worker's templates look for their logins, and the origins that those are for.
// It refuses two sites that would be sent the same one.
func (w Worker) Secrets() (bindings, origins []string, err error) {
	originOf := map[string]string{}
	for _, tool := range w.Tools {
		for each := range tool.Template.WithFollowed() {
			for _, secret := range savedSecrets(each) {
				for binding := range strings.SplitSeq(secret.Variable, ", ") {
					if other, isTaken := originOf[binding]; isTaken && other != secret.Origin {
						return nil, nil, fault.New(fault.Unsupported, "%s and %s would both be sent %s. Export a Worker for each.", other, secret.Origin, binding)
					}
					originOf[binding] = secret.Origin
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(originOf)), slices.Compact(slices.Sorted(maps.Values(originOf))), nil
}

// Files returns the Worker's code, and the settings with which its project starts.
func (w Worker) Files() (code, settings map[string][]byte, err error) {
	const longestName = 63
	w.Name = strings.ToLower(notAlphanumeric.ReplaceAllString(w.Name, "-"))
	if w.Name = strings.Trim(w.Name[:min(len(w.Name), longestName)], "-"); w.Name == "" {
		w.Name = "apis"
	}
	templates := make([]*template.Template, len(w.Tools))
	for i, tool := range w.Tools {
		templates[i] = tool.Template
	}
	programs, err := sharedPrograms(templates, asWorker)
	code = map[string][]byte{"worker.mjs": Mark(workerSource), "tools.mjs": render("tools.mjs.tmpl", w), "programs.mjs": programs}
	settings = map[string][]byte{"wrangler.jsonc": render("wrangler.jsonc.tmpl", w), "package.json": render("package.json.tmpl", w)}
	return code, settings, err
}
