package e2e

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/pquerna/otp/totp"

	"apimemcp/internal/testsite"
)

// canary is in every secret of these tests, and in no page's data.
const (
	canary       = "CANARY"
	clubPassword = canary + " p&ss"
	clubSeed     = canary + "234567ABCDEFGHIJKLMNOPQRST"
	clubSession  = canary + "-session"
)

// club is a site for members. /private is titled Members for one who is signed in.
type club struct {
	*testsite.Site

	mu      sync.Mutex
	session string
}

func newClub(t *testing.T) *club {
	c := &club{Site: testsite.New(t), session: clubSession}
	const form = `<title>Sign in</title><form method="post" action="/enter"><input id="user" name="user"><input id="password" name="password" type="password">` +
		`<input id="code" name="code"><button>Go</button></form>`
	c.Page("/club/login", form)
	// This page plays the person at the window.
	c.Page("/club/person", form+fmt.Sprintf(`<script>user.value = "ada"; password.value = %q; document.forms[0].submit()</script>`, clubPassword))
	c.Mux.HandleFunc("POST /enter", func(w http.ResponseWriter, r *http.Request) {
		if code := r.FormValue("code"); r.FormValue("user") != "ada" || r.FormValue("password") != clubPassword || (code != "" && !totp.Validate(code, clubSeed)) {
			http.Error(w, "refused", http.StatusForbidden)
			return
		}
		c.admit(w, "")
		testsite.WriteHTML(w, `<script>localStorage.token = "`+canary+`-token"; location.replace("/private")</script>`)
	})
	c.Mux.HandleFunc("/private", func(w http.ResponseWriter, r *http.Request) {
		c.mu.Lock()
		session := c.session
		c.mu.Unlock()
		if cookie, err := r.Cookie("sid"); err != nil || cookie.Value != session {
			http.Redirect(w, r, "/club/login", http.StatusFound)
			return
		}
		if r.FormValue("rotate") != "" {
			c.admit(w, "+")
		}
		testsite.WriteHTML(w, "<title>Members</title><p>Welcome.</p>")
	})
	return c
}

// admit sets the session cookie. A suffix makes it a new one, and ends the old.
func (c *club) admit(w http.ResponseWriter, suffix string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.session += suffix
	http.SetCookie(w, &http.Cookie{Name: "sid", Value: c.session, Path: "/", HttpOnly: true})
}

func (c *club) signOutEveryone() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.session += "-ended"
}

// feed runs the CLI with text on stdin.
func (f *folder) feed(text string, args ...string) exited {
	command := f.command(binary, args...)
	command.Stdin = strings.NewReader(text)
	return f.run(command)
}

// keepsTheCanary fails if any file of the workspace, or any of the texts, has a secret in clear.
func (f *folder) keepsTheCanary(texts ...string) {
	f.t.Helper()
	for _, text := range texts {
		if strings.Contains(text, canary) {
			f.t.Errorf("a secret is shown in:\n%.3000s", text)
		}
	}
	// Chromium stores some text as UTF-16.
	wide := strings.Join(strings.Split(canary, ""), "\x00")
	err := filepath.WalkDir(f.dir, func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(canary)) || bytes.Contains(data, []byte(wide)) {
			f.t.Errorf("%s holds a secret in clear", path)
		}
		return err
	})
	if err != nil {
		f.t.Error(err)
	}
}
