// Command dist builds the release archives, their checksums and the npm packages in output/dist.
package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/mod/semver"
)

const allTargets = "linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64"

var (
	version = flag.String("version", "", "the release's version, such as v1.2.3")
	address = flag.String("release-url", "", "where the program asks for the latest release; empty for nowhere")
	targets = flag.String("targets", allTargets, "the systems to build for")
	folder  = flag.String("o", filepath.Join("output", "dist"), "the folder for the archives")
)

func main() {
	log.SetFlags(0)
	if flag.Parse(); !semver.IsValid(*version) {
		log.Fatalf("%q is not a version: tag the commit, or run `make dist VERSION=v1.2.3`", *version)
	}
	if err := buildAll(); err != nil {
		log.Fatal(err)
	}
}

func buildAll() error {
	if err := os.MkdirAll(*folder, 0o755); err != nil {
		return err
	}
	var checksums []byte
	var packages []string
	for target := range strings.FieldsSeq(*targets) {
		system, arch, _ := strings.Cut(target, "/")
		name, archive, npmPackage, err := build(system, arch)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		path := filepath.Join(*folder, name)
		if err := os.WriteFile(path, archive, 0o644); err != nil {
			return err
		}
		checksums = fmt.Appendf(checksums, "%x  %s\n", sha256.Sum256(archive), name)
		packages = append(packages, npmPackage)
		fmt.Println(path)
	}
	if err := packLauncher(packages); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(*folder, "latest.json"), fmt.Appendf(nil, "{\"tag_name\": %q}\n", *version), 0o644); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(*folder, "SHA256SUMS"), checksums, 0o644)
}

// build returns one system's archive, and writes its npm package.
func build(system, arch string) (name string, archive []byte, npmPackage string, err error) {
	staging, err := os.MkdirTemp("", "apimemcp-dist")
	if err != nil {
		return "", nil, "", err
	}
	defer os.RemoveAll(staging)
	name = fmt.Sprintf("apimemcp-%s-%s-%s", (*version)[1:], system, arch)
	contents := filepath.Join(staging, name)
	if err := copyManual(contents); err != nil {
		return "", nil, "", err
	}
	linker := fmt.Sprintf("-ldflags=-s -w -X 'apimemcp/internal/install/release.version=%s' -X 'apimemcp/internal/install/release.address=%s'", *version, *address)
	program, suffix, archived := filepath.Join(contents, "apimemcp"), ".tar.gz", tarred
	if system == "windows" {
		program, suffix, archived = program+".exe", ".zip", zipped
	}
	compile := exec.Command("go", "build", "-trimpath", linker, "-o", program, "./cmd/apimemcp")
	compile.Env, compile.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch), os.Stderr
	if err := compile.Run(); err != nil {
		return "", nil, "", err
	}
	if npmPackage, err = packProgram(system, arch, program); err != nil {
		return "", nil, "", err
	}
	archive, err = archived(os.DirFS(staging))
	return name + suffix, archive, npmPackage, err
}

func copyManual(to string) error {
	if err := os.CopyFS(filepath.Join(to, "docs"), os.DirFS("docs")); err != nil {
		return err
	}
	for _, name := range []string{"README.md", "CHANGELOG.md"} {
		text, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(to, name), text, 0o644); err != nil {
			return err
		}
	}
	return nil
}
