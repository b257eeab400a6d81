package gobuild

import (
	"bytes"
	"go/build"
	"go/parser"
	"go/token"
	"go/version"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"apimemcp"
	"apimemcp/emit"
	"apimemcp/runtime/fault"
)

// RuntimeFolder is where an exported package has its copy of the runtime. No module proxy serves ours, and a replace directive
// would hold only in the module that has it.
const RuntimeFolder = "internal/apimemcp"

const clientFile = "runtime/client/client.go"

// Host is the user's module, in which a package is to be exported.
type Host struct {
	Package, ImportPath string
	// ModFile is the path of its go.mod.
	ModFile string

	mod *modfile.File
	// needed are the import paths in the copy of the runtime.
	needed []string
}

// FindHost takes the package's absolute folder, which need not exist.
func FindHost(folder string) (*Host, error) {
	root := folder
	text, err := os.ReadFile(filepath.Join(root, "go.mod"))
	for ; err != nil; text, err = os.ReadFile(filepath.Join(root, "go.mod")) {
		if root == filepath.Dir(root) {
			return nil, fault.New(fault.InvalidInput, "%s is in no Go module. Choose a folder in yours, or run `go mod init` first.", folder)
		}
		root = filepath.Dir(root)
	}
	host := &Host{ModFile: filepath.Join(root, "go.mod"), Package: regexp.MustCompile(`[^a-z0-9]`).ReplaceAllString(strings.ToLower(filepath.Base(folder)), "")}
	if host.mod, err = modfile.Parse(host.ModFile, text, nil); err != nil {
		return nil, fault.New(fault.InvalidInput, "%w", err)
	}
	host.ImportPath = path.Join(modfile.ModulePath(text), filepath.ToSlash(strings.TrimPrefix(folder, root)))
	if err := module.CheckImportPath(host.ImportPath); err != nil {
		return nil, fault.New(fault.InvalidInput, "Go could not import this folder: %w.", err)
	}
	switch present, _ := build.ImportDir(folder, 0); {
	case present.Name == "main":
		return nil, fault.New(fault.InvalidInput, "%s holds a program. Give the package a folder of its own.", folder)
	case present.Name != "":
		host.Package = present.Name
	case !token.IsIdentifier(host.Package) || host.Package == "main":
		host.Package = "api" + host.Package
	}
	return host, nil
}

// Runtime returns client.go and all of ours that it imports, by their paths in the package's folder.
func (h *Host) Runtime() (map[string][]byte, error) {
	files := map[string][]byte{}
	h.needed = []string{path.Join(emit.ModulePath, path.Dir(clientFile))}
	for i := 0; i < len(h.needed); i++ {
		folder, isOurs := strings.CutPrefix(h.needed[i], emit.ModulePath+"/")
		if !isOurs {
			continue
		}
		if err := fs.WalkDir(apimemcp.Runtime, folder, func(file string, entry fs.DirEntry, err error) error {
			// Go in a folder beneath is another package's, and other files there may be embedded.
			isGo := path.Ext(file) == ".go"
			if err != nil || entry.IsDir() || strings.HasSuffix(file, "_test.go") || (isGo && path.Dir(file) != folder) {
				return err
			}
			content, err := apimemcp.Runtime.ReadFile(file)
			if err == nil && isGo {
				content, err = h.rewrite(file, content)
			}
			if file == clientFile {
				files[path.Base(file)] = content
			} else {
				files[RuntimeFolder+strings.TrimPrefix(file, "runtime")] = content
			}
			return err
		}); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// rewrite notes a file's imports, and points ours to the copy.
func (h *Host) rewrite(file string, source []byte) ([]byte, error) {
	parsed, err := parser.ParseFile(token.NewFileSet(), file, source, parser.ImportsOnly)
	if err != nil {
		return nil, err
	}
	for _, spec := range parsed.Imports {
		if imported := strings.Trim(spec.Path.Value, `"`); !slices.Contains(h.needed, imported) {
			h.needed = append(h.needed, imported)
		}
	}
	if file == clientFile {
		source = append([]byte("package "+h.Package), source[parsed.Name.End()-1:]...)
	}
	return emit.Mark(bytes.ReplaceAll(source, []byte(`"`+emit.ModulePath+"/runtime/"), []byte(`"`+h.ImportPath+"/"+RuntimeFolder+"/"))), nil
}

// Require does to go.mod what `go get` would for the libraries of Runtime, at the versions that it was tested with.
// `go mod tidy` alone would take the newest. It lowers no version, and reports whether it changed any.
func (h *Host) Require() (isChanged bool, err error) {
	ours, err := modfile.ParseLax("go.mod", []byte(apimemcp.GoMod), nil)
	if err != nil {
		return false, err
	}
	if h.mod.Go == nil || version.Compare("go"+h.mod.Go.Version, "go"+ours.Go.Version) < 0 {
		isChanged, err = true, h.mod.AddGoStmt(ours.Go.Version)
	}
	for _, wanted := range ours.Require {
		library := wanted.Mod
		isImported := slices.ContainsFunc(h.needed, func(imported string) bool { return strings.HasPrefix(imported+"/", library.Path+"/") })
		isMet := slices.ContainsFunc(h.mod.Require, func(have *modfile.Require) bool {
			return have.Mod.Path == library.Path && semver.Compare(have.Mod.Version, library.Version) >= 0
		})
		if isImported && !isMet && err == nil {
			isChanged, err = true, h.mod.AddRequire(library.Path, library.Version)
		}
	}
	if err != nil || !isChanged {
		return false, err
	}
	h.mod.SortBlocks()
	return true, os.WriteFile(h.ModFile, modfile.Format(h.mod.Syntax), 0o644)
}
