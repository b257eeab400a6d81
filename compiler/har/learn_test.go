package har_test

import (
	"fmt"
	"strings"
	"testing"

	"apimemcp/compiler/har"
	"apimemcp/runtime/template"
)

func TestOnlyIDsInAPathBecomeInputs(t *testing.T) {
	candidates := learn(t, recording(
		"GET /api/users/1234567890123456789", "GET /api/users/7", "GET /api/users/7/read_progresses", "GET /api/users/notification",
		"GET /api/2/oauth2/v1beta1", "DELETE /api/orders/0b9e4c52-6f1d-4c0e-9a57-3d2f1e8b7a64.json", "GET /api/users?page=2&_=1700000000000",
	))
	wantOutlines(t, candidates,
		"get-user: GET /api/users/{userId}", "list-user-read-progresses: GET /api/users/{userId}/read_progresses",
		"get-users-notification: GET /api/users/notification",
		"get-oauth2: GET /api/2/oauth2/v1beta1", "delete-order: DELETE /api/orders/{orderId}.json", "list-users: GET /api/users?page={page}&_=1700000000000")
	wantText(t, candidates[0].InputSchema, `"userId":{"type":"string","examples":["1234567890123456789"]}`, `"required":["userId"]`)
	wantText(t, candidates[5].InputSchema, `"page":{"type":"integer","examples":[2]}`)
}

func TestOperationsStayApart(t *testing.T) {
	candidates := learn(t, recording(
		"GET https://eu.a.test/items", "GET https://us.a.test/items",
		`POST /graphql | {"query":"query Item($id:ID){item(id:$id){id}}","variables":{"id":9007199254740993}}`,
		`POST /graphql | {"query":"mutation AddNote { add }"}`,
		`POST /ajax.php | action=save_note&text=a+b&tag=x&tag=y&draft=`, `POST /ajax.php | action=load_notes`,
		`GET /stock => 200 | Content-Type: text/html | {"n":1}`,
		`POST /notes | Content-Type: application/x-www-form-urlencoded | {"text":"{vault:password}"}`,
		"GET /app.js => 200 | Content-Type: text/javascript | x()", "POST https://www.google-analytics.com/g/collect", "OPTIONS /notes", "GET / => 200 | <p>",
		"GET /gone => 404 | {}",
	))
	wantOutlines(t, candidates,
		"eu-list-items: GET https://eu.a.test/items", "us-list-items: GET https://us.a.test/items",
		"item: POST /graphql {query:query Item($id:ID){item(id:$id){id}},variables:{id:{id}}}", "add-note: POST /graphql {query:mutation AddNote { add }}",
		"save-note: POST /ajax.php {action:save_note,text:{text},tag:{tag},draft:{draft}}", "load-notes: POST /ajax.php {action:load_notes}",
		"get-stock: GET /stock", "create-note: POST /notes {text:{text}}")
	wantText(t, candidates[2].InputSchema, `{"type":"integer","default":9007199254740993}`)
	wantText(t, candidates[4].InputSchema, `"required":["text","tag"]`, `"tag":{"type":"array"}`)
	wantText(t, candidates[6].OutputSchema, `{"type":"object","properties":{"n":{"type":["number","null"]}}}`)
	wantText(t, candidates[7].Requests, `"Content-Type":"application/x-www-form-urlencoded"`)
}

func TestWhatDiffersBetweenRecordingsBecomesAnInput(t *testing.T) {
	visit := func(word, job string) har.Recording {
		return recording(
			"GET /find?lang=en&q="+word+` => 200 | {"job":"`+job+`"}`, "GET /results/"+job, "GET /tags/"+word, "GET /api/"+word,
			"GET /wiki?search="+word+" => 200 | <p>", `POST /cart | {"shop":"x","item":{"name":"`+word+`"}}`)
	}
	wantOutlines(t, learn(t, visit("tea", "j-10001"), visit("rice", "j-10002")),
		"find: GET /find?lang=en&q={q}", "get-result: GET /find?lang=en&q={q} {id:{json:job}} ; GET /results/{id}", "get-tag: GET /tags/{tag}",
		"get-tea: GET /api/tea",
		"get-wiki: GET /wiki?search={search}", "submit-cart: POST /cart {shop:x,item:{name:{name}}}", "get-rice: GET /api/rice")
}

