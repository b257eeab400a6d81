package main

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing/fstest"

	"golang.org/x/mod/semver"

	"apimemcp/internal/front/mcpserver"
)

//go:embed launcher.cjs
var launcher []byte

// nodeNames are Node's words for Go's, where they differ.
var nodeNames = map[string]string{"windows": "win32", "amd64": "x64"}

// manifest is a package.json. It has no scripts, since many users forbid them.
type manifest struct {
	Name        string            `json:"name"`
	Version     string            `json:"version"`
	Description string            `json:"description"`
	Bin         map[string]string `json:"bin,omitempty"`
	Engines     map[string]string `json:"engines,omitempty"`
	Optional    map[string]string `json:"optionalDependencies,omitempty"`
	OS          []string          `json:"os,omitempty"`
	CPU         []string          `json:"cpu,omitempty"`
	// PreferUnplugged has Yarn unpack the program, which it could not start from its zip.
	PreferUnplugged bool `json:"preferUnplugged,omitempty"`
}

func npmVersion() string { return semver.Canonical(*version)[1:] }

// packProgram writes the package of one system, and returns its name.
func packProgram(system, arch, program string) (name string, err error) {
	contents, err := os.ReadFile(program)
	if err != nil {
		return "", err
	}
	system, arch = cmp.Or(nodeNames[system], system), cmp.Or(nodeNames[arch], arch)
	name = "apimemcp-" + system + "-" + arch
	return name, pack(
		manifest{
			Name:            name,
			Description:     fmt.Sprintf("The apimemcp program for %s on %s", system, arch),
			OS:              []string{system},
			CPU:             []string{arch},
			PreferUnplugged: true,
		},
		map[string][]byte{filepath.Base(program): contents},
		filepath.Base(program),
	)
}

// packLauncher writes the package that users name. Of its dependencies, npm installs only the one whose os and cpu fit.
func packLauncher(programs []string) error {
	readme, err := os.ReadFile("README.md")
	if err != nil {
		return err
	}
	optional := map[string]string{}
	for _, name := range programs {
		optional[name] = npmVersion()
	}
	const command = "launcher.cjs"
	return pack(
		manifest{
			Name: "apimemcp", Description: "Compiles websites into APIs and MCP tools",
			Bin: map[string]string{"apimemcp": command}, Engines: map[string]string{"node": ">=18"}, Optional: optional,
		},
		map[string][]byte{command: launcher, "README.md": readme, "skills/" + mcpserver.SkillName + "/SKILL.md": []byte(mcpserver.Skill())}, command)
}

// pack writes what `npm pack` would, so that a release needs no Node.
func pack(about manifest, files map[string][]byte, executable string) error {
	about.Version = npmVersion()
	files["package.json"], _ = json.MarshalIndent(about, "", "  ")
	tree := fstest.MapFS{}
	for name, contents := range files {
		tree["package/"+name] = &fstest.MapFile{Data: contents, Mode: 0o644}
	}
	tree["package/"+executable].Mode = 0o755
	archive, err := tarred(tree)
	path := filepath.Join(*folder, "npm", about.Name+"-"+about.Version+".tgz")
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
		return err
	}
	fmt.Println(path)
	return os.WriteFile(path, archive, 0o644)
}
