package list

import (
	"encoding/json"
	"io"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"apimemcp/runtime/batch"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/format"
	"apimemcp/runtime/schema"
)

type readFunc = func(io.Reader, Options) iter.Seq2[batch.Item, error]

func searchOptions() Options {
	inputs, _ := schema.ParseInputs([]byte(`{"properties":{"query":{"type":"string"},"maxPrice":{"type":"number"},"pin":{"writeOnly":true}}}`))
	return Options{Name: "f", Inputs: inputs}
}

// outcome gives a line for each item, and for the error that ends them.
func outcome(read readFunc, source io.Reader, options Options) string {
	var lines []string
	for item, err := range read(source, options) {
		switch {
		case err != nil:
			lines = append(lines, "stop: "+err.Error())
		case item.Err != nil:
			lines = append(lines, "bad: "+item.Err.Error())
		default:
			lines = append(lines, item.URL+string(item.Input))
		}
	}
	return strings.Join(lines, "\n")
}

func wantSame(t *testing.T, read readFunc, want string, files map[string]string) {
	t.Helper()
	for name, file := range files {
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file)
		for saved, text := range map[string]string{
			"LF": file, "BOM": "\uFEFF" + file, "UTF-16": utf16, "unended": strings.TrimSuffix(file, "\n"),
			"CRLF": strings.ReplaceAll(file, "\n", "\r\n"), "CR": strings.ReplaceAll(file, "\n", "\r"),
		} {
			if got := outcome(read, iotest.OneByteReader(strings.NewReader(text)), searchOptions()); got != want {
				t.Errorf("%s, %s:\n%s", name, saved, got)
			}
		}
	}
}

func TestOurCSVReadsBackUnchanged(t *testing.T) {
	parts := []string{"'", "=", "@", "-", "+", "#", " ", "\u00a0", "\t", "\n", "\r", "\r\n", ",", ";", `"`, "|", "```", "Müller", "007", `="1"`}
	random := rand.New(rand.NewPCG(1, 2))
	for _, lead := range []bool{false, true} {
		var file strings.Builder
		var want []string
		stream := format.CSV.NewStream(&file)
		for range 2000 {
			var text []string
			for range random.IntN(5) {
				text = append(text, parts[random.IntN(len(parts))])
			}
			row := `{"query":` + string(quote(strings.Join(slices.Insert(text, random.IntN(len(text)+1), "x"), ""))) + "}"
			record := format.Record{Success: true, Data: []byte(row)}
			if want = append(want, row); lead {
				record.Input, record.Data = record.Data, []byte(`{"n":1}`)
			}
			_ = stream.Write(record)
		}
		_ = stream.Close()
		got := strings.Split(outcome(Inputs, strings.NewReader(format.ByteOrderMark+file.String()), searchOptions()), "\n")
		for i := range want {
			if i >= len(got) || got[i] != want[i] {
				t.Fatalf("%s came back as %s", want[i], got[min(i, len(got)-1)])
			}
		}
	}
	var part strings.Builder
	_ = format.CSV.Write(&part, []byte(`{"query":"1.5E+12"}`))
	wantSame(t, Inputs, `{"query":"1.5E+12"}`, map[string]string{"text like a rounded number": part.String()})
	wantSame(t, Inputs, `{"query":"a"}`, map[string]string{
		"all quoted": "\"query\"\n\" a \"\n", "both": "input.query,query\nb,a\n", "a batch's JSON": `{"input":{"query":"a"}}`,
	})
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	wantSame(t, Inputs, `{"query":"thé, vert","maxPrice":"2.5"}`+"\n"+`{"query":"#a\nb"}`, map[string]string{
		"clean":         "query,maxPrice\n\"thé, vert\",2.5\n\"#a\nb\",\n",
		"semicolons":    "query;maxPrice\nthé, vert;2,5\n\"#a\nb\";\n",
		"tabs":          "\tquery\tmaxPrice\n\tthé, vert\t2.5\n\t\"#a\nb\"\t\n",
		"sep line":      "sep=^\nquery^maxPrice\nthé, vert^2.5\n\"#a\nb\"\n",
		"typed":         " Query , Max Price\n\n \"thé, vert\", 2.5\u00a0\n# later\n\"#a\nb\"\n",
		"empty cells":   ",,,,\n,query,,MAX_PRICE,\n,\"thé, vert\",,2.5,\n,,,,\n,\"#a\nb\",,,\n",
		"titles":        "Teas for spring\n# columns: price, query\nQuery\n\nquery,maxPrice\n\"thé, vert\",2.5\n\"#a\nb\",\n",
		"other columns": "#,query,notes,maxPrice\n1,\"thé, vert\",5\" pot,2.5\n2,\"#a\nb\",,\n",
		"Markdown":      "```\n| query | maxPrice |\n|---|--:|\n| thé, vert | 2.5 |\n| \"#a\nb\"| |\n```\n",
		"joined files":  "query,maxPrice\n\"thé, vert\",2.5\n\uFEFFquery,maxPrice\n\"#a\nb\",\n",
		"JSON Lines":    "# teas\n{\"query\":\"thé, vert\",\"maxPrice\":\"2.5\"},\n\n{\"Query\":\"#a\\nb\",\"maxPrice\":null}\n",
		"JSON array":    "\n[{\"query\":\"thé, vert\",\"maxPrice\":\"2.5\"},\n {\"query\":\"#a\\nb\"}]\n",
		"indented JSON": "{\n \"query\": \"thé, vert\",\n \"maxPrice\": \"2.5\"\n}\n{\n \"query\": \"#a\\nb\"\n}\n",
	})
}

