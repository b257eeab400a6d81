package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"apimemcp/internal/jobs/database"
	"apimemcp/internal/jobs/schedule"
	"apimemcp/internal/testsite"
	"apimemcp/internal/workspace"
)

// teaShop lists six teas on three pages. A page whose path is held answers only once its caller has gone.
type teaShop struct {
	url string

	mutex  sync.Mutex
	held   string
	broken string
	seen   map[string]int
}

func newTeaShop(f *folder) *teaShop {
	shop := &teaShop{seen: map[string]int{}}
	server := httptest.NewServer(shop)
	f.t.Cleanup(server.Close)
	shop.url = server.URL
	f.register("tea", `({name: document.title})`, "--engine", "static", "--url-pattern", "/tea/*")
	f.register("teas", `({total: 6, shop: "S", teas: [...document.querySelectorAll("li a")].map(a => ({n: +a.textContent, url: a.href}))})`, "--engine", "static",
		"--url", shop.url+"/list/1", "--paginate", `{"next": "a[rel=next]"}`, "--follow", `{"field": "url", "template": "tea"}`)
	return shop
}

func (s *teaShop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mutex.Lock()
	s.seen[r.URL.Path]++
	held, broken := s.held, s.broken
	s.mutex.Unlock()
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	number, _ := strconv.Atoi(filepath.Base(r.URL.Path))
	switch {
	case r.URL.Path == held:
		<-r.Context().Done()
	case r.URL.Path == broken || number == 0:
		w.WriteHeader(http.StatusNotFound)
	case strings.HasPrefix(r.URL.Path, "/tea/"):
		fmt.Fprintf(w, "<!doctype html><title>Müller %d</title><p>A tea", number)
	default:
		fmt.Fprintf(w, `<!doctype html><title>Teas</title><li><a href="/tea/%d">%[1]d</a><li><a href="/tea/%d">%[2]d</a></li>`, 2*number-1, 2*number)
		if number < 3 {
			fmt.Fprintf(w, `<a rel=next href="/list/%d">next</a>`, number+1)
		}
	}
}

func (s *teaShop) set(held, broken string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.held, s.broken, s.seen = held, broken, map[string]int{}
}

func (s *teaShop) teasSeen() (numbers string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for n := 1; n <= 6; n++ {
		numbers += strings.Repeat(strconv.Itoa(n), s.seen["/tea/"+strconv.Itoa(n)])
	}
	return numbers
}

func TestAKilledCommandResumes(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	shop := newTeaShop(f)
	batch := []string{"run", "tea"}
	for n := range 6 {
		batch = append(batch, fmt.Sprintf("%s/tea/%d", shop.url, n+1))
	}
	for name, args := range map[string][]string{
		"batch": batch, "list": {"run", "teas"}, "crawl": {"crawl", shop.url + "/list/1", "--template", "tea"},
	} {
		args = append(args, "--host-rate", "0", "--out")
		shop.set("", "")
		f.cli(append(args, name+"-whole.csv")...).ok().says("6 rows in")

		shop.set("/tea/6", "")
		killed := f.command(binary, append(args, name+".csv")...)
		if err := killed.Start(); err != nil {
			t.Fatal(err)
		}
		testsite.Eventually(t, "the first rows", func() bool { return strings.Contains(f.read(name+".csv"), "Müller 5") })
		_ = killed.Process.Kill()
		_ = killed.Wait()

		shop.set("", "")
		f.cli(append(args, name+".csv")...).fails(2, "--resume")
		f.cli(append(args, name+".csv", "--resume")...).ok().says("6 rows in")
		if got := f.read(name + ".csv"); got != f.read(name+"-whole.csv") || shop.teasSeen() != "6" || f.read(name+".csv.checkpoint") != "" {
			t.Errorf("the %s fetched %s again, and gave:\n%s", name, shop.teasSeen(), got)
		}
	}
}

func TestRowsInAFileCountInTheStatistics(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	newTeaShop(f)
	f.cli("run", "teas", "--host-rate", "0", "--out", "teas.csv").ok()
	wantText(t, compact(f.cli("stats", "--json").ok().stdout), `"totalImages":6,`)
}

func TestARepeatedRowTakesItsPlaceInTheList(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	shop, args := newTeaShop(f), []string{"run", "teas", "--host-rate", "0", "--out"}
	f.cli(append(args, "whole.csv")...).ok()
	shop.set("", "/tea/2")
	f.cli(append(args, "teas.csv")...).fails(1, "5 rows in teas.csv; 1 failed")
	shop.set("", "")
	if f.cli(append(args, "teas.csv", "--resume")...).ok(); f.read("teas.csv") != f.read("whole.csv") || shop.teasSeen() != "2" {
		t.Errorf("%s were fetched again, and gave:\n%s", shop.teasSeen(), f.read("teas.csv"))
	}
}

func TestABatchOfListsGetsEachDetailOnceThroughAResume(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	shop := newTeaShop(f)
	args := []string{"run", "teas", shop.url + "/list/1", shop.url + "/list/1?again", "--host-rate", "0", "--out", "teas.csv"}
	shop.set("", "/tea/2")
	if f.cli(args...).fails(1, "10 rows in teas.csv; 2 failed", "--resume"); shop.teasSeen() != "123456" {
		t.Errorf("%s were fetched", shop.teasSeen())
	}
	shop.set("", "")
	if f.cli(append(args, "--resume")...).ok().says("12 rows in"); shop.teasSeen() != "2" {
		t.Errorf("%s were fetched again", shop.teasSeen())
	}
}

