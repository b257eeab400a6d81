package gobuild

import (
	"context"
	"encoding/json"
	"errors"
	"io"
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

// writeDriverOverlay fills scratch with the two files that make a runner carry the driver, and
// returns the overlay that shows them to the go command as part of the package in its folder.
func writeDriverOverlay(ctx context.Context, scratch string, pack func(context.Context, io.Writer) error) (string, error) {
	archivePath := filepath.Join(scratch, "driver.zip")
	sourcePath := filepath.Join(scratch, "driver.go")
	overlayPath := filepath.Join(scratch, "overlay.json")

	archive, err := os.Create(archivePath)
	if err != nil {
		return "", err
	}
	if err := errors.Join(pack(ctx, archive), archive.Close()); err != nil {
		return "", err
	}
	overlay, err := json.Marshal(map[string]map[string]string{
		"Replace": {"driver.zip": archivePath, "embedded_driver.go": sourcePath},
	})
	if err != nil {
		return "", err
	}
	return overlayPath, errors.Join(os.WriteFile(sourcePath, []byte(driverSource), 0o600), os.WriteFile(overlayPath, overlay, 0o600))
}
