package command

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/urfave/cli/v2"

	"apimemcp/runtime/batch"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/template"
)

// runner is a generated runner's command line, with the static engine and a site of its own.
type runner struct {
	t        *testing.T
	compiled *template.Template
	site     string
	stdin    string
	stdout   io.Writer

	mutex sync.Mutex
	paths []string
}

func newRunner(t *testing.T) *runner {
	r := &runner{t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		w.Header().Set("Content-Type", "text/html")
		if request.URL.Path == "/gone" {
			w.WriteHeader(http.StatusNotFound)
		} else if request.URL.Path == "/busy" && !slices.Contains(r.paths, "/busy") {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		}
		r.paths = append(r.paths, request.URL.Path)
		fmt.Fprintf(w, "<!doctype html><title>%s</title>", request.URL.Path[1:])
	}))
	t.Cleanup(server.Close)
	r.site = server.URL
	r.compiled = &template.Template{
		Settings: template.Settings{ID: "teas", Domain: "127.0.0.1", Engine: template.Static},
		Script:   template.Script{Code: `async function () { return {title: document.title, n: 1} }`},
	}
	return r
}

func newSearch(t *testing.T) *runner {
	r := newRunner(t)
	r.compiled.FixedTargetURL = r.site + "/{query}"
	r.compiled.InputSchema = []byte(`{"type":"object","required":["query"],"properties":{
		"query":{"type":"string","description":"What to find"}, "limit":{"type":"integer","default":10},
		"exact":{"type":"boolean"}, "tags":{"type":"array"}, "format":{"enum":["loose","bags"]}, "pin":{"writeOnly":true}}}`)
	r.compiled.Script.Code = `async function () { return ({pin, ...shown}) => shown }`
	return r
}

// want runs the arguments and checks the exit status, stdout and parts of stderr. SITE stands for the site's origin.
func (r *runner) want(arguments string, status int, stdout string, inStderr ...string) {
	r.t.Helper()
	gotStatus, gotStdout, gotStderr := r.run(arguments)
	if gotStatus != status || gotStdout != stdout || (inStderr == nil && gotStderr != "") ||
		slices.ContainsFunc(inStderr, func(part string) bool { return !strings.Contains(gotStderr, part) }) {
		r.t.Errorf("%s: status %d, stdout:\n%s\nstderr:\n%s", arguments, gotStatus, gotStdout, gotStderr)
	}
}

func (r *runner) run(arguments string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	runs := engine.New(engine.Options{})
	defer runs.Close()
	app := &cli.App{
		Reader: strings.NewReader(strings.ReplaceAll(r.stdin, "SITE", r.site)), Writer: &out, ErrWriter: &errs,
		Flags: slices.Concat(InputFlags(r.compiled), RunFlags()), HideHelpCommand: true,
		Action: func(c *cli.Context) error {
			return Execute(c, r.compiled, c.Args().Slice(), func(ctx context.Context, request engine.Request) *engine.Result {
				return runs.Run(ctx, r.compiled, request)
			})
		},
	}
	if r.stdout != nil {
		app.Writer = r.stdout
	}
	status = Run(app, strings.Fields("teas --host-rate 0 "+strings.ReplaceAll(arguments, "SITE", r.site)))
	return status, strings.ReplaceAll(out.String(), r.site, "SITE"), strings.ReplaceAll(errs.String(), r.site, "SITE")
}

func TestOneRunPrintsBareData(t *testing.T) {
	r := newRunner(t)
	r.want("SITE/a", 0, "{\n  \"title\": \"a\",\n  \"n\": 1\n}\n")
	r.want("SITE/a --format csv --select n,price", 0, "n\n1\n", "matched nothing at price")
	r.want("SITE/gone", 1, "", "http_error: ")
}

func TestUnverifiedDataNeedsMeta(t *testing.T) {
	r := newRunner(t)
	r.compiled.OutputSchema = []byte(`{"required":["price"]}`)
	for arguments, shown := range map[string]bool{"SITE/a": false, "SITE/a --meta": true, "SITE/a SITE/b": false, "SITE/a SITE/b --meta": true} {
		if status, stdout, _ := r.run(arguments); status != 4 || strings.Contains(stdout, `"title"`) != shown {
			t.Errorf("%s: status %d, %s", arguments, status, stdout)
		}
	}
}

func TestBatchOfURLs(t *testing.T) {
	r := newRunner(t)
	r.want("SITE/a SITE/gone SITE/b?token=abc --format csv", 1, "url,title,n\nSITE/a,a,1\nSITE/b?token=REDACTED,b,1\n", "http_error: SITE/gone: ",
		"2 of 3 succeeded, 1 failed.")
	r.stdin = "SITE/busy\n"
	r.want("--format jsonl --select title", 0, `{"url":"SITE/busy","success":true,"data":{"title":"busy"}}`+"\n", "pause of 1s")

	r.stdin = "SITE/a\n\nftp://a.test/\n"
	status, stdout, _ := r.run("--urls -")
	var records []struct {
		Line      int
		ErrorCode string
	}
	if err := json.Unmarshal([]byte(stdout), &records); err != nil || status != 2 || fmt.Sprint(records) != "[{0 } {3 invalid_input}]" {
		t.Errorf("status %d, %v: %s", status, err, stdout)
	}
}

