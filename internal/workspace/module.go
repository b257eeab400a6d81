package workspace

import (
	"bytes"
	"errors"
	"go/version"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"

	"apimemcp"
	"apimemcp/emit"
	"apimemcp/runtime/fault"
)

// ModulePath is the name of the Go module that we write, and how we know it again.
const ModulePath = emit.ModulePath + "-workspace"

const newGoMod = `// Written by apimemcp so that the programs in apis/ build. It keeps requirements that you add.
// If the folder named by "replace" is missing, as in a fresh clone, run: apimemcp gen-usage
module ` + ModulePath + "\n"

// moduleAt returns the path of the module whose go.mod is in dir, and whether there is one.
func moduleAt(dir string) (string, bool) {
	data, err := readFile(filepath.Join(dir, "go.mod"))
	return modfile.ModulePath(data), err == nil
}

// Layout says where the workspace's go.mod is, or will be once EnsureModule has run.
func (w *Workspace) Layout() emit.Layout {
	if _, found := moduleAt(w.Path(apisDir)); found {
		return emit.Layout{NestedModule: true}
	}
	if name, found := moduleAt(w.root); found {
		return emit.Layout{NestedModule: name != ModulePath && name != emit.ModulePath}
	}
	for dir := w.root; dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		if _, found := moduleAt(dir); found {
			return emit.Layout{NestedModule: true}
		}
	}
	return emit.Layout{}
}

// Layout is the workspace's Layout.
func (tx *Tx) Layout() emit.Layout { return tx.w.Layout() }

// EnsureModule is the transaction's EnsureModule, but writes nothing, not even a lock, when
// the module is up to date.
func (w *Workspace) EnsureModule() error {
	trial := &Tx{w: w, staged: changes{}}
	if err := trial.EnsureModule(); err != nil || (len(trial.staged) == 0 && !trial.needsRuntime) {
		return err
	}
	return w.Update((*Tx).EnsureModule)
}

// EnsureModule stages what the go command needs to build the programs in apis/: a go.mod, a
// go.sum and this version's runtime. The checkout of apimemcp itself has all three.
func (tx *Tx) EnsureModule() error {
	dir, toRoot := ".", "./"
	if tx.Layout().NestedModule {
		dir, toRoot = apisDir, "../"
	}
	modPath, sumPath := path.Join(dir, "go.mod"), path.Join(dir, "go.sum")

	mod, err := tx.w.ReadFile(modPath)
	switch name := modfile.ModulePath(mod); {
	case errors.Is(err, fs.ErrNotExist):
		if dir == apisDir {
			if err := tx.w.checkNoForeignPackages(); err != nil {
				return err
			}
		}
		mod = []byte(newGoMod)
	case err != nil:
		return err
	case name == emit.ModulePath:
		return nil
	case name != ModulePath:
		return tx.w.notOurs(modPath)
	}
	updated, err := requireRuntime(tx.w.Path(modPath), mod, toRoot+runtimeDir())
	if err != nil {
		return err
	}
	if !bytes.Equal(updated, bytes.ReplaceAll(mod, []byte("\r\n"), []byte("\n"))) {
		tx.staged.write(modPath, updated)
	}

	sums, err := tx.w.ReadFile(sumPath)
	if ignoreAbsent(err) != nil {
		return err
	}
	ourSums := strings.FieldsFunc(apimemcp.GoSum, func(r rune) bool { return r == '\n' || r == '\r' })
	if extended := addMissingLines(sums, ourSums); len(extended) > len(sums) {
		tx.staged.write(sumPath, extended)
	}
	tx.needsRuntime = tx.staged[modPath] != nil || !tx.w.hasRuntime()
	return nil
}

// checkNoForeignPackages refuses to put a go.mod over Go code that belongs to the enclosing module.
func (w *Workspace) checkNoForeignPackages() error {
	return w.walkAPIs(func(file string) error {
		if path.Ext(file) != ".go" {
			return nil
		}
		data, err := readFile(w.Path(file))
		if err == nil && !emit.IsGenerated(data) {
			return fault.New(fault.InvalidInput, "%s belongs to your Go module, and the go.mod that runners need in %s/ would cut it off; "+
				"run `apimemcp init` in a folder of its own", w.Path(file), apisDir)
		}
		return err
	})
}

// requireRuntime edits a go.mod to use the runtime in dir. It lists the runtime's own
// requirements too, as `go mod tidy` would, and lowers no version.
func requireRuntime(file string, text []byte, dir string) ([]byte, error) {
	ours, err := modfile.ParseLax("go.mod", []byte(apimemcp.GoMod), nil)
	if err != nil {
		return nil, err
	}
	mod, err := modfile.Parse(file, text, nil)
	if err != nil {
		return nil, orDelete(err)
	}
	if mod.Go == nil || version.Compare("go"+mod.Go.Version, "go"+ours.Go.Version) < 0 {
		err = mod.AddGoStmt(ours.Go.Version)
	}
	err = errors.Join(err, mod.AddRequire(emit.ModulePath, "v0.0.0"))
	required := map[string]string{}
	for _, r := range mod.Require {
		required[r.Mod.Path] = r.Mod.Version
	}
	for _, r := range ours.Require {
		if have, found := required[r.Mod.Path]; !found {
			mod.AddNewRequire(r.Mod.Path, r.Mod.Version, true)
		} else if semver.Compare(have, r.Mod.Version) < 0 {
			err = errors.Join(err, mod.AddRequire(r.Mod.Path, r.Mod.Version))
		}
	}
	if err := errors.Join(err, mod.AddReplace(emit.ModulePath, "", dir, "")); err != nil {
		return nil, err
	}
	mod.SortBlocks()
	mod.Cleanup()
	return mod.Format()
}
