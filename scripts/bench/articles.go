package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"regexp"
	"strings"
)

// sameText is the overlap from which two articles count as the same.
const sameText = 0.9

func articles(l *lab) {
	// The default number of rounds takes the whole corpus.
	const pagesPerRound = 20
	paths := realPages("", "", corpusDir(), "/news/", min(l.rounds*pagesPerRound, len(must(os.ReadDir(corpusDir()))))).paths
	words := []string{"node", benchFile("articles.mjs"), l.path("apimemcp"), l.dir}
	for _, path := range paths {
		words = append(words, l.site+path)
	}
	var taken [2]turns
	check(json.Unmarshal(l.exec(words...).Data, &taken))
	theirs, ours := taken[0], taken[1]

	same, inBrowser := 0, 0
	for i, path := range paths {
		if shared := overlap(wordsOf(theirs[i].Data), wordsOf(ours[i].Data)); shared >= sameText {
			same++
		} else {
			log.Printf("%s: the articles share %.0f%% of their words", path, 100*shared)
		}
		if ours[i].Engine == "browser" {
			inBrowser++
		}
	}
	heading(fmt.Sprintf("An article as Markdown, %d news pages", len(paths)), "Way", "Milliseconds (times faster)", "Seconds for all", "Same text")
	row("Readability, jsdom and turndown, in process", against(theirs, theirs), figure(seconds(theirs)), "")
	row(fmt.Sprintf("`fetch_markdown` over MCP, %d pages in Chromium", inBrowser), against(theirs, ours), figure(seconds(ours)),
		fmt.Sprintf("%.1f%% of pages", 100*float64(same)/float64(len(paths))))
}

func seconds(taken turns) (sum float64) {
	for _, turn := range taken {
		sum += turn.MS / 1000
	}
	return sum
}

// wordsOf counts the words of Markdown in JSON, without the addresses of its links.
func wordsOf(data json.RawMessage) map[string]int {
	var markdown string
	check(json.Unmarshal(data, &markdown))
	markdown = regexp.MustCompile(`\]\((\\.|[^)])*\)|<br>|&[lg]t;`).ReplaceAllString(markdown, " ")
	counts := map[string]int{}
	for _, word := range regexp.MustCompile(`[\pL\pN]+`).FindAllString(strings.ToLower(markdown), -1) {
		counts[word]++
	}
	return counts
}

// overlap is the share of words that both texts have, of those that either has.
func overlap(a, b map[string]int) float64 {
	both, either := 0, 0
	for word, count := range a {
		both, either = both+min(count, b[word]), either+max(count-b[word], 0)
	}
	for _, count := range b {
		either += count
	}
	if either == 0 {
		return 1
	}
	return float64(both) / float64(either)
}
