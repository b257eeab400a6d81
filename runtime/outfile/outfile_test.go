package outfile

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"apimemcp/runtime/batch"
	"apimemcp/runtime/dataset"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/schema"
	"apimemcp/runtime/template"
)

// job is a batch into one file, whose URLs are words. Unless answer says otherwise, each gives the row {"n": word}.
type job struct {
	t      *testing.T
	path   string
	writes bool
	answer func(ctx context.Context, word string) *engine.Result

	mutex sync.Mutex
	ran   []string
}

func newJob(t *testing.T, name string) *job {
	return &job{t: t, path: filepath.Join(t.TempDir(), name)}
}

func (j *job) run(ctx context.Context, words string, options Options) (Summary, error) {
	options.Path, j.ran = j.path, nil
	file, err := Open(options, Source{Name: "words"})
	if err != nil {
		return Summary{}, err
	}
	inputs, _ := schema.ParseInputs(nil)
	return file.Close(file.Batch(ctx, batch.URLs(strings.Fields(words)), Work{
		Options: batch.Options{Hosts: batch.NewHosts(0, 0)}, Inputs: inputs,
		Template: func(engine.Request) *template.Template {
			return &template.Template{Script: template.Script{MayWrite: j.writes}}
		},
		OnResult: func(batch.Item, *engine.Result) error { return nil },
		Run: func(ctx context.Context, request engine.Request) (result *engine.Result) {
			j.mutex.Lock()
			j.ran = append(j.ran, request.URL)
			j.mutex.Unlock()
			if j.answer != nil {
				result = j.answer(ctx, request.URL)
			}
			if result == nil {
				result = data(`{"n":%q}`, request.URL)
			}
			return result
		},
	}))
}

func data(format string, args ...any) *engine.Result {
	return &engine.Result{Success: true, Data: fmt.Appendf(nil, format, args...)}
}

func failing(words ...string) func(context.Context, string) *engine.Result {
	return func(_ context.Context, word string) *engine.Result {
		if slices.Contains(words, word) {
			return &engine.Result{ErrorCode: fault.HTTP, Error: "Gone.", Acted: strings.HasPrefix(word, "acted")}
		}
		return nil
	}
}

func (j *job) wantRan(words string) {
	j.t.Helper()
	if slices.Sort(j.ran); strings.Join(j.ran, " ") != words {
		j.t.Errorf("ran %q, want %q", j.ran, words)
	}
}

func (j *job) wantText(want string) {
	j.t.Helper()
	if got, err := os.ReadFile(j.path); err != nil || string(got) != want {
		j.t.Errorf("the file has %q (%v), want %q", got, err, want)
	}
}

func (j *job) wantRows(words string) {
	j.t.Helper()
	var want strings.Builder
	for word := range strings.FieldsSeq(words) {
		fmt.Fprintf(&want, `{"url":%q,"n":%[1]q}`+"\n", word)
	}
	j.wantText(want.String())
}

func TestRowsArriveInOrderAndTheFileIsWholeMeanwhile(t *testing.T) {
	for name, want := range map[string][2]string{
		"a.CSV":   {"\uFEFFurl,n\na,a\nb,b\n", "\uFEFFurl,n,late.x\na,a,\nb,b,\nc,,'=Müller\nc,2,\n"},
		"a.jsonl": {`{"url":"a","n":"a"}` + "\n" + `{"url":"b","n":"b"}` + "\n", ""},
		"a.json":  {"[\n" + `{"url":"a","n":"a"},` + "\n" + `{"url":"b","n":"b"}` + "\n]\n", ""},
	} {
		synctest.Test(t, func(t *testing.T) {
			j := newJob(t, name)
			j.answer = func(_ context.Context, word string) *engine.Result {
				time.Sleep(map[string]time.Duration{"a": 700, "b": 100, "c": 5200}[word] * time.Millisecond)
				if word != "c" {
					return nil
				}
				j.wantText(want[0])
				return data(`{"total": 2, "items": [{"late": {"x": "=Müller"}},%s{"n": 2}]}`, "\n")
			}
			summary, err := j.run(t.Context(), "a b c", Options{})
			if err != nil || !summary.Success || summary.Rows != 4 || !strings.HasPrefix(string(summary.Preview), `[{"url":"a","n":"a"},`) {
				t.Errorf("got %+v, %v", summary, err)
			}
			late := []string{`{"url":"c","late":{"x":"=Müller"}}`, `{"url":"c","n":2}`}
			j.wantText(map[string]string{
				"a.CSV": want[1], "a.jsonl": want[0] + strings.Join(late, "\n") + "\n",
				"a.json": strings.TrimSuffix(want[0], "\n]\n") + ",\n" + strings.Join(late, ",\n") + "\n]\n",
			}[name])
			if left, _ := os.ReadDir(filepath.Dir(j.path)); len(left) != 1 {
				t.Errorf("the folder has %v", left)
			}
		})
	}
}

