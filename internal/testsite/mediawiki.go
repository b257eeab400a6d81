package testsite

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const mediaWikiRoot = "/usr/share/mediawiki"

// MediaWikiUser is the administrator of each MediaWiki.
const MediaWikiUser = "Admin"

// MediaWikiPassword is made anew by each process.
var MediaWikiPassword = rand.Text()

// The pingback, the shared images and mail would leave this machine.
const mediaWikiSettings = `
$wgServer = 'http://' . ($_SERVER['HTTP_HOST'] ?? '127.0.0.1');
$wgPingback = $wgUseInstantCommons = $wgEnableEmail = false;
$wgJobRunRate = 0;
$wgCacheDirectory = __DIR__ . '/cache';
$wgCategoryPagingLimit = 10;
`

// MediaWiki starts Debian's build of it, and returns its origin. It stops with the test.
// Each of Teas has an article, in the categories of its kind, of its origin and Teas, which list ten to a page.
func MediaWiki(t testing.TB) string {
	t.Helper()
	if _, err := os.Stat(mediaWikiRoot); err != nil {
		t.Fatal("no MediaWiki found: run `make test-slow`")
	}
	dir := t.TempDir()
	settings := filepath.Join(dir, "LocalSettings.php")
	php := []string{"env", "MW_CONFIG_FILE=" + settings, "php", "-d", "opcache.enable_cli=1"}
	maintain := func(script, input string, args ...string) {
		command := exec.Command(php[0], slices.Concat(php[1:], []string{filepath.Join(mediaWikiRoot, "maintenance", script)}, args)...)
		command.Stdin = strings.NewReader(input)
		mustRun(t, command)
	}
	maintain("install.php", "", "--dbtype=sqlite", "--dbpath="+dir, "--confpath="+dir, "--scriptpath=", "--pass="+MediaWikiPassword, "Tea Wiki", MediaWikiUser)
	installed, err := os.ReadFile(settings)
	if err == nil {
		err = os.WriteFile(settings, append(installed, mediaWikiSettings...), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	maintain("importDump.php", mediaWikiDump())
	maintain("edit.php", "Welcome. See [[:Category:Teas]] and [[Assam 01]].", "-u", MediaWikiUser, "Main Page")
	maintain("runJobs.php", "")
	maintain("rebuildtextindex.php", "")
	origin, stop, err := serveFrom(dir, "/index.php/Main_Page", func(address string) []string { return append(php, "-S", address, "-t", mediaWikiRoot) })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return origin
}

func mediaWikiDump() string {
	var dump strings.Builder
	page := func(title, text string) {
		fmt.Fprintf(&dump, `<page><title>%s</title><revision><timestamp>2024-05-01T10:00:00Z</timestamp>
<contributor><username>Admin</username></contributor><text>%s</text></revision></page>`, title, text)
	}
	categories := map[string]bool{"Teas": true, "Sold out": true}
	for _, tea := range Teas() {
		award := ""
		if tea.Award != "" {
			award = "|-\n! Award\n| class=award | " + tea.Award + "\n"
		}
		page(tea.Name, fmt.Sprintf("{| class=infobox\n! Origin\n| class=origin | %s\n|-\n! Price\n| class=price | $%.2f\n%s|}\n"+
			"It is sold loose.\n[[Category:Teas]] [[Category:%s]] [[Category:%[1]s]]", tea.Origin, tea.Price, award, tea.Kind))
		categories[tea.Kind], categories[tea.Origin] = true, true
	}
	for name := range categories {
		page("Category:"+name, "A part of the range.")
	}
	page("House blend", "#REDIRECT [["+Teas()[0].Name+"]]")
	return `<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11">` + dump.String() + "</mediawiki>"
}
