// Command demo serves a page, registers a template for it, builds the runner and runs it.
// Its one argument is the path of apimemcp.
package main

import (
	"embed"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

var (
	//go:embed shop/index.html
	pages embed.FS
	//go:embed teas.js
	script string
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: go run ./scripts/demo bin/apimemcp")
	}
	if err := demo(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func demo(apimemcp string) error {
	site := httptest.NewServer(http.FileServerFS(pages))
	defer site.Close()
	workspace := filepath.Join("output", "demo")
	for _, words := range [][]string{
		{apimemcp, "--workspace", workspace, "register", "teas", "--domain", "127.0.0.1", "--script", "-"},
		{apimemcp, "--workspace", workspace, "build", "teas", "-o", "bin/teas"},
		{"bin/teas", site.URL + "/shop/"},
	} {
		fmt.Fprintln(os.Stderr, "\n$", strings.Join(words, " "))
		step := exec.Command(words[0], words[1:]...)
		step.Stdin, step.Stdout, step.Stderr = strings.NewReader(script), os.Stdout, os.Stderr
		if err := step.Run(); err != nil {
			return err
		}
	}
	return nil
}
