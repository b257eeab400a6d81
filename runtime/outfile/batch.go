package outfile

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"iter"
	"strconv"

	"apimemcp/runtime/batch"
	"apimemcp/runtime/dataset"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/format"
	"apimemcp/runtime/schema"
	"apimemcp/runtime/template"
)

// Work is a run or a batch, with what a file must know of it.
type Work struct {
	Options batch.Options
	Run     batch.Runner
	// Inputs tell which of an item's inputs are secret.
	Inputs schema.Inputs
	// Template returns that of a request, or nil if it has none.
	Template func(engine.Request) *template.Template
	// NeedsData keeps the data of a single run in its result too.
	NeedsData bool
	// Total counts the items of a batch, if that is known.
	Total int
	// OnResult is told of each item of a batch that ends, in any order. It may be nil.
	OnResult func(batch.Item, *engine.Result) error
	Watcher
}

// Batch runs the items that no earlier run has done, and none that may have written.
func (f *File) Batch(ctx context.Context, items iter.Seq2[batch.Item, error], work Work) error {
	options := work.Options
	options.Unordered = true
	options.BeforeRun = func(item batch.Item, request engine.Request) error { return f.beforeRun(item, work.Template(request)) }
	ctx, group := dataset.Together(f.keeping(ctx), work.Total, work.OnProgress)
	defer group.Close()
	group.Advance(f.Progress())
	return batch.Run(ctx, f.undone(items), options, work.Run, func(item batch.Item, result *engine.Result) error {
		isInterrupted := result.ErrorCode == fault.Cancelled && ctx.Err() != nil
		if err := f.settle(item, work.Inputs, result, !isInterrupted); err != nil || isInterrupted {
			return err
		}
		if group.Advance(f.Progress()); work.OnResult == nil {
			return nil
		}
		return work.OnResult(item, result)
	})
}

// Add takes the result of an item that ran elsewhere.
func (f *File) Add(item batch.Item, inputs schema.Inputs, result *engine.Result) error {
	f.mutex.Lock()
	item.Slot, f.slots = len(f.slots), append(f.slots, pending)
	f.mutex.Unlock()
	return f.settle(item, inputs, result, true)
}

func keyOf(item batch.Item) itemKey {
	digest := sha256.Sum256(append([]byte(item.URL+"\n"), sorted(item.Input)...))
	return itemKey(order.Uint64(digest[:]))
}

// sorted spells an input in one way, so that a write is known again though its table's columns were moved.
func sorted(input json.RawMessage) []byte {
	if input == nil {
		return nil
	}
	text, _ := json.Marshal(template.Decoded(input))
	return text
}

func (k itemKey) name() string { return strconv.FormatUint(uint64(k), 36) }

func keyNamed(name string) itemKey {
	key, _ := strconv.ParseUint(name, 36, 64)
	return itemKey(key)
}

// undone gives each item its slot, and leaves out those whose slots an earlier run fills.
func (f *File) undone(items iter.Seq2[batch.Item, error]) iter.Seq2[batch.Item, error] {
	return func(yield func(batch.Item, error) bool) {
		for item, err := range items {
			if (err != nil || f.place(&item)) && !yield(item, err) {
				return
			}
		}
	}
}

func (f *File) place(item *batch.Item) (isUndone bool) {
	key, at := keyOf(*item), int64(pending)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if item.Err == nil {
		if at = f.claim(key); at == pending && f.unsure[key] > 0 {
			f.unsure[key]--
			item.Err = fault.New(fault.OutcomeUnknown, "An earlier run began %s and may have written, so it is not repeated. Check what became of it.",
				nameOf(*item))
		}
	}
	item.Slot, f.slots = len(f.slots), append(f.slots, at)
	return at == pending
}

func nameOf(item batch.Item) string {
	if item.Line > 0 {
		return "line " + strconv.Itoa(item.Line)
	}
	return cmp.Or(template.RedactURL(item.URL), "this")
}

// beforeRun returns once not even a power cut can make an item that may write look as if it had not begun.
func (f *File) beforeRun(item batch.Item, compiled *template.Template) error {
	if compiled == nil || !compiled.MayWrite() {
		return nil
	}
	f.mutex.Lock()
	isFirst, err := !f.hasWrites, f.err
	if err == nil {
		_, err = f.checkpoint.append(begunRecord, keyOf(item).name(), nil)
	}
	if err == nil {
		f.hasWrites, f.writing[item.Slot] = true, true
	}
	if isFirst {
		f.checkpoint.syncName()
	}
	f.mutex.Unlock()
	if err == nil {
		err = f.checkpoint.file.Sync()
	}
	return f.failure(err)
}

func (f *File) settle(item batch.Item, inputs schema.Inputs, result *engine.Result, countsFailure bool) (err error) {
	name, shown := keyOf(item).name(), format.Record{URL: template.RedactURL(item.URL), Input: inputs.WithoutSecrets(item.Input)}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	at, wasWriting := int64(empty), f.writing[item.Slot]
	delete(f.writing, item.Slot)
	if result.Meta.Capped && !f.summary.Capped {
		_, err = f.checkpoint.append(cappedRecord, name, nil)
		f.summary.Capped = true
	}
	switch {
	case err != nil:
	case result.Success:
		at, err = f.store(itemRecord, name, shown.Lead(), format.Rows(format.DataOf(result)))
	case result.ErrorCode == fault.Incomplete && result.Data != nil:
		at, err = f.store(unfinishedRecord, name, shown.Lead(), format.Rows(format.DataOf(result)))
	case wasWriting && !result.Acted && result.ErrorCode != fault.OutcomeUnknown:
		_, err = f.checkpoint.append(sparedRecord, name, nil)
	}
	if f.slots[item.Slot] = at; !result.Success && countsFailure {
		f.summary.fail(shown.URL, result.Err())
	}
	return f.failure(err)
}
