package export

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"apimemcp/emit"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/httpserve"
	"apimemcp/runtime/mcpserve"
	"apimemcp/runtime/template"
)

func (e *export) worker(context.Context) error {
	worker := emit.Worker{Name: filepath.Base(e.Folder), MaxBodyBytes: httpserve.MaxBodyBytes, Statuses: map[fault.Code]int{}}
	for _, code := range []fault.Code{fault.InputRequired, fault.InvalidInput, fault.Denied, fault.Cancelled, fault.Timeout} {
		worker.Statuses[code] = httpserve.StatusOf(code)
	}
	if err := e.dropUnfit(); err != nil {
		return err
	}
	for _, t := range e.templates {
		served, err := mcpserve.TemplateTool(t, nil, nil)
		if err != nil {
			return err
		}
		tool, err := json.Marshal(served.Tool)
		if err != nil {
			return err
		}
		worker.Tools = append(worker.Tools, emit.WorkerTool{Template: t, JSON: string(tool)})
	}
	secrets, origins, err := worker.Secrets()
	if err != nil {
		return err
	}
	files, settings, err := worker.Files()
	if err != nil {
		return err
	}
	for name, content := range settings {
		if _, err := os.Lstat(filepath.Join(e.Folder, name)); errors.Is(err, fs.ErrNotExist) {
			files[name] = content
		}
	}
	if origins != nil {
		secrets = append(secrets, template.LoginVariable("origin")+" (as "+strings.Join(origins, ",")+")")
	}
	for _, t := range e.withRecordedCookies() {
		if binding := (emit.WorkerTool{Template: t}).CookieBinding() + " (a Cookie header)"; !slices.Contains(secrets, binding) {
			secrets = append(secrets, binding)
		}
	}
	e.next("In %s, run `npm install` and `npx wrangler deploy`.", e.Folder)
	e.next("Then run `npx wrangler secret put NAME` for: %s.", strings.Join(append([]string{httpserve.TokenVariable}, secrets...), ", "))
	if err := e.write(files); err != nil {
		return err
	}
	// A workspace has this file already.
	const localSecrets = ".dev.vars*"
	path := filepath.Join(e.Folder, ".gitignore")
	if ignored, _ := os.ReadFile(path); !bytes.Contains(ignored, []byte(localSecrets)) {
		return os.WriteFile(path, append(ignored, "\nnode_modules/\n.wrangler/\n"+localSecrets+"\n"...), 0o644)
	}
	return nil
}

// dropUnfit leaves out the templates that a Worker cannot run, but refuses one that was asked for by name.
func (e *export) dropUnfit() error {
	var fit []*template.Template
	for _, t := range e.templates {
		switch obstacle := emit.WorkerObstacle(t); {
		case obstacle == "":
			fit = append(fit, t)
		case slices.Contains(e.request.Required, t.ID):
			return fault.New(fault.Unsupported, "%s cannot run in a Worker: %s. `apimemcp build %[1]s` makes a server that can.", t.ID, obstacle)
		default:
			e.Warnings = append(e.Warnings, t.ID+" is left out: "+obstacle+".")
		}
	}
	if e.templates = fit; fit == nil {
		return fault.New(fault.Unsupported, "None of the templates can run in a Worker. %.1000s", strings.Join(e.Warnings, " "))
	}
	return nil
}
