package access

import (
	"path"
	"path/filepath"

	"apimemcp/runtime/home"
)

// OutputDir is the caller's output folder, or one below it. It may not exist yet.
func (s *Scope) OutputDir(sub ...string) string {
	return s.Workspace.OutputDir(append([]string{s.Caller.Folder()}, sub...)...)
}

// SaveOutput writes a private file below the caller's output folder and returns its path.
func (s *Scope) SaveOutput(sub, name string, data []byte) (string, error) {
	return s.Workspace.SaveOutput(path.Join(s.Caller.Folder(), sub), name, data)
}

// InWorkspace resolves a relative path for callers that share no working folder with us: against
// the workspace, or a remote caller's output folder. An empty path stays empty, and a final slash is kept.
func (s *Scope) InWorkspace(path string) string {
	if !s.Caller.Remote {
		path, _ = home.Expand(path)
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	if s.Caller.Remote {
		return s.OutputDir() + string(filepath.Separator) + path
	}
	return s.Workspace.Root() + string(filepath.Separator) + path
}

// Permit must see every path that a caller names, and its result is the path to use. It refuses
// one that takes a remote caller out of their output folder.
func (s *Scope) Permit(path string) (string, error) {
	if !s.Caller.Remote || path == "" {
		return path, nil
	}
	return home.Within(s.OutputDir(), path)
}