func TestTokensAreFetchedAfresh(t *testing.T) {
	const token = "CANARY1a2b3c4d5e6f7"
	for _, c := range []struct{ issuer, user, want string }{
		{
			`GET /new => 200 | <input type=hidden name=_token value=TOKEN>`, `POST /save | _token=TOKEN`,
			`GET /new {token:{selector:input[type=hidden][name=\_token\]}} ; POST /save {_token:{token}}`,
		},
		{
			`GET /posts/create => 200 | <meta name=csrf content=TOKEN>`, `POST /posts | X-CSRF: TOKEN`,
			`GET /posts/create {csrf:{selector:meta[name=\csrf\]}} ; POST /posts {X-Csrf:{csrf}}`,
		},
		{
			`GET /delete => 200 | <meta name=csrf content=TOKEN>`, `POST /delete | X-CSRF: TOKEN`,
			`GET /delete {csrf:{selector:meta[name=\csrf\]}} ; POST /delete {X-Csrf:{csrf}}`,
		},
		{`GET / => 200 | <meta name="csrf" content="TOKEN">`, `POST /save | X-CSRF: TOKEN`, `GET / {csrf:{selector:meta[name=\csrf\]}} ; POST /save {X-Csrf:{csrf}}`},
		{
			`GET / => 200 | <script>go({nonce: 'TOKEN'})</script>`, `POST /save | {"nonce":"TOKEN"}`,
			`GET / {nonce:{between:[nonce: ',']}} ; POST /save {nonce:{nonce:text}}`,
		},
		{
			`GET / => 200 | Set-Cookie: XSRF=TOKEN%3D | <p>`, `POST /save | Cookie: XSRF=TOKEN%3D | X-XSRF: TOKEN=`,
			`GET / {xsrf:{cookie:XSRF}} ; POST /save {X-Xsrf:{xsrf}}`,
		},
		{`GET / => 200 | X-Csrf: TOKEN | <p>`, `POST /save | X-Csrf: TOKEN`, `GET / {csrf:{header:X-Csrf}} ; POST /save {X-Csrf:{csrf}}`},
		// Neither an order nor a one-time code is sent again for the sake of its token.
		{`POST /orders | {"n":1} => 200 | {"token":"TOKEN"}`, `GET /receipt?token=TOKEN`, `GET /receipt?token={vault:token}`},
		{`POST /oauth/token | code=1 => 200 | {"token":"TOKEN"}`, `GET /me | Authorization: Bearer TOKEN`, `GET /me {Authorization:Bearer {vault:token}}`},
	} {
		candidates := learn(t, recording(strings.ReplaceAll(c.issuer, "TOKEN", token), strings.ReplaceAll(c.user, "TOKEN", token)))
		last := candidates[len(candidates)-1]
		if _, got, _ := strings.Cut(outline(t, last), ": "); got != c.want || last.Cookies != nil {
			t.Errorf("got  %s with %v\nwant %s", got, last.Cookies, c.want)
		}
		wantNoCanary(t, candidates)
	}
}

func TestAFormTakesItsOwnStateFromItsPage(t *testing.T) {
	candidates := learn(t, recording(
		`GET /wiki?id=tea&do=edit => 200 | Set-Cookie: sid=1 | <input type="hidden" name="id" value="tea"><input type="hidden" name="date" value="">`+
			`<button type="submit" name="save" value="1">`,
		`POST /wiki?id=tea&do=edit | Cookie: sid=1 | id=tea&date=&text=Hello&save=1 => 200 | <p>`))
	wantOutlines(t, candidates,
		`edit: GET /wiki?id={id}&do=edit {date:{selector:input[type=hidden][name=\date\]}} ; POST /wiki?id={id}&do=edit {id:{id},date:{date},text:{text},save:1}`)
}

func wantNoCanary(t *testing.T, candidates []har.Candidate) {
	t.Helper()
	for _, candidate := range candidates {
		if text, _ := template.JSON([]any{candidate.Definition, candidate.Notes}, ""); strings.Contains(string(text), "CANARY") {
			t.Errorf("a credential is in %s", text)
		}
	}
}

