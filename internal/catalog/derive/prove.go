package derive

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mxschmitt/playwright-go"
	"github.com/tidwall/gjson"

	"apimemcp/compiler/synth"
	"apimemcp/runtime/derived"
	"apimemcp/runtime/shape"
	"apimemcp/runtime/web"
)

const (
	// maxLoads bounds the probes. What is left untried stays out of bounds.
	maxLoads = 100
	// someRows is enough rows to show an order, and manyRows are the lengths of list that are tried, until one holds.
	someRows = 18
	// yearsAhead shows whether the data depends on the date.
	yearsAhead = 30*365*24*time.Hour + 4000*time.Hour
)

var manyRows = []int{250, 100, 40}

// probe is a sample's page with another source, or with its own if that is nil.
type probe struct {
	*sample
	source json.RawMessage
	ahead  time.Duration
	// isRedescribed changes the tags that only describe the page.
	isRedescribed bool
}

// failure is a probe of some places whose data the script did not give. output is nil if Chromium gave none.
type failure struct {
	probe
	how    variation
	places []string
	output json.RawMessage
}

// prove widens the bounds as far as probes show the script to hold.
func (d *deriver) prove(ctx context.Context) error {
	for _, base := range d.bases {
		predicted, _ := derived.Evaluate(ctx, d.Script, base.source)
		if !bytes.Equal(predicted, base.output) {
			return fmt.Errorf("on %s the best rule gives another value for %s", base.page["href"], shape.FirstDifference(predicted, base.output).Path)
		}
	}
	if base := d.bases[0]; !bytes.Equal(d.play(ctx, probe{sample: base.sample, source: base.source, ahead: yearsAhead}), base.output) {
		return errors.New("with the same JSON the page gives other data or asks for more, on another day or by chance")
	}
	d.try(ctx, reversed, d.isList)
	if err := d.openPlaces(ctx); err != nil {
		return err
	}
	d.try(ctx, shuffled, d.isList)
	if err := d.refuseFailures(ctx); err != nil {
		return err
	}
	flags, _ := d.try(ctx, otherFlags, func(string) bool { return true })
	// Any two flags differ in one of these, which shows a page that goes by one where the script goes by the other.
	for bit := range bits.Len(uint(max(len(flags)-1, 0))) {
		d.try(ctx, otherFlags, func(place string) bool { at := slices.Index(flags, place); return at >= 0 && at>>bit&1 == 1 })
	}
	sensitive := make([][]string, len(unusualValues))
	for i, how := range unusualValues {
		_, sensitive[i] = d.try(ctx, how, d.isOpen)
	}
	for _, how := range []variation{doubled, single, emptied} {
		d.try(ctx, how, d.isList)
	}
	_, short := d.try(ctx, grown(manyRows[0], 0), d.isList)
	for _, size := range manyRows[1:] {
		_, short = d.try(ctx, grown(size, 0), among(short))
	}
	for i, how := range unusualValues {
		d.tryAdmitted(ctx, how, sensitive[i])
	}
	err := d.refuseFailures(ctx)
	for place := range d.closing {
		d.setOpen(place, false)
	}
	return err
}

func among(places []string) func(string) bool {
	return func(place string) bool { return slices.Contains(places, place) }
}

// openPlaces finds those at which the page treats other values as it does the samples'. It lengthens the first base's lists.
func (d *deriver) openPlaces(ctx context.Context) error {
	var parts []string
	for _, name := range d.varyingParts() {
		parts = append(parts, derived.Below("/page", name))
	}
	held, _ := d.try(ctx, otherValues, func(place string) bool {
		if isInAddress(place) {
			return slices.Contains(parts, place)
		}
		// No probe can try each code that such a place may have.
		span := d.Bounds[place].Range
		return span == nil || span[0] != span[1] || span[1] > 9 || isInList(place) || d.mayBeRead(place)
	})
	for _, place := range held {
		d.setOpen(place, true)
	}
	for _, place := range parts {
		if !d.isOpen(place) {
			return fmt.Errorf("the page acts on the %s of its address in a way that no rule gives", strings.TrimPrefix(place, "/page/"))
		}
	}
	growth := grown(someRows, 3)
	if lists, _ := d.try(ctx, growth, d.isList); len(lists) > 0 {
		if longer := d.varied(d.bases[0], growth, among(lists)); d.holds(ctx, longer, growth, lists) {
			d.bases[0] = longer
		}
	}
	_, failed := d.try(ctx, smallValues, d.isOpen)
	for _, place := range failed {
		// A text that is too short is out of bounds, but the page may single out a number that is within them.
		if d.Bounds[place].Range != nil {
			d.closing[place] = true
		}
	}
	d.try(ctx, fewValues, func(place string) bool {
		return d.isOpen(place) && isInList(place) && !strings.HasSuffix(place, derived.Keys)
	})
	return nil
}

