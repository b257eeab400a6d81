// Command bench times apimemcp beside its rivals, in turns, on loopback and over a modelled link, and prints Markdown.
// Every answer is checked against plain Playwright's, so no way can win by being wrong.
package main

import (
	"flag"
	"fmt"
	"log"
	"runtime"
	"slices"
	"strings"
)

var sections = []struct {
	name string
	run  func(*lab)
}{
	{"link", overLink},
	{"json", fromJSON},
	{"warm", warmCalls},
	{"throughput", throughput},
	{"http", overHTTP},
	{"process", wholeProcess},
	{"scale", scale},
	{"footprint", footprint},
	{"tasks", tasks},
	{"batch", batches},
	{"dataset", wholeDataset},
	{"million", million},
	{"queue", queued},
	{"fleet", fleet},
	{"ceiling", ceiling},
	{"steps", replay},
	{"learned", learned},
	{"browsed", browsed},
	{"exports", exports},
	{"downloads", downloads},
	{"history", history},
	{"screenshots", screenshots},
	{"articles", articles},
	{"paths", paths},
	{"tenfold", tenfold},
}

func main() {
	only := flag.String("only", "", "run only these sections, separated by commas")
	rounds := flag.Int("rounds", 15, "turns that each way takes")
	feature := flag.String("feature", "", "in the sections paths, link, json, million and exports, only the rows whose names have this text")
	flag.Parse()
	log.SetFlags(0)
	if err := benchmark(*only, &lab{rounds: *rounds, feature: *feature}); err != nil {
		log.Fatal(err)
	}
}

// failure is what must panics with, so that each measurement reads straight down.
type failure struct{ error }

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func benchmark(only string, l *lab) (err error) {
	defer func() {
		stopped := recover()
		if failed, ok := stopped.(failure); ok {
			err = failed.error
		} else if stopped != nil {
			panic(stopped)
		}
	}()
	defer l.close()
	l.open()
	fmt.Printf("%s/%s, %d cores, %s. Medians of %d turns.\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), l.rounds)
	for _, section := range sections {
		if only == "" || slices.Contains(strings.Split(only, ","), section.name) {
			section.run(l)
		}
	}
	return nil
}

func median(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

func heading(title string, columns ...string) {
	fmt.Printf("\n### %s\n\n", title)
	row(columns...)
	fmt.Println(strings.Repeat("|---", len(columns)) + "|")
}

func row(cells ...string) {
	fmt.Println("| " + strings.Join(cells, " | ") + " |")
}

// figure keeps three significant digits.
func figure(value float64) string {
	switch {
	case value >= 100:
		return fmt.Sprintf("%.0f", value)
	case value >= 10:
		return fmt.Sprintf("%.1f", value)
	}
	return fmt.Sprintf("%.2f", value)
}
