package dataset

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"apimemcp/runtime/batch"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/format"
	"apimemcp/runtime/judge"
	"apimemcp/runtime/scratch"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// rowsAhead is how many rows may wait for their details.
const rowsAhead = 1024

// list is one run of a template whose rows are followed or handed over. Three goroutines pass the rows on: the engine
// reads the pages, ask has their details fetched, and gather completes the rows in order. The pages never wait for
// the details, since a list that is read slowly changes meanwhile.
type list struct {
	Options
	details   *details
	compiled  *template.Template
	request   engine.Request
	followers []*follower
	// inputs are the run's own, for the followers that hand them on.
	inputs map[string]json.RawMessage
	// signer is empty unless the run has a login. Lists share details only if theirs are the same.
	signer string
	// isTop is set if it is no other list's detail.
	isTop bool

	// The first page settles layout and frame, which is its value without the rows.
	layout layout
	frame  gjson.Result
	pages  chan page
	// turned counts the pages that the engine has handed over, and isEarly is set if their rows were taken then.
	turned  int
	isEarly bool
	known   atomic.Int64
	isFinal atomic.Bool

	outcome
}

// page is the rows of one, as a JSON array in the store.
type page struct {
	rows scratch.Span
	url  string
}

// row is one that waits for its details.
type row struct {
	value gjson.Result
	mark  string
	slot  int
	// isDone is set if an earlier run has stored it.
	isDone bool
	// wants has an entry for each follower.
	wants []wanted
}

// text is all that the list says of a row, and where it leads. No less tells a row from another that has taken its place.
func (r row) text() string {
	texts := []string{r.value.Raw}
	for _, want := range r.wants {
		for _, item := range want.items {
			texts = append(texts, item.URL, string(item.Input))
		}
	}
	return strings.Join(texts, "\x00")
}

func newList(all *details, compiled *template.Template, request engine.Request, options Options) *list {
	l := &list{Options: options, details: all, compiled: compiled, request: request, pages: make(chan page, template.MostPages+1)}
	for i, followed := range compiled.Followed {
		follow := compiled.Follow[i]
		l.followers = append(l.followers, &follower{Follow: follow, list: l, followed: followed, items: make(chan batch.Item), unmet: follow.Fields()})
	}
	return l
}

// run has read make the list's own run.
func (l *list) run(ctx context.Context, read Reader) *engine.Result {
	began := time.Now()
	if err := l.prepare(); err != nil {
		result := engine.Failure(l.compiled.ID, l.request.URL, err)
		result.Meta.RunID = cmp.Or(l.request.RunID, result.Meta.RunID)
		return result
	}
	var working sync.WaitGroup
	for _, f := range l.followers {
		working.Go(func() {
			if err := l.details.fetch(ctx, f); err != nil {
				l.details.stop(err)
			}
		})
	}
	rows := make(chan row, rowsAhead)
	working.Go(func() { l.ask(ctx, rows) })
	working.Go(func() { l.gather(ctx, rows) })

	request := l.request
	request.Select, request.OnPage, request.Turn = nil, l.onPage, l.details.pace.Turn(ctx, batch.HostOf(l.compiled, request))
	result := read(ctx, l.compiled, request)
	batch.Leave(ctx, result)
	// Data that is not_verified gets its details too, but a sink is spared it.
	if hasRows := result.Success || (result.Data != nil && l.Sink == nil); hasRows && !l.isEarly {
		l.addWhole(result)
	} else if !hasRows && l.isTop && l.group == nil && l.Sink == nil {
		l.details.stop(result.Err())
	}
	l.isFinal.Store(true)
	close(l.pages)
	working.Wait()
	l.conclude(ctx, result)
	result.Meta.DurationMs = max(result.Meta.DurationMs, time.Since(began).Milliseconds())
	return result
}

func (l *list) prepare() error {
	if len(l.compiled.Followed) != len(l.compiled.Follow) {
		return fault.New(fault.NoTemplate, "Template %q follows templates that were not loaded with it.", l.compiled.ID)
	}
	if err := l.outcome.prepare(l.request); err != nil {
		return err
	}
	if l.compiled.InputSchema != nil {
		l.inputs = l.details.engine.InputValues(l.compiled, l.request)
	}
	if start, err := web.ParseURL(cmp.Or(l.request.URL, l.compiled.FixedTargetURL)); err == nil && (l.isSigned() || start.User != nil) {
		l.signer = l.loginOwner().ID + " " + start.User.Username() + "@" + start.Host
	}
	return nil
}

func (l *list) loginOwner() *template.Template { return cmp.Or(l.request.LoginOf, l.compiled) }

func (l *list) isSigned() bool {
	owner := l.loginOwner()
	return l.request.Cookies != "" || l.request.Connection != "" || l.request.UseSavedCookies != nil || owner.TakesRecordedCookies() || owner.SignInBy != nil
}

// onPage takes the rows of a page at once, if it is plain which they are.
func (l *list) onPage(text []byte, pageURL string) (taken bool) {
	value := gjson.ParseBytes(text)
	if l.turned++; l.turned == 1 {
		l.layout, l.isEarly = layoutOf(value, l.compiled.Follow)
		l.frame = gjson.ParseBytes(l.layout.with(value, nil))
	}
	if l.isEarly {
		l.add(l.layout.rows(value), pageURL)
	}
	return l.isEarly
}

