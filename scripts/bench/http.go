package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"
)

// overHTTP has the callers and the site share the server's cores, so its figures are a floor.
func overHTTP(l *lab) {
	const callsPerTurn = 1500
	w := shop(60)
	id, page := l.register(w, "static"), l.site+w.paths[0]
	var truth bytes.Buffer
	check(json.Compact(&truth, l.ask(order{Way: "playwright", URL: page, Script: w.script}).Data))
	url, body := l.listen()+"/api/run/"+id, must(json.Marshal(map[string]string{"url": page}))
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 32}, Timeout: time.Minute}
	defer client.CloseIdleConnections()
	call := func() error {
		response, err := client.Post(url, "application/json", bytes.NewReader(body))
		if err != nil {
			return err
		}
		defer response.Body.Close()
		reply, err := io.ReadAll(response.Body)
		if err == nil && (response.StatusCode != http.StatusOK || gjson.GetBytes(reply, "data").Raw != truth.String()) {
			err = fmt.Errorf("HTTP gave other data than plain Playwright: %s %.300s", response.Status, reply)
		}
		return err
	}
	check(call())

	heading("`POST /api/run` of a `static` template, 60 items a page, with no error allowed", "Callers", "Requests a second", "Median ms", "99th percentile ms")
	for _, callers := range []int{1, 32} {
		var rates, times []float64
		for range l.fewRounds() {
			turn, began := make([]float64, callsPerTurn), time.Now()
			var next atomic.Int64
			var group errgroup.Group
			for range callers {
				group.Go(func() (err error) {
					for n := next.Add(1); n <= callsPerTurn && err == nil; n = next.Add(1) {
						sent := time.Now()
						err = call()
						turn[n-1] = since(sent)
					}
					return err
				})
			}
			check(group.Wait())
			rates, times = append(rates, callsPerTurn*1000/since(began)), append(times, turn...)
			time.Sleep(rest)
		}
		slices.Sort(times)
		row(fmt.Sprint(callers), figure(median(rates)), figure(median(times)), figure(times[len(times)*99/100]))
	}
}

// listen starts a server for HTTP alone, and returns its URL.
func (l *lab) listen() string {
	log := must(os.Create(l.path("http.log")))
	defer log.Close()
	server := exec.Command(l.path("apimemcp"), "--workspace", l.dir, "serve", "--no-stdio")
	server.Stderr = log
	check(server.Start())
	l.cleanups = append(l.cleanups, func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(10 * time.Millisecond) {
		if url := regexp.MustCompile(`http://\S+`).Find(must(os.ReadFile(log.Name()))); url != nil {
			return string(url)
		}
	}
	panic(failure{fmt.Errorf("the server does not listen: %s", must(os.ReadFile(log.Name())))})
}
