package outfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
)

// itemKey names an item of a batch by what it asks for, so that the list may be edited between two runs.
// In a list of a million, the chance that one is taken for another is 1 in 10 million.
type itemKey uint64

type doneItem struct {
	key itemKey
	// at is the offset of its record, negated once an item of this run has claimed it.
	at int64
}

// earlier is what the runs before this one have left.
type earlier struct {
	// done is sorted by key. A million items take 16 MB so, and twice that in a map.
	done      []doneItem
	unclaimed int
	// listed is the most rows that a run of a list has had. They count only once this run finds them in the list, unchanged.
	listed int
	// unsure counts the items of each key that may have written, and have no result.
	unsure map[itemKey]int
	// details are the offsets of their records.
	details    []int64
	hasDetails bool
}

// recall reads the checkpoint up to its last whole record. The header is nil if it is empty.
func (f *File) recall() (*header, error) {
	info, err := f.checkpoint.file.Stat()
	if err != nil || info.Size() <= firstRecord {
		return nil, err
	}
	all := records{file: f.checkpoint.file, end: info.Size()}
	head := &header{}
	kind, text, at, err := all.at(firstRecord)
	if err != nil || kind != headerRecord || json.Unmarshal([]byte(text), head) != nil || head.Version != version {
		return nil, errors.New("it is not a checkpoint of this version of the program")
	}
	f.unsure = map[itemKey]int{}
	for {
		kind, text, next, err := all.at(at)
		if errors.Is(err, errTorn) {
			break
		} else if err != nil {
			return nil, err
		}
		f.recallRecord(kind, text, at)
		at = next
	}
	slices.SortFunc(f.done, func(a, b doneItem) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.at, b.at)) })
	f.checkpoint.end, f.unclaimed, f.summary.Resumed = at, len(f.done), f.summary.Done
	return head, nil
}

func (f *File) recallRecord(kind byte, text string, at int64) {
	name, lines, _ := strings.Cut(text, "\n")
	name, count, _ := strings.Cut(name, " ")
	key := keyNamed(name)
	switch kind {
	case rowRecord:
		rows, _ := strconv.Atoi(count)
		f.done, f.listed = append(f.done, doneItem{key, at}), max(f.listed, rows)
		return
	case begunRecord:
		f.unsure[key]++
		f.hasWrites = true
		return
	case detailRecord:
		f.details, f.hasDetails = append(f.details, at), true
		return
	case cappedRecord, unfinishedRecord:
		f.summary.Capped = f.summary.Capped || kind == cappedRecord
		return
	case itemRecord, pageRecord:
		rows := strings.Count(lines, "\n") - 1
		if f.summary.Rows += rows; countsAsDone(kind, rows) {
			f.summary.Done++
		}
		if kind == itemRecord {
			f.done = append(f.done, doneItem{key, at})
		} else {
			f.slots = append(f.slots, at)
		}
	}
	if f.unsure[key] > 1 {
		f.unsure[key]--
	} else {
		delete(f.unsure, key)
	}
}

// claim returns the record of an item that is done, or zero. Of several equal items, each claims its own.
func (e *earlier) claim(key itemKey) (at int64) {
	i, _ := slices.BinarySearchFunc(e.done, key, func(item doneItem, key itemKey) int {
		// Those that are claimed come first.
		return cmp.Or(cmp.Compare(item.key, key), cmp.Compare(item.at, 0))
	})
	if i == len(e.done) || e.done[i].key != key {
		return 0
	}
	at = e.done[i].at
	e.done[i].at, e.unclaimed = -at, e.unclaimed-1
	if e.unclaimed == 0 {
		e.done = nil
	}
	return at
}

// placeUnclaimed keeps the rows of a batch's items that this run did not come to, or was not given.
func (f *File) placeUnclaimed() {
	first := len(f.slots)
	for _, item := range f.done {
		if item.at > 0 && f.listed == 0 {
			f.slots = append(f.slots, item.at)
		}
	}
	slices.Sort(f.slots[first:])
	f.done, f.unclaimed = nil, 0
}
