package syntax

import (
	"slices"
	"sort"
	"strings"
)

// edit replaces source[start:end]. The line breaks of that span stay, so that the
// author's lines keep their numbers.
type edit struct {
	start, end int
	text       string
}

// draft is edited source that remembers where its parts came from.
type draft struct {
	text  string
	parts []part
}

type part struct {
	offset, origin int
	// length is 0 for text of ours, all of which stands at origin.
	length int
}

func applyEdits(source Source, edits []edit) draft {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b edit) int { return a.start - b.start })
	var out strings.Builder
	out.Grow(len(source) + 64)
	parts := make([]part, 0, 2*len(edits))
	done := 0
	for _, e := range edits {
		if e.start < done {
			continue
		}
		parts = append(parts, part{out.Len(), done, e.start - done})
		out.WriteString(string(source[done:e.start]))
		parts = append(parts, part{out.Len(), e.start, 0})
		out.WriteString(e.text)
		out.WriteString(strings.Repeat("\n", strings.Count(string(source[e.start:e.end]), "\n")))
		done = e.end
	}
	return draft{out.String(), parts}
}

// origin is the offset in the source of an offset in the draft.
func (d draft) origin(offset int) int {
	i := sort.Search(len(d.parts), func(i int) bool { return d.parts[i].offset > offset })
	p := d.parts[max(0, i-1)]
	return p.origin + max(0, min(offset-p.offset, p.length))
}

// asProgram is the draft as a statement, with the origin of offsets in that.
func (d draft) asProgram() (text string, origin func(offset int) int) {
	return "(" + d.text + ")", func(offset int) int { return d.origin(offset - len("(")) }
}