func TestURLListsAsPeopleSaveThem(t *testing.T) {
	wantSame(t, URLs, "http://a.test/1,2;3#x\nhttp://a.test/é", map[string]string{
		"clean":    "http://a.test/1,2;3#x\nhttp://a.test/é\n",
		"typed":    "# http://old.test/\nPages to read\n\n  http://a.test/1,2;3#x  # first\n<http://a.test/é>\n",
		"quoted":   "\"URL\"\n\"http://a.test/1,2;3#x\",\n'http://a.test/é'\n",
		"padded":   "sep=;\n;;\n;http://a.test/1,2;3#x;\n;http://a.test/é;\n",
		"a column": "name,Target URL\none,\"http://a.test/1,2;3#x\"\ntwo,http://a.test/é\n",
		"JSON":     `["http://a.test/1,2;3#x", {"url":"http://a.test/é","name":"two"}]`,
	})
}

func TestOddFiles(t *testing.T) {
	for _, c := range []struct {
		read readFunc
		file string
		// want holds a part of each line of the outcome.
		want []string
	}{
		{Inputs, "query\nSmith, John\n#tag\nquery", []string{`"Smith, John"`, `"#tag"`, `{"query":"query"}`}},
		{Inputs, "url,query,pin\nhttp://a.test/,\"=\"\"007\"\"\",\" 1 \"", []string{`http://a.test/{"query":"007","pin":" 1 "}`}},
		{Inputs, "query,maxPrice\n\"a\nb\",1\nc,1,2\nd", []string{`a\nb`, "bad: f, line 4: the row has more cells", `"d"`}},
		{Inputs, "query,maxPrice\n\"a\"b,1\nc", []string{"bad: f, line 2: a quote is out of place", `"c"`}},
		{Inputs, "query,maxPrice\na\n\"b,1\nc,2\n", []string{`"a"`, "stop: f, line 3: a quote that opens here"}},
		{
			Inputs, "query;maxPrice\na;1.234\nb;1,234\n1,23457E+11;1",
			[]string{"line 2: maxPrice is 1.234", "line 3: maxPrice is 1,234", "line 4: query is 1,23457E+11"},
		},
		{Inputs, "query\nth\xe9\nb", []string{"bad: f, line 2: the text is not UTF-8", `"b"`}},
		{Inputs, "query,maxPrice\na,1.5\ntotal,2\nTotal:,3.5", []string{`"a"`, `"total"`, "bad: f, line 4: the row holds the totals"}},
		{Inputs, "# teas\n[{\"query\":1}]", []string{"stop: f, line 2: nothing may stand above"}},
		{Inputs, "query,notes\n,total", []string{"bad: f, line 2: the row has no value"}},
		{Inputs, "\nquery,Query\na,b", []string{`stop: f, line 2: "query" and "Query"`}},
		{Inputs, "tea,1\ncoffee,2", []string{"stop: f, line 1: expected a header that names some of maxPrice, pin, query, url"}},
		{Inputs, "query,maxPrice\n", []string{"stop: f has no rows"}},
		{Inputs, "PK\x03\x04\x14\x00", []string{"stop: f, line 1: this is not text"}},
		{Inputs, "{\"query\":1}\n{\"query\":\n[]\n{\"qery\":1}", []string{`{"query":1}`, "bad: f, line 2", "bad: f, line 3", `bad: f, line 4: "qery"`}},
		{Inputs, "[\n{\"query\":1},\n\n7,\n{\"query\" 2}]", []string{`{"query":1}`, "bad: f, line 4", "stop: f, line 5"}},
		{Inputs, `[{"query":1}`, []string{`{"query":1}`, "stop: f, line 1"}},
		{Inputs, `["` + strings.Repeat("a", 2*MaxItemBytes), []string{"longer than 4 MB"}},
		{Inputs, "query\n\"" + strings.Repeat("aaaaaaa\n", MaxItemBytes/4), []string{"line 2: a quote that opens here is not closed: one item is longer"}},
		{URLs, strings.Repeat("a", 2*MaxItemBytes), []string{"longer than 4 MB"}},
		{URLs, "a.test/1\nhttp://a.test/2 tea\nhttp://a.test/3,http://a.test/4\n\"http://a.test/a b\"", []string{
			"a.test/1", "bad: f, line 2", "bad: f, line 3", "/a b",
		}},
		{URLs, "\n# none\n", []string{"stop: f has no URL"}},
	} {
		got := strings.Split(outcome(c.read, strings.NewReader(c.file), searchOptions()), "\n")
		for i, want := range c.want {
			if len(got) != len(c.want) || !strings.Contains(got[i], want) {
				t.Errorf("%.60q gave %.200q, want %q", c.file, got, c.want)
				break
			}
		}
	}
}

