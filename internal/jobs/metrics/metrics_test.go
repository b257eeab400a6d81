package metrics

import (
	"os"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"apimemcp/internal/workspace"
)

const (
	header = "timestamp,templateId,url,imageCount\n"
	first  = "2027-01-02T06:13:25.446Z,shop,\"http://a.test/?a=1,2\",2\n"
	second = "2027-01-02T06:13:26.000Z,shop,http://b.test/,40\n"
)

var added = Row{"2027-01-03T00:00:00.000Z", "news", "http://c.test/?q=a,b;c", 100}

func withFile(t *testing.T, text string) *workspace.Workspace {
	w := workspace.Open(t.TempDir())
	must(t, w.Init())
	must(t, os.WriteFile(w.Path(workspace.MetricsPath), []byte(text), 0o600))
	return w
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantSummary(t *testing.T, w *workspace.Workspace, items, unreadable int64, lastURL string) {
	t.Helper()
	got, err := Summarize(w)
	must(t, err)
	if got.Items != items || got.Unreadable != unreadable || got.Recent[len(got.Recent)-1].URL != lastURL {
		t.Errorf("got %+v, want %d items, %d unreadable, and %s last", got, items, unreadable, lastURL)
	}
}

func TestRowsStayText(t *testing.T) {
	w := workspace.Open(t.TempDir())
	must(t, Append(w, Row{"T", "-a", "=1+1", 2}))
	must(t, Append(w, Row{"T", "@a", "http://a.test/\n\"x\",y", 0}))
	want := header + "T,'-a,'=1+1,2\nT,'@a,\"http://a.test/\n\"\"x\"\",y\",0\n"
	if got, _ := os.ReadFile(w.Path(workspace.MetricsPath)); string(got) != want {
		t.Errorf("got %q", got)
	}
}

func TestAFileAsPeopleSaveIt(t *testing.T) {
	clean := header + first + second
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"clean": clean, "BOM": "\ufeff" + clean, "UTF-16": wide, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"no last newline": strings.TrimSpace(clean), "empty rows": "\n" + header + ",,,\n" + first + "\n" + second + "\n",
		"upper case": strings.ToUpper(header) + first + second, "semicolons": strings.ReplaceAll(clean, ",", ";"),
		"other columns": "Title\nimageCount,note,url,templateId,timestamp\n2,,http://a.test/,shop,T\n40.0,x,http://b.test/,shop,T\n",
	} {
		t.Run(name, func(t *testing.T) {
			w := withFile(t, text)
			wantSummary(t, w, 42, 0, "http://b.test/")
			must(t, Append(w, added))
			wantSummary(t, w, 142, 0, added.URL)
		})
	}
}

func TestBadRowsAreCountedApart(t *testing.T) {
	wantSummary(t, withFile(t, header+first+"T,shop,http://x.test/,many\nT,sh\"op,u,1\nT,shop\nT,shop,u,1.000\n"+second+"Total,,,42\n"), 42, 5, "http://b.test/")
}

func TestAnotherFileIsLeftAlone(t *testing.T) {
	w := withFile(t, "name,price\ntea,3\n")
	_, readErr := Summarize(w)
	appendErr := Append(w, added)
	if text, _ := os.ReadFile(w.Path(workspace.MetricsPath)); readErr == nil || appendErr == nil || string(text) != "name,price\ntea,3\n" {
		t.Errorf("%v, %v, %q", readErr, appendErr, text)
	}
}

func TestTheCheckpointFollowsTheFile(t *testing.T) {
	const rows = 3 * checkpointEvery / int64(len(second))
	w := withFile(t, header+first+strings.Repeat(second, int(rows)-50))
	var writers sync.WaitGroup
	for range 100 {
		writers.Go(func() {
			if err := Append(w, added); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	var saved Summary
	if must(t, w.ReadState(checkpointState, &saved)); saved.Offset < 2*checkpointEvery {
		t.Errorf("the checkpoint is at %d", saved.Offset)
	}
	wantSummary(t, w, 2+40*(rows-50)+100*100, 0, added.URL)

	must(t, os.WriteFile(w.Path(workspace.MetricsPath), []byte(header+strings.Repeat(second, int(rows)+500)), 0o600))
	wantSummary(t, w, 40*(rows+500), 0, "http://b.test/")
	must(t, os.WriteFile(w.Path(workspace.MetricsPath), []byte(header+second), 0o600))
	wantSummary(t, w, 40, 0, "http://b.test/")
}