func TestInputsOnTheCommandLine(t *testing.T) {
	r := newSearch(t)
	r.stdin = "SITE/never-read"
	r.want("--exact --query a=b,c --tags x --tags y --set format=bags --format jsonl",
		0, `{"exact":true,"format":"bags","limit":10,"query":"a=b,c","tags":["x","y"]}`+"\n")
	r.want(`--limit 3 --set limit=2 --set query=b --input {"query":"a","exact":false} --format jsonl`, 0, `{"exact":false,"limit":3,"query":"b"}`+"\n")
	r.want("", 2, "", "input_required", "query")
	r.want("--query a --limit many", 2, "", "limit must be of type integer")

	_, help, _ := r.run("--help")
	for _, line := range []string{
		"--query STRING What to find (required)", "--limit INTEGER (default: 10)", "--exact[=false]",
		"--set format=VALUE (one of: loose, bags)", "$APIMEMCP_INPUT_PIN (secret",
	} {
		if !strings.Contains(strings.Join(strings.Fields(help), " "), line) {
			t.Errorf("the help lacks %q:\n%s", line, help)
		}
	}
	r.want("--query a --pin 1", 2, "", "no flag --pin")
}

func TestBatchOfInputsHidesSecrets(t *testing.T) {
	r := newSearch(t)
	r.stdin = "Query;Limit;PIN\na;;hunter2\nb;3;hunter2\n"
	r.want("--inputs - --limit 5 --format csv", 0, "input.query,input.limit,limit,query\na,,5,a\nb,3,3,b\n")
	if _, stdout, stderr := r.run("--inputs - --meta"); strings.Contains(stdout+stderr, "hunter2") || !strings.Contains(stdout, `"runId"`) {
		t.Error(stdout, stderr)
	}
}

func TestABadRowStopsOnlyWrites(t *testing.T) {
	r := newSearch(t)
	r.stdin = "query,limit\na,1\nb,2,3\n"
	r.compiled.Script.MayWrite = true
	r.want("--inputs -", 2, "", "stdin, line 3", "Nothing was run")
	if r.paths != nil {
		t.Errorf("%s was requested", r.paths)
	}
	r.compiled.ReadOnly = true
	r.want("--inputs - --select query --format table", 2, "input.query  input.limit  query\na            1            a\n", "stdin, line 3")
}

func TestOutTellsHowToGoOn(t *testing.T) {
	t.Chdir(t.TempDir())
	r := newSearch(t)
	r.compiled.InputSchema = []byte(`{"properties":{"query":{"type":"string"},"key":{"type":"string"},"pin":{"writeOnly":true}}}`)
	r.stdin = "query\n@a\ngone\n"
	const command = "--inputs - --key it's --set pin=1234 --cookie=s=1 --out d/a.csv"
	r.want(command+" --overwrite", 1, "", "http_error: line 3: ", "1 row in d/a.csv; 1 failed.",
		`failed: teas --host-rate 0 --inputs - --key 'it'\''s' --set pin=REDACTED --cookie=REDACTED --out d/a.csv --resume`+"\n")
	r.stdin, r.paths = "query\n@a\nb\n", nil
	r.want(command+" --resume --key other", 2, "", "another template, URL, input")
	r.want(command+" --resume", 0, "", "2 rows in d/a.csv.\n")
	if !slices.Equal(r.paths, []string{"/b"}) {
		t.Errorf("%s was requested", r.paths)
	}
	r.want("--inputs d/a.csv --select query --format csv", 0, "input.key,input.query,query\nit's,'@a,'@a\nit's,b,b\n")
	r.want("--query c --out one.json", 0, "", "1 row in one.json.\n")
}

func TestSenselessCommandLines(t *testing.T) {
	r := newRunner(t)
	for arguments, complaint := range map[string]string{
		"":                                 "stdin has no URL",
		"SITE/a --format xml":              "no format",
		"SITE/a --format csv --meta":       "--meta needs",
		"SITE/a SITE/b --select a[":        "character 3",
		"SITE/a --resume":                  "go with --out",
		"SITE/a --out a.xlsx":              "must end in one of .csv, .json, .jsonl,",
		"SITE/a --out a.sqlite":            "A runner writes no .sqlite",
		"SITE/a --out a.csv --format json": "leave out --format",
		"SITE/a --out a.json --meta":       "--meta does not go",
		"SITE/a --set query":               "--set takes",
		"SITE/a --input [1]":               "--input takes",
		"SITE/a --urls -":                  "not both",
		"--urls - --inputs -":              "not both",
		"--urls absent.txt":                "absent.txt",
		"SITE/a SITE/b --concurrency 0":    "--concurrency must",
		"SITE/a SITE/b --host-rate NaN":    "--host-rate must",
		"SITE/a SITE/b --retries 1000000":  "--retries must",
	} {
		r.want(arguments, 2, "", complaint)
	}
	if r.paths != nil {
		t.Errorf("%s was requested", r.paths)
	}
}

func TestAClosedStdoutEndsQuietly(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	reader.Close()
	r := newRunner(t)
	r.stdout, r.stdin = writer, strings.Repeat("SITE/a\n", 5000)
	r.want("SITE/a", 0, "")
	r.want("--urls -", 0, "")
	r.compiled.Script.MayWrite = true
	r.want("--urls -", 1, "", "closed at item 1")
}

func TestProgressLine(t *testing.T) {
	began := time.Now()
	for state, want := range map[batch.Progress]string{
		{Total: 40, Done: 10, Failed: 1}: "[=====               ] 10/40, 1 failed, 5.0/s, 6s left",
		{Done: 3}:                        "3 done, 1.5/s",
		{Total: 40, IsGrowing: true, Done: 20, Resumed: 16, Rows: 95}: "[==========          ] 20/40+, 95 rows, 2.0/s, at least 10s left",
	} {
		bar := progress{Progress: state, meter: batch.NewMeter(began)}
		if got := bar.line(began.Add(2 * time.Second)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
