package words

import (
	"testing"

	"apimemcp/runtime/template"
)

func TestSingularAndPlural(t *testing.T) {
	for one, many := range map[string]string{
		"box": "boxes", "category": "categories", "key": "keys", "address": "addresses", "status": "statuses",
		"match": "matches", "dish": "dishes", "house": "houses", "news": "news", "tea": "teas",
	} {
		if Singular(many) != one || Singular(one) != one || Plural(one) != many || Plural(many) != many {
			t.Errorf("%s and %s give %s, %s, %s and %s", one, many, Singular(many), Singular(one), Plural(one), Plural(many))
		}
	}
}

func TestEveryJudgeKnowsTheDestructiveWords(t *testing.T) {
	for _, text := range []string{"logout", "Sign-Out", "abmelden", "deleteUser", "erase", "löschen", "删除"} {
		if !template.IsCommand(text, 3) || !NamesWrite("/api/"+text) || !IsWriteParameter(text) || !Destroys(text) {
			t.Errorf("%s passes for a read", text)
		}
	}
	for _, text := range []string{"casa-del-mar", "deleted", "address", "catalog-outlet"} {
		if template.IsCommand(text, 3) || NamesWrite("/api/"+text) || IsWriteParameter(text) || Destroys(text) {
			t.Errorf("%s passes for a write", text)
		}
	}
}

func TestEveryJudgeKnowsThePasswordWords(t *testing.T) {
	for name, want := range map[string]bool{"password": true, "Passwort": true, "kennwort": true, "密码": true, "novaSenha": true, "resenha": false} {
		if DescribesSecret(name) != want || DescribesPassword(name) != want || IsSecretMember(name) != want {
			t.Errorf("%s: want %t", name, want)
		}
	}
}

func TestOnlyEvidentReadsPassForReads(t *testing.T) {
	for path, want := range map[string]bool{
		"/posts/search": true, "/MemoService/ListMemos": true, "/stats/member-counts/": true, "/auth/refresh": true, "/sanctum/csrf-cookie": true,
		"/messages/5/read": false, "/api/shopping-list": false, "/Svc/SetData": false, "/search/save": false, "/auth/loans/5/renew": false, "/feeds/refresh": false,
	} {
		if got := NamesRead(path) || NamesSessionCall(path); got != want {
			t.Errorf("%s: got %v", path, got)
		}
	}
}