func TestCredentialsGoToTheVaultOfTheirOwnOrigin(t *testing.T) {
	candidates := learn(t, recording(
		"GET https://maps.other.test/geo?api_key=CANARY-map&key=colour", "GET https://www.a.test/open",
		"GET /me?s=CANARY0a1b2c3d4e5f | Cookie: session=CANARY0a1b2c3d4e5f | Authorization: Basic CANARYx | Referer: https://a.test/?token=CANARY",
		`POST /account | {"oldPassword":"CANARY1","newPassword":"CANARY2","password_confirmation":"CANARY2","card_number":"CANARY3","note":"my password: CANARY"}`,
		"POST /soap | Content-Type: text/xml | <a><password>CANARY</password></a>",
		"POST https://me:CANARY@a.test/hook | payload=%7B%22token%22%3A%22CANARY%22%7D",
	))
	wantOutlines(t, candidates[:3], "get-geo: GET https://maps.other.test/geo?api_key={vault:api_key}&key={key}", "get-open: GET https://www.a.test/open",
		"get-me: GET /me?s={vault:s} {Authorization:Basic {vault:token},Referer:https://a.test/}")
	wantNoCanary(t, candidates)
	wantText(t, candidates[0].Logins, `[{"origin":"https://maps.other.test","tokens":{"api_key":"CANARY-map"}`)
	wantText(t, candidates[2].Cookies, `"value":"CANARY0a1b2c3d4e5f","domain":"a.test"`)
	if candidates[1].Logins != nil || candidates[3].Logins != nil || len(candidates) != 6 {
		t.Errorf("got %v", candidates)
	}
}

func TestALinkThatChangesThingsMayWrite(t *testing.T) {
	for _, candidate := range learn(t,
		recording("GET /api/logout", "GET /ajax?action=delete_post", "GET /cart/addItem", "GET /items?delete=5", "GET /shop?add-to-cart=5", "GET /posts/5/like")) {
		wantText(t, candidate.Requests, `"writes":true`)
	}
}

func TestOneTemplateIsLearnedForTheData(t *testing.T) {
	visit := recording(
		"GET / => 200 | <p>Green tea", `GET /search?lang=en&term=name%3Agreen+tea => 200 | {"hits":[{"id":4711}]}`,
		`GET /items/4711 => 200 | {"item":{"name":"Green tea","price":5}}`, "GET /news")
	visit.Typed = []har.Typed{{Name: "query", Value: "green tea"}}
	goal := har.Goal{Data: []byte(`{"name": "Green tea", "price": 5}`)}
	candidate, err := har.LearnOne([]har.Recording{visit}, goal)
	if err != nil {
		t.Fatal(err)
	}
	wantOutlines(t, []har.Candidate{candidate}, "get-item: GET /search?lang=en&term=name%3A{query} {id:{json:hits.0.id}} ; GET /items/{id}")
	wantText(t, candidate.Requests, `"data":"item"`)

	_, err = har.LearnOne([]har.Recording{visit}, har.Goal{Data: []byte(`["made by a script"]`)})
	wantText(t, fmt.Sprint(err), "No recorded reply holds the data")
	visit.Typed = append(visit.Typed, har.Typed{Name: "city", Value: "Oslo"})
	_, err = har.LearnOne([]har.Recording{visit}, goal)
	wantText(t, fmt.Sprint(err), "Nothing was learned", "typed into city reaches no request")
}

func TestOutputSchemaTakesNoTypeFromNothing(t *testing.T) {
	candidate := learn(t, recording(`GET /api/teas => 200 | [{"hot":true,"image":false,"note":"","tags":[],"7":1},{"hot":false,"tags":["a"]}]`))[0]
	wantText(t, candidate.OutputSchema, `{"type":"array","items":{"type":["object","null"],"properties":{"hot":{"type":["boolean","null"]},`+
		`"image":{},"note":{},"tags":{"type":["array","null"],"items":{"type":["string","null"]}}}}}`)
}
