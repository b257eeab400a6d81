package userdata

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"apimemcp/runtime/scratch"
)

// copyOf takes what signs a person in. Caches may be gigabytes, and passwords and history are none of our business.
func copyOf(dir string) (*Folder, error) {
	temporary, err := scratch.New()
	if err != nil {
		return nil, err
	}
	profile := os.DirFS(dir)
	for _, part := range glob(dir, "Local State", "*/Cookies*", "*/Network", "*/Local Storage", "*/IndexedDB", "*/WebStorage") {
		// os.CopyFS would copy a link as a link, through which Chromium would write.
		err := fs.WalkDir(profile, part, func(name string, _ fs.DirEntry, err error) error {
			if info, _ := fs.Stat(profile, name); err != nil || info == nil || !info.Mode().IsRegular() {
				return err
			}
			return copyFile(filepath.Join(dir, name), filepath.Join(temporary.Path, name))
		})
		if err != nil {
			temporary.Remove()
			return nil, err
		}
	}
	return &Folder{Path: temporary.Path, IsCopy: true, Release: temporary.Remove}, nil
}

func copyFile(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
