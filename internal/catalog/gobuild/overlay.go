package gobuild

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"apimemcp/emit"
)

const driverSource = `package main

import (
	_ "embed"

	"` + emit.ModulePath + `/runtime/runner"
)

//go:embed driver.zip
var embeddedDriver []byte

func init() { runner.EmbedDriver(embeddedDriver) }
`

// writeOverlay fills scratch with the files that a request adds to its package, or replaces
// there, and returns the overlay that shows them to the go command.
func writeOverlay(ctx context.Context, scratch string, req Request) (string, error) {
	files := map[string][]byte{}
	if req.Main != nil {
		files["main.go"] = req.Main
	}
	if req.Driver != nil {
		var archive bytes.Buffer
		if err := req.Driver(ctx, &archive); err != nil {
			return "", fmt.Errorf("cannot pack the driver: %w", err)
		}
		files["driver.zip"], files["embedded_driver.go"] = archive.Bytes(), []byte(driverSource)
	}
	replace := map[string]string{}
	for name, content := range files {
		replace[name] = filepath.Join(scratch, name)
		if err := os.WriteFile(replace[name], content, 0o600); err != nil {
			return "", err
		}
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": replace})
	path := filepath.Join(scratch, "overlay.json")
	return path, os.WriteFile(path, overlay, 0o600)
}
