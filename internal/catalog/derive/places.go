package derive

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"apimemcp/compiler/synth"
	"apimemcp/runtime/derived"
	"apimemcp/runtime/template"
)

// Limits on a derivation's bounds, which the manifest holds.
const (
	maxPlaces = 1500
	maxValues = 500
	// maxWords is the most values that a place may have and still be taken for a status or a category.
	maxWords = 16
	// An object with more than maxMembers is a list, and so is an array with more than maxTuple.
	maxMembers, maxTuple = 60, 12
)

// findBounds starts with those of the samples, in which no place is open.
func (d *deriver) findBounds(sources []json.RawMessage, iterated [][]synth.Segment) error {
	var tops []gjson.Result
	for _, source := range sources {
		tops = append(tops, gjson.ParseBytes(source))
	}
	lists := map[string]bool{}
	findLists(lists, "", tops, iterated)
	d.Bounds, d.sampled = map[string]*template.Bounds{}, map[string]map[string]bool{}
	for _, source := range sources {
		measured := derived.Measure(source, func(place string) bool { return lists[place] })
		derived.Widen(d.Bounds, measured)
		for place, seen := range measured {
			maps.Copy(seen.Distinct, d.sampled[place])
			d.sampled[place] = seen.Distinct
		}
	}
	if len(d.Bounds) > maxPlaces {
		return fmt.Errorf("the page's JSON has more than %d different places, which is too many to guard", maxPlaces)
	}
	for place := range d.Bounds {
		d.setOpen(place, false)
	}
	return nil
}

// findLists tells the containers whose entries are alike from those whose members each have a meaning. iterated are paths from here.
func findLists(lists map[string]bool, place string, values []gjson.Result, iterated [][]synth.Segment) {
	members, kinds := map[string][]gjson.Result{}, map[gjson.Type]bool{}
	var all []gjson.Result
	containers, isArray := 0, false
	for _, value := range values {
		if value.Type != gjson.JSON {
			continue
		}
		before := len(all)
		for key, member := range value.ForEach {
			members[key.String()], all = append(members[key.String()], member), append(all, member)
			kinds[member.Type] = true
		}
		containers, isArray = containers+min(1, len(all)-before), isArray || value.IsArray()
	}
	sharesKey := slices.ContainsFunc(slices.Collect(maps.Values(members)), func(alike []gjson.Result) bool { return len(alike) == containers })
	isMixed := kinds[gjson.String] && kinds[gjson.Number] || kinds[gjson.JSON] && (kinds[gjson.String] || kinds[gjson.Number])
	switch {
	case slices.ContainsFunc(iterated, func(path []synth.Segment) bool { return len(path) == 0 }):
		lists[place] = true
	case isArray:
		lists[place] = len(members) > maxTuple || (!isMixed && !strings.HasSuffix(place, derived.Entries))
	default:
		lists[place] = len(members) > maxMembers || (containers > 1 && !sharesKey && len(kinds) == 1)
	}
	below := func(matches func(synth.Segment) bool) (rests [][]synth.Segment) {
		for _, path := range iterated {
			if len(path) > 0 && matches(path[0]) {
				rests = append(rests, path[1:])
			}
		}
		return rests
	}
	if lists[place] && len(all) > 0 {
		findLists(lists, place+derived.Entries, all, below(func(synth.Segment) bool { return true }))
		return
	}
	for key, alike := range members {
		findLists(lists, derived.Below(place, key), alike, below(func(segment synth.Segment) bool { return segment.Key == key }))
	}
}

func (d *deriver) isList(place string) bool { return d.Bounds[place] != nil && d.Bounds[place].IsList }

// coversLists reports whether the bounds know all that a script goes through as lists.
func (d *deriver) coversLists(iterated [][]synth.Segment) bool {
	return !slices.ContainsFunc(iterated, func(path []synth.Segment) bool {
		place := ""
		for _, segment := range path {
			if d.isList(place) {
				place += derived.Entries
			} else {
				place = derived.Below(place, segment.Key)
			}
		}
		return !d.isList(place)
	})
}

func (d *deriver) isOpen(place string) bool { return d.Bounds[place] != nil && d.Bounds[place].IsOpen }

// setOpen has a place admit other values than the samples', or only those.
func (d *deriver) setOpen(place string, isOpen bool) {
	values, bounds := slices.Sorted(maps.Keys(d.sampled[place])), d.Bounds[place]
	if isOpen && (len(values) > maxWords || slices.ContainsFunc(values, func(value string) bool { return value != "" && !derived.IsWord(value) })) {
		values = nil
	}
	values = values[:min(len(values), maxValues)]
	for i, value := range values {
		values[i] = derived.Digest(value)
	}
	bounds.IsOpen, bounds.Values = isOpen, strings.Join(values, " ")
}

// mayBeRead is true of all places that the script reads, and of few others.
func (d *deriver) mayBeRead(place string) bool {
	place = strings.TrimSuffix(place, derived.Entries)
	name := strings.TrimPrefix(place[strings.LastIndex(place, "/")+1:], "*")
	return isInAddress(place) || strings.Contains(d.Script[max(0, strings.LastIndex(d.Script, "\nreturn ")):], name)
}

func isInAddress(place string) bool { return strings.HasPrefix(place, "/page/") }