func TestWhatIsSkippedIsNamed(t *testing.T) {
	const file = "Spring teas\nquery,maxPrize\ntea,1\n"
	options := searchOptions()
	var warnings []string
	options.Warn = func(message string) { warnings = append(warnings, message) }
	outcome(Inputs, strings.NewReader(file), options)
	if len(warnings) != 2 || !strings.Contains(warnings[0], "line 1") || !strings.Contains(warnings[1], `"maxPrize" is ignored`) {
		t.Errorf("got %q", warnings)
	}
	options.Strict = true
	if got := outcome(Inputs, strings.NewReader(file), options); !strings.HasPrefix(got, `stop: f, line 2: "maxPrize" is not an input`) {
		t.Error(got)
	}
}

func TestADeclaredURLIsAnInput(t *testing.T) {
	inputs, _ := schema.ParseInputs([]byte(`{"properties":{"url":{}}}`))
	if got := outcome(Inputs, strings.NewReader("URL,targetUrl\na,http://b.test/"), Options{Inputs: inputs}); got != `http://b.test/{"url":"a"}` {
		t.Error(got)
	}
}

func TestAnItemNeedsNothingPastItsEnd(t *testing.T) {
	for file, read := range map[string]readFunc{
		"http://a.test/\r": URLs, "query,pin\n\"a\nb\",1\n": Inputs, "{\"query\":1}\n": Inputs, `[{"query":1}`: Inputs,
	} {
		silence := &watchedReader{}
		for item, err := range read(io.MultiReader(strings.NewReader(file), silence), searchOptions()) {
			if err != nil || item.Err != nil || silence.read {
				t.Errorf("%q: %v, %v, read on: %v", file, err, item.Err, silence.read)
			}
			break
		}
	}
}

type watchedReader struct{ read bool }

func (w *watchedReader) Read([]byte) (int, error) {
	w.read = true
	return 0, io.EOF
}

func FuzzRead(f *testing.F) {
	for _, file := range []string{"sep=;\nquery;url\n\"a\"\"\";b\n", "[{\"query\":1}]\n{\n}", "# a\n'http://a.test/'", "{\"pin\":[1]}"} {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file string) {
		for _, read := range []readFunc{URLs, Inputs} {
			count := 0
			for item, err := range read(strings.NewReader(file), searchOptions()) {
				if err != nil && fault.CodeOf(err) != fault.InvalidInput {
					t.Fatal(err)
				}
				if count++; count > len(file)+1 || (item.Input != nil && !json.Valid(item.Input)) {
					t.Fatalf("item %d has the input %s", count, item.Input)
				}
			}
		}
	})
}
