package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"apimemcp/internal/testsite"
)

// depot is a site that counts what it is asked, and holds back the answers that a test names.
type depot struct {
	*testsite.Site

	mu    sync.Mutex
	asked map[string]int
	// holds says whether to keep a request waiting until release.
	holds    func(kind string, n int) bool
	held     int
	released chan struct{}
}

func newDepot(t *testing.T, holds func(kind string, n int) bool) *depot {
	d := &depot{Site: testsite.New(t), asked: map[string]int{}, holds: holds, released: make(chan struct{})}
	d.Mux.HandleFunc("/depot/{kind}/{n}", func(w http.ResponseWriter, r *http.Request) {
		n, _ := strconv.Atoi(r.PathValue("n"))
		d.mu.Lock()
		d.asked[r.URL.Path]++
		hold := d.holds(r.PathValue("kind"), n)
		if hold {
			d.held++
		}
		d.mu.Unlock()
		if hold {
			select {
			case <-d.released:
			case <-r.Context().Done():
			}
		}
		if r.Method == http.MethodPost {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `"%d"`, n)
			return
		}
		testsite.WriteHTML(w, fmt.Sprintf("<title>%d</title>", n))
	})
	return d
}

func (d *depot) awaitHeld(t *testing.T, count int) {
	t.Helper()
	testsite.Eventually(t, fmt.Sprint(count, " requests are held"), func() bool {
		d.mu.Lock()
		defer d.mu.Unlock()
		return d.held >= count
	})
}

func (d *depot) count(kind string, n int) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.asked[fmt.Sprintf("/depot/%s/%d", kind, n)]
}

// newFleet is a workspace with a template "read", and the list of so many of the depot's pages.
func newFleet(t *testing.T, database string, d *depot, pages int) *folder {
	f := newFolder(t)
	f.env = []string{"APIMEMCP_DATABASE_URL=" + database}
	f.register("read", "document.title", "--engine", "static")
	var urls strings.Builder
	for n := range pages {
		fmt.Fprintf(&urls, "%s/depot/read/%d\n", d.URL, n)
	}
	f.write("urls.txt", urls.String())
	return f
}

// started is a process that ends with the test, whose stderr can be read meanwhile.
type started struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr string
}

func (f *folder) start(args ...string) *started {
	dir := f.t.TempDir()
	s := &started{Cmd: f.command(binary, args...), t: f.t, stdout: filepath.Join(dir, "out"), stderr: filepath.Join(dir, "err")}
	stdout, _ := os.Create(s.stdout)
	stderr, _ := os.Create(s.stderr)
	defer stdout.Close()
	defer stderr.Close()
	s.Stdout, s.Stderr = stdout, stderr
	if err := s.Start(); err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(func() {
		_ = s.Process.Kill()
		_ = s.Wait()
	})
	return s
}

// worker has an empty folder of its own on PostgreSQL.
func (f *folder) worker(database string) *started {
	args := []string{"worker", "--concurrency", "16"}
	if database != "" {
		args = append(args, "--workspace", f.t.TempDir())
	}
	return f.start(args...)
}

func (s *started) awaitText(pattern string) (match string) {
	s.t.Helper()
	testsite.Eventually(s.t, pattern, func() bool {
		text, _ := os.ReadFile(s.stderr)
		match = regexp.MustCompile(pattern).FindString(string(text))
		return match != ""
	})
	return match
}

func (s *started) end() exited {
	_ = s.Wait()
	stdout, _ := os.ReadFile(s.stdout)
	stderr, _ := os.ReadFile(s.stderr)
	return exited{s.t, s.String(), string(stdout), string(stderr), s.ProcessState.ExitCode()}
}

func (s *started) signal(signal os.Signal) *started {
	if err := s.Process.Signal(signal); err != nil {
		s.t.Fatal(err)
	}
	return s
}

