// Package paging joins the data of a listing's pages, and reports why they came to an end.
// The engines only say how to get from one page to the next.
package paging

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"time"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/judge"
	"apimemcp/runtime/script"
	"apimemcp/runtime/template"
)

// Page is the script's value on one page, and the way on from there.
type Page struct {
	script.Value
	// Evidence has its Status even beside an error, since a 404 ends paging by parameter.
	Evidence judge.Page
	// Next loads the following page, for which a parameter grows by step. It is nil if there is none.
	Next func(step int) (Page, error)
	// NextURL is what Next would load, if a link names it.
	NextURL string
	// NextActs is set if Next clicks or scrolls, so that it cannot be called again.
	NextActs bool
	// RetryAfter is from the page's response, even beside an error.
	RetryAfter time.Duration
}

// Joined is the data of all pages.
type Joined struct {
	script.Value
	// Pages are those that contributed.
	Pages  []judge.Page
	Ending *judge.Ending
	// CountsRows is set if the parameter is an offset, and not a page's number.
	CountsRows bool
}

// listing is the state of one run through a list's pages.
type listing struct {
	settings *template.Paginate
	Joined
	all      *joiner
	growth   growth
	previous fields
	// urls and digests give the number of the page at each address, and with each set of rows.
	urls    map[string]int
	digests map[[sha256.Size]byte]int
}

// Run follows the pages from first. A failure on any of them fails the whole, and the pages before it are still reported.
func Run(settings *template.Paginate, first Page) (Joined, error) {
	if first.Empty {
		return Joined{Value: first.Value, Pages: []judge.Page{first.Evidence}}, nil
	}
	rows, err := split(first.JSON)
	if err != nil {
		return Joined{}, err
	}
	l := &listing{settings: settings, all: newJoiner(rows), urls: map[string]int{}, digests: map[[sha256.Size]byte]int{}}
	l.CountsRows = IsOffset(settings.Param)
	l.note(first, rows, rows)
	l.all.isTaken = l.handOver(first, rows)
	for page := first; l.Ending == nil; {
		if page, err = l.turn(page); err != nil {
			return Joined{Pages: l.Pages}, fmt.Errorf("Page %d: %w", len(l.Pages)+1, err)
		}
	}
	if err := l.growth.check(); err != nil {
		return Joined{}, err
	}
	l.JSON, l.Pages = l.all.json(), l.counted()
	return l.Joined, nil
}

// turn reads the page after from, or sets the Ending.
func (l *listing) turn(from Page) (Page, error) {
	switch earlier := l.urls[from.NextURL]; {
	case from.Next == nil || !l.previous.hasRows() || earlier == len(l.Pages):
		l.Ending = &judge.Ending{Reason: judge.Last}
	case earlier > 0:
		l.Ending = &judge.Ending{Reason: judge.Loop, Earlier: earlier}
	case len(l.Pages) >= cmp.Or(l.settings.MaxPages, template.DefaultMaxPages):
		l.Ending = &judge.Ending{Reason: judge.Capped}
	}
	if l.Ending != nil {
		return from, nil
	}
	step := 1
	if l.CountsRows {
		step = l.all.rowsIn(l.previous)
	}
	page, err := l.load(from, step)
	ending := &judge.Ending{Page: &page.Evidence, NextURL: page.NextURL, Step: step}
	switch {
	case l.settings.Param != "" && (page.Evidence.Status == http.StatusNotFound || fault.StatusOf(err) == http.StatusNotFound):
		ending.Reason, err = judge.Missing, nil
	case err == nil:
		err = l.add(page, from.NextURL == "", ending)
	}
	if ending.Reason != "" {
		l.Ending = ending
	}
	return page, err
}

func (l *listing) load(from Page, step int) (page Page, err error) {
	if l.settings.Turn == nil {
		return from.Next(step)
	}
	err = l.settings.Turn(func() (err error) {
		if page, err = from.Next(step); err == nil {
			return nil
		}
		return &fault.StatusError{Err: err, Status: cmp.Or(fault.StatusOf(err), page.Evidence.Status), RetryAfter: page.RetryAfter, IsFinal: from.NextActs}
	})
	return page, err
}

// add joins a page's new rows, or says in ending why it has none.
func (l *listing) add(page Page, clicked bool, ending *judge.Ending) error {
	current, err := split(page.JSON)
	if ending.IsList = err == nil; page.Empty || (err == nil && !current.hasRows()) {
		ending.Reason = judge.Rowless
		return nil
	} else if err != nil {
		return err
	}
	added := current
	// Scrolling delivers only new rows, which may well equal earlier ones.
	if !l.settings.Scroll {
		if ending.Earlier = cmp.Or(l.digests[current.digest()], l.urls[page.Evidence.URL]); ending.Earlier > 0 {
			ending.Reason = judge.Repeat
			return nil
		}
		if l.settings.Param != "" && l.all.startsAgain(current) {
			ending.Reason, ending.Earlier = judge.Repeat, 1
			return nil
		}
		if added, err = l.newRows(current, clicked); err != nil {
			return err
		}
		if !added.addsRowsTo(l.all.first) {
			// The rest of the page before, and nothing after it, shows that page to be the last.
			if ending.Reason = judge.Rowless; l.CountsRows {
				ending.Reason = judge.Last
			}
			return nil
		}
		// A list may grow by the rows of an earlier page, if the site sends those again.
		if ending.Earlier = l.digests[added.digest()]; ending.Earlier > 0 && added.hasDistinctRows() {
			ending.Reason = judge.Repeat
			return nil
		}
	}
	if err := l.all.add(added, l.settings.Scroll); err != nil {
		return err
	}
	l.note(page, current, added)
	l.handOver(page, added)
	return nil
}

func (l *listing) handOver(page Page, added fields) (taken bool) {
	return l.settings.OnPage != nil && l.settings.OnPage(added.json(), page.Evidence.URL)
}

func (l *listing) newRows(current fields, clicked bool) (fields, error) {
	if l.settings.Next != "" {
		return l.growth.added(current, l.previous, clicked)
	}
	if l.settings.Param == "" {
		return current, nil
	}
	// A page that begins with most rows of the one before shows that the parameter counts rows.
	shared := current.overlap(l.previous)
	// It moved by one, or by two if the first page's address lacked it.
	moved := l.all.rowsIn(l.previous) - shared
	if l.CountsRows = l.CountsRows || (shared > 0 && moved <= 2 && (shared >= moved || shared == l.all.rowsIn(current))); l.CountsRows {
		return current.withoutFirst(shared, l.previous), nil
	}
	return current, nil
}

func (l *listing) note(page Page, current, added fields) {
	digest := current.digest()
	page.Evidence.Digest = hex.EncodeToString(digest[:8])
	l.Pages, l.previous = append(l.Pages, page.Evidence), current
	l.digests[digest], l.digests[added.digest()] = len(l.Pages), len(l.Pages)
	// The pages of a template's own requests may all have one address.
	for _, address := range []string{page.Evidence.Asked, page.Evidence.URL} {
		if address != "" && page.Evidence.Reply == nil {
			l.urls[address] = len(l.Pages)
		}
	}
}

// counted gives each page its rows, now that it is known which list is the one that goes on.
func (l *listing) counted() []judge.Page {
	for i, rows := range l.all.rowsByPage() {
		l.Pages[i].Rows = rows
	}
	return l.Pages
}

// HasNewRows reports whether a page's value has rows, and others than those of the page before.
func HasNewRows(before, after script.Value) bool {
	old, _ := split(before.JSON)
	current, _ := split(after.JSON)
	return !after.Empty && current.hasRows() && current.digest() != old.digest()
}