func TestAFileThatIsChangedMeanwhileIsWrittenAnew(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := newJob(t, "a.jsonl")
		j.answer = func(_ context.Context, word string) *engine.Result {
			if word == "b" {
				time.Sleep(3 * updateEvery / 2)
				_ = os.WriteFile(j.path, []byte("saved by an editor"), 0o600)
			}
			return nil
		}
		_, _ = j.run(t.Context(), "a b", Options{})
		j.wantRows("a b")
	})
}

func TestResumingRepeatsOnlyWhatIsMissing(t *testing.T) {
	j := newJob(t, "a.jsonl")
	j.answer = failing("b", "d")
	if summary, err := j.run(t.Context(), "a b a c d", Options{}); err != nil || summary.Success || !summary.Resumable || len(summary.Failures) != 2 {
		t.Errorf("got %+v, %v", summary, err)
	}
	j.wantRows("a a c")

	// A shorter list loses no row.
	j.answer = failing("d")
	_, _ = j.run(t.Context(), "c b d", Options{Resume: true})
	j.wantRan("b d")
	j.wantRows("c b a a")

	j.answer = nil
	if summary, err := j.run(t.Context(), "a b a a c d", Options{Resume: true}); err != nil || !summary.Success || summary.Resumed != 4 || summary.Rows != 6 {
		t.Errorf("got %+v, %v", summary, err)
	}
	j.wantRan("a d")
	j.wantRows("a b a a c d")
}

func TestACheckpointMayEndAnywhere(t *testing.T) {
	j := newJob(t, "a.jsonl")
	j.answer = failing("d")
	_, _ = j.run(t.Context(), "a b c d", Options{})
	whole, _ := os.ReadFile(j.path + checkpointSuffix)
	j.answer = nil
	for end := strings.Index(string(whole), "}\n") + 2; end <= len(whole); end += 5 {
		// A power cut may leave zeros where the last blocks were.
		_ = os.WriteFile(j.path+checkpointSuffix, slices.Concat(whole[:end], make([]byte, end%2*100)), 0o600)
		_ = os.WriteFile(j.path, []byte("{\"url\":\"a\",\x00"), 0o600)
		if _, err := j.run(t.Context(), "a b c d", Options{Resume: true}); err != nil || len(j.ran) != 4-strings.Count(string(whole[:end]), "\"}\n")/2 {
			t.Fatalf("with %d bytes, ran %q: %v", end, j.ran, err)
		}
		j.wantRows("a b c d")
	}
}

func TestNoWriteIsRepeated(t *testing.T) {
	j := newJob(t, "a.jsonl")
	var atKill []byte
	j.writes, j.answer = true, func(ctx context.Context, word string) *engine.Result {
		if word == "killed" {
			atKill, _ = os.ReadFile(j.path + checkpointSuffix)
		}
		return failing("acted", "refused")(ctx, word)
	}
	_, _ = j.run(t.Context(), "done acted refused", Options{})
	_, _ = j.run(t.Context(), "done acted killed", Options{Resume: true})
	j.wantRan("killed")

	_ = os.WriteFile(j.path+checkpointSuffix, atKill, 0o600)
	j.answer = nil
	summary, _ := j.run(t.Context(), "done acted refused killed new", Options{Resume: true})
	j.wantRan("new refused")
	j.wantRows("done refused new")
	if summary.Failed != 2 || summary.Failures[0].ErrorCode != fault.OutcomeUnknown || summary.Failures[1].URL != "killed" {
		t.Errorf("got %+v", summary)
	}
}

func TestAnInterruptionKeepsWhatEndedBehindASlowItem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := newJob(t, "a.jsonl")
		j.answer = func(ctx context.Context, word string) *engine.Result {
			if word == "slow" {
				<-ctx.Done()
				return &engine.Result{ErrorCode: fault.Cancelled}
			}
			return nil
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		others := strings.Repeat(" a", 3000)
		if summary, err := j.run(ctx, "slow"+others, Options{}); fault.CodeOf(err) != fault.Cancelled || summary.Rows != 3000 || summary.Failed > 0 {
			t.Errorf("got %+v, %v", summary, err)
		}
		j.answer = nil
		_, _ = j.run(t.Context(), "slow"+others, Options{Resume: true})
		j.wantRan("slow")
		j.wantRows("slow" + others)
	})
}

func TestAWriteIsKnownInAnyOrderOfItsInputs(t *testing.T) {
	keyFor := func(input string) itemKey { return keyOf(batch.Item{Input: []byte(input)}) }
	if keyFor(`{"to":"M\u00fcller","id":9007199254740993}`) != keyFor(`{"id": 9007199254740993, "to": "Müller"}`) ||
		keyFor(`{"id":9007199254740993}`) == keyFor(`{"id":9007199254740992}`) {
		t.Error("the keys go by spelling")
	}
}

