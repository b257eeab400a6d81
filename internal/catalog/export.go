package catalog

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

// Cloudflare is the target that is a server and not a library.
const Cloudflare = "cloudflare"

// ExportRequest describes a client or a Worker. Its Output is a folder, and its platform is that of Python's runner.
type ExportRequest struct {
	BuildRequest
	Target string
	// IsLenient leaves out a template that the target cannot run, even if it is named.
	IsLenient bool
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
	*Service
	Exported
	request   ExportRequest
	templates []*template.Template
}

var targets = map[string]func(*export, context.Context) error{
	"go": (*export).goPackage, "typescript": (*export).typeScriptModule, "python": (*export).pythonPackage, Cloudflare: (*export).worker,
}

// Export writes templates, as they are stored now, into a folder for another program to use.
func (s *Service) Export(ctx context.Context, request ExportRequest) (*Exported, error) {
	if err := s.OwnerOnly("export templates"); err != nil {
		return nil, err
	}
	write := targets[strings.ToLower(request.Target)]
	switch {
	case write == nil:
		return nil, fault.New(fault.InvalidInput, "Give --target and one of: %s.", strings.Join(slices.Sorted(maps.Keys(targets)), ", "))
	case request.Output == "":
		return nil, fault.New(fault.InvalidInput, "Give the folder to write into, with -o.")
	case request.OS+request.Arch != "" && !strings.EqualFold(request.Target, "python"):
		return nil, fault.New(fault.InvalidInput, "--os and --arch are for the runner of --target python.")
	}
	e := &export{Service: s, request: request}
	folder, err := s.Permit(request.Output)
	if err == nil {
		e.Folder, err = filepath.Abs(folder)
	}
	if err == nil {
		e.Exported.Templates, _, err = s.contents(request.BuildRequest)
	}
	if err != nil {
		return nil, err
	}
	apis, err := s.current(e.Exported.Templates, "")
	if err != nil {
		return nil, err
	}
	for _, api := range apis {
		e.templates = append(e.templates, api.Template)
	}
	return &e.Exported, write(e, ctx)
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
	build, name := e.request.BuildRequest, "runner"
	if strings.EqualFold(cmp.Or(build.OS, runtime.GOOS), "windows") {
		name += ".exe"
	}
	files, err := emit.PythonClient(e.templates, name)
	if err == nil {
		err = e.checkRoom(files)
	}
	if err != nil {
		return err
	}
	build.Output = filepath.Join(e.Folder, name)
	runner, err := e.Build(ctx, build)
	if err != nil {
		return err
	}
	e.next("Import %s. Its runner is for %s/%s, and needs %s.", filepath.Base(e.Folder), runner.OS, runner.Arch, runner.Needs)
	return e.write(files)
}

// withRecordedCookies lists the templates whose runs here take cookies from the vault unasked.
func (e *export) withRecordedCookies() []*template.Template {
	return slices.DeleteFunc(slices.Clone(e.templates), func(t *template.Template) bool {
		saved, _ := e.Logins.Cookies.Get(t.ID) // A vault that does not open is the business of runs.
		return saved == nil || !saved.Recorded
	})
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
