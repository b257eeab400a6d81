package outfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"iter"
	"strings"
	"time"

	"apimemcp/runtime/format"
)

const updateEvery = 500 * time.Millisecond

// What a slot holds in place of an offset.
const (
	pending = 0
	empty   = -1
)

func isFilled(slot int64) bool { return slot != pending && slot != empty }

// store puts rows into the checkpoint, and returns the offset for their slot. The file must be locked.
func (f *File) store(kind byte, name, lead string, rows iter.Seq[string]) (at int64, err error) {
	if f.err != nil {
		return empty, f.err
	}
	lines, count := bytes.NewBufferString(lead+"\n"), 0
	for row := range rows {
		if err := json.Compact(lines, []byte(row)); err != nil {
			return empty, err
		}
		lines.WriteByte('\n')
		count++
	}
	if at, err = f.checkpoint.append(kind, name, lines.Bytes()); err != nil {
		return empty, f.failure(err)
	}
	if f.summary.Rows += count; countsAsDone(kind, count) {
		f.summary.Done++
	}
	return at, nil
}

// countsAsDone is false for a crawled page that only gave links.
func countsAsDone(kind byte, rows int) bool {
	return kind == itemRecord || kind == rowRecord || (kind == pageRecord && rows > 0)
}

// keepUpdating syncs the checkpoint and brings the file up to date, away from the work.
func (f *File) keepUpdating() (stop func()) {
	stopped := make(chan struct{})
	go func() {
		ticker := time.NewTicker(updateEvery)
		defer ticker.Stop()
		for synced := int64(0); ; {
			select {
			case <-ticker.C:
				synced = f.catchUp(synced)
			case stopped <- struct{}{}:
				return
			}
		}
	}()
	return func() { <-stopped }
}

// catchUp is given the end of the checkpoint at its last sync, and returns the new one.
func (f *File) catchUp(synced int64) int64 {
	f.mutex.Lock()
	end, settled := f.checkpoint.end, f.written
	for settled < len(f.slots) && f.slots[settled] != pending {
		settled++
	}
	// A file that is written anew must not shrink, nor give way to one without rows.
	isCaughtUp := settled >= cmp.Or(f.listed, f.summary.Resumed) && (f.listed > 0 || f.unclaimed == 0)
	isDue := f.err == nil && !f.options.WaitsForAll && !f.awaitsVerdict && settled > f.written && isCaughtUp && f.summary.Rows > 0
	var update Update
	if isDue {
		update = f.updateTo(settled)
	}
	f.mutex.Unlock()

	var err error
	if synced == 0 {
		f.checkpoint.syncName()
	}
	if end > synced {
		err = f.checkpoint.file.Sync()
	}
	if isDue && err == nil {
		err = f.writer.Write(update)
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.err = cmp.Or(f.err, f.failure(err))
	return end
}

// updateTo hands the first slots to the writer. The file must be locked, though not while the rows are read.
func (f *File) updateTo(settled int) Update {
	update := Update{Added: f.rowsIn(f.slots[f.written:settled]), All: f.rowsIn(f.slots[:settled])}
	f.written = settled
	return update
}

func (f *File) rowsIn(slots []int64) Rows {
	all := &records{file: f.checkpoint.file, end: f.checkpoint.end}
	return func(visit func(format.Row) error) error {
		for _, at := range slots {
			if !isFilled(at) {
				continue
			}
			_, text, _, err := all.at(at)
			if err != nil {
				return err
			}
			_, text, _ = strings.Cut(text, "\n")
			lead, text, _ := strings.Cut(text, "\n")
			for line := range strings.Lines(text) {
				if err := visit(format.Row{Lead: lead, Data: line[:len(line)-1]}); err != nil {
					return err
				}
			}
		}
		return nil
	}
}
