package har

import (
	"slices"

	"apimemcp/runtime/template"
)

// Write is a recorded request that may have changed something.
type Write struct {
	// Title is its method and address, without the query.
	Title   string
	SignsIn bool
	// End counts the recording's exchanges up to the reply that it ended in.
	End int
}

// Writes lists them in order, trackers aside. It has those too that no template could make, such as uploads.
func Writes(recording Recording) (writes []Write) {
	index, parsed := map[*Exchange]int{}, map[*Exchange]*call{}
	for i := range recording.Exchanges {
		index[&recording.Exchanges[i]] = i
	}
	for _, c := range newLearner([]Recording{recording}, Options{}).calls[0] {
		parsed[c.Exchange] = c
	}
	for i := range recording.Exchanges {
		e := &recording.Exchanges[i]
		write := Write{Title: e.Method + " " + e.URL[:slices.IndexFunc([]byte(e.URL+"?"), func(b byte) bool { return b == '?' })], End: i + 1}
		if c := parsed[e]; c != nil && c.mayWrite() {
			write.SignsIn, write.End = c.signsIn(), index[c.final]+1
		} else if c != nil || noise(e) == "trackers" || !(template.Call{Method: e.Method}).MayWrite() {
			continue
		}
		writes = append(writes, write)
	}
	return writes
}
