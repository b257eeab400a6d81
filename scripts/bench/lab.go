package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"apimemcp/internal/testsite"
	"apimemcp/runtime/vault"
)

// rest follows each turn, so that what one way does in the background is not charged to the next.
const rest = 300 * time.Millisecond

// lab is the site, the workspace and the programs of one benchmark.
type lab struct {
	rounds  int
	feature string
	dir     string
	site    string
	*nodeWorker
	cleanups []func()
}

func (l *lab) open() {
	l.dir = must(os.MkdirTemp("", "apimemcp-bench"))
	l.cleanups = append(l.cleanups, func() { _ = os.RemoveAll(l.dir) }, must(testsite.ConfineBrowser(l.trustLinks())))
	// Servers listen as they do for users, but leave the usual port alone.
	_ = os.Setenv("APIMEMCP_LISTEN", "127.0.0.1:0")
	_ = os.Setenv(vault.KeyVariable, l.path("vault.key"))
	site := newSite()
	l.site, l.cleanups = site.URL, append(l.cleanups, site.Close)
	l.exec("go", "build", "-o", l.dir, "apimemcp/cmd/apimemcp", "apimemcp/scripts/bench/peak")
	l.nodeWorker = l.startNode()
	l.cleanups = append(l.cleanups, func() { l.stop() })
}

// nodeWorker is worker.mjs, with the browsers and servers that it has started.
type nodeWorker struct {
	orders  *json.Encoder
	answers *json.Decoder
	stop    func()
}

func (l *lab) startNode() *nodeWorker {
	program := exec.Command("node", benchFile("worker.mjs"), l.path("apimemcp"), l.dir)
	program.Stderr = os.Stderr
	stdin, stdout := must(program.StdinPipe()), must(program.StdoutPipe())
	check(program.Start())
	return &nodeWorker{json.NewEncoder(stdin), json.NewDecoder(stdout), func() {
		_ = stdin.Close()
		_ = program.Wait()
	}}
}

func (l *lab) close() {
	for _, cleanup := range slices.Backward(l.cleanups) {
		cleanup()
	}
}

// fewRounds is for turns that take long.
func (l *lab) fewRounds() int { return (l.rounds + 2) / 3 }

func (l *lab) path(name string) string { return filepath.Join(l.dir, name) }

func benchFile(name string) string { return filepath.Join(testsite.Root(), "scripts", "bench", name) }

// measured is one turn.
type measured struct {
	MS     float64
	Data   json.RawMessage
	Engine string
	stderr string
	// cpuMS and kB are set over a link.
	cpuMS, kB float64
}

func since(began time.Time) float64 { return float64(time.Since(began).Microseconds()) / 1000 }

func (l *lab) exec(words ...string) measured {
	var stdout, stderr bytes.Buffer
	program := exec.Command(words[0], words[1:]...)
	program.Stdout, program.Stderr = &stdout, &stderr
	began := time.Now()
	if err := program.Run(); err != nil {
		check(fmt.Errorf("%.200s: %w\n%.2000s", program, err, &stderr))
	}
	return measured{MS: since(began), Data: stdout.Bytes(), stderr: stderr.String()}
}

// peakMB runs a program once more to learn its peak memory.
func (l *lab) peakMB(words ...string) float64 {
	_, mb := l.withPeak(words...)
	return mb
}

func (l *lab) withPeak(words ...string) (turn measured, mb float64) {
	turn = l.exec(append([]string{l.path("peak")}, words...)...)
	return turn, must(strconv.ParseFloat(turn.stderr[strings.LastIndex(turn.stderr, "\n")+1:], 64)) / 1e6
}

func (l *lab) cli(args ...string) measured {
	return l.exec(append([]string{l.path("apimemcp"), "--workspace", l.dir}, args...)...)
}

// register stores a template for one engine, and returns its id.
func (l *lab) register(w workload, engine string, flags ...string) string {
	id := w.id + "-" + engine
	check(os.WriteFile(l.path("script.js"), []byte(w.script), 0o600))
	args := []string{"register", id, "--domain", "127.0.0.1", "--script", l.path("script.js"), "--engine", engine}
	if engine == "auto" || w.isSampled {
		for _, path := range w.paths[:min(3, len(w.paths))] {
			args = append(args, "--sample", l.site+path)
		}
	}
	l.cli(append(args, flags...)...)
	return id
}

func (l *lab) runner(w workload, engine string) string {
	return strings.TrimSpace(string(l.cli("build", l.register(w, engine)).Data))
}

// order is a job for worker.mjs.
type order struct {
	Way      string          `json:"way"`
	URL      string          `json:"url"`
	Template string          `json:"template"`
	Script   string          `json:"script"`
	Steps    json.RawMessage `json:"steps"`
	Ready    string          `json:"ready"`
	Input    json.RawMessage `json:"input,omitempty"`
	Callers  int             `json:"callers"`
	Calls    int             `json:"calls"`
}

func (w *nodeWorker) ask(o order) (answer measured) {
	o.Callers, o.Calls = max(o.Callers, 1), max(o.Calls, 1)
	check(w.orders.Encode(o))
	check(w.answers.Decode(&answer))
	return answer
}

// way is one contestant.
type way struct {
	name string
	call func(url string) measured
	// approximate excuses a rival whose parser reads real pages differently from a browser.
	approximate bool
}

// turns are one way's measurements.
type turns []measured

func (t turns) median() float64 {
	return t.medianOf(func(turn measured) float64 { return turn.MS })
}

func (t turns) medianOf(value func(measured) float64) float64 {
	values := make([]float64, len(t))
	for i, turn := range t {
		values[i] = value(turn)
	}
	return median(values)
}

// inTurns has each way take each URL in rotation. The first way's data is the truth.
func (l *lab) inTurns(ways []way, paths []string, rounds int) []turns {
	return l.inTurnsAfter(2, ways, paths, rounds)
}

func (l *lab) inTurnsAfter(warmUps int, ways []way, paths []string, rounds int) []turns {
	all := make([]turns, len(ways))
	for round := range warmUps + rounds {
		url := l.site + paths[round%len(paths)]
		var truth any
		for i, contestant := range ways {
			turn := contestant.call(url)
			var data any
			if check(json.Unmarshal(turn.Data, &data)); i == 0 {
				truth = data
			}
			if !contestant.approximate && !reflect.DeepEqual(data, truth) {
				check(fmt.Errorf("%s gave other data than %s on %s:\n%.300s", contestant.name, ways[0].name, url, turn.Data))
			}
			if turn.Data = nil; round >= warmUps {
				all[i] = append(all[i], turn)
			}
			time.Sleep(rest)
		}
	}
	return all
}
