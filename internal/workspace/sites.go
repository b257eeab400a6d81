package workspace

import (
	"os"
	"strings"

	"apimemcp/compiler/site"
	"apimemcp/runtime/fault"
)

const sitesDir = templatesDir + "/sites"

// SitePath is where the descriptor of a name is kept.
func SitePath(name string) string { return sitesDir + "/" + name + ".json" }

// Sites lists the names of the stored descriptors.
func (w *Workspace) Sites() (names []string, err error) {
	files, err := os.ReadDir(w.Path(sitesDir))
	for _, file := range files {
		if name, ok := strings.CutSuffix(file.Name(), ".json"); ok && !strings.HasPrefix(name, ".") {
			names = append(names, name)
		}
	}
	return names, ignoreAbsent(err)
}

// ReadSite returns nil if there is no descriptor of that name.
func (w *Workspace) ReadSite(name string) (*site.Descriptor, error) {
	var descriptor *site.Descriptor
	if err := w.ReadJSON(SitePath(name), &descriptor); err != nil || descriptor == nil {
		return nil, orDelete(err)
	}
	if descriptor.Format != site.Format {
		return nil, fault.New(fault.Unsupported, "%s has format %d, and this version reads %d. Upgrade apimemcp, or delete the file and learn the site again.",
			w.Path(SitePath(name)), descriptor.Format, site.Format)
	}
	return descriptor, nil
}

// PutSite stores a descriptor.
func (tx *Tx) PutSite(name string, descriptor *site.Descriptor) error {
	if err := checkID(name); err != nil {
		return fault.New(fault.InvalidInput, "%q cannot name a site: %w", name, err)
	}
	return tx.WriteJSON(SitePath(name), descriptor)
}
