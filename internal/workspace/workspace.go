// Package workspace keeps templates, generated files and private state in a folder that
// several processes and a person with an editor may use at once.
package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"apimemcp/runtime/home"
)

// Paths within a workspace are relative to its root and use slashes.
const (
	templatesDir = "templates"
	manifestPath = home.ManifestPath
	apisDir      = "apis"
	outputDir    = home.OutputDir
	privateDir   = home.PrivateDir
	// privateIgnorePath also shows that the workspace has been initialised.
	privateIgnorePath = privateDir + "/.gitignore"
)

// MetricsPath is the CSV file to which successful runs are added.
const MetricsPath = templatesDir + "/extraction_metrics.csv"

// DashboardPath says where a running server answers HTTP.
const DashboardPath = ".mcp-dashboard.json"

var ignoreLines = []string{
	"/" + privateDir + "/", "/bin/", "/" + outputDir + "/", "/" + ProfilesDir + "/", "/" + MetricsPath, "/" + ClearCookiesPath, "/" + DashboardPath,
}

// Workspace is safe for concurrent use.
type Workspace struct {
	root   string
	cached atomic.Pointer[snapshot]
}

// Open touches nothing on disk. A folder that does not exist reads as an empty workspace.
func Open(root string) *Workspace {
	if abs, err := filepath.Abs(root); err == nil {
		root = abs
	}
	return &Workspace{root: root}
}

// Root is the workspace's folder.
func (w *Workspace) Root() string { return w.root }

// DatabaseFile is where the SQLite database is, or would be. Init makes its folder.
func (w *Workspace) DatabaseFile() string { return w.Path(privateDir + "/apimemcp.db") }

// Path makes a slash path within the workspace absolute.
func (w *Workspace) Path(path string) string {
	return filepath.Join(w.root, filepath.FromSlash(path))
}

// Init adds an empty manifest and our .gitignore lines where they are missing.
// The first write to a workspace does the same.
func (w *Workspace) Init() error {
	return w.exclusively(w.initialize)
}

func (w *Workspace) initialized() bool { return exists(w.Path(privateIgnorePath)) }

func (w *Workspace) initOnFirstWrite() error {
	if w.initialized() {
		return nil
	}
	return w.Init()
}

func (w *Workspace) initialize() error {
	staged := changes{}
	if !w.initialized() {
		staged.write(privateIgnorePath, []byte("*\n"))
	}
	if !exists(w.Path(manifestPath)) {
		staged.write(manifestPath, []byte("{}\n"))
	}
	ignore, err := readFile(w.Path(".gitignore"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if extended := addMissingLines(ignore, ignoreLines); len(extended) > len(ignore) {
		staged.write(".gitignore", extended)
	}
	return w.commit(staged)
}

// addMissingLines appends to text, in its own line ending, the lines that it lacks.
func addMissingLines(text []byte, lines []string) []byte {
	present := map[string]bool{}
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		present[strings.TrimSpace(line)] = true
	}
	newline := lineEnding(string(text))
	extended := slices.Clip(text)
	for _, line := range lines {
		if present[line] {
			continue
		}
		if len(extended) > 0 && !bytes.HasSuffix(extended, []byte("\n")) {
			extended = append(extended, newline...)
		}
		extended = append(extended, line+newline...)
	}
	return extended
}

// ReadFile reads a file by its slash path within the workspace.
func (w *Workspace) ReadFile(path string) ([]byte, error) {
	if !isLocal(path) {
		return nil, fmt.Errorf("%s is not a path within the workspace", path)
	}
	if err := w.settle(); err != nil {
		return nil, err
	}
	return readFile(w.Path(path))
}
