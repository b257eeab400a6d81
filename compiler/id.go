package compiler

import (
	"fmt"
	"regexp"

	"apimemcp/compiler/words"
)

// MaxIDLength keeps an id usable as an MCP tool's name, and within Windows' limit on paths.
const MaxIDLength = 64

// CheckID says why an id cannot name a template's files and runner on Linux, macOS and Windows.
func CheckID(id string) error { return CheckIDOf("template", id) }

// CheckIDOf is CheckID for another thing that names files, such as a connection.
func CheckIDOf(thing, id string) error {
	switch kebab := words.Kebab(id); {
	case id == "":
		return fmt.Errorf(`The %s id is missing. Use a name such as "shop-products".`, thing)
	case len(id) > MaxIDLength:
		return fmt.Errorf("The %s id is longer than %d characters. Use a shorter one.", thing, MaxIDLength)
	case kebab != id:
		if CheckID(kebab) != nil {
			kebab = "shop-products"
		}
		return fmt.Errorf("The %s id %q is not lower-case letters and digits joined by single hyphens. Use one such as %q.", thing, id, kebab)
	}
	if reason := reservedFor(id); reason != "" {
		return fmt.Errorf("The %s id %q cannot be used: %s. Use one such as %q.", thing, id, reason, id+"-page")
	}
	return nil
}

func reservedFor(id string) string {
	switch id {
	case "readme":
		return "its guide would replace apis/README.md where file names ignore case"
	case "vendor", "internal", "testdata":
		return "Go gives a folder of that name a special meaning"
	case "apis", "templates":
		return "go build would name its runner like the workspace's folder " + id
	}
	switch {
	case windowsDevice.MatchString(id):
		return "Windows reserves that file name for a device"
	case majorVersion.MatchString(id):
		return "go build takes it for a module version, and would name its runner like the folder apis"
	}
	return ""
}

var (
	windowsDevice = regexp.MustCompile(`^(con|prn|aux|nul|com[0-9]|lpt[0-9])$`)
	majorVersion  = regexp.MustCompile(`^v([2-9]|[1-9][0-9]+)$`)
)
