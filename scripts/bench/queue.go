package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"apimemcp/internal/testsite"
)

func queued(l *lab) {
	const count = 3000
	w := shop(60)
	id := l.register(w, "static")
	var list strings.Builder
	for i := range count {
		fmt.Fprintf(&list, "%s%s?page=%d\n", l.site, w.paths[0], i)
	}
	check(os.WriteFile(l.path("urls.txt"), []byte(list.String()), 0o600))
	rate := func(flags ...string) string {
		var taken turns
		for range l.fewRounds() {
			turn := l.cli(append([]string{"run", id, "--urls", l.path("urls.txt"), "--format", "jsonl", "--host-rate", "0", "--host-concurrency", "0"}, flags...)...)
			if complete := bytes.Count(turn.Data, []byte(`"id":"p60"`)); complete != count {
				check(fmt.Errorf("%d of %d pages came back whole", complete, count))
			}
			taken = append(taken, measured{MS: turn.MS})
		}
		return figure(count * 1000 / taken.median())
	}
	heading("Pages a second in a batch of 3,000, `static`, host limit lifted, all on one machine", "Database", "Direct", "One worker", "Two workers")
	for _, database := range []struct{ name, url string }{{"SQLite", ""}, {"PostgreSQL, `fsync` off", must(testsite.NewPostgres()).URL}} {
		flag := "--database-url=" + database.url
		func() {
			cells := []string{database.name, rate(flag)}
			for range 2 {
				defer l.startWorker(flag)()
				cells = append(cells, rate(flag, "--queue"))
			}
			row(cells...)
		}()
	}
}

// startWorker returns once the worker has logged that it is at work.
func (l *lab) startWorker(flag string) (stop func()) {
	worker := exec.Command(l.path("apimemcp"), "--workspace", l.dir, flag, "worker")
	log := bufio.NewReader(must(worker.StderrPipe()))
	check(worker.Start())
	must(log.ReadString('\n'))
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return func() {
		_ = worker.Process.Signal(os.Interrupt)
		_ = worker.Wait()
	}
}
