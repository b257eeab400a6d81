package dataset

import (
	"encoding/base64"

	"github.com/tidwall/gjson"
)

// marks names rows so that a later run knows them, though the list has moved or their other fields have changed.
type marks struct {
	// done counts the stored rows of each name that this run has not met yet.
	done map[Digest]int32
}

func (m *marks) recall(sink Sink) error {
	if sink == nil {
		return nil
	}
	m.done = map[Digest]int32{}
	for mark, err := range sink.Done() {
		if err != nil {
			return err
		}
		if name, _ := base64.RawURLEncoding.DecodeString(mark); len(name) == len(Digest{}) {
			m.done[Digest(name)]++
		}
	}
	return nil
}

// of returns a row's mark, and whether an earlier run has stored it.
func (m *marks) of(next row, where layout) (mark string, isDone bool) {
	var name Digest
	if !where.isRecord {
		name = DigestOf(identity(next)...)
	}
	if isDone = m.done[name] > 0; isDone {
		if m.done[name]--; m.done[name] == 0 {
			delete(m.done, name)
		}
	}
	return base64.RawURLEncoding.EncodeToString(name[:]), isDone
}

// identity is what a row leads to and is called. Only a row that has neither goes by all that it says.
func identity(next row) (texts []string) {
	for _, want := range next.wants {
		for _, item := range want.items {
			texts = append(texts, item.URL, string(item.Input))
		}
	}
	for _, name := range []string{"id", "url", "link", "href", "title", "name"} {
		if member := memberOf(next.value, name); member.Type == gjson.String || member.Type == gjson.Number {
			texts = append(texts, member.Raw)
		}
	}
	if texts == nil {
		return []string{next.value.Raw}
	}
	return texts
}

// unmet counts the stored rows that the list no longer had.
func (m *marks) unmet() (rows int) {
	for _, count := range m.done {
		rows += int(count)
	}
	return rows
}
