//go:build slow

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"apimemcp/internal/testsite"
)

func TestSlowAClientRenderedApplicationIsLearned(t *testing.T) {
	t.Parallel()
	f, cellar := newFolder(t), testsite.NewCellar(t)
	f.saveLogin(cellar.URL, testsite.CellarUser, testsite.CellarPassword)
	learned := f.cli("from", "website", cellar.URL, "--sign-in", "--follow", "--host-rate", "0").ok()
	var ids []string
	for line := range strings.Lines(learned.stdout) {
		if signature, _, isTemplate := strings.Cut(line, ")  "); isTemplate {
			ids = append(ids, signature+")")
		}
	}
	// Nothing comes of the field that is never sent, or of the button that writes by GET.
	want := []string{
		"create-wine(name, note)", "lock-wine(wine)", "login()", "search-wines(limit, query)", "search-wines-with-details(limit, query)",
		"update-wine(name, note, wine)", "wine(wine)", "wines(limit)", "wines-with-details(limit)",
	}
	if slices.Sort(ids); !slices.Equal(ids, want) || cellar.Writes() != nil {
		t.Fatalf("learned %q and sent %q\n%s", ids, cellar.Writes(), learned.stderr)
	}
	if shown := learned.stdout + f.cli("run", "login").ok().stdout + f.read("templates/wines.request.json"); strings.Contains(shown, testsite.CellarToken) {
		t.Errorf("the token is in %s", shown)
	}

	if wines := gjson.Parse(f.cli("run", "wines-with-details").ok().stdout); wines.Get("#").Int() != 23 || wines.Get("22.note").Str != "Bottled in 2012" {
		t.Errorf("the wines are %s", wines)
	}
	f.cli("run", "search-wines", "--set", "query=barrel 17").ok().says("Riesling from barrel 17")
	f.cli("run", "create-wine", "--set", "name=Tokaji").ok().says("/wines/24")
	f.cli("run", "update-wine", "--set", "wine=5", "--set", "note=Corked").ok()
	f.cli("run", "update-wine", "--set", "wine=99", "--set", "note=Lost").fails(1)
	f.cli("run", "lock-wine", "--set", "wine=7").ok()
	f.cli("run", "lock-wine", "--set", "wine=7").fails(1, "Unlock")

	asProgram := func(id string, args ...string) exited {
		program := f.command("node", append([]string{"apis/" + id + ".mjs"}, args...)...)
		program.Env = append(program.Environ(), "APIMEMCP_LOGIN_ORIGIN="+cellar.URL,
			"APIMEMCP_LOGIN_USERNAME="+testsite.CellarUser, "APIMEMCP_LOGIN_PASSWORD="+testsite.CellarPassword)
		return f.run(program)
	}
	asProgram("wine", "--set", "wine=5").ok().says("Corked")
	asProgram("create-wine", "--set", "name=refused").fails(1, "sent nothing")
	f.cli("run", "create-wine", "--set", "name=refused").fails(1, "sent nothing")

	if writes := strings.Join(cellar.Writes(), "\n"); writes != `POST /api/wines {"name":"Tokaji","note":""}
PATCH /api/wines/5 {"name":"Riesling from barrel 5","note":"Corked"}
PATCH /api/wines/7 {"locked":true}` {
		t.Errorf("the cellar was sent\n%s", writes)
	}
}