// list runs a list of rows such as a:x, whose detail is the page x. It breaks off at three dots.
func (j *job) list(rows string, options Options) (Summary, error) {
	list := &template.Template{Followed: []*template.Template{{}}}
	list.Follow = template.Follows{{Field: "by", Into: "n"}}
	list.OutputSchema = []byte(`{"items": {"properties": {"n": {"type": "string"}}}}`)
	read := func(ctx context.Context, compiled *template.Template, request engine.Request) *engine.Result {
		if compiled != list {
			word := path.Base(request.URL)
			j.mutex.Lock()
			defer j.mutex.Unlock()
			j.ran = append(j.ran, word)
			return cmp.Or(j.answer(ctx, word), data("%q", word))
		}
		listed, isCut := strings.CutSuffix(rows, " ...")
		result := data("[%s]", strings.ReplaceAll(regexp.MustCompile(`(\w+):(\w+)`).ReplaceAllString(listed, `{"says":"$1","by":"$2"}`), " ", ","))
		if request.OnPage(result.Data, "http://list.example/"); isCut {
			return &engine.Result{ErrorCode: fault.Network}
		}
		return result
	}
	options.Path, j.ran = j.path, nil
	file, err := Open(options, Source{Name: "list"})
	if err != nil {
		return Summary{}, err
	}
	ctx := dataset.With(j.t.Context(), dataset.Options{Elsewhere: read, Pace: batch.Options{Hosts: batch.NewHosts(0, 0)}})
	_, err = file.Run(ctx, Work{
		Template: func(engine.Request) *template.Template { return list },
		Run: func(ctx context.Context, request engine.Request) *engine.Result {
			return dataset.Run(ctx, nil, list, request)
		},
	})
	return file.Close(err)
}

func TestAResumedListHasItsPresentRowsOnce(t *testing.T) {
	j := newJob(t, "a.csv")
	j.answer = func(ctx context.Context, word string) *engine.Result {
		if word == "w" {
			return data("null")
		}
		return failing("z")(ctx, word)
	}
	if summary, _ := j.list("a:x b:x c:y d:z e:w gone:y", Options{}); summary.Rows != 4 || summary.Failed != 2 {
		t.Errorf("got %+v", summary)
	}

	j.answer = failing()
	if summary, err := j.list("changed:y ...", Options{Resume: true}); fault.CodeOf(err) != fault.Network || summary.Rows != 4 || !summary.Resumable {
		t.Errorf("got %+v, %v", summary, err)
	}
	j.wantText("\uFEFFsays,by,n\na,x,x\nb,x,x\nc,y,y\ngone,y,y\n")

	if summary, err := j.list("new:x a:x b:x sale:y d:z e:w", Options{Resume: true}); err != nil || summary.Rows != 6 || summary.Resumed != 2 {
		t.Errorf("got %+v, %v", summary, err)
	}
	j.wantText("\uFEFFsays,by,n\nnew,x,x\na,x,x\nb,x,x\nsale,y,y\nd,z,z\ne,w,w\n")
	j.wantRan("w z")
}

func TestNothingIsOverwrittenUnasked(t *testing.T) {
	j := newJob(t, "a.jsonl")
	refused := func(options Options, source, complaint string) {
		t.Helper()
		options.Path = j.path
		if _, err := Open(options, Source{Name: source}); fault.CodeOf(err) != fault.InvalidInput || !strings.Contains(err.Error(), complaint) {
			t.Errorf("%+v gave %v", options, err)
		}
	}
	_ = os.WriteFile(j.path, []byte("mine"), 0o600)
	refused(Options{}, "words", "exists already")
	refused(Options{Resume: true}, "words", "nothing to resume")
	refused(Options{Key: "n"}, "words", ".sqlite")
	j.answer = failing("a")
	if summary, _ := j.run(t.Context(), "a", Options{Overwrite: true}); summary.Resumable {
		t.Error("a checkpoint without rows was kept")
	}
	j.wantText("mine")

	_, _ = j.run(t.Context(), "a b", Options{Overwrite: true})
	if info, _ := os.Stat(j.path); info.Mode().Perm() != 0o600 {
		t.Errorf("a private file became %v", info.Mode())
	}
	refused(Options{}, "words", "did not finish")
	refused(Options{Resume: true}, "others", "another template")
	j.answer = func(context.Context, string) *engine.Result {
		refused(Options{Overwrite: true}, "words", "another run is writing it")
		return nil
	}
	_, _ = j.run(t.Context(), "a b", Options{Resume: true})
	j.wantRows("a b")

	_ = os.WriteFile(j.path+checkpointSuffix, []byte("the weights of a model"), 0o600)
	refused(Options{Resume: true}, "words", "not a checkpoint")
	if kept, _ := os.ReadFile(j.path + checkpointSuffix); string(kept) != "the weights of a model" {
		t.Errorf("it has %q", kept)
	}
}