// addWhole takes the rows of a run that has ended, each with the page that had it.
func (l *list) addWhole(result *engine.Result) {
	value := gjson.ParseBytes(result.Data)
	if l.layout, _ = layoutOf(value, l.compiled.Follow); l.compiled.Follow == nil && l.compiled.Paginate == nil {
		l.layout = layout{isRecord: true}
	}
	l.frame = gjson.ParseBytes(l.layout.with(value, nil))
	if l.layout.isRecord && l.compiled.Follow != nil && (result.Empty || !hasAny(value, l.compiled.Follow) && format.CountRows(result.Data) == 0) {
		l.isBare = true
		return
	}
	rows, first := l.layout.rows(value), judge.Page{URL: result.Meta.FinalURL}
	counted := 0
	for _, each := range result.Pages {
		counted += each.Rows
	}
	if counted != len(rows) || l.layout.isRecord {
		if len(result.Pages) > 0 {
			first = result.Pages[0]
		}
		l.add(rows, first.URL)
		return
	}
	for _, each := range result.Pages {
		l.add(rows[:each.Rows], each.URL)
		rows = rows[each.Rows:]
	}
}

func (l *list) add(rows []gjson.Result, pageURL string) {
	kept, err := l.details.store.Add(layout{}.with(gjson.Result{}, joined(rows)))
	if err != nil {
		l.details.stop(err)
		return
	}
	l.known.Add(int64(len(rows)))
	l.pages <- page{kept, pageURL}
}

// ask has the details of each row fetched, unless that has been done before.
func (l *list) ask(ctx context.Context, rows chan<- row) {
	defer func() {
		close(rows)
		for _, f := range l.followers {
			close(f.items)
		}
	}()
	for each := range l.pages {
		text, err := l.details.store.Read(each.rows)
		if err != nil {
			l.details.stop(err)
			return
		}
		base, _ := web.ParseURL(each.url)
		for _, value := range gjson.ParseBytes(text).Array() {
			next := row{value: value}
			for _, f := range l.followers {
				f.unmet = slices.DeleteFunc(f.unmet, func(field string) bool { return fieldOf(value, field).Exists() })
				next.wants = append(next.wants, f.wantedBy(value, base))
			}
			if l.Sink != nil {
				if !l.layout.isRecord {
					next.mark = next.text()
				}
				next.slot, next.isDone = l.Sink.Reserve(next.mark)
			}
			if !next.isDone && !l.order(ctx, next) || !send(ctx, rows, next) {
				return
			}
		}
	}
}

func (l *list) order(ctx context.Context, next row) (more bool) {
	for i, f := range l.followers {
		items := next.wants[i].items
		for at := range items {
			if items[at] = f.withPassed(items[at]); l.details.claim(f.keyOf(items[at])) && !send(ctx, f.items, items[at]) {
				return false
			}
		}
	}
	return true
}

func send[T any](ctx context.Context, to chan<- T, value T) (sent bool) {
	select {
	case to <- value:
		return true
	case <-ctx.Done():
		return false
	}
}

func (l *list) gather(ctx context.Context, rows <-chan row) {
	resumed := 0
	for next := range rows {
		if l.count++; next.isDone {
			resumed++
		} else {
			data, failure, err := l.complete(ctx, next)
			if err == nil {
				err = l.deliver(next, data, failure)
			}
			if err != nil {
				l.details.stop(err)
				return
			}
		}
		if l.Progress != nil {
			l.Progress(batch.Progress{
				Done: l.count, Failed: l.failures, Resumed: resumed, Rows: l.count - l.failures, IsGrowing: !l.isFinal.Load(), Total: int(l.known.Load()),
			})
		}
	}
}

// complete waits for a row's details and puts them in.
func (l *list) complete(ctx context.Context, next row) (json.RawMessage, *engine.FailedRow, error) {
	whole := json.RawMessage(next.value.Raw)
	for i, f := range l.followers {
		want := next.wants[i]
		var all []string
		for _, item := range want.items {
			data, failure, err := l.details.await(ctx, f.keyOf(item))
			if err != nil || failure != nil {
				return nil, failure, err
			}
			all = append(all, cmp.Or(string(data), "null"))
		}
		err := want.err
		if err == nil {
			whole, err = f.attach(gjson.ParseBytes(whole), want, all)
		}
		if err != nil {
			return nil, l.refuse(next, f.Template, err), nil
		}
	}
	if l.Sink != nil {
		if err := l.verify(l.layout.with(l.frame, whole), true); err != nil {
			return nil, l.refuse(next, "", fault.New(fault.NotVerified, "%w", err)), nil
		}
	}
	return whole, nil, context.Cause(ctx)
}

// refuse fails a row whose details came, but do not fit it.
func (l *list) refuse(next row, templateID string, err error) *engine.FailedRow {
	for i, f := range l.followers {
		for _, item := range next.wants[i].items {
			l.details.distrust(f.keyOf(item))
		}
	}
	return &engine.FailedRow{TemplateID: templateID, Error: err.Error(), ErrorCode: fault.CodeOf(err)}
}