// tryAdmitted is for places that failed a variation, of whose snippets the bounds admit some since the samples have their like.
func (d *deriver) tryAdmitted(ctx context.Context, how variation, places []string) {
	for _, place := range places {
		with := func(snippets ...string) variation {
			return variation{what: how.what, text: func(c *chance, old string) string { return scramble(c, old) + strings.Join(snippets, "") }}
		}
		var admitted []string
		for _, snippet := range how.snippets {
			if !isInAddress(place) && d.admits(d.varied(d.bases[0], with(snippet), among([]string{place}))) {
				admitted = append(admitted, snippet)
			}
		}
		if admitted == nil {
			continue
		} else if _, failed := d.try(ctx, with(admitted...), among([]string{place})); failed != nil {
			d.closing[place] = true
		}
	}
}

func (d *deriver) admits(p probe) bool {
	_, err := derived.Check(d.Bounds, p.source)
	return err == nil
}

// refuseFailures sees to it that no probe which the script gets wrong is within the bounds.
func (d *deriver) refuseFailures(ctx context.Context) error {
	isExplained := func(f failure) bool {
		return slices.ContainsFunc(f.places, func(place string) bool { return d.closing[place] })
	}
	slices.SortStableFunc(d.failures, func(a, b failure) int { return len(a.places) - len(b.places) })
	for _, f := range d.failures {
		predicted, err := derived.Evaluate(ctx, d.Script, f.source)
		isWrong := err == nil && !bytes.Equal(predicted, f.output) && (f.output != nil || !shape.IsEmpty(predicted))
		if !isWrong || !d.mayRecur(f, predicted) || (f.how.list == nil && isExplained(f)) {
			continue
		} else if f.how.list != nil || f.how.flag != nil {
			return fmt.Errorf("when the JSON has %s at %s, the page does something that no rule gives", f.how.what, strings.Join(f.places[:min(3, len(f.places))], ", "))
		}
		for _, place := range f.places {
			d.closing[place] = true
		}
	}
	return ctx.Err()
}

// mayRecur reports whether a failure could show within the bounds.
// A bound on a list's length excuses only a cut: other rows or another order could show in a short list too.
func (d *deriver) mayRecur(f failure, predicted json.RawMessage) bool {
	return d.admits(f.probe) || (f.how.what == moreEntries && !isCutOf(gjson.ParseBytes(predicted), gjson.ParseBytes(f.output), false))
}

// isCutOf reports whether each list in part has the first rows of that in whole. Values beside the lists, such as a count, may differ.
func isCutOf(whole, part gjson.Result, isInRow bool) bool {
	switch {
	case part.IsArray():
		rows, all := part.Array(), whole.Array()
		return len(rows) <= len(all) && slices.EqualFunc(all[:len(rows)], rows, func(a, b gjson.Result) bool { return isCutOf(a, b, true) })
	case part.IsObject():
		members := whole.Map()
		for key, member := range part.Map() {
			if !isCutOf(members[key], member, isInRow) {
				return false
			}
		}
		return true
	}
	return !isInRow || whole.Raw == part.Raw
}

// try probes the wanted places that a variation changes, each in the first base that has it. A change of order is tried in every base.
func (d *deriver) try(ctx context.Context, how variation, wants func(place string) bool) (held, failed []string) {
	for i, base := range d.bases {
		_, places := d.vary(base.source, how, func(place string) bool {
			return wants(place) && (!slices.Contains(held, place) || (how.what == reversed.what && i < 3)) && !slices.Contains(failed, place)
		})
		if len(places) > 0 {
			good, bad := d.bisect(ctx, base, how, places, false)
			held, failed = append(held, good...), append(failed, bad...)
		}
	}
	return held, failed
}

// bisect changes all places at once, and looks for those to blame if that fails.
func (d *deriver) bisect(ctx context.Context, base probe, how variation, places []string, isBound bool) (held, failed []string) {
	if (!isBound || len(places) == 1) && d.holds(ctx, d.varied(base, how, among(places)), how, places) {
		return places, nil
	} else if len(places) == 1 || d.loads >= maxLoads {
		return nil, places
	}
	// Those that the script reads are few, and the likeliest to matter.
	some := slices.DeleteFunc(slices.Clone(places), d.mayBeRead)
	if len(some) == 0 || len(some) == len(places) {
		some = places[:len(places)/2]
	}
	held, failed = d.bisect(ctx, base, how, some, false)
	alsoHeld, alsoFailed := d.bisect(ctx, base, how, slices.DeleteFunc(slices.Clone(places), among(some)), failed == nil)
	return slices.Concat(held, alsoHeld), slices.Concat(failed, alsoFailed)
}

