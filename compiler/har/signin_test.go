package har_test

import (
	"slices"
	"strings"
	"testing"
)

func TestTemplatesShareTheRecordedSignIn(t *testing.T) {
	for _, c := range []struct{ traffic, want []string }{
		{
			[]string{
				`GET /api/prices`, `POST /api/sessions | {"email":"CANARY@a.test","password":"CANARY","remember":"yes"} => 200 | {"auth":{"jwt":"TOKEN"}}`,
				`GET /me | Authorization: Bearer TOKEN`, `POST /notes | Authorization: Bearer TOKEN | {"text":"a"}`,
			},
			[]string{
				`login: POST /api/sessions {email:{vault:username},password:{vault:password},remember:yes} {token:{json:auth.jwt}}`, `list-prices: GET /api/prices`,
				`get-me: GET /me {Authorization:Bearer {vault:token}}`, `create-note: POST /notes {Authorization:Bearer {vault:token}} {text:{text}}`,
			},
		},
		{
			[]string{
				`POST /login/identify | {"user":"CANARY"} => 200 | {"state":"FIRST1a2b3c4d5e6f7"}`,
				`POST /login/verify | {"state":"FIRST1a2b3c4d5e6f7","password":"CANARY"} => 200 | Set-Cookie: sid=TOKEN | {}`,
				`GET /me | Cookie: sid=TOKEN; tenant=7`,
			},
			[]string{
				`login: POST /login/identify {user:{vault:username}} {state:{json:state}} ; POST /login/verify {state:{state:text},password:{vault:password}}`,
				`get-me: GET /me`,
			},
		},
	} {
		for i, line := range c.traffic {
			c.traffic[i] = strings.ReplaceAll(line, "TOKEN", "CANARY1a2b3c4d5e6f7")
		}
		candidates := learn(t, recording(c.traffic...))
		wantOutlines(t, candidates, c.want...)
		wantNoCanary(t, candidates)
		for _, candidate := range candidates[1:] {
			if isPublic := candidate.ID == "list-prices"; (candidate.SignIn == "") != isPublic || candidate.Cookies != nil {
				t.Errorf("%s has the signIn %q and the cookies %v", candidate.ID, candidate.SignIn, candidate.Cookies)
			}
		}
		if hasTenant := slices.ContainsFunc(c.traffic, func(line string) bool { return strings.Contains(line, "tenant") }); hasTenant {
			wantText(t, candidates[0].Cookies, `"name":"tenant"`)
		}
	}
}
