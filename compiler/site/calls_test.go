package site

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"apimemcp/compiler/har"
	"apimemcp/runtime/template"
)

const (
	teaRows    = `[{"id": 1, "name": "Sencha"}, {"id": 2, "name": "Assam"}]`
	teaText    = "Teas\nSencha\nAssam"
	savedToken = "k3y-90a7c41be55d2f68"
)

func called(path, reply string, header ...string) har.Exchange {
	e := har.Exchange{
		Method: http.MethodGet, URL: "https://shop.test" + path, Header: http.Header{}, Status: http.StatusOK,
		ReplyHeader: http.Header{"Content-Type": {"application/json"}}, Reply: []byte(reply),
	}
	for i := 0; i < len(header); i += 2 {
		e.Header.Set(header[i], header[i+1])
	}
	return e
}

func learnedFrom(path, text string, exchanges ...har.Exchange) []Learned {
	page := Page{ID: path, URL: "https://shop.test" + path, Calls: ShownCalls(exchanges, text, "")}
	return Templates(&Descriptor{Domain: "shop.test", Pages: []Page{page}, Tokens: map[string]string{savedToken: "stored_auth"}})
}

func TestTheCallsThatAPageShowsBecomeRequests(t *testing.T) {
	today := time.Now().Format(time.DateOnly)
	for name, c := range map[string]struct {
		page      string
		exchanges []har.Exchange
		want      string
	}{
		"a list in an envelope": {"/teas", []har.Exchange{called("/api/teas", `{"items": `+teaRows+`}`)}, `teas [{"method":"GET","url":"/api/teas","data":"items"}]`},
		"one that is not shown": {"/teas", []har.Exchange{called("/api/pots", `[{"id": 1, "name": "Iron"}, {"id": 2, "name": "Clay"}]`)}, ""},
		"the application's own": {"/teas", []har.Exchange{called("/api/menu", teaRows)}, ""},
		"a list in parts": {
			"/teas", []har.Exchange{called("/api/teas?kind=green", teaRows), called("/api/teas?kind=black", teaRows)},
			`teas [{"method":"GET","url":"/api/teas?kind={kind}"}]`,
		},
		"a date that would go stale": {"/teas", []har.Exchange{called("/api/teas?until="+today, teaRows)}, `teas [{"method":"GET","url":"/api/teas"}]`},
		"a record": {
			"/teas/1", []har.Exchange{called("/api/teas/1", `{"teas": [{"id": 1, "name": "Sencha"}]}`)},
			`tea [{"method":"GET","url":"/api/teas/{tea}","data":"teas.0"}]`,
		},
		"a list of the thing's, and not the thing": {
			"/shops/1", []har.Exchange{called("/api/shops/1/teas?page=1", teaRows)}, `shop-teas [{"method":"GET","url":"/api/shops/{shop}/teas?page={page}"}]`,
		},
		"credentials": {
			"/teas", []har.Exchange{called("/api/teas", teaRows, "Authorization", "Bearer "+savedToken, "X-Csrf-Token", "a81f0c77e2d94b35", "Cookie", "sid=5e1c")},
			`teas [{"method":"GET","url":"/api/teas","headers":{"Authorization":"Bearer {vault:stored_auth}"}}]`,
		},
		"a stored token in the address": {"/teas", []har.Exchange{called("/api/teas?k="+savedToken, teaRows)}, ""},
		"a member without a name":       {"/teas/1", []har.Exchange{called("/api/about?tea=1", `{"": {"": {"label": "Sencha"}}}`)}, ""},
		"a key in the address":          {"/teas", []har.Exchange{called("/api/teas?access_token=a81f0c77e2d94b35c0de", teaRows)}, ""},
	} {
		got := ""
		for _, l := range learnedFrom(c.page, teaText, c.exchanges...) {
			if got += l.ID + " " + strings.ReplaceAll(string(l.Requests), "https://shop.test", ""); strings.Contains(string(l.InputSchema), `"required":["kind"]`) {
				t.Errorf("%s: a filter is required", name)
			}
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestACallGetsThePlaceOfItsPage(t *testing.T) {
	for query, want := range map[string]string{"": "?page={page}", "?q=(page:0,size:2)": "?q=(page:{page},size:2)"} {
		paged := learnedFrom("/teas", teaText, called("/api/teas"+query, teaRows))[0].Paged(&template.Paginate{Param: "page"})
		if !strings.Contains(string(paged.Requests), "/api/teas"+want) || (query != "") != strings.Contains(string(paged.InputSchema), `"default":0`) {
			t.Errorf("%s: got %s with %s", query, paged.Requests, paged.InputSchema)
		}
	}
}

func TestRoutesOfOneProgram(t *testing.T) {
	var things Things
	for path, want := range map[string]string{
		"/?controller=TaskView&action=show&task_id=3&page=2": "/?controller=TaskView?action=show?task_id=* [taskId]",
		"/Ticket/Update.html?Action=Comment;id=3":            "/Ticket/Update.html?Action=Comment?id=* [id]",
		"/admin/#/tags/": "/admin/#/tags []",
	} {
		var names []string
		for _, subject := range things.Subjects("https://shop.test" + path) {
			names = append(names, subject.Name)
		}
		if got := fmt.Sprint(things.Route("https://shop.test"+path), " ", names); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
	if things.IsAbout("https://shop.test/?c=comment&a=create&task_id=1", "https://shop.test/?c=board&a=show&project_id=1") {
		t.Error("a link about task 1 was taken for one about project 1")
	}
}

func TestAMapOfTheSiteNamesNoThings(t *testing.T) {
	var things Things
	things.Notice("https://shop.test/", "", []Anchor{
		{URL: "https://shop.test/ticket", Text: "Tickets", InMenu: true}, {URL: "https://shop.test/forum", Text: "Forum", InMenu: true},
	})
	things.NoticeRows("https://shop.test/", []string{"https://shop.test/ticket", "https://shop.test/forum", "https://shop.test/reports"})
	if route := things.Route("https://shop.test/reports"); route != "/reports" {
		t.Errorf("got %s", route)
	}
}