// wantInOrder checks that line n has the data "n", or else is among the unknown outcomes, which it counts.
func wantInOrder(t *testing.T, jsonl string, count int) (unknown int) {
	t.Helper()
	n := 0
	for lines := bufio.NewScanner(strings.NewReader(jsonl)); lines.Scan(); n++ {
		var record struct{ Data, ErrorCode string }
		if err := json.Unmarshal(lines.Bytes(), &record); record.ErrorCode == "outcome_unknown" {
			unknown++
		} else if err != nil || record.Data != strconv.Itoa(n) {
			t.Fatalf("line %d: %s", n, lines.Text())
		}
	}
	if n != count {
		t.Fatalf("%d results, want %d", n, count)
	}
	return unknown
}

var unlimited = []string{"--queue", "--format", "jsonl", "--host-rate", "0", "--host-concurrency", "0"}

func TestAKilledWorkerLosesNoReadAndRepeatsNoWrite(t *testing.T) {
	t.Parallel()
	testsite.EachDatabase(t, func(t *testing.T, database string) {
		const reads, writes, heldReads, heldWrites = 3000, 20, 5, 3
		isHeld := map[string]bool{}
		d := newDepot(t, func(kind string, n int) bool {
			key := fmt.Sprint(kind, n)
			first := !isHeld[key]
			isHeld[key] = true
			return first && ((kind == "read" && n < heldReads) || (kind == "write" && n < heldWrites) || kind == "slow")
		})
		f := newFleet(t, database, d, reads)
		f.write("write.json", `[{"method":"POST","url":"`+d.URL+`/depot/write/{n}"}]`)
		f.write("inputs.json", `{"type":"object","properties":{"n":{"type":"integer"}}}`)
		f.cli("register", "write", "--domain", "127.0.0.1", "--requests", "write.json", "--input-schema", "inputs.json").ok()
		rows := "n\n"
		for n := range writes {
			rows += fmt.Sprintln(n)
		}
		f.write("rows.csv", rows)

		// Only the victim is there to take what the site holds back.
		victim := f.worker(database)
		writing := f.start(append([]string{"run", "write", "--inputs", "rows.csv"}, unlimited...)...)
		d.awaitHeld(t, heldWrites)
		reading := f.start(append([]string{"run", "read", "--urls", "urls.txt"}, unlimited...)...)
		d.awaitHeld(t, heldWrites+heldReads)
		survivors := []*started{f.worker(database), f.worker(database)}
		for _, survivor := range survivors {
			survivor.awaitText("working the queue")
		}
		testsite.Eventually(t, "a third is read", func() bool { return d.count("read", reads/3) > 0 })
		victim.signal(syscall.SIGKILL)
		// This run is under way for as long as it takes to find the victim dead.
		slow := f.start("run", "read", d.URL+"/depot/slow/0", "--queue", "--timeout", "5m")

		if unknown := wantInOrder(t, reading.end().ok().stdout, reads); unknown > 0 {
			t.Errorf("%d reads have an unknown outcome", unknown)
		}
		if unknown := wantInOrder(t, writing.end().stdout, writes); unknown < heldWrites {
			t.Errorf("%d writes have an unknown outcome, and %d were cut off", unknown, heldWrites)
		}
		repeated := 0
		for n := range reads {
			repeated += d.count("read", n) - 1
			if n < writes && d.count("write", n) > 1 {
				t.Errorf("write %d was sent %d times", n, d.count("write", n))
			}
		}
		if repeated < heldReads || repeated > 16 {
			t.Errorf("%d reads were repeated, by a worker that held from %d to 16", repeated, heldReads)
		}

		for _, survivor := range survivors {
			survivor.signal(syscall.SIGTERM).awaitText("stopping")
		}
		close(d.released)
		slow.end().prints(`"0"`)
		for _, survivor := range survivors {
			survivor.end().ok()
		}
		if d.count("slow", 0) != 1 {
			t.Errorf("the long run was made %d times", d.count("slow", 0))
		}
	})
}

