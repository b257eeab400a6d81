package testsite

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// Prometheus starts Debian's build of it, with no targets, and returns the address of its
// console: a page that scripts render from a JSON API. It stops with the test.
func Prometheus(t testing.TB) string {
	t.Helper()
	address, stop, err := NewPrometheus()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return address + PrometheusConsole
}

// PrometheusConsole is the path of the page that takes a query.
const PrometheusConsole = "/classic/graph"

// NewPrometheus returns the origin of one, for a program that is no test.
func NewPrometheus() (origin string, stop func(), err error) {
	root := filepath.Join(Root(), ".tools", "prometheus", "usr")
	if _, err := os.Stat(root); err != nil {
		return "", nil, fmt.Errorf("no Prometheus found: run `make test-setup`")
	}
	dir, err := os.MkdirTemp("", "prometheus")
	if err != nil {
		return "", nil, err
	}
	return serveFrom(dir, "/-/ready", func(address string) []string {
		return []string{
			filepath.Join(root, "bin", "prometheus"), "--config.file=" + os.DevNull, "--storage.tsdb.path=" + dir,
			"--web.listen-address=" + address, "--web.local-assets=" + filepath.Join(root, "share", "prometheus", "web") + "/",
		}
	})
}
