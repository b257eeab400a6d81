package driver

import (
	"archive/zip"
	"bytes"
	"context"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// WriteArchive zips an installed driver, for a runner to carry. With withNode it adds this
// machine's Node, unless that depends on the distribution's libraries, and reports whether it did.
func (d *Driver) WriteArchive(ctx context.Context, w io.Writer, withNode bool) (hasNode bool, err error) {
	archive := zip.NewWriter(w)
	err = fs.WalkDir(os.DirFS(d.Dir), "package", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return addFile(archive, name, filepath.Join(d.Dir, name))
	})
	if hasNode = withNode && d.nodeIsPortable(ctx); err == nil && hasNode {
		err = addFile(archive, nodeName(), d.Node)
	}
	if err != nil {
		return false, err
	}
	return hasNode, archive.Close()
}

func (d *Driver) nodeIsPortable(ctx context.Context) bool {
	const shared = `Object.entries(process.config.variables).some(([name, on]) => name.startsWith("node_shared") && String(on) === "true")`
	output, err := exec.CommandContext(ctx, d.Node, "--print", shared).Output()
	info, statErr := os.Stat(d.Node)
	// Version managers put a small shim on PATH in place of Node itself.
	return err == nil && strings.TrimSpace(string(output)) == "false" && statErr == nil && info.Size() > 20<<20
}

func addFile(archive *zip.Writer, name, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	header := &zip.FileHeader{Name: name, Method: zip.Deflate}
	header.SetMode(info.Mode())
	entry, err := archive.CreateHeader(header)
	if err != nil {
		return err
	}
	_, err = io.Copy(entry, file)
	return err
}

// unpack installs from an archive, and reports false if there is none with all that d needs.
func (d *Driver) unpack(archive []byte) (bool, error) {
	if archive == nil {
		return false, nil
	}
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return false, err
	}
	if !d.ownsNode() {
		packageFiles, err := fs.Sub(files, "package")
		if err != nil {
			return false, err
		}
		return true, os.CopyFS(filepath.Join(d.Dir, "package"), packageFiles)
	}
	if names, err := fs.Glob(files, nodeName()); len(names) == 0 {
		return false, err
	}
	return true, os.CopyFS(d.Dir, files)
}
