package testsite

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// Forge is Gitea on loopback. User has two public repositories: teashop with Tickets, twenty to a page, and inbox with no issues.
type Forge struct {
	// URL has no path.
	URL            string
	User, Password string
}

// Ticket is an issue of the Forge. Label and Comment may be empty.
type Ticket struct {
	Number                int
	Title, Label, Comment string
}

// Tickets lists forty-five, oldest first.
func Tickets() (tickets []Ticket) {
	for n := 1; n <= 45; n++ {
		ticket := Ticket{Number: n, Title: fmt.Sprintf("%s fails in case %d", []string{"Checkout", "Search", "Cart", "Invoice", "Login"}[n%5], n)}
		// Forty bugs fill two pages exactly.
		if n%9 != 0 {
			ticket.Label = "bug"
		}
		if n%3 == 1 {
			ticket.Comment = fmt.Sprint("Seen on day ", n)
		}
		tickets = append(tickets, ticket)
	}
	return tickets
}

// Avatars, the update check and webhooks would leave this machine.
const giteaSettings = `[server]
HTTP_ADDR = 127.0.0.1
DOMAIN = 127.0.0.1
OFFLINE_MODE = true
DISABLE_SSH = true
GRACEFUL_HAMMER_TIME = 1s
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[indexer]
ISSUE_INDEXER_TYPE = db
[security]
INSTALL_LOCK = true
DISABLE_WEBHOOKS = true
[cron.update_checker]
ENABLED = false
`

// Gitea starts a Forge that stops with the test.
func Gitea(t testing.TB) *Forge {
	t.Helper()
	program, err := exec.LookPath(filepath.Join(Root(), ".tools", "gitea", "bin", "gitea"))
	if err != nil {
		if program, err = exec.LookPath("gitea"); err != nil {
			t.Fatal("no Gitea found: run `make test-slow`")
		}
	}
	// Unlike t.TempDir, this is a folder that another user can reach.
	dir, err := os.MkdirTemp("", "gitea")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	if err := os.WriteFile(filepath.Join(dir, "app.ini"), []byte(giteaSettings), 0o600); err != nil {
		t.Fatal(err)
	}
	mustRun(t, exec.Command("cp", program, dir))
	gitea := []string{"env", "-C", dir, "HOME=" + dir, "./gitea", "--work-path", dir, "--config", filepath.Join(dir, "app.ini")}
	// Gitea refuses to run as root.
	if os.Getuid() == 0 {
		mustRun(t, exec.Command("chown", "-R", "nobody", dir))
		gitea = append([]string{"setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups", "--reset-env"}, gitea...)
	}
	f := &Forge{User: "shop", Password: rand.Text()}
	for _, args := range [][]string{
		{"migrate"},
		{"admin", "user", "create", "--username", f.User, "--password", f.Password, "--email", "shop@forge.test", "--must-change-password=false"},
	} {
		mustRun(t, exec.Command(gitea[0], slices.Concat(gitea[1:], args)...))
	}
	origin, stop, err := serveFrom(dir, "/api/healthz", func(address string) []string {
		return append(gitea, "web", "--port", strings.TrimPrefix(address, "127.0.0.1:"))
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	f.URL = origin
	f.fill(t)
	return f
}

// Call asks the API, below /api/v1/, as User. A nil body sends none.
func (f *Forge) Call(t testing.TB, method, path string, body any) gjson.Result {
	t.Helper()
	return callAPI(t, method, f.URL+"/api/v1/"+path, "Basic "+base64.StdEncoding.EncodeToString([]byte(f.User+":"+f.Password)), body)
}

func (f *Forge) fill(t testing.TB) {
	type object = map[string]any
	post := func(path string, body object) { f.Call(t, http.MethodPost, path, body) }
	post("user/repos", object{"name": "teashop", "description": "A shop for tea", "auto_init": true})
	post("user/repos", object{"name": "inbox"})
	post("repos/shop/teashop/labels", object{"name": "bug", "color": "#ee0701"})
	for _, ticket := range Tickets() {
		labels := map[string][]int{"bug": {1}}[ticket.Label]
		post("repos/shop/teashop/issues", object{"title": ticket.Title, "body": "It happens daily.", "labels": labels})
		if ticket.Comment != "" {
			post(fmt.Sprintf("repos/shop/teashop/issues/%d/comments", ticket.Number), object{"body": ticket.Comment})
		}
	}
}
