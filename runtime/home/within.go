package home

import (
	"os"
	"path/filepath"

	"apimemcp/runtime/fault"
)

// Within makes path absolute, starting at folder if it is relative, and refuses it unless it
// stays in folder once links are followed. Neither needs to exist yet. A final slash is kept.
func Within(folder, path string) (string, error) {
	full := filepath.Clean(path)
	if !filepath.IsAbs(full) {
		full = filepath.Join(folder, path)
	}
	// The spelling is judged first, so that the answer tells nothing of files outside.
	if !holds(folder, full) || !holds(followed(folder), followed(full)) {
		return "", fault.New(fault.Denied, "%.200q is outside %s, and a caller over HTTP may name no other files. Give a path within that folder.", path, folder)
	}
	if path != "" && os.IsPathSeparator(path[len(path)-1]) {
		full += string(filepath.Separator)
	}
	return full, nil
}

func holds(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && folder != "" && path != "" && filepath.IsLocal(relative)
}

// followed resolves the links in the part of path that exists. It is empty if one leads nowhere.
func followed(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	parent := filepath.Dir(path)
	if _, err := os.Lstat(path); err == nil || parent == path {
		return ""
	}
	if parent = followed(parent); parent == "" {
		return ""
	}
	return filepath.Join(parent, filepath.Base(path))
}