func TestACrawlGoesOnFromItsLimit(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	shop := newTeaShop(f)
	args := []string{"crawl", shop.url + "/list/1", "--template", "tea", "--host-rate", "0", "--out", "teas.csv"}
	f.cli(append(args, "--max-pages", "3")...).ok().says("3 rows in", "--resume")
	if f.cli(append(args, "--resume")...).ok().says("6 rows in"); shop.teasSeen() != "123456" || f.read("teas.csv.checkpoint") != "" {
		t.Errorf("%s were fetched", shop.teasSeen())
	}
}

func TestAFileHasTheRowsThatArePrinted(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	newTeaShop(f)
	for _, kind := range []string{"csv", "jsonl"} {
		f.cli("run", "teas", "--host-rate", "0", "--out", "teas."+kind).ok()
		printed := f.cli("run", "teas", "--host-rate", "0", "--format", kind).ok().stdout
		if saved := strings.TrimPrefix(f.read("teas."+kind), "\uFEFF"); saved != printed || strings.Count(saved, "S") != 6 {
			t.Errorf("the file has\n%s\nand stdout\n%s", saved, printed)
		}
	}
}

func TestToolsAndSchedulesWriteFiles(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	shop := newTeaShop(f)
	f.write(schedule.FilePath, `[{"jobId":"j1","templateId":"teas","cronExpression":"0 3 29 2 *","outputPath":"output/nightly.jsonl"},
		{"jobId":"j2","templateId":"tea","targetUrl":"`+shop.url+`/list/1","cronExpression":"0 3 29 2 *","crawl":{"exclude":["/6"]},"hostRate":0,
		"outputPath":"output/crawled.jsonl"}]`)
	folder := workspace.Open(f.dir)
	earlier := schedule.Keeper{
		Workspace: folder, Database: &database.Source{File: folder.DatabaseFile()}, Now: func() time.Time { return time.Now().AddDate(-12, 0, 0) },
	}
	if all, problem, err := earlier.List(t.Context(), ""); len(all) != 2 || earlier.Database.Close() != nil {
		t.Fatal(problem, err)
	}
	server := f.serve()
	testsite.Eventually(t, "the firings", func() bool { return strings.Count(server.call("list_schedules", object{}).text, `"success":true`) == 2 })
	for name, rows := range map[string]int{"nightly": 6, "crawled": 5} {
		if got := f.read("output/" + name + ".jsonl"); strings.Count(got, "Müller") != rows {
			t.Errorf("the schedule wrote %q", got)
		}
	}
	crawlID := server.call("crawl_site", object{"url": shop.url + "/list/3", "templateId": "tea", "async": true}).ok().string("runId")
	testsite.Eventually(t, "the queued crawl", func() bool {
		return strings.Contains(server.call("inspect_run", object{"runId": crawlID}).text, `/tea/6","templateId":"tea","name":"Müller 6"}]`)
	})
	again := object{"templateId": "teas", "cronExpression": "0 3 29 2 *", "outputPath": "output/nightly.jsonl"}
	server.call("schedule_stock_check", again).fails("invalid_input", "exists already")

	shop.set("", "/tea/2")
	call := object{"templateId": "teas", "outputPath": "output/teas.sqlite", "key": "n", "hostRate": 0}
	server.call("execute_native_extraction", call).fails("incomplete", "resume: true", `"rows":5`, `"failed":1`, `"resumable":true`, `"preview":[{"n":1,`)
	shop.set("", "")
	call["resume"] = true
	server.call("execute_native_extraction", call).ok().says(`"rows":6`, `"resumed":5`, `"changes":{"added":6,"changed":0,"removed":0}`)
	if shop.teasSeen() != "2" {
		t.Errorf("%s were fetched again", shop.teasSeen())
	}
	call["async"] = true
	runID := server.call("execute_native_extraction", call).ok().string("runId")
	testsite.Eventually(t, "the queued run", func() bool {
		return strings.Contains(server.call("inspect_run", object{"runId": runID}).text, `"changes":{"added":0,"changed":0,"removed":0}`)
	})

	urls := object{"targetUrls": []string{shop.url + "/tea/1", shop.url + "/tea/2"}, "outputPath": "output/two.csv"}
	server.parse(server.request("tools/call", object{"name": "execute_native_extraction", "arguments": urls, "_meta": object{"progressToken": 1}})).ok()
	wantText(t, f.read("output/two.csv"), "url,name\n", "/tea/2,Müller 2\n")
	testsite.Eventually(t, "the progress", func() bool {
		server.mu.Lock()
		defer server.mu.Unlock()
		return strings.Contains(strings.Join(server.notes, "\n"), "2/2, 2 rows, ")
	})
	server.call("execute_native_extraction", object{"templateId": "teas", "resume": true}).fails("invalid_input", "go with outputPath")
	for i, args := range [][]string{{"run", "teas"}, {"run", "tea", shop.url + "/tea/1", shop.url + "/tea/2"}, {"crawl", shop.url + "/list/1", "tea"}} {
		args = append(args, "--queue", "--host-rate", "0", "--out", fmt.Sprintf("queued%d.json", i))
		shop.set("", "/tea/2")
		f.cli(args...).fails(1, "; 1 failed", "--resume")
		shop.set("", "")
		if f.cli(append(args, "--resume")...).ok(); shop.teasSeen() != "2" {
			t.Errorf("%v fetched %s again", args, shop.teasSeen())
		}
	}
}
