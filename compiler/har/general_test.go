package har_test

import (
	"testing"

	"apimemcp/compiler/har"
	"apimemcp/runtime/template"
)

func TestNamesInAPathBecomeInputsAfterOneVisit(t *testing.T) {
	wantOutlines(t, learn(t, recording(
		`GET /data/packages => 200 | [{"name":"left-pad"},{"name":"tea"},{"name":"data"}]`,
		`GET /data/sidebar/left-pad => 200 | {"latest":{}}`, `GET /data/readme/tea => 200 | Content-Type: text/plain | Tea`,
		`GET /api/repos/ann/pots => 200 | {"name":"pots","owner":{"login":"ann"}}`, `POST /api/repos/ann/pots/stars`,
		`GET /weather/oslo => 200 | {"wind":1,"rain":2,"sun":3}`, `GET /weather/rome => 200 | {"wind":0,"rain":0,"sun":9}`,
		`GET /user/cart => 200 | {"ok":true,"code":0,"data":1}`, `GET /user/mail => 200 | {"ok":true,"code":0,"data":2}`,
	)),
		"list-data-packages: GET /data/packages", "get-data-sidebar: GET /data/sidebar/{name}", "get-data-readme: GET /data/readme/{name}",
		"get-repo: GET /api/repos/{owner}/{repo}", "create-repo-star: POST /api/repos/{owner}/{repo}/stars", "get-weather: GET /weather/{weather}",
		"get-user-cart: GET /user/cart", "get-user-mail: GET /user/mail")
}

func TestPagingIsLearnedFromTraffic(t *testing.T) {
	const rows = ` => 200 | {"rows":[{"n":1}]`
	for want, lines := range map[string][]string{
		`{"param":"page"}`:                       {"GET /a?page=1" + rows + "}"},
		`{"param":"offset"}`:                     {"GET /a?offset=40" + rows + "}"},
		`{"param":"after","cursor":"info.next"}`: {"GET /a" + rows + `,"info":{"next":"k9"}}`, "GET /a?after=k9" + rows + "}"},
		`{"cursor":"links.next"}`:                {"GET /a" + rows + `,"links":{"next":"/a?p=2"}}`},
		`{"cursor":"header:Link"}`:               {`GET /a?page=1 => 200 | Link: </a?page=9>; rel=last, </a?page=2>; rel=next | [{"n":1}]`},
		// Pages may count from 0 or from 1.
		`null`: {"GET /a?page=5" + rows + "}"},
	} {
		if got, _ := template.JSON(learn(t, recording(lines...))[0].Paginate, ""); string(got) != want {
			t.Errorf("%s: got %s, want %s", lines, got, want)
		}
	}
}

func TestAdvertisersAndBeaconsAreLeftOut(t *testing.T) {
	const from = " | Referer: https://a.test/"
	wantOutlines(t, learn(t, recording(
		"GET / | Referer: https://search.test/ => 200 | <p>", "GET /api/ads"+from,
		"GET https://api.other.test/teas"+from+` => 200 | [{"n":1}]`,
		"GET https://x.test/frame"+from+" => 200 | <p>", "GET https://x.test/3.0/17 | Referer: https://x.test/frame => 200 | Content-Type: text/plain | a",
		"GET https://y.test/v1?gdpr=1"+from+` => 200 | {"price":1,"html":"a"}`, "POST https://z.test/e"+from+` | {"n":1}`,
		"POST /seen | Sec-Fetch-Mode: no-cors | n=1", "GET /player.swf => 200", "GET http://ca.test/MFEw => 200 | Content-Type: application/ocsp-response | a",
	)), "list-ads: GET /api/ads {Referer:https://a.test/}", "list-teas: GET https://api.other.test/teas {Referer:https://a.test/}")
}

func TestAnApplicationsShellIsNoOperation(t *testing.T) {
	visit := func(name string) har.Recording {
		return recording("GET /detail/"+name+" => 200 | <script src=app.js></script>", "GET /me")
	}
	wantOutlines(t, learn(t, visit("tea"), visit("rice")), "get-me: GET /me")
}

func TestASanitisedRecordingIsKnown(t *testing.T) {
	if !recording("GET /me | X-Csrf: abc").IsSanitised() || recording("GET /me | Cookie: a=1").IsSanitised() ||
		recording("GET /me | Authorization: Bearer a").IsSanitised() {
		t.Error("only a recording without cookies and tokens is sanitised")
	}
}
