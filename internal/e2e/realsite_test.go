package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"apimemcp/internal/testsite"
)

func TestBothEnginesReadThePythonDocs(t *testing.T) {
	docs := httptest.NewServer(http.FileServer(http.Dir(testsite.PythonDocs())))
	defer docs.Close()
	f := newFolder(t)
	server := f.serve()
	for _, c := range []struct{ script, path, want string }{
		{"python-functions", "/library/json.html", `{"module":"json","functions":[{"name":"json.dump","parameters":["obj","fp","*","skipkeys=False",`},
		{
			"python-functions", "/library/math.html",
			`{"name":"math.fabs","parameters":["x"],"summary":"Return the absolute value of x.","url":"` + docs.URL + `/library/math.html#math.fabs"}`,
		},
		{
			"python-modules", "/py-modindex.html", `{"name":"json","about":"Encode and decode the JSON format.","url":"` + docs.URL + `/library/json.html#module-json"}`,
		},
	} {
		source, err := os.ReadFile("testdata/" + c.script + ".js")
		if err != nil {
			t.Fatal(err)
		}
		with := func(engine string) reply {
			f.register("docs", string(source), "--engine", engine)
			return server.call("execute_native_extraction", object{"targetUrl": docs.URL + c.path, "maxResultChars": 0})
		}
		inBrowser := with("browser")
		inBrowser.says(c.want)
		with("static").gives(string(inBrowser.fields["data"]))
	}
}
