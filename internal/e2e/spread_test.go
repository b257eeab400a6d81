package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"apimemcp/internal/testsite"
)

const shelves, booksPerShelf = 2, 20

// newLibrary has a list whose pages link to their books by relative URLs, and whose books need a cookie.
func newLibrary(t *testing.T, database string, holds func(kind string, n int) bool) (*folder, *depot) {
	d := newDepot(t, holds)
	d.Mux.HandleFunc("/shelf/{n}/{$}", func(w http.ResponseWriter, r *http.Request) {
		page := "<title>Shelf</title>"
		for n := range booksPerShelf {
			page += fmt.Sprintf(`<a class=book href="book-%d">Book %[1]d</a>`, n)
		}
		if r.PathValue("n") == "0" {
			page += `<a rel=next href="/shelf/1/">Next</a>`
		}
		testsite.WriteHTML(w, strings.ReplaceAll(page, "Book", "Book "+r.PathValue("n")))
	})
	d.Mux.HandleFunc("/shelf/{n}/{book}", func(w http.ResponseWriter, r *http.Request) {
		var shelf, book int
		if _, err := fmt.Sscanf(r.URL.Path, "/shelf/%d/book-%d", &shelf, &book); err != nil || r.Header.Get("Cookie") != "card=7" {
			http.NotFound(w, r)
			return
		}
		r.URL.Path = fmt.Sprint("/depot/book/", shelf*booksPerShelf+book)
		d.Mux.ServeHTTP(w, r)
	})
	f := newFolder(t)
	f.env = []string{"APIMEMCP_DATABASE_URL=" + database}
	f.register("book", "({number: document.title})", "--engine", "static", "--url-pattern", "/shelf/*/book-*")
	f.register("shelf", "[...document.querySelectorAll('.book')].map(a => ({name: a.textContent, url: a.getAttribute('href')}))", "--engine", "static",
		"--paginate", `{"next": "[rel=next]"}`, "--follow", `{"field": "url", "template": "book"}`)
	return f, d
}

func wantEachBookRead(t *testing.T, d *depot, times int) {
	t.Helper()
	for n := range shelves * booksPerShelf {
		if d.count("book", n) != times {
			t.Errorf("book %d was read %d times, want %d", n, d.count("book", n), times)
		}
	}
}

func TestAQueuedListIsResumedAfterAnInterruption(t *testing.T) {
	t.Parallel()
	database := behindPgBouncer(t)
	// The details are queued in any order, so those that are held must not fill the worker.
	f, d := newLibrary(t, database, func(_ string, n int) bool { return n >= booksPerShelf && n%2 == 1 })
	f.worker(database)
	run := []string{"run", "shelf", d.URL + "/shelf/0/", "--cookie", "card=7", "--host-rate", "0", "--host-concurrency", "0", "--queue", "--out", "books.csv"}
	first := f.start(run...)
	testsite.Eventually(t, "the first shelf is stored", func() bool { return strings.Contains(f.read("books.csv.checkpoint"), "Book 0 19") })
	first.signal(syscall.SIGINT).end().fails(1, "--resume")
	close(d.released)
	f.cli(append(run, "--resume")...).ok()
	rows := f.read("books.csv")
	if strings.Count(rows, "Book ") != shelves*booksPerShelf || !strings.Contains(rows, "Book 1 19,book-19,39") || d.count("book", 19) != 1 {
		t.Errorf("a stored book was read %d times, and the file has:\n%s", d.count("book", 19), rows)
	}
}

func TestTheDetailsOfAListSpreadOverTheWorkers(t *testing.T) {
	t.Parallel()
	testsite.EachDatabase(t, func(t *testing.T, database string) {
		f, d := newLibrary(t, database, func(string, int) bool { return true })
		run := []string{"run", "shelf", d.URL + "/shelf/0/", "--cookie", "card=7", "--host-rate", "0", "--host-concurrency", "0"}
		queued := f.start(append(run, "--queue")...)
		workers := []*started{f.worker(database), f.worker(database)}
		// One worker has room for 16.
		d.awaitHeld(t, 32)
		close(d.released)
		got := queued.end().ok().stdout
		wantText(t, got, `"Book 1 19"`, `"39"`)
		wantEachBookRead(t, d, 1)
		if want := f.cli(run...).ok().stdout; got != want {
			t.Errorf("queued: %s\ndirect: %s", got, want)
		}
		f.cli("run", "shelf", d.URL+"/shelf/0/", "--host-rate", "0", "--queue").fails(1, "incomplete", "40 of 40 rows failed", "404")
		for _, worker := range workers {
			worker.signal(syscall.SIGTERM).end().ok()
		}
	})
}
