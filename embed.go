// Package apimemcp carries the source that generated runners are built from. It is at the root
// because go:embed cannot reach above a package's folder.
package apimemcp

import "embed"

var (
	// Runtime holds the runtime folder. Patterns cannot exclude a name, so [^t] is what keeps
	// testdata out; a test fails if they miss a file that a package needs.
	//
	//go:embed runtime/*/*.* runtime/*/[^t]*/*.* runtime/*/[^t]*/[^t]*/*.*
	Runtime embed.FS

	//go:embed go.mod
	GoMod string

	//go:embed go.sum
	GoSum string
)