func (d *deriver) varied(base probe, how variation, wants func(string) bool) probe {
	source, _ := d.vary(base.source, how, wants)
	page := derived.Page{}
	// A source's page is always of this type.
	_ = json.Unmarshal([]byte(gjson.GetBytes(source, "page").Raw), &page)
	page["href"] = derived.MapParts(page["href"], func(name, _ string) string { return page[name] })
	return probe{sample: base.sample, source: derived.Source(page, repliesIn(source, len(d.Calls))...)}
}

func repliesIn(source json.RawMessage, count int) (replies [][]byte) {
	for i := range count {
		replies = append(replies, []byte(gjson.GetBytes(source, derived.ReplyName(i)).Raw))
	}
	return replies
}

// holds reports whether the script gives a probe's data, or one can be found that gives that and all earlier data.
func (d *deriver) holds(ctx context.Context, p probe, how variation, places []string) bool {
	if slices.ContainsFunc(d.pairs, func(pair synth.Pair) bool { return bytes.Equal(pair.Source, p.source) }) {
		return true
	}
	pair := synth.Pair{Source: p.source}
	if d.loads < maxLoads {
		pair.Output = d.play(ctx, p)
	}
	gives := func(script string, pairs ...synth.Pair) bool {
		return !slices.ContainsFunc(pairs, func(pair synth.Pair) bool {
			predicted, err := derived.Evaluate(ctx, script, pair.Source)
			return err != nil || !bytes.Equal(predicted, pair.Output)
		})
	}
	// A page that shows nothing does not show what it makes of the values.
	isTelling := pair.Output != nil && (!shape.IsEmpty(pair.Output) || how.list != nil)
	pairs := append(slices.Clip(d.pairs), pair)
	if isTelling && !gives(d.Script, pair) {
		exact, err := synth.FromJSON(pairs)
		if isTelling = err == nil && d.coversLists(exact.Lists) && gives(exact.Script, pairs...); isTelling {
			d.Script = exact.Script
		}
	}
	if !isTelling {
		d.failures = append(d.failures, failure{p, how, places, pair.Output})
		return false
	}
	d.pairs = pairs
	derived.Widen(d.Bounds, derived.Measure(p.source, d.isList))
	return true
}

// play returns the data that Chromium gives for a probe. It is nil if the run fails, or the page asks for more than the samples did.
func (d *deriver) play(ctx context.Context, p probe) json.RawMessage {
	d.loads++
	responses, page, markup := map[string]*web.Response{}, p.page, *p.markup
	for _, s := range append(slices.Clone(d.samples), p.sample) {
		for _, f := range s.fetched {
			if path, _, _ := strings.Cut(f.address, "?"); f.isSignal() {
				responses[path+"?"] = f.response
			} else if p.source == nil || !f.isCall() {
				responses[f.address] = f.response
			}
		}
	}
	if p.source != nil {
		page = derived.Page{}
		_ = json.Unmarshal([]byte(gjson.GetBytes(p.source, "page").Raw), &page)
		addresses, _ := derived.Addresses(ctx, d.Calls, page)
		for i, body := range repliesIn(p.source, len(addresses)) {
			responses[addresses[i]] = &web.Response{Status: p.calls[i].response.Status, Header: p.calls[i].response.Header, Body: body}
		}
		for _, name := range d.Embeds {
			markup.Body = []byte(derived.ReplaceWhole(string(markup.Body), p.page[name], page[name]))
		}
	}
	if p.isRedescribed {
		markup.Body = redescribed(markup.Body)
	}
	work := p.work
	target, err := web.ParseURL(page["href"])
	if work.URL = target; err != nil {
		return nil
	}
	var departed atomic.Bool
	ctx, cancel := context.WithTimeout(ctx, d.patience)
	defer cancel()
	output, err := staging{work, func(address string, request playwright.Request) *web.Response {
		path, _, _ := strings.Cut(address, "?")
		switch response, isKnown := responses[address]; {
		case isPage(address, page):
			return &markup
		case !d.mayAsk(p.work, hostOf(request.URL())):
			return nil
		case isKnown:
			return response
		case responses[path+"?"] == nil:
			departed.Store(true)
		}
		return responses[path+"?"]
	}, p.ahead}.show(ctx, d.engine.Browser)
	if err != nil || departed.Load() {
		return nil
	}
	return output
}