func TestAWorkerOutlivesADatabaseRestart(t *testing.T) {
	const pages = 200
	server := testsite.Postgres(t)
	d := newDepot(t, func(_ string, n int) bool { return n >= pages/2 })
	f := newFleet(t, server.URL, d, pages)
	worker := f.worker(server.URL)
	batch := f.start(append([]string{"run", "read", "--urls", "urls.txt"}, unlimited...)...)
	d.awaitHeld(t, 16)
	server.WhileStopped(t, func() {
		// These runs end while their results have nowhere to go.
		close(d.released)
		worker.awaitText("does not answer")
	})
	wantInOrder(t, batch.end().ok().stdout, pages)
	for n := range pages {
		if d.count("read", n) != 1 {
			t.Errorf("page %d was read %d times", n, d.count("read", n))
		}
	}
}

// behindPgBouncer has a pool that is smaller than the number of processes that make the tables at once.
func behindPgBouncer(t *testing.T) (url string) {
	url, stop, err := testsite.Postgres(t).Pooled(2)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return url
}

func TestAFleetWorksBehindPgBouncer(t *testing.T) {
	t.Parallel()
	const pages = 200
	pooled := behindPgBouncer(t)
	d := newDepot(t, func(string, int) bool { return false })
	f := newFleet(t, pooled, d, pages)
	workers := []*started{f.worker(pooled), f.worker(pooled), f.worker(pooled)}
	wantInOrder(t, f.cli(append([]string{"run", "read", "--urls", "urls.txt"}, unlimited...)...).ok().stdout, pages)
	server := f.serve()
	runID := server.call("execute_native_extraction", object{"targetUrl": d.URL + "/depot/read/7", "async": true}).ok().string("runId")
	testsite.Eventually(t, "the run succeeds", func() bool { return server.call("inspect_run", object{"runId": runID}).string("data") == "7" })
	server.call("schedule_stock_check", object{"targetUrl": d.URL + "/depot/read/8", "cronExpression": "0 0 1 1 *"}).ok()
	for _, worker := range workers {
		if log := worker.signal(syscall.SIGTERM).end().ok().stderr; strings.Contains(log, "WARN") || strings.Contains(log, "ERROR") {
			t.Error(log)
		}
	}
	server.call("get_extraction_stats", object{}).says(`"runs":201,"succeeded":201`)
}

func TestAnInterruptedBatchIsCollectedLater(t *testing.T) {
	t.Parallel()
	d := newDepot(t, func(string, int) bool { return false })
	f := newFleet(t, "", d, 3)
	f.write("urls.txt", f.read("urls.txt")+"ftp://127.0.0.1/\n")
	first := f.start("run", "read", "--urls", "urls.txt", "--queue")
	first.awaitText("No worker is running")
	id := first.awaitText(`batch-\w+`)
	first.signal(syscall.SIGINT).end().fails(1, "--collect "+id)

	// An idle server finds the work by itself.
	server := f.serve()
	for _, format := range []string{"json", "csv"} {
		got, want := f.cli("run", "--collect", id, "--format", format), f.cli("run", "read", "--urls", "urls.txt", "--format", format)
		if got.stdout != want.stdout || got.stderr != want.stderr || got.status != want.status {
			t.Errorf("queued: %d %s%s\ndirect: %d %s%s", got.status, got.stdout, got.stderr, want.status, want.stdout, want.stderr)
		}
	}
	if d.count("read", 0) != 3 {
		t.Errorf("one queued and two direct batches read a page %d times", d.count("read", 0))
	}
	f.cli("run", "--collect", "batch-none").fails(2, "no batch")

	call := object{"templateId": "read", "targetUrl": d.URL + "/depot/read/7", "async": true, "idempotencyKey": "k"}
	runID := server.call("execute_native_extraction", call).ok().string("runId")
	if again := server.call("execute_native_extraction", call).ok().string("runId"); again != runID {
		t.Errorf("one key gave runs %q and %q", runID, again)
	}
	testsite.Eventually(t, "the run succeeds", func() bool {
		return server.call("inspect_run", object{"runId": runID}).string("data") == "7"
	})
}
