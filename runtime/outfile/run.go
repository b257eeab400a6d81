package outfile

import (
	"context"
	"iter"
	"strconv"
	"strings"

	"apimemcp/runtime/batch"
	"apimemcp/runtime/dataset"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/format"
)

// Run makes the one run of work.Options.Request. The rows of a list that pages or follows are stored as they arrive, and are not in the result.
// The error is the result's or the file's, for Close.
func (f *File) Run(ctx context.Context, work Work) (*engine.Result, error) {
	request := work.Options.Request
	compiled := work.Template(request)
	if compiled != nil && (compiled.Paginate != nil || compiled.Follow != nil) && !compiled.MayWrite() && !work.NeedsData {
		f.mutex.Lock()
		f.awaitsVerdict = f.inPlace
		f.mutex.Unlock()
		result := work.Run(f.Stream(ctx, work.Watcher), request)
		if result.Meta.Capped {
			f.cap(false)
		}
		return result, result.Err()
	}
	item, result := batch.Item{}, &engine.Result{Success: true}
	if !f.place(&item) {
		return result, nil
	}
	err := item.Err
	if err == nil {
		err = f.beforeRun(item, compiled)
	}
	if err != nil {
		return engine.Failure("", request.URL, err), err
	}
	if result = work.Run(ctx, request); !result.Success {
		err = result.Err()
	}
	if failure := f.settle(item, work.Inputs, result, false); failure != nil {
		err = failure
	}
	return result, err
}

// cap says that a limit has left rows out, so that none counts as removed.
func (f *File) cap(hasMore bool) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.summary.Capped, f.hasMore = true, hasMore
}

// Watcher follows the parts of a run or a crawl. Either function may be nil.
type Watcher struct {
	OnFailure  func(Failure)
	OnProgress func(batch.Progress)
}

// Stream returns a context under which one run or one crawl goes into the file.
func (f *File) Stream(ctx context.Context, watcher Watcher) context.Context {
	if ctx = dataset.Into(f.keeping(ctx), sink{f, watcher}); watcher.OnProgress == nil {
		return ctx
	}
	return dataset.Watch(ctx, func(seen batch.Progress) {
		// The file counts the rows of earlier runs before this one has come to them.
		stored := f.Progress()
		stored.Total, stored.IsGrowing = seen.Total, seen.IsGrowing
		stored.Done = seen.Done - seen.Resumed + stored.Resumed
		watcher.OnProgress(stored)
	})
}

type sink struct {
	*File
	Watcher
}

func (s sink) Done() iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		s.mutex.Lock()
		all, slots := records{file: s.checkpoint.file, end: s.checkpoint.end}, s.slots
		s.mutex.Unlock()
		for _, at := range slots {
			_, text, _, err := all.at(at)
			if mark, _, _ := strings.Cut(text, "\n"); !yield(strings.Clone(mark), err) {
				return
			}
		}
	}
}

// Reserve counts its slots from 1.
func (s sink) Reserve(mark string) (slot int, isDone bool) {
	key, at := keyOf(batch.Item{URL: mark}), int64(pending)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if mark != "" {
		at = s.claim(key)
	}
	if s.slots = append(s.slots, at); at != pending {
		s.summary.Rows++
		s.summary.Done++
		s.summary.Resumed++
	}
	return len(s.slots), at != pending
}

func (s sink) Take(part dataset.Part) error {
	if part.Err != nil && s.OnFailure != nil {
		s.OnFailure(Failure{part.URL, part.Err.Error(), fault.CodeOf(part.Err)})
	}
	rows := format.Rows(part.Data)
	if part.IsRow {
		rows = format.Rows([]byte("[" + string(part.Data) + "]"))
	} else if part.Data == nil {
		rows = func(func(string) bool) {}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	at, err := int64(empty), s.err
	switch {
	case part.Err != nil:
		s.summary.fail(part.URL, part.Err)
	case part.Slot > 0:
		at, err = s.store(rowRecord, keyOf(batch.Item{URL: part.Mark}).name()+" "+strconv.Itoa(s.summary.Rows+1), "", rows)
	default:
		at, err = s.store(pageRecord, part.Mark, format.Record{URL: part.URL, TemplateID: part.TemplateID}.Lead(), rows)
		s.slots = append(s.slots, at)
	}
	if part.Slot > 0 {
		s.slots[part.Slot-1] = at
	}
	return err
}
