//go:build slow

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"apimemcp/internal/testsite"
)

func TestSlowGiteaIsImportedFromItsDocument(t *testing.T) {
	forge, f := testsite.Gitea(t), newFolder(t)
	address := forge.URL + "/swagger.v1.json"
	response, err := http.Get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	document, _ := io.ReadAll(response.Body)
	imported := gjson.Get(f.cli("from", "openapi", address, "--max-pages", "5", "--json").ok().stdout, "templates.#").Int()
	if want := strings.Count(string(document), `"operationId"`); want < 400 || imported != int64(want) {
		t.Errorf("%d of %d operations were imported", imported, want)
	}
	f.env = []string{"APIMEMCP_LOGIN_ORIGIN=" + forge.URL, "APIMEMCP_LOGIN_USERNAME=" + forge.User, "APIMEMCP_LOGIN_PASSWORD=" + forge.Password}
	for _, c := range []struct{ id, input, path, want string }{
		{"repo-search", `{"q": "tea"}`, "data.#.name", `["teashop"]`},
		{"issue-list-issues", `{"owner": "shop", "repo": "teashop", "limit": 20}`, "#", fmt.Sprint(len(testsite.Tickets()))},
		{"issue-create-issue", `{"owner": "shop", "repo": "inbox", "title": "A \"new\" one"}`, "number", "1"},
		{"issue-create-issue-attachment", `{"owner": "shop", "repo": "inbox", "index": 1, "attachment": "Tea"}`, "size", "3"},
		{"issue-list-issues", `{"owner": "shop", "repo": "inbox"}`, "#.title", `["A \"new\" one"]`},
	} {
		if got := gjson.Get(f.cli("run", c.id, "--input", c.input).ok().stdout, c.path).Raw; got != c.want {
			t.Errorf("%s: got %s, want %s", c.id, got, c.want)
		}
	}
}
