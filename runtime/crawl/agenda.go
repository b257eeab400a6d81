package crawl

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"apimemcp/runtime/scratch"
)

const (
	// maxKinds bounds the lanes; the addresses of further kinds share one.
	maxKinds = 200
	// chunkBytes is how much of a lane's end is kept in memory.
	chunkBytes = 16 << 10
)

// agenda has the pages that an extraction has yet to load, mostly in a temporary file. The wanted pages come first. The others
// are loaded for their links, starting with the kinds of address that have lately led to wanted pages, such as a list's.
type agenda struct {
	// byDepth has all pages of one depth come before the next, so that each is reached by its shortest way.
	byDepth bool
	store   scratch.Store
	lanes   []*lane
	index   map[laneKey]*lane
	// wanted counts the wanted pages that wait.
	wanted int
}

type laneKey struct {
	depth    int
	isWanted bool
	kind     string
}

// lane is a queue of lines, each with a depth and a URL.
type lane struct {
	laneKey
	head   []byte
	chunks []scratch.Span
	tail   []byte
	// barren counts its pages that were taken since one led to a wanted page.
	barren int
}

// kindOf is the same for addresses of one form.
func kindOf(target *url.URL) string {
	section, rest, isDeep := strings.Cut(strings.Trim(target.Path, "/"), "/")
	if !isDeep {
		section = ""
	}
	return fmt.Sprint(section, strings.Count(rest, "/"), slices.Sorted(maps.Keys(target.Query())))
}

func lineOf(found Found) string { return strconv.Itoa(found.Depth) + " " + found.URL.String() }

func parseLine(line string) (found Found, err error) {
	depth, address, _ := strings.Cut(line, " ")
	if found.Depth, err = strconv.Atoi(depth); err == nil {
		found.URL, err = url.Parse(address)
	}
	return found, err
}

func (a *agenda) laneOf(found Found, isWanted bool) *lane {
	key := laneKey{isWanted: isWanted}
	if a.byDepth {
		key.depth = found.Depth
	}
	if !isWanted {
		if key.kind = kindOf(found.URL); a.index[key] == nil && len(a.lanes) >= maxKinds {
			key.kind = ""
		}
	}
	if a.index[key] == nil {
		a.index[key] = &lane{laneKey: key}
		a.lanes = append(a.lanes, a.index[key])
	}
	return a.index[key]
}

func (a *agenda) add(found Found, isWanted bool) error {
	if isWanted {
		a.wanted++
	}
	to := a.laneOf(found, isWanted)
	if to.tail = append(append(to.tail, lineOf(found)...), '\n'); len(to.tail) < chunkBytes {
		return nil
	}
	chunk, err := a.store.Add(to.tail)
	to.chunks, to.tail = append(to.chunks, chunk), to.tail[:0]
	return err
}

// first is the lane whose turn it is, or nil if nothing waits.
func (a *agenda) first() (best *lane) {
	rank := func(of *lane) int {
		if of.isWanted {
			return -1
		}
		return of.barren
	}
	for _, each := range a.lanes {
		if len(each.head)+len(each.chunks)+len(each.tail) > 0 && (best == nil || cmp.Or(each.depth-best.depth, rank(each)-rank(best)) < 0) {
			best = each
		}
	}
	return best
}

func (a *agenda) take(from *lane) (_ Found, err error) {
	if len(from.head) == 0 && len(from.chunks) == 0 {
		from.head, from.tail = from.tail, nil
	} else if len(from.head) == 0 {
		if from.head, err = a.store.Read(from.chunks[0]); err != nil {
			return Found{}, err
		}
		from.chunks = from.chunks[1:]
	}
	line, rest, _ := bytes.Cut(from.head, []byte("\n"))
	if from.head, from.barren = rest, from.barren+1; from.isWanted {
		a.wanted--
	}
	return parseLine(string(line))
}
