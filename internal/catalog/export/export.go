// Package export writes templates into a folder as a typed client or a Worker.
package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"apimemcp/emit"
	"apimemcp/internal/catalog/gobuild"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

const (
	// Python is the target that holds a runner.
	Python = "python"
	// Cloudflare is the target that is a server and not a library.
	Cloudflare = "cloudflare"
)

// Request describes a client or a Worker.
type Request struct {
	// Folder is absolute.
	Folder    string
	Templates []*template.Template
	// Required are the ids that may not be left out if the target cannot run them.
	Required []string
	// HasRecordedCookies reports whether a template's runs here take cookies from the vault unasked.
	HasRecordedCookies func(*template.Template) bool
	// OS is that of Python's runner. BuildRunner writes it, and says what it runs on and needs.
	OS          string
	BuildRunner func(ctx context.Context, path string) (platform, needs string, err error)
}

// Exported is what an export wrote.
type Exported struct {
	Folder    string   `json:"folder"`
	Templates []string `json:"templates"`
	Warnings  []string `json:"warnings,omitempty"`
	// Next says what the user must do before calling it.
	Next []string `json:"next"`
}

// export is one that is under way.
type export struct {
	Exported
	request   Request
	templates []*template.Template
}

// Target writes one kind of export.
type Target func(*export, context.Context) error

var targets = map[string]Target{
	"go": (*export).goPackage, "typescript": (*export).typeScriptModule, Python: (*export).pythonPackage, Cloudflare: (*export).worker,
}

// TargetNamed takes a name in any letter case.
func TargetNamed(name string) (Target, error) {
	if target := targets[strings.ToLower(name)]; target != nil {
		return target, nil
	}
	return nil, fault.New(fault.InvalidInput, "Give --target and one of: %s.", strings.Join(slices.Sorted(maps.Keys(targets)), ", "))
}

// Write replaces only files that an export wrote.
func (write Target) Write(ctx context.Context, request Request) (*Exported, error) {
	e := &export{Exported: Exported{Folder: request.Folder}, request: request, templates: request.Templates}
	err := write(e, ctx)
	for _, t := range e.templates {
		e.Templates = append(e.Templates, t.ID)
	}
	return &e.Exported, err
}

func (e *export) next(format string, args ...any) {
	e.Next = append(e.Next, fmt.Sprintf(format, args...))
}

func (e *export) goPackage(context.Context) error {
	host, err := gobuild.FindHost(e.Folder)
	if err != nil {
		return err
	}
	files, err := emit.GoClient(e.templates, host.Package)
	if err != nil {
		return err
	}
	copied, err := host.Runtime()
	if err != nil {
		return err
	}
	files["client.go"] = copied["client.go"]
	if err := e.checkRoom(files); err != nil {
		return err
	}
	// Another version's files would not compile beside these.
	if earlier, _ := os.ReadFile(filepath.Join(e.Folder, "client.go")); emit.IsGenerated(earlier) {
		if err := os.RemoveAll(filepath.Join(e.Folder, gobuild.RuntimeFolder)); err != nil {
			return err
		}
	}
	maps.Copy(files, copied)
	if err := e.write(files); err != nil {
		return err
	}
	isChanged, err := host.Require()
	if isChanged {
		e.next("%s now requires the package's libraries and their version of Go.", host.ModFile)
	}
	e.next("Run `go mod tidy`, and import %q.", host.ImportPath)
	return err
}

func (e *export) typeScriptModule(context.Context) error {
	files, err := emit.TypeScriptClient(e.templates)
	if err != nil {
		return err
	}
	if packages := emit.NodePackages(e.templates...); packages != nil {
		e.next("Run `npm install %s`.", strings.Join(packages, " "))
	}
	e.next("Import from %s.", filepath.Join(e.Folder, "index.mjs"))
	if recorded := e.withRecordedCookies(); len(recorded) > 0 {
		e.Warnings = append(e.Warnings, "The recorded cookies of "+recorded[0].Domain+" stay in the vault. Give a call those that it needs in the option cookie.")
	}
	return e.write(files)
}

func (e *export) pythonPackage(ctx context.Context) error {
	if name := filepath.Base(e.Folder); !emit.IsPythonName(name) {
		return fault.New(fault.InvalidInput, "Python could not import a package named %q. Name the folder with letters, digits and underscores.", name)
	}
	name := "runner"
	if strings.EqualFold(cmp.Or(e.request.OS, runtime.GOOS), "windows") {
		name += ".exe"
	}
	files, err := emit.PythonClient(e.templates, name)
	if err == nil {
		err = e.checkRoom(files)
	}
	if err != nil {
		return err
	}
	platform, needs, err := e.request.BuildRunner(ctx, filepath.Join(e.Folder, name))
	if err != nil {
		return err
	}
	e.next("Import %s. Its runner is for %s, and needs %s.", filepath.Base(e.Folder), platform, needs)
	return e.write(files)
}

func (e *export) withRecordedCookies() []*template.Template {
	return slices.DeleteFunc(slices.Clone(e.templates), func(t *template.Template) bool { return !e.request.HasRecordedCookies(t) })
}

// checkRoom refuses to replace a file that no export wrote.
func (e *export) checkRoom(files map[string][]byte) error {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(e.Folder, name)
		switch present, err := os.ReadFile(path); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return fault.New(fault.InvalidInput, "Cannot export into %s: %w.", e.Folder, err)
		case len(present) > 0 && !emit.IsGenerated(present):
			return fault.New(fault.InvalidInput, "%s was not written by an export, so it will not be replaced. Choose another folder.", path)
		}
	}
	return nil
}

func (e *export) write(files map[string][]byte) error {
	if err := e.checkRoom(files); err != nil {
		return err
	}
	for name, content := range files {
		path := filepath.Join(e.Folder, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644)); err != nil {
			return err
		}
	}
	return nil
}
