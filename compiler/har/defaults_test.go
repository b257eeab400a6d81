package har_test

import (
	"fmt"
	"strings"
	"testing"

	"apimemcp/compiler/har"
)

func TestAMistypedPasswordIsNeitherSavedNorSent(t *testing.T) {
	form := func(token string) string {
		return `200 | <input type="hidden" name="csrf" value="` + token + `"><input type=password>`
	}
	candidates := learn(t, recording(
		"GET /login => "+form("first"), "POST /login | csrf=first&user=ann&password=wrong => "+form("second"),
		"POST /login | csrf=second&user=ann&password=right => 302 | Location: /me | Set-Cookie: sid=1", "GET /me | Cookie: sid=1"))
	const signIn = `GET /login {csrf:{selector:input[type=hidden][name=\csrf\]}} ; POST /login {csrf:{csrf},user:{vault:username},password:{vault:password}}`
	wantOutlines(t, candidates, "login: "+signIn, "get-me: GET /me")
	wantText(t, candidates[0].Logins, `"password":"right"`)
}

func TestTheLatestCookieIsSaved(t *testing.T) {
	wantText(t, learn(t, recording("GET /me | Cookie: sid=old", "GET /me | Cookie: sid=new"))[0].Cookies, `"value":"new"`)
}

func TestOnlyATimeIsTakenForAClock(t *testing.T) {
	visit := func(title, time string) har.Recording {
		return recording("GET /film?t="+title+"&ts="+time+" | X-Store: "+title+" | X-Sent: "+time, `POST /entries | {"timestamp":`+time+`}`)
	}
	wantOutlines(t, learn(t, visit("alien", "1700000000"), visit("heat", "1700000050")),
		"get-film: GET /film?t={t}&ts=1700000000 {X-Sent:1700000000,X-Store:{store}}", "create-entry: POST /entries {timestamp:{timestamp}}")
}

func TestARunWithoutInputsIsNotNarrowed(t *testing.T) {
	const document = `POST /graphql | {"query":"query Teas($kind:String){teas(kind:$kind)}","variables":`
	candidates := learn(t, recording("GET /a?page=3", "GET /a?page=1", "GET /b?offset=40&limit=20", document+"{}}", document+`{"kind":"green"}}`))
	wantText(t, candidates[0].InputSchema, `"page":{"type":"integer","default":1}`)
	wantText(t, candidates[1].InputSchema, `"offset":{"type":"integer","examples":[40]}}}`, `"limit":{"type":"integer","default":20}`)
	wantText(t, candidates[2].InputSchema, `"kind":{"type":"string"`)
	if strings.Contains(string(candidates[2].InputSchema), "default") {
		t.Errorf("got %s", candidates[2].InputSchema)
	}
}

func TestARecordedDocumentIsNotSentAgainUnasked(t *testing.T) {
	for _, kind := range []string{"text/plain", "text/xml", "application/x-ndjson"} {
		candidates := learn(t, recording("PUT /note | Content-Type: "+kind+" | <a>CANARY</a>"))
		wantText(t, candidates[0].Requests, `"body":"{body}"`)
		wantText(t, candidates[0].InputSchema, `"required":["body"]`)
		wantNoCanary(t, candidates)
	}
}

func TestATokenIsTracedPastTheLimitOnSamples(t *testing.T) {
	var entries strings.Builder
	for i := range 40 {
		fmt.Fprintf(&entries, `{"request":{"url":"https://a.test/csrf"},"response":{"status":200,"content":{"text":"{\"t\":\"token-%02d\"}"}}},`, i)
	}
	read, _, err := har.Read(strings.NewReader(`{"log":{"entries":[` + entries.String() +
		`{"request":{"method":"POST","url":"https://a.test/save","headers":[{"name":"X-Csrf","value":"token-38"}]},"response":{"status":204}}]}}`))
	if err != nil {
		t.Fatal(err)
	}
	wantOutlines(t, learn(t, read), "get-csrf: GET /csrf", "save: GET /csrf {csrf:{json:t}} ; POST /save {X-Csrf:{csrf}}")
}
