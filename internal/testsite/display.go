package testsite

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"testing"

	"apimemcp/runtime/chrome"
)

// Desktop starts an X server that ends with the test. It returns the environment variables
// under which a program shows its windows there, in a full Chromium confined to loopback.
func Desktop(t testing.TB) []string {
	t.Helper()
	browser, err := findBrowser(chrome.Browsers)
	if err != nil {
		t.Fatal(err)
	}
	launcher, err := writeLauncher(t.TempDir(), browser)
	if err != nil {
		t.Fatal(err)
	}
	server := exec.Command("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1400x1000x24")
	announced, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err, ": run `make test-setup`")
	}
	t.Cleanup(func() {
		_ = server.Process.Signal(os.Interrupt)
		_ = server.Wait()
	})
	number, err := bufio.NewReader(announced).ReadString('\n')
	if err != nil {
		t.Fatal("Xvfb named no display:", err)
	}
	return []string{"DISPLAY=:" + strings.TrimSpace(number), chrome.PathVariable + "=" + launcher}
}
