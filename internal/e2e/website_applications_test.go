//go:build slow

package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"apimemcp/internal/testsite"
)

// learnAll learns an application with the default limits, and returns what runs one of its templates with inputs written as name=value.
func learnAll(t *testing.T, origin, path, user, password string) func(id string, inputs ...string) exited {
	t.Parallel()
	f := newFolder(t)
	f.saveLogin(origin, user, password)
	learned := f.cli("from", "website", origin+path, "--sign-in", "--host-rate", "0").ok()
	t.Log(learned.stderr, learned.stdout)
	return func(id string, inputs ...string) exited {
		args := []string{"run", id}
		for _, input := range inputs {
			args = append(args, "--set", input)
		}
		return f.cli(args...)
	}
}

func TestApplicationGiteaIsLearned(t *testing.T) {
	forge := testsite.Gitea(t)
	run := learnAll(t, forge.URL, "/", forge.User, forge.Password)
	in := func(repository, id string, inputs ...string) exited {
		return run(id, append(inputs, "owner=shop", "name="+repository)...)
	}
	if issues := gjson.Parse(in("teashop", "owner-issues").ok().stdout).Array(); len(issues) != len(testsite.Tickets()) {
		t.Errorf("%d issues were listed", len(issues))
	}
	in("teashop", "owner-search-issues", "query=Invoice").ok().says("Invoice fails in case 43")
	run("search-repos", "query=inbox").ok().says("shop/inbox")
	in("teashop", "issue", "issue=7").ok().says("Cart fails in case 7")

	in("inbox", "create-issue", "title=Kettle", "content=It leaks.").ok()
	in("inbox", "comment-issue", "issue=1", "content=Still.").ok()
	in("inbox", "close-issue", "issue=1").ok()
	in("inbox", "close-issue", "issue=1").fails(1, "Reopen")
	issue := forge.Call(t, http.MethodGet, "repos/shop/inbox/issues/1", nil)
	if made := issue.Get("[title,body,comments,state]").Raw; made != `["Kettle","It leaks.",1,"closed"]` {
		t.Errorf("the issue is %s", made)
	}
	run("create-repository", "repoName=cups").ok()
	forge.Call(t, http.MethodGet, "repos/shop/cups", nil)
}

func TestApplicationMediaWikiIsLearned(t *testing.T) {
	run := learnAll(t, testsite.MediaWiki(t), "/index.php/Main_Page", testsite.MediaWikiUser, testsite.MediaWikiPassword)
	run("search", "query=Rooibos").ok().says("Rooibos")
	run("page", "title=Assam_10").ok().says(`"title": "Assam 10"`)
	run("edit", "title=My_new_page", "wikitextSource=Fresh leaves", "summary=New").ok()
	run("move-page", "title=My_new_page", "newTitleMain=Leaves", "reason=Shorter").ok()
	run("get-wikitext-source", "title=Leaves").ok().says("Fresh leaves")
	if main := run("get-wikitext-source", "title=Main_Page").ok().stdout; !strings.Contains(main, "Welcome.") {
		t.Errorf("the main page is now %s", main)
	}
}

func TestApplicationPocketBaseIsLearned(t *testing.T) {
	backend := testsite.PocketBase(t)
	run := learnAll(t, backend.URL, "/_/", backend.Email, backend.Password)
	run("new-suppliers-record", "name=Hill Estate", "country=Nepal").ok()
	run("collection-records", "collection=suppliers").ok().says("Hill Estate")
	run("collections").ok().says(`"teas"`)
	id := backend.Call(t, http.MethodGet, "collections/suppliers/records", nil).Get(`items.#(country=="Nepal").id`).Str
	run("edit-suppliers-record", "collection=suppliers", "recordId="+id, "name=Vale Estate", "country=Nepal").ok()
	run("get-suppliers-record", "collection=suppliers", "recordId="+id).ok().says("Vale Estate")
}
