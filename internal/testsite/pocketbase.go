package testsite

import (
	"crypto/rand"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"
)

// Backend is PocketBase on loopback, with the collections teas (one record for each of Teas) and suppliers (one for each origin).
// Its console is rendered by scripts, has its routes in the URL's fragment, and keeps its token in local storage.
type Backend struct {
	// URL has no path, and Console is the address of the console.
	URL, Console    string
	Email, Password string

	token string
}

// PocketBase starts a Backend that stops with the test.
func PocketBase(t testing.TB) *Backend {
	t.Helper()
	program, err := exec.LookPath(filepath.Join(Root(), ".tools", "pocketbase", "base"))
	if err != nil {
		t.Fatal("no PocketBase found: run `make test-slow`")
	}
	dir := t.TempDir()
	data := "--dir=" + filepath.Join(dir, "data")
	b := &Backend{Email: "shop@backend.test", Password: rand.Text()}
	mustRun(t, exec.Command(program, "superuser", "create", b.Email, b.Password, data, "--dev=false"))
	origin, stop, err := serveFrom(dir, "/api/health", func(address string) []string {
		return []string{program, "serve", "--http=" + address, data, "--dev=false", "--automigrate=false"}
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	b.URL, b.Console = origin, origin+"/_/"

	type object = map[string]any
	post := func(path string, body object) gjson.Result { return b.Call(t, http.MethodPost, path, body) }
	b.token = post("collections/_superusers/auth-with-password", object{"identity": b.Email, "password": b.Password}).Get("token").Str
	text := func(name string) object { return object{"name": name, "type": "text"} }
	created := object{"name": "created", "type": "autodate", "onCreate": true}
	post("collections", object{"name": "suppliers", "fields": []object{text("name"), text("country"), created}})
	post("collections", object{"name": "teas", "fields": []object{text("name"), text("origin"), {"name": "price", "type": "number"}, text("award"), created}})
	for i, tea := range Teas() {
		post("collections/teas/records", object{"name": tea.Name, "origin": tea.Origin, "price": tea.Price, "award": tea.Award})
		if i < 5 {
			post("collections/suppliers/records", object{"name": tea.Origin + " Leaf Company", "country": tea.Origin})
		}
	}
	return b
}

// Call asks the API, below /api/, as the superuser. A nil body sends none.
func (b *Backend) Call(t testing.TB, method, path string, body any) gjson.Result {
	t.Helper()
	return callAPI(t, method, b.URL+"/api/"+path, b.token, body)
}

func callAPI(t testing.TB, method, url, authorization string, body any) gjson.Result {
	t.Helper()
	var content io.Reader
	if body != nil {
		content = asJSON(body)
	}
	request, err := http.NewRequestWithContext(t.Context(), method, url, content)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", authorization)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode >= http.StatusMultipleChoices {
		t.Fatalf("%s %s: %s %s %v", method, url, response.Status, reply, err)
	}
	return gjson.ParseBytes(reply)
}
