package testsite

import (
	"crypto/rand"
	"crypto/sha1" //nolint:gosec // DokuWiki reads this form of a password's hash.
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const dokuWikiRoot = "/usr/share/dokuwiki"

// Wiki is Debian's DokuWiki on loopback, with data of its own. Anyone may read it, and User may edit it.
type Wiki struct {
	// URL has no path.
	URL            string
	User, Password string
	dir            string
}

// wikiPages are indexed for the search. "leaves" is on three of them, and "smoked" on one.
var wikiPages = map[string]string{
	"start": "====== Tea Handbook ======\n\nThis handbook explains how each kind of tea is made and brewed. Start with [[green]], [[oolong]] or [[black]].\n",
	"green": "====== Green Tea ======\n\nThe leaves are steamed soon after picking, which keeps them from turning brown.\n\n===== Brewing =====\n\nUse water " +
		"at 70 degrees for two minutes.\n",
	"oolong": "====== Oolong Tea ======\n\nThe leaves are bruised and left to wither, then rolled into small pearls.\n\n===== Brewing =====\n\nUse water at " +
		"90 degrees, and steep it several times.\n",
	"black": "====== Black Tea ======\n\nThe leaves are left until they are dark, and some are smoked over pine.\n\n===== Brewing =====\n\nUse boiling water " +
		"for four minutes.\n",
	"storage": "====== Storage ======\n\nKeep the tin closed and away from light.\n",
}

// The update check and the name lookups would leave this machine.
const wikiSettings = `<?php
$conf['title'] = 'Tea Wiki';
$conf['savedir'] = __DIR__ . '/data';
$conf['useacl'] = 1;
$conf['updatecheck'] = 0;
$conf['dnslookups'] = 0;
$conf['jquerycdn'] = 0;
`

// DokuWiki starts a Wiki that stops with the test.
func DokuWiki(t testing.TB) *Wiki {
	t.Helper()
	wiki, stop, err := NewDokuWiki()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return wiki
}

// NewDokuWiki is DokuWiki for a program that is no test.
func NewDokuWiki() (_ *Wiki, stop func(), err error) {
	if _, err := os.Stat(dokuWikiRoot); err != nil {
		return nil, nil, fmt.Errorf("no DokuWiki found: run `make test-setup`")
	}
	w := &Wiki{User: "editor", Password: rand.Text()}
	if w.dir, err = os.MkdirTemp("", "dokuwiki"); err != nil {
		return nil, nil, err
	}
	if err = w.fill(); err == nil {
		w.URL, stop, err = serveFrom(w.dir, "/doku.php", func(address string) []string { return w.php("-S", address, "-t", dokuWikiRoot).Args })
	}
	if err != nil {
		_ = os.RemoveAll(w.dir)
		return nil, nil, err
	}
	return w, stop, nil
}

// Page is the source of a page as it is saved now, or "".
func (w *Wiki) Page(id string) string {
	text, _ := os.ReadFile(filepath.Join(w.dir, "data", "pages", strings.ReplaceAll(id, ":", "/")+".txt"))
	return string(text)
}

func (w *Wiki) php(args ...string) *exec.Cmd {
	return exec.Command("php", append([]string{"-d", "auto_prepend_file=" + filepath.Join(w.dir, "prepend.php"), "-d", "session.save_path=" + w.dir,
		"-d", "opcache.enable_cli=1", "-d", "sendmail_path=true"}, args...)...)
}

func (w *Wiki) fill() error {
	for folder := range strings.FieldsSeq("attic cache index locks log media media_attic media_meta meta pages tmp") {
		if err := os.MkdirAll(filepath.Join(w.dir, "data", folder), 0o700); err != nil {
			return err
		}
	}
	files := map[string]string{
		"prepend.php":       "<?php define('DOKU_CONF', __DIR__ . '/');",
		"plugins.local.php": "<?php $plugins['testing'] = 0;",
		"local.php":         wikiSettings,
		"acl.auth.php":      "*\t@ALL\t1\n*\t@user\t8\n",
		"users.auth.php":    fmt.Sprintf("%s:%x:Editor:editor@wiki.test:user\n", w.User, sha1.Sum([]byte(w.Password))), //nolint:gosec // See the import.
	}
	for id, text := range wikiPages {
		files["data/pages/"+id+".txt"] = text
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(w.dir, name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	if output, err := w.php(dokuWikiRoot+"/bin/indexer.php", "-q").CombinedOutput(); err != nil {
		return fmt.Errorf("indexing the wiki: %w: %s", err, output)
	}
	return nil
}
