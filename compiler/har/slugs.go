package har

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// markSlugs finds the segments of paths that are names of things: those that a reply gives as the name of its record, or of an item of its list.
func markSlugs(calls []*call) {
	names := map[string]bool{}
	for _, c := range calls {
		for _, name := range c.names() {
			names[name] = true
		}
	}
	for _, c := range calls {
		c.slugs = make([]bool, len(c.segments))
		for _, f := range c.fields[:len(c.segments)] {
			i := f.index()
			// Straight below the root, a word is as likely to be a kind of thing as the name of one.
			isFirst := !slices.ContainsFunc(c.segments[:i], func(earlier string) bool { return !versionWord().MatchString(earlier) })
			c.slugs[i] = names[f.value] && !versionWord().MatchString(f.value) && !verb().MatchString(f.value) &&
				(!isFirst || slices.Contains(namesIn(gjson.ParseBytes(c.read().JSON), 0), f.value))
		}
	}
}

func (c *call) isSlug(segment int) bool { return segment < len(c.slugs) && c.slugs[segment] }

func (c *call) names() []string {
	reply := gjson.ParseBytes(c.read().JSON)
	names := namesIn(reply, 1)
	for _, list := range listsIn(reply, 1) {
		for _, item := range list.Array() {
			names = append(names, namesIn(item, 1)...)
		}
	}
	return names
}

// namesIn lists what a record is called, and so many levels of the records that it holds.
func namesIn(record gjson.Result, levels int) (names []string) {
	for key, value := range record.ForEach {
		if value.Type == gjson.String && value.Str != "" && slugName().MatchString(key.Str) {
			names = append(names, value.Str)
		} else if value.IsObject() && record.IsObject() && levels > 0 {
			names = append(names, namesIn(value, levels-1)...)
		}
	}
	return names
}

// listsIn finds the lists of records in a reply, down to so many levels. A record's own lists do not count.
func listsIn(value gjson.Result, levels int) (lists []gjson.Result) {
	if value.IsArray() && value.Get("0").IsObject() {
		return []gjson.Result{value}
	}
	if value.IsObject() && levels > 0 && !value.Get("id").Exists() {
		for _, member := range value.ForEach {
			lists = append(lists, listsIn(member, levels-1)...)
		}
	}
	return lists
}

// mergeSlugs joins /search/tea and /search/rice if their replies are alike. Within one recording the likeness must be in more than an envelope.
func mergeSlugs(all []*operation) []*operation {
	const fewestNames = 3
	alike := map[string]*operation{}
	return slices.DeleteFunc(all, func(op *operation) bool {
		own := op.recordings()
		if len(own) > 1 {
			return false
		}
		outline := outlineOf(op.samples[0])
		isTelling := len(slices.DeleteFunc(slices.Clone(outline), envelopeName().MatchString)) >= fewestNames && !op.samples[0].mayWrite()
		for i := len(op.segments) - 1; i > 0 && !versionWord().MatchString(op.segments[i-1]); i-- {
			general := *op
			general.segments = slices.Clone(op.segments)
			general.segments[i] = wildcard
			key := general.key() + op.samples[0].read().MediaType() + strings.Join(outline, " ")
			first := alike[key]
			if first == nil {
				alike[key] = op
			} else if (isTelling || !slices.Contains(first.recordings(), own[0])) && op.segments[i-1] != wildcard && first.samples[0].operation == first {
				first.segments[i], first.samples = wildcard, append(first.samples, op.samples...)
				for _, c := range op.samples {
					c.operation = first
				}
				return true
			}
		}
		return false
	})
}

// outlineOf is the names in a JSON reply's first record, which may be in an envelope.
func outlineOf(c *call) (names []string) {
	reply := gjson.ParseBytes(c.read().JSON)
	for _, name := range append(listsIn(reply, 1), gjson.Parse("["+reply.Raw+"]"))[0].Get("0.@keys").Array() {
		names = append(names, name.Str)
	}
	return names
}
